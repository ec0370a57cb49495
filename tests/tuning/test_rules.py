"""`alarmbench tune` on rules, against a real Prometheus."""

import subprocess

import numpy as np
import pytest
import servers
import yaml
from builders import refused, run, run_json
from bursts import START, as_truth, fleet

from alarmbench.replaying.outline import outline
from alarmbench.tuning.editing import Edit, edited

RATIOS, INCIDENTS = fleet(0, weeks=0.5, services=2, bursts_a_week=150, incidents_a_week=24)
MINUTES = RATIOS.shape[1]
SHAPES = {
    "Above": "ratio > 0.02",
    "Below": "1 - ratio <= 0.98",
    "Mirrored": "(2 / 100) < max by (service) (ratio)",
    "Guarded": "traffic >= 2 and ignoring (zone) ratio * 100 >= 2",
    "Excepted": "ratio > 0.02 unless on (service) (traffic < 5)",
    "Recorded": "service:ratio:max > 0.02",
    "Burn": "avg_over_time(ratio[2m]) > (14.4 * 0.001) and ratio > (14.4 * 0.001)",
    "Either": "ratio > 0.02 or ratio < 0",
    "Lopsided": "max_over_time(ratio[2m]) > 0.02 and max_over_time(ratio[3m]) > 0.01",
}


@pytest.fixture(scope="module")
def server(prometheus_programs, tmp_path_factory):
    folder, times = tmp_path_factory.mktemp("fleet"), range(START, START + 60 * MINUTES, 60)
    traffic = np.where(np.arange(MINUTES) % 97 < 2, 1, 50).tolist()
    series = [(f'ratio{{service="s{number}"}}', row.tolist()) for number, row in enumerate(RATIOS)]
    series += [(f'traffic{{service="s{number}",zone="z"}}', traffic) for number in range(2)]
    servers.backfill(folder, ((name, zip(times, values, strict=True)) for name, values in series))
    as_truth(INCIDENTS).write_csv(folder / "truth.csv")
    with servers.prometheus(folder) as url:
        yield ["--prometheus", url, "--truth", folder / "truth.csv", "--from", START, "--to", times.stop]


def rule_file(save, *rules):
    return save(
        "rules.yml", "# Keep this.\n" + yaml.safe_dump({"groups": [{"name": "g", "rules": list(rules)}]})
    )


def test_each_written_rule_replays_to_the_alerts_that_the_search_counted(server, save):
    recording = {"record": "service:ratio:max", "expr": "max by (service) (ratio)"}
    path = rule_file(save, recording, *({"alert": name, "expr": text} for name, text in SHAPES.items()))
    path.chmod(0o640)
    before = path.read_text()
    assert "--write makes these changes" in run("tune", path, *server, "--rule", "Above").stdout
    assert path.read_text() == before
    result = run_json("tune", path, *server, "--write")
    subprocess.run(["promtool", "check", "rules", path], check=True, capture_output=True)
    replayed = run_json("review", path, *server)["alerts"]["rules"]
    for name, rule in result["rules"].items():
        counted = ("change", rule["best"]["alerts"], rule["best"]["figures"]["false_alerts"])
        assert (rule["advice"], replayed[name]["alerts"], replayed[name]["false_alerts"]) == counted, name
    fixed = {name for name, rule in result["rules"].items() if rule["proposed"]["threshold"] is None}
    assert (fixed, result["written"], path.stat().st_mode & 0o777) == (
        {"Either", "Lopsided"},
        [str(path)],
        0o640,
    )
    written = {
        rule.get("alert"): rule["expr"] for rule in yaml.safe_load(path.read_text())["groups"][0]["rules"]
    }
    long, short = (part.parts[1].text for part in outline(written["Burn"]).parts)
    assert (long, long.endswith(" * 0.001)"), written["Guarded"].startswith("traffic >= 2 ")) == (
        short,
        True,
        True,
    )
    assert path.read_text().startswith("# Keep this.\n")


def test_tiers_go_by_severity_and_where_chooses_among_rules_and_series(server, save):
    tiers = (("critical", 0.05), ("warning", 0.02))
    path = rule_file(
        save,
        *({"alert": "A", "expr": f"ratio > {level}", "labels": {"severity": word}} for word, level in tiers),
        {"alert": "Dead", "expr": "nothing > 1"},
    )
    everything = run_json("tune", path, *server)["rules"]
    assert (everything["Dead"]["advice"], everything["A (critical)"]["current"]["threshold"]) == (
        "too-little-data",
        0.05,
    )
    where = ["--where", "severity=warning,service=s1"]
    chosen = run_json("tune", path, *server, *where)["rules"]
    expected = run_json("review", path, *server, *where)["alerts"]["rules"]["A"]["false_alerts"]
    assert not run_json("tune", path, *server, *where, "--write")["written"]
    assert list(run_json("tune", path, *server, "--rule", "A (critical)")["rules"]) == ["A (critical)"]
    assert (
        everything["A (critical)"]["proposed"]["threshold"]
        > everything["A (warning)"]["proposed"]["threshold"]
    )
    assert ("A (critical)" in chosen, chosen["A (warning)"]["now"]["false_alerts"]) == (False, expected)


def test_rules_need_a_server(save):
    assert "Add --prometheus" in refused("tune", rule_file(save, {"alert": "A", "expr": "a > 1"}))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "\ufeff- alert: Ü\r\n  expr: 'a[5m] > 5'  # 5\r\n",
            "\ufeff- alert: Ü\r\n  for: 2m\r\n  expr: 'a[5m] > 7'  # 5\r\n",
        ),
        (
            '- expr: |\n    a{n="5"} > 5 # was 5\n  for: "1m"\n',
            '- expr: |\n    a{n="5"} > 7 # was 5\n  for: "2m"\n',
        ),
        ("- expr: a > 5\n  labels: {}", "- expr: a > 7\n  for: 2m\n  labels: {}"),
        ('[{"alert": "A", "expr": "a > 5"}]', '[{"alert": "A", "for": "2m", "expr": "a > 7"}]'),
        ("- expr: &shared a > 5\n- expr: *shared\n", None),
    ],
)
def test_an_edit_changes_nothing_else(before, after):
    expression = outline(yaml.safe_load(before)[0]["expr"])
    assert edited(before, Edit((0,), expression, expression.parts[1:], "7", {"for": "2m"})) == after
