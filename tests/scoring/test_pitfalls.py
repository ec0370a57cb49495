"""Small inputs that broke other evaluation tools."""

import numpy as np
import polars as pl
import pytest
from builders import at, campaign, detector, events, figures, findings, span, windows

from alarmbench import InputError, score


def test_constant_scores_get_the_prevalence_and_no_credit():
    ours = figures(windows([0.7] * 20), events((5, 6)))
    assert (ours["pr_auc"]["value"], ours["auc_roc"]["value"], ours["f1_credited"]) == (0.05, 0.5, False)


def test_scores_need_not_lie_between_zero_and_one():
    assert figures(windows([10, 20, 30, 40], label=[0, 0, 1, 1]))["auc_roc"]["value"] == 1


def test_one_flag_detects_the_episode_but_adjusts_no_window():
    ours = figures(windows(flag=np.arange(300) == 150), events((100, 200)))
    assert (ours["recall"]["value"], ours["episodes"]["detected"]) == (0.01, 1)


def test_the_threshold_ignores_test_scores_and_labels():
    scores, truth = campaign()
    wrecked = np.where(np.arange(len(scores)) < 600, scores, 1e6)
    moved = figures(windows(wrecked), truth | events((700, 1500)))
    assert (
        moved["threshold"] == figures(windows(scores), truth)["threshold"] == np.percentile(scores[:600], 99)
    )


@pytest.mark.parametrize("order", [1, -1])
def test_outputs_on_different_windows_are_refused(order):
    whole = windows(range(10))
    outputs = [("whole", whole), ("holed", whole.filter(~pl.col("score").is_in([3.0, 7.0])))]
    with pytest.raises(InputError, match=f"holed lacks 2 windows of default, first at {at(3)} and {at(7)}"):
        score(dict(outputs[::order]), events((4, 6)))


def test_a_repeated_hour_is_merged_and_reported(save):
    output = windows([1] * 120 + [2] * 60, minutes=[*range(120), *range(60, 120)])
    path, truth = save("night.csv", output.write_csv()), events((60, 120))
    ours = figures(path, truth, threshold=1.5)
    assert (ours["windows"], ours["f1"]["value"]) == (120, 1)
    assert "night.csv, lines 62, 63" in findings(path, truth, threshold=1.5)["repeated-windows"]


def test_with_no_anomalous_window_false_alarms_are_still_reported():
    output = windows([0, 0, 1, 1, 0, 1, 0, 0, 0, 0])
    ours = figures(output, events(), threshold=0.5)
    assert ours["auc_roc"] == {"value": None, "low": None, "high": None}
    assert ours["false_alarms_per_day"]["value"] == pytest.approx(2 * 144)
    assert "undefined" in findings(output, events())["one-class"]


def test_f1_without_a_true_positive_is_zero():
    assert figures(windows(flag=[1, 0]), events((1, 2)))["f1"]["value"] == 0


def test_missing_warm_up_rows_shift_nothing():
    output = windows(flag=(np.arange(100) // 10 == 5)).slice(30)
    assert figures(output, events((50, 60)))["f1"]["value"] == 1


def test_one_instant_in_two_zones():
    truth = {"events": [{"start": "2026-03-14T08:00+08:00", "end": "2026-03-14T08:02+08:00"}]}
    assert figures(windows(flag=[1, 1, 0, 0]), truth)["f1"]["value"] == 1


def test_nan_is_no_decision_and_never_zero():
    output, truth = windows([0.1, np.nan, 0.9]), events((2, 3))
    ours = figures(output, truth, threshold=-1)
    assert (ours["windows"], ours["counts"]) == (3, {"tp": 1, "fp": 1, "fn": 0, "tn": 1})
    assert "1 row with no decision (detector, row 2)" in findings(output, truth)["missing-scores"]


def test_tickets_left_open_are_named_and_kept():
    day = 24 * 60
    incidents = [span(day * number, day * number + 60) for number in range(21)]
    tickets = [span(22 * day, 34 * day, id="OPS-1"), span(36 * day, 48 * day, id="OPS-2")]
    output, truth = windows(np.zeros(50 * 24), minutes=range(0, 50 * day, 60)), events(*incidents, *tickets)
    message = findings(output, truth)["dominant-event"]
    assert "OPS-1 and OPS-2" in message
    assert "prevalence would be 1.8%, not 50%" in message
    assert detector(output, truth)["events"]["total"] == 23


def test_labels_follow_the_recorded_times_however_short():
    assert figures(windows(flag=[0, 1, 0, 0]), events((1.5, 1.5 + 2 / 60)))["f1"]["value"] == 1
