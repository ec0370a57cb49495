"""Replay against a real Prometheus."""

import itertools
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import naive
import numpy as np
import polars as pl
import pytest
import requests
import servers
import yaml
from builders import START, at, detector, events, figures, findings, refused, run, run_json, span, symptom

import alarmbench
from alarmbench.formats.prometheus import server

ZERO = int(START.timestamp())
DAYS = 9  # more than 11,000 minutes
NOISE = np.random.default_rng(0).random((2, DAYS * 1440)).round(3)


def minutely(values, first=0):
    return [(ZERO + 60 * minute, value) for minute, value in enumerate(values, first)]


@pytest.fixture(scope="module")
def url(prometheus_programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    series = {
        'noise{node="a"}': minutely(NOISE[0]),
        'noise{node="b"}': minutely(NOISE[1]),
        "two_days": minutely([1] * 2880 + [0] * 1440),
        'load{node="=a",Time="x"}': minutely([0] * 40 + [9] * 10 + [0] * 50),
        'load{node="b",Time="x"}': minutely([1] * 20) + minutely([1] * 40, 60),
    }
    servers.backfill(folder, series.items())
    with servers.prometheus(folder, "--query.max-samples=8000") as address:
        yield address


@pytest.fixture
def replay(url, save, tmp_path):
    def arguments(*rules, minutes=(0, 100), out="out.parquet", address=url, **group):
        named = [{"alert": "A"} | ({"expr": rule} if isinstance(rule, str) else rule) for rule in rules]
        path = save("rules.yml", yaml.safe_dump({"groups": [{"name": "g", "rules": named, **group}]}))
        times = ["--from", at(minutes[0]), "--to", at(minutes[1])]
        return ["replay", path, "--prometheus", address, *times, "--out", tmp_path / out]

    return arguments


def table(arguments):
    return pl.read_parquet(run_json(*arguments)["out"])


def test_nine_days_equal_a_plain_loop_although_the_server_limits_each_query(replay):
    rule = {"expr": "noise > 0.4", "for": "2m30s", "keep_firing_for": "2m"}
    rows = table(replay(rule, minutes=(0, DAYS * 1440)))
    for node, values in zip("ab", NOISE, strict=True):
        own = rows.filter(node=node)
        assert own["score"].to_list() == values.tolist()
        assert own["flag"].to_list() == naive.alert_states(values > 0.4, 60, 150, 120)


@pytest.mark.parametrize("chunk", [37, 1440, 11_000])
def test_a_rule_true_for_two_days_fires_once_from_hour_24_whatever_the_chunk(replay, monkeypatch, chunk):
    monkeypatch.setattr(server, "_MOST_STEPS", chunk)
    rows = table(replay({"expr": "two_days == 1", "for": "1d"}, minutes=(0, 4320)))
    assert np.flatnonzero(rows["flag"]).tolist() == list(range(1440, 2880))


def test_an_alert_that_was_pending_at_the_start_fires_on_time(replay):
    rows = table(replay({"expr": "two_days > 0", "for": "1d"}, minutes=(1430, 1450)))
    assert rows["flag"].to_list() == [0] * 10 + [1] * 10


def test_query_offset_and_interval_follow_the_group(replay):
    rows = table(replay("load > 5", query_offset="4m", interval="2m")).filter(node="=a", flag=1)
    assert rows["time"].dt.minute().to_list() == [44, 46, 48, 50, 52]


@pytest.mark.parametrize(
    "expression", ["load > 5", "load > 2 * load - 5 and load < 0", "load > 5 or load < 0"]
)
def test_no_data_is_told_from_quiet(replay, expression):
    flags = table(replay(expression)).filter(node="b")["flag"]
    assert flags.is_null().arg_true().to_list() == list(range(25, 60))  # after five minutes of look-back
    assert flags.sum() == 0


@pytest.mark.parametrize("out", ["a.parquet", "a.csv", "a.tsv.gz", "a.jsonl"])
def test_score_reads_every_kind_of_output(replay, out):
    path = run_json(*replay({"expr": "-load < -5", "for": "2m"}, out=out))["out"]
    result = detector(path, events(span(40, 50, id="x", symptoms=[symptom("metrics", node="=a")])))
    own = result["signals"]["default"]
    assert (own["auc_roc"]["value"], own["recall"]["value"], own["windows"]) == (1, 0.8, 200)
    assert result["events"]["latency_seconds"] == {"x": 120}


@pytest.mark.parametrize("out", ["a.parquet", "a.csv", "a.jsonl.gz"])
@pytest.mark.parametrize(("labels", "status"), [({}, 0), ({"size": "{{ $value }}"}, 1)])
def test_an_unfaithful_replay_is_marked_in_its_file_and_fails_a_gate(replay, save, out, labels, status):
    path = run_json(*replay({"expr": "load > 5", "labels": labels}, out=out))["out"]
    truth = save("truth.json", json.dumps(events((40, 50))))
    printed = run("score", path, "--truth", truth, "--require", "flagged_fraction<=0.5", status=status).stdout
    assert ("were not applied" in printed) == bool(status)


def test_labels_stay_text_and_take_no_role(replay, tmp_path):
    labels = {"severity": "page", "where": "at {{ $labels.node }}", "size": "{{ $value }}"}
    result = run(*replay({"expr": "load > 5", "labels": labels}, out="a.csv"))
    assert [line.partition(',"[[')[0] for line in (tmp_path / "a.csv").read_text().splitlines()[:2]] == [
        "time,label_time,alertname,node,severity,where,score,flag,decided_at,alarmbench_caveats",
        f"{at(0)},x,A,'=a,page,at =a,0.0,0,{at(0)}",
    ]
    assert "templates in its labels size were not applied" in result.stderr


def test_each_rule_is_a_signal_and_one_without_a_quantity_has_no_auc(replay):
    arguments = replay("load > 5", {"alert": "Gone", "expr": 'absent(load{node="b"})'})
    signals = detector(run_json(*arguments)["out"], events((25, 60)))["signals"]
    assert {name: one["has_scores"] for name, one in signals.items()} == {"A": True, "Gone": False}
    assert signals["Gone"]["f1"]["value"] == 1
    assert [rule["name"] for rule in run_json(*arguments, "--rule", "Gone")["rules"]] == ["Gone"]


def test_a_rule_that_never_fires_gets_a_better_threshold_and_fails_the_gate(replay, save):
    before, after = (run_json(*replay(f"load > {limit}", out=f"{limit}.csv"))["out"] for limit in (5, 50))
    truth = save("truth.json", json.dumps(events(span(40, 50, symptoms=[symptom(node="=a")]))))
    assert "gives F1 1.00" in findings(after, truth)["poor-threshold"]
    run("compare", before, after, "--truth", truth, "--require", "not-worse", status=1)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("lod > 5", "no rule has data"),
        ("rate(load > 5", "line 4, rule 'A': Prometheus answered: "),
        ({"expr": "load > 5", "for": "5 minutes"}, "line 6: '5 minutes' is not a Prometheus duration"),
        ({"expr": "load > 5", "For": "5m"}, "Rename it to 'for'"),
        ({"expr": "load >= 0", "labels": {"node": "same"}}, "Prometheus would fail it"),
        ({}, "expr is missing"),
    ],
)
def test_a_bad_rule_is_refused_and_leaves_the_old_output(replay, save, tmp_path, rule, message):
    old = save("out.parquet", "old")
    assert message in refused(*replay(rule))
    assert (old.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


@contextmanager
def serving(answer):
    """`answer` turns a request into a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        front.handle_error = lambda *_: None  # a client that has given up
        threading.Thread(target=front.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{front.server_port}"
        finally:
            front.shutdown()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(server, "_RETRIES", server._RETRIES.new(backoff_factor=0))


def test_a_proxy_gets_the_token_and_its_passing_errors_are_retried(replay, url, monkeypatch, impatient):
    count = itertools.count()

    def proxy(request):
        if request.headers["Authorization"] != "Bearer sesame":
            return 401, b""
        return (
            (503, b"busy")
            if next(count) % 3 < 2
            else (200, requests.get(url + request.path, timeout=10).content)
        )

    with serving(proxy) as address:
        assert "Set PROMETHEUS_TOKEN" in refused(*replay("load > 5", address=address))
        monkeypatch.setenv("PROMETHEUS_TOKEN", "sesame")
        assert table(replay("load > 5", address=address)).equals(table(replay("load > 5")))


def test_retries_and_waiting_are_bounded_and_no_password_is_shown(replay, impatient):
    asked, released = [], threading.Event()
    with serving(lambda request: asked.append(request.path) or (500, b"")) as address:
        assert "HTTP 500" in refused(*replay("load > 5", address=address))
    assert len(asked) == 4
    with serving(lambda _: released.wait(30) and (200, b"")) as address:
        message = refused(
            *replay("load > 5", address=address.replace("//", "//me:secret@")), "--time-limit", "50ms"
        )
        released.set()
    assert "timed out" in message
    assert "secret" not in message


def test_basic_authentication_opens_a_protected_prometheus(
    prometheus_programs, replay, tmp_path, monkeypatch
):
    (tmp_path / "web.yml").write_text(
        "basic_auth_users: {me: '$2b$04$ZY0u1AWo0kmQT4JPY.tgWe7O96iqZQsJvHLZosR5yxoiM1j43Fvti'}"
    )
    with servers.prometheus(tmp_path, "--web.config.file=web.yml") as address:
        assert "HTTP 401" in refused(*replay("vector(1) > 0", address=address))
        monkeypatch.setenv("PROMETHEUS_USERNAME", "me")
        monkeypatch.setenv("PROMETHEUS_PASSWORD", "sesame")
        assert table(replay("vector(1) > 0", address=address))["flag"].sum() == 100


def test_replayed_alarms_equal_those_of_a_live_prometheus(prometheus_programs, tmp_path):
    """The rule reads scrapes that are a second old, so that none can land while it is evaluated."""
    scrapes = itertools.count()
    pattern = np.random.default_rng(3).random((1000, 6)) < 0.55

    def exporter(_):
        return 200, "".join(
            f'level{{node="n{node}"}} {value:d}\n'
            for node, value in enumerate(pattern[next(scrapes) // 2].tolist())
        ).encode()

    rule = {"alert": "A", "expr": "level offset 1s > 0", "for": "500ms", "keep_firing_for": "500ms"}
    rules = tmp_path / "rules.yml"
    rules.write_text(yaml.safe_dump({"groups": [{"name": "g", "interval": "200ms", "rules": [rule]}]}))
    with serving(exporter) as target:
        job = {"job_name": "j", "scrape_interval": "200ms", "static_configs": [{"targets": [target[7:]]}]}
        config = yaml.safe_dump({"rule_files": ["rules.yml"], "scrape_configs": [job]})
        with servers.prometheus(tmp_path, config=config) as address:

            def stored():
                query = {"query": 'ALERTS{alertstate="firing"}[1h]'}
                result = requests.get(f"{address}/api/v1/query", query, timeout=10).json()["data"]["result"]
                return {
                    (one["metric"]["node"], round(moment * 1000))
                    for one in result
                    for moment, _ in one["values"]
                }

            deadline = time.monotonic() + 90
            while len(live := stored()) < 150:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            first, last = min(moment for _, moment in live) - 2000, max(moment for _, moment in live)
            run(
                "replay",
                rules,
                "--prometheus",
                address,
                "--from",
                first,
                "--to",
                last,
                "--out",
                tmp_path / "a.parquet",
            )
    rows = pl.read_parquet(tmp_path / "a.parquet").select("node", pl.col("time").dt.epoch("ms"), "flag")
    assert set(rows.filter(flag=1).drop("flag").iter_rows()) == {point for point in live if point[1] < last}
    assert rows.filter(pl.col("flag").diff() == -1).height >= 4  # alarms ended too


def test_tiers_of_one_alert_are_one_series_with_a_score_only_of_one_quantity(replay):
    warning = {"expr": "load > 5", "labels": {"severity": "warning"}}
    for critical, has_scores in (("load > 50", True), ("2 * load > 100", False)):
        path = run_json(*replay(warning, {"expr": critical, "labels": {"severity": "critical"}}))["out"]
        result = figures(path, events(span(40, 50, symptoms=[symptom(node="=a")])))
        assert (result["series"], result["recall"]["value"], result["has_scores"]) == (2, 1, has_scores)


def test_combined_rules_compare_although_one_was_renamed_and_one_added(replay, save):
    before = run_json(*replay("load > 5", out="a.csv"))["out"]
    rules = {"alert": "B", "expr": "load > 5"}, {"alert": "C", "expr": "load < 0"}
    after = run_json(*replay(*rules, out="b.csv"), "--combine")["out"]
    change = alarmbench.compare(before, after, events((40, 50))).to_dict()["comparison"]
    assert change["signals"]["default"]["f1"]["value"] == 0


def test_a_range_beyond_the_data_is_pointed_out(replay):
    assert f"runs from {at(0)} to {at(104)}" in run(*replay("load > 5", minutes=(0, 400))).stderr


def test_a_rule_does_not_beat_the_record_of_its_own_alarms(replay, save):
    replayed = run_json(*replay("load > 5"))["out"]
    recorded = save("live.csv", f"start,end,node\n{at(40.25)},{at(50.25)},=a\n")
    truth = events(span(40, 50, symptoms=[symptom(node="=a")]))
    change = alarmbench.compare(recorded, replayed, truth, from_=at(0), to=at(100)).to_dict()["comparison"]
    assert (change["signals"]["default"]["f1"]["value"], change["median_latency_seconds"]) == (0, -15)
