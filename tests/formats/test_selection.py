"""--where and --truth-where."""

import json

import pytest
from builders import alarms, at, events, findings, refused, report, run, span, symptom, windows

import alarmbench

WATCHED = {"from_": at(0), "to": at(1000)}
ALERTS = alarms(
    span(0, 1000, alertname="Watchdog", severity="none"),
    span(100, 110, alertname="Errors", severity="critical"),
    span(300, 310, alertname="Errors", severity="warning"),
    span(500, 510, alertname="Disk", severity="warning"),
)
TRUTH = events(
    span(100, 110, id="a", fault="deploy"),
    span(300, 310, id="b", symptoms=[symptom(zone="x"), symptom(zone="y")]),
)


def totals(output=ALERTS, truth=TRUTH, **options):
    (detector,) = report(output, truth, **WATCHED, **options)["detectors"].values()
    return tuple(detector["alerts"]["totals"][key] for key in ("events", "caught", "false_alerts"))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ('severity="critical"', (2, 1, 0)),
        ("Severity=warning", (2, 1, 1)),
        ('{alertname!~"Watch.*|Disk"}', (2, 2, 0)),
        ("alertname=~'Err'", None),  # a pattern matches the whole value
        (['severity != "critical"', 'alertname=~"[DE].+", severity!=none'], (2, 1, 1)),
    ],
)
def test_where_chooses_the_alerts_that_count(where, expected):
    if expected:
        assert totals(where=where) == expected
    else:
        with pytest.raises(alarmbench.InputError, match="Its values are 'Disk', 'Errors'"):
            totals(where=where)


@pytest.mark.parametrize(
    ("where", "expected"), [('fault!="deploy"', (1, 1, 2)), ('zone="y"', (1, 1, 2)), ('zone!="y"', (1, 1, 2))]
)
def test_truth_where_chooses_events_by_their_fields_or_any_symptom(where, expected):
    assert totals(truth_where=where) == expected


def test_truth_where_drops_a_tables_rows_before_they_are_read(save):
    table = f"start,end,Type\n{at(100)},{at(110)},outage\nsoon,later,maintenance\n"
    path = save("status.csv", table)
    assert totals(truth=path, truth_where='type!="maintenance"') == (1, 1, 2)
    assert "1 of 2 rows count" in findings(ALERTS, path, truth_where="type=outage", **WATCHED)["selection"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "sevrity=critical"}, "no column 'sevrity'"),
        ({"where": "severity"}, "not a list of matchers"),
        ({"where": "severity==critical"}, "not a list of matchers"),
        ({"where": 'severity=~"("'}, "not a regular expression"),
        ({"truth_where": "kind=a"}, "events have no 'kind'"),
        ({"truth_where": "fault=Deploy"}, "leaves nothing"),
    ],
)
def test_a_matcher_that_cannot_have_been_meant_is_refused(options, message):
    with pytest.raises(alarmbench.InputError, match=message):
        totals(**options)


def test_a_heartbeat_that_is_left_out_no_longer_blocks_a_bound(tmp_path, save):
    ALERTS.write_csv(tmp_path / "alerts.csv")
    command = ["score", tmp_path / "alerts.csv", "--truth", save("truth.json", json.dumps(TRUTH))]
    command += ["--from", at(0), "--to", at(1000), "--require", "false_alerts_per_week<=20"]
    run(*command, status=1)
    run(*command, "--where", 'alertname!="Watchdog"')
    assert "no column 'name'" in refused(*command, "--where", "name!=Watchdog")


def test_one_side_of_a_comparison_may_be_left_without_alerts():
    after = ALERTS.filter(severity="warning")
    result = alarmbench.compare(
        ALERTS, after, TRUTH, where="severity=critical", require="not-worse", **WATCHED
    )
    assert (result.passed, result.to_dict()["comparison"]["events_lost"]) == (False, ["a"])


def test_windows_are_chosen_by_series():
    rows = [windows([0.0] * 5 + [score] * 5).with_columns(node=node) for score, node in ((9.0, 1), (-9.0, 2))]
    (detector,) = report(rows[0].vstack(rows[1]), events((5, 10)), where="node=1")["detectors"].values()
    assert detector["signals"]["default"]["auc_roc"]["value"] == 1
