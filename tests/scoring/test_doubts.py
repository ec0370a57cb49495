"""Guesses about columns, labels that cannot mean what they say, and claims that need evidence."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from builders import alarms, at, campaign, detector, events, figures, findings, report, span, symptom, windows

import alarmbench

WEEK = 10_080
WATCHED = {"from_": at(0), "to": at(WEEK)}
SPANS = [(start, start + 40) for start in range(500, WEEK, 1200)]


def sheet(**columns):
    return alarms(*(span(*edges) for edges in SPANS)).with_columns(
        **{name: pl.Series(np.resize(values, len(SPANS))) for name, values in columns.items()}
    )


@pytest.mark.parametrize("has_scores", [True, False])
def test_a_data_sets_own_label_is_not_taken_for_a_perfect_detector(has_scores):
    (scores, truth), (labels, _) = campaign(lift=1), campaign(lift=99)
    output = windows(scores if has_scores else None, is_anomaly=labels > 50)
    made = alarmbench.score(output, truth, require="f1>=0.95")
    assert not made.passed
    assert str(made).startswith("Check the columns")
    assert "Read is_anomaly as the flag." in str(made)
    assert alarmbench.score(output, truth, require="f1>=0.95", columns={"flag": "is_anomaly"}).passed


def test_flags_that_follow_their_scores_are_believed():
    scores, truth = campaign(lift=20)
    assert "flags-equal-labels" not in findings(windows(scores, is_anomaly=scores > 10), truth)


@pytest.mark.parametrize("column", ["priority", "Status", "urgency", "incident_state"])
def test_a_column_that_describes_is_no_place(column):
    output, truth = sheet(**{column: ["a", "b"]}), sheet(**{column: ["a"]})
    assert detector(output, truth, **WATCHED)["alerts"]["totals"]["caught"] == 8
    assert detector(output, truth, dimensions=column, **WATCHED)["alerts"]["totals"]["caught"] == 4


def test_any_other_shared_column_that_decides_is_named():
    made = alarmbench.score(sheet(team=["a", "b"]), sheet(team=["a"]), **WATCHED)
    assert "matched to alerts on time and team" in str(made)
    assert "By time alone it would catch 8 of 8 events, not 4" in str(made)
    assert "place-decides" not in findings(sheet(team=["a", "b"]), sheet(team=["a", "b"]), **WATCHED)


@pytest.mark.parametrize("name", ["-", "?", "n/a", "TBD", "unknown", "INC-1", "0"])
def test_rows_days_apart_are_never_one_event(name):
    found = detector(sheet(), sheet(id=["A", name, name, "B", name, "C", "D", "E"]), **WATCHED)
    assert found["alerts"]["totals"]["events"] == 8
    assert any(repr(name) in finding["message"] for finding in found["findings"])


def test_rows_of_one_incident_still_form_one_event():
    truth = alarms(span(10, 20, id="A", service="web"), span(45, 60, id="A", service="db"))
    assert list(detector(truth.drop("id"), truth, **WATCHED)["alerts"]["events"]) == ["A"]


def test_an_event_stored_with_symptoms_days_apart_is_doubted():
    symptoms = [symptom(service="web") | span(start, start + 10) for start in (10, 5000)]
    assert (
        "days apart"
        in findings(sheet(), events(span(10, 5010, symptoms=symptoms)), **WATCHED)["doubtful-labels"]
    )


@pytest.mark.parametrize(
    ("name", "is_near"),
    [
        ("Checkout", True),
        ("checkout-api", True),
        ("chekout", True),
        ("prod/checkout", True),
        ("search", False),
        ("db-2", False),
    ],
)
def test_a_name_that_nearly_matches_is_pointed_out(name, is_near):
    found = findings(
        sheet(service=["checkout", "db-1"]), sheet(service=["checkout", "db-1", name, "db-1"]), **WATCHED
    )
    assert (repr(name) in found.get("unmatched-labels", "")) == is_near


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "-05:00"])
@pytest.mark.parametrize("ends", [[15, 17], [16, 18]])
def test_dates_without_times_are_pointed_out(zone, ends):
    truth = pl.DataFrame({"start": ["2026-03-15", "2026-03-17"], "end": [f"2026-03-{day}" for day in ends]})
    assert "without a time of day" in findings(sheet(), truth, timezone=zone, **WATCHED)["doubtful-labels"]


def test_one_incident_that_begins_at_midnight_is_believed():
    assert "doubtful-labels" not in findings(sheet(), events((1440, 1470), (2000, 2030)), **WATCHED)


def test_short_correct_pages_are_good_whatever_their_f1():
    ours = report(alarms(*(span(start, start + 1) for start, _ in SPANS)), sheet(), **WATCHED)
    assert not ours["detectors"]["detector"]["signals"]["default"]["f1_credited"]
    assert ours["conclusion"].startswith(
        "detector works. It catches 8 of 8 incidents, typically at once, with no false alerts."
    )


def test_long_right_alerts_do_not_excuse_a_flood_of_short_false_ones():
    flood = [span(start, start + 1) for start in range(3, WEEK, 97)]
    assert figures(pl.concat([sheet(), alarms(*flood)]), sheet(), **WATCHED)["assessment"] == "weak"


@pytest.mark.parametrize(
    ("lifts", "assessment"), [((4, -1, 4, -1), "unproven"), ((-4, 1, -4, 1), "near-chance")]
)
def test_a_claim_needs_its_interval_to_agree(lifts, assessment):
    label = np.arange(400) % 100 // 20 == 2
    scores = np.random.default_rng(0).normal(size=400) + label * np.repeat(lifts, 100)
    ours = figures(windows(scores, label=label))
    assert ours["auc_roc"]["low"] < 0.5 < ours["auc_roc"]["high"]
    assert not 0.4 <= ours["auc_roc"]["value"] <= 0.6
    assert ours["assessment"] == assessment


@pytest.mark.parametrize(
    ("drift", "spill", "words"), [(2.5, 0, "drift away"), (0, 4, "coincide with events")]
)
def test_a_poor_threshold_is_put_down_to_what_the_data_show(drift, spill, words):
    (scores, truth), (in_event, _) = campaign(lift=12), campaign(lift=99)
    truth["events"] = [event | {"symptoms": [symptom(link="a")]} for event in truth["events"]]
    others = (
        np.random.default_rng(1).normal(size=(4, len(scores)))
        + drift * (np.arange(len(scores)) > 600)
        + spill * (in_event > 50)
    )
    output = pl.concat(
        [windows(row, link=link) for link, row in zip("abcde", [scores, *others], strict=True)]
    )
    message = findings(output, truth)["poor-threshold"]
    assert [phrase for phrase in ("drift away", "coincide with events") if phrase in message] == [words]


@pytest.mark.parametrize(
    ("case", "statuses", "words"),
    [
        ("always-on-passes-gate", [1], ["FAILED detection", "FAILED false", "FAILED median"]),
        ("beats-chance", [0], ["is not shown to beat chance"]),
        ("doubtful-labels", [0, 0, 0, 1], ["'Cart'", "'search-api'", "without a time of day", "dilutes"]),
        ("event-across-the-split", [0], ["reach across the split in time"]),
        ("gate-on-f1-alone", [1], ["FAILED f1", "FAILED detection"]),
        ("heartbeat-alert", [1], ["1 of 12 incidents (old: 12)", "Watchdog"]),
        ("inverted-better", [1], ["Keep old"]),
        ("label-read-as-flag", [], ["flags-equal-labels"]),
        ("not-drift", [0], ["coincide with events"]),
        ("one-outage", [1], ["inconclusive", "1 outage"]),
        ("placeholder-ids", [1, 1], ["'-'", "'INC-201'"]),
        ("shared-priority-column", [], ["12 of 12 incidents, typically at once, with no false alerts"]),
        ("short-pages", [], ["pages works. It catches 12 of 12"]),
        ("two-incidents", [1, 1], ["is inconclusive", "is worse"]),
    ],
)
def test_the_reference_cases(shared, tmp_path, case, statuses, words):
    environment = {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": tmp_path,
        "TMPDIR": tmp_path,
    }
    script = shared / "cases/faults/verdicts" / case / "run.sh"
    printed = subprocess.run(["bash", script], capture_output=True, text=True, env=environment).stdout
    assert [int(line[5:]) for line in printed.splitlines() if line.startswith("exit ")] == statuses
    assert [phrase for phrase in words if phrase not in printed] == []


def test_a_suggested_threshold_gives_the_f1_that_it_promises():
    scores, truth = campaign(lift=9)
    output = windows(100 - np.exp(-3 * np.abs(scores)) * (scores < 5) * 1e-3 - 1e-5 * (scores < 5))
    suggested, f1 = re.search(
        r"threshold of (\S+) gives F1 (\S+)\.", findings(output, truth, threshold=0)["poor-threshold"]
    ).groups()
    assert figures(output, truth, threshold=suggested)["f1"]["value"] == pytest.approx(float(f1), abs=0.005)
