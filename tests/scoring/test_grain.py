"""The account is the same whatever an output is compared with, and no label is lost on the way to it."""

import numpy as np
import polars as pl
import pytest
from builders import alarms, at, detector, events, span, symptom, windows

import alarmbench

WEEK = 10_080
WATCHED = {"from_": at(0), "to": at(WEEK)}
SPANS = [(start, start + 30) for start in range(300, WEEK - 400, 800)]
TRUTH = events(*(span(*edges, symptoms=[symptom("cp", service="cart")]) for edges in SPANS))
SHEET = alarms(*(span(*edges, service="cart") for edges in SPANS))
PLAIN = alarms(*(span(*edges) for edges in SPANS))
MINUTES = np.arange(0, WEEK, 10)
INSIDE = np.array([any(start <= minute < end for start, end in SPANS) for minute in MINUTES])


def compared(before, after, truth=TRUTH, require="not-worse", **options):
    return alarmbench.compare(before, after, truth, require=require, **options).to_dict()


def by_service(**flags):
    return pl.concat(windows(minutes=MINUTES, service=name, flag=flag) for name, flag in flags.items())


@pytest.mark.parametrize("seed", range(6))
def test_windows_that_are_merged_to_a_coarser_list_keep_their_account(seed):
    random = np.random.default_rng(seed)
    output = pl.concat(
        windows(random.random(len(MINUTES)) + lift, MINUTES, service=name, signal="cp")
        for name, lift in (("cart", 0.3 * INSIDE), ("pay", 0.2), ("stuck", 0.8))
    ).sample(fraction=1, shuffle=True, seed=seed)
    options = {"threshold": 0.97, "window": "20m" if seed % 2 else None, **WATCHED}
    options |= {"time_marks": "end", "to": at(WEEK - 20)} if seed % 3 == 2 else {}
    alone, merged = (
        detector(output, TRUTH, **options),
        compared(PLAIN, output, **options)["detectors"]["after"],
    )
    assert "merged-series" in [finding["code"] for finding in merged["findings"]]
    assert alone["alerts"]["totals"]["false_alerts"] > 20
    assert merged["alerts"]["rules"] == alone["alerts"]["rules"]
    assert merged["alerts"]["totals"] == alone["alerts"]["totals"]


def test_a_stuck_series_hides_no_loss_after_a_merge():
    ours = compared(by_service(cart=INSIDE, pay=INSIDE | True), PLAIN[:1], **WATCHED)
    assert (len(ours["comparison"]["events_lost"]), ours["gates"][0]["passed"]) == (11, False)


def test_a_list_on_the_wrong_signal_catches_nothing_beside_one_without_signals():
    ours = compared(PLAIN, PLAIN.with_columns(signal=pl.lit("dp")), **WATCHED)
    assert (ours["detectors"]["after"]["alerts"]["totals"]["caught"], ours["verdict"]) == (0, "worse")


def test_a_label_column_is_met_by_a_list_with_signals():
    labelled = windows(minutes=MINUTES, flag=INSIDE, label=INSIDE)
    ours = compared(labelled, PLAIN.with_columns(signal=pl.lit("cp")), None, **WATCHED)
    assert ours["detectors"]["after"]["alerts"]["totals"]["caught"] == 12


@pytest.mark.parametrize(
    "place", [{"instance": ["n1"] * 12}, {"node": [3] * 12}, {"pod_name": [f"db-{n}" for n in range(12)]}]
)
@pytest.mark.parametrize("truth", [TRUTH, SHEET], ids=["document", "sheet"])
def test_an_alert_that_names_another_kind_of_place_is_unplaced(place, truth):
    output = PLAIN.hstack(pl.DataFrame(place))
    outcomes = detector(output, truth, **WATCHED)["alerts"]["events"].values()
    assert {event["outcome"] for event in outcomes} == {"unplaced"}
    assert detector(output, truth, ignore_dimensions="service", **WATCHED)["alerts"]["totals"]["caught"] == 12


def test_a_run_of_windows_is_one_alert_of_its_highest_severity():
    def graded(highest):
        severity = np.where(np.isin(MINUTES - 10, [start for start, _ in SPANS]), highest, "info")
        return windows(minutes=MINUTES, flag=INSIDE, severity=severity)

    ours = compared(graded("critical"), graded("warning"))
    assert ours["detectors"]["after"]["alerts"]["totals"]["alerts"] == 12
    assert list(ours["comparison"]["losses"].values()) == ["caught as warning, not as critical"] * 12
    assert compared(graded("warning"), graded("critical"))["gates"][0]["passed"]


@pytest.mark.parametrize("fill_missing", [True, False])
def test_silence_for_lack_of_decisions_wins_nothing(fill_missing):
    noisy = windows(minutes=MINUTES, flag=INSIDE | (MINUTES % 200 == 50))
    blind = (
        noisy.filter(INSIDE)
        if fill_missing
        else noisy.with_columns(flag=pl.when(pl.Series(INSIDE)).then(True))
    )
    ours = compared(
        noisy, blind, require=["not-worse", "false_alerts_per_week<=20"], fill_missing=fill_missing
    )
    assert (ours["verdict"], [gate["passed"] for gate in ours["gates"]]) == ("inconclusive", [False, False])
    assert "after has no decision for 96% of the time" in ours["conclusion"]


def test_the_name_of_an_alert_is_no_place():
    ours = detector(PLAIN.with_columns(alert=pl.lit("Errors"), severity=pl.lit("page")), TRUTH, **WATCHED)
    assert ours["alerts"]["totals"]["caught"] == 12
    assert "unmatched-labels" not in [finding["code"] for finding in ours["findings"]]
