"""Servers as they are run: behind proxies, with tenants and certificates, slow, partial, and cached."""

import itertools
import json
import subprocess
import threading
import time
from datetime import datetime

import naive
import polars as pl
import pytest
import servers
from builders import at, events, refused, run, run_json
from replays import NOISE, minutely, table
from servers import forwarded, serving

from alarmbench.formats.prometheus import cache, connection


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "_PAUSES", (0, 0, 0))


def minutes_of(request):
    start, end = (datetime.fromisoformat(request.parameters.get(key, at(0))) for key in ("start", "end"))
    return (end - start).total_seconds() / 60 + 1


def with_keys(answer, **keys):
    return answer[0], json.dumps(json.loads(answer[1]) | keys).encode()


@pytest.mark.parametrize(
    "failure",
    [
        (503, b"busy"),
        (429, b"", ("Retry-After", "0")),
        (200, b'{"status":"succ'),
        (200, b"{", ("Content-Length", "9")),
    ],
)
def test_a_proxy_gets_the_token_and_its_passing_errors_are_retried(replay, url, monkeypatch, failure):
    count = itertools.count()

    def proxy(request):
        if request.headers["Authorization"] != "Bearer sesame":
            return 401, b""
        return failure if next(count) % 3 < 2 else forwarded(request, url)

    with serving(proxy) as address:
        assert "Set PROMETHEUS_TOKEN" in refused(*replay("load > 5", address=address))
        monkeypatch.setenv("PROMETHEUS_TOKEN", "sesame")
        assert table(replay("load > 5", address=address)).equals(table(replay("load > 5")))


@pytest.mark.parametrize(("status", "attempts"), [(401, 1), (429, 4), (500, 4), (503, 4)])
def test_the_servers_words_are_quoted_without_any_secret_in_them(replay, status, attempts):
    asked = []

    def echo(request):
        asked.append(request.path)
        return status, f"<p>too many requests with {request.headers['X-Key']} at {request.path}</p>".encode()

    with serving(echo) as address:
        arguments = replay("load > 5", {"alert": "B", "expr": "load"}, address=f"{address}?key=hunter2%2B")
        message = refused(*arguments, "--header", "X-Key: sesame", "--no-cache")
    assert f"HTTP {status}: too many requests with *** at /api/v1/query_range?key=***" in message
    assert ("hunter2" in message, len(asked)) == (False, attempts)


def test_waiting_is_bounded_and_no_password_is_shown(replay):
    released = threading.Event()
    with serving(lambda _: released.wait(30) and (200, b"")) as address:
        arguments = replay("load > 5", address=address.replace("//", "//me:secret@"))
        message = refused(*arguments, "--time-limit", "50ms")
        released.set()
    assert "timed out" in message
    assert "secret" not in message + refused(
        *replay("load > 5", address=address.replace("//", "//127.0.0.1:secret?@"))
    )


@pytest.mark.parametrize(
    "failure",
    [
        (503, b'{"status":"error","errorType":"timeout","error":"query timed out in expression evaluation"}'),
        (
            422,
            b'{"status":"error","errorType":"execution","error":"the query exceeded the maximum of chunks"}',
        ),
        (504, b"<h1>Gateway Time-out</h1>"),
    ],
)
def test_a_chunk_that_is_too_much_is_halved(replay, url, failure):
    with serving(lambda request: failure if minutes_of(request) > 20 else forwarded(request, url)) as address:
        assert table(replay("load > 5", address=address)).equals(table(replay("load > 5")))


def test_tenants_get_their_header_a_long_query_goes_by_post_and_no_cache_is_shared(replay, url, imported):
    methods = set()

    def gateway(request):
        methods.add(request.command)
        if not (tenant := request.headers["X-Scope-OrgID"]):
            return 401, b"no org id\n"
        request.parameters["query"] = request.parameters.get("query", "").replace("load", tenant)
        return forwarded(request, url)

    with serving(gateway) as address:
        arguments = replay(" or ".join(["load > 5"] * 300), address=address)
        assert "HTTP 401: no org id" in refused(*arguments)
        results = [run_json(*arguments, "--header", f"X-Scope-OrgID: {name}") for name in ("load", "noise")]
        options = ["--query", "q=load", "--from", at(0), "--to", at(20), "--header", "X-Scope-OrgID: load"]
        assert imported("prometheus", address, *options).is_dir()
    assert [result["rules"][0]["alarms"] for result in results] == [1, 0]
    assert methods == {"GET", "POST"}


@pytest.mark.parametrize("keys", [{"isPartial": True}, {"warnings": ["a store did not answer"]}])
def test_a_partial_answer_is_asked_for_again_and_then_is_no_data_that_fails_a_gate(replay, url, save, keys):
    count, state = itertools.count(), {"every": 2}

    def flaky(request):
        is_partial = minutes_of(request) == 100 and next(count) % state["every"] == 0
        return with_keys(forwarded(request, url), **keys) if is_partial else forwarded(request, url)

    with serving(flaky) as address:
        arguments = replay("noise > 0.5", address=address, minutes=(0, 180), out="whole.parquet")
        whole = run_json(*arguments, "--no-cache")
        state["every"] = 1
        partial = run_json(*replay("noise > 0.5", address=address, minutes=(0, 180)))
        lacks = pl.read_parquet(partial["out"]).filter(node="a")["flag"].is_null()
        assert (lacks[:99].all(), lacks[100:].any()) == (True, False)
        truth = save("truth.json", json.dumps(events((140, 150))))
        result = run_json(
            "compare", whole["out"], partial["out"], "--truth", truth, "--require", "not-worse", status=1
        )
        state["every"] = 2
        assert run_json(*replay("noise > 0.5", address=address, minutes=(0, 180)))["warnings"] == []
    assert (whole["warnings"], result["verdict"]) == ([], "inconclusive")


def test_remarks_are_reported_and_are_no_partial_answer(replay, url):
    keys = {
        "infos": ["PromQL info: metric might not be a counter"],
        "warnings": ["PromQL warning: mixed types"],
    }
    with serving(lambda request: with_keys(forwarded(request, url), **keys)) as address:
        for _ in ("asked", "cached"):
            result = run_json(*replay("load > 5", address=address))
            assert [line.count("Prometheus remarked") for line in result["warnings"]] == [1, 1]
            assert result["rules"][0]["alarms"] == 1


def test_a_saved_partial_answer_is_imported_as_no_data(save, tmp_path):
    def body(first, **keys):
        series = {
            "metric": {"__name__": "load"},
            "values": [[t, str(v)] for t, v in minutely([1, 2] * 5, first)],
        }
        return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [series]}} | keys)

    saved = save("load.jsonl", f"{body(0)}\n{body(10, isPartial=True)}\n")
    result = run("dataset", "import", "prometheus", saved, "--out", tmp_path / "set")
    assert "A partial answer counts as no data" in result.stderr
    assert "in a partial answer: 10" in " ".join(result.stdout.split())


def test_a_second_run_asks_only_for_what_is_new(replay, url, tmp_path):
    asked = []

    def counting(request):
        if request.parameters.get("step") == "60000ms":
            asked.append((request.parameters["query"], minutes_of(request)))
        return forwarded(request, url)

    def questions(limit, end):
        asked.clear()
        rules = "noise > 0.5", {"alert": "B", "expr": f"noise > {limit}"}
        rows = table(replay(*rules, address=address, minutes=(10, end)))
        assert rows.equals(table([*replay(*rules, minutes=(10, end)), "--no-cache"]))
        return {query: sum(count for name, count in asked if name == query) for query, _ in asked}

    with serving(counting) as address:
        assert questions(0.9, 110)["noise"] == 100
        assert questions(0.9, 110) == {}
        assert questions(0.8, 110) == {"noise > 0.8": 101}
        assert set(questions(0.8, 130).values()) == {20}
        assert questions(0.8, 50) == {}
        for path in tmp_path.parent.glob("cache*/alarmbench/answers/*/*"):
            path.write_bytes(path.read_bytes()[:-3])
        assert questions(0.8, 110)["noise"] == 100


def test_the_last_minutes_are_never_cached_and_the_future_has_no_data(replay, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: datetime.fromisoformat(at(80)).timestamp())
    arguments = replay("noise > 0")
    assert table(arguments).filter(node="a")["flag"].is_null().to_list() == [0] * 80 + [1] * 20
    assert run_json(*arguments)["cached_fraction"] == pytest.approx(0.65, abs=0.01)


def test_another_server_at_the_same_address_gets_no_answer_from_the_cache(replay, url, tmp_path):
    servers.backfill(tmp_path, [("load", minutely([0] * 100))])
    behind = [url]
    with (
        servers.prometheus(tmp_path) as other,
        serving(lambda request: forwarded(request, behind[0])) as address,
    ):
        assert run_json(*replay("load > 5", address=address))["rules"][0]["alarms"] == 1
        behind[0] = other
        assert run_json(*replay("load > 5", address=address))["rules"][0]["alarms"] == 0


def test_the_cache_keeps_to_its_size(replay, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 10_000)
    run(*replay("noise > 0.5"), "--cache", tmp_path / "kept")
    assert len(list((tmp_path / "kept").glob("*/*"))) == 2


def test_a_private_authority_and_a_client_certificate_open_a_prometheus(
    prometheus_programs, openssl, replay, tmp_path
):
    for name in ("server", "client"):
        command = f"req -x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        subprocess.run([openssl, *command.split(), *files], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "web.yml").write_text(
        "tls_server_config: {cert_file: server.crt, key_file: server.key, client_ca_file: client.crt, "
        "client_auth_type: RequireAndVerifyClientCert}"
    )
    trust = ["--ca-file", tmp_path / "server.crt"]
    client = ["--cert-file", tmp_path / "client.crt", "--key-file", tmp_path / "client.key"]
    with servers.prometheus(tmp_path, "--web.config.file=web.yml") as address:
        arguments = replay("vector(1) > 0", address=address.replace("http", "https"))
        assert "Check --ca-file" in refused(*arguments, *client)
        assert "no answer" in refused(*arguments, *trust)
        assert "cannot be loaded" in refused(*arguments, *trust, *client[:2])
        assert table([*arguments, *trust, *client])["flag"].sum() == 100


def test_victoria_metrics_gives_the_same_alerts_off_its_caches_grid(
    victoria_metrics_program, replay, tmp_path
):
    series = [
        (f'noise{{node="{node}"}}', minutely(values[:400])) for node, values in zip("ab", NOISE, strict=True)
    ]
    recording = {"record": "twice", "expr": "noise * 2", "labels": {"cost": "$1"}}
    alerts = {
        "Plain": ('twice{node=~"a|c",cost="$1"} > 0.8', NOISE[0, 100:300]),
        "Offset": ('twice{node="a"} offset 2m > 0.8', NOISE[0, 98:298]),
        "Range": ('max_over_time(twice{node!="b"}[30s]) > 0.8', None),
    }
    rules = [{"alert": name, "expr": expression, "for": "1m"} for name, (expression, _) in alerts.items()]
    with servers.victoria_metrics(tmp_path, series) as address:
        rows = table(replay(recording, *rules, minutes=(100.25, 300.25), address=address, interval="1m"))
        missing = run_json(*replay("noise > 5", {"alert": "B", "expr": "lod"}, address=address))["rules"]
    for name, (_, values) in alerts.items():
        expected = naive.alert_states((NOISE[0, 100:300] if values is None else values) > 0.4, 60, 60, 0)
        assert rows.filter(signal=name, node="a", cost="$1")["flag"].to_list()[1:] == expected[1:], name
    assert [rule["outcome"] for rule in missing] == ["never-fired", "no-data"]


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
