"""Thresholds, blocks, folds and intervals."""

import numpy as np
import polars as pl
import pytest
from builders import at, campaign, events, figures, span, symptom, windows

from alarmbench import InputError, metrics, score


def test_flags_decide_unless_a_threshold_is_given_and_equal_scores_do_not_pass():
    output, truth = windows([1, 2, 3, 4], flag=[1, 0, 0, 0]), events((2, 4))
    assert figures(output, truth)["counts"] == {"tp": 0, "fp": 1, "fn": 2, "tn": 1}
    assert figures(output, truth, threshold=3)["counts"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 2}


@pytest.mark.parametrize("rule", ["p95", "best-f1"])
def test_a_folds_threshold_never_sees_that_fold(rule):
    scores = np.random.default_rng(0).normal(size=500) + 2 * (np.arange(500) % 50 // 10 == 2)
    truth = events(*((start, start + 10) for start in range(20, 500, 50)))
    before = figures(windows(scores), truth, threshold=rule)
    scores[:100] += 50
    after = figures(windows(scores), truth, threshold=rule)["threshold_selection"]["per_fold"]
    assert before["threshold"] is None
    assert before["threshold_selection"]["saw_labels"] == (rule == "best-f1")
    assert after[0] == before["threshold_selection"]["per_fold"][0]
    assert (
        rule == "best-f1"
        or after[0] == np.percentile(scores[100:][np.arange(400) % 50 // 10 != 2], 95) < after[1]
    )


def test_best_f1_needs_two_folds_with_events():
    with pytest.raises(InputError, match="two folds with events"):
        score(windows(range(100)), events((50, 60)), threshold="best-f1")


def test_sensitivity_tries_other_percentiles_of_the_baseline():
    scores, truth = campaign()
    points = {point["rule"]: point for point in figures(windows(scores), truth)["threshold_sensitivity"]}
    assert points["p90"]["f1"] == figures(windows(scores), truth, threshold="p90")["f1"]["value"]
    assert points["hindsight"]["f1"] == max(point["f1"] for point in points.values())


def test_a_perfect_figure_rests_on_the_number_of_blocks():
    ours = figures(
        windows(flag=np.arange(600) % 100 // 10 == 5),
        events(*((start, start + 10) for start in range(50, 600, 100))),
    )
    assert ours["recall"] == pytest.approx({"value": 1, "low": 0.025 ** (1 / 6), "high": 1})


def test_precision_from_one_block_is_not_taken_as_certain():
    truth = events(*((start, start + 10) for start in range(50, 600, 100)))
    assert figures(windows(flag=np.arange(600) == 55), truth)["precision"]["low"] == 0.025
    assert figures(windows(flag=np.isin(np.arange(600), [55, 61])), truth)["precision"] == {
        "value": 0.5,
        "low": 0,
        "high": 1,
    }


def test_events_joined_by_a_cooldown_are_one_block_with_no_interval():
    ours = figures(windows(np.arange(100) % 7), events(span(10, 20, cooldown_end=at(31)), (30, 40)))
    assert (ours["event_blocks"], ours["auc_roc"]["low"]) == (1, None)


def test_folds_are_whole_repetitions_and_those_that_overlap_share_one():
    runs = [(10, 1), (30, 2), (50, 1), (70, 3), (72, 4)]
    truth = events(*(span(start, start + 5, repetition=repetition) for start, repetition in runs))
    folds = figures(windows(np.arange(90) % 7), truth)["folds"]
    anomalous = {fold["name"]: round(fold["windows"] * fold["prevalence"]) for fold in folds}
    assert anomalous == {"repetition 1": 10, "repetition 2": 5, "repetition 3 and 4": 7}


def test_separate_timelines_are_cut_apart():
    output = pl.concat(windows(np.arange(50) % 7, node=node) for node in "abc")
    truth = events(*(span(20, 30, symptoms=[symptom(node=node)]) for node in "abc"))
    assert [figures(output, truth, separate_timelines=apart)["event_blocks"] for apart in (False, True)] == [
        1,
        3,
    ]


def test_many_blocks_are_grouped():
    scores, truth = campaign(runs=250, lift=2)
    ours = figures(windows(scores), truth)
    assert 95 <= ours["event_blocks"] <= 105
    assert ours["auc_roc"]["low"] < 0.921 < ours["auc_roc"]["high"] < ours["auc_roc"]["low"] + 0.02


def test_vus_buffers_do_not_reach_into_the_next_series():
    first, second = np.arange(20.0), np.arange(20.0)[::-1] + 0.5
    output = pl.concat([windows(first, node="a"), windows(second, node="b")])
    truth = events(span(17, 20, symptoms=[symptom(node="a")]))
    labels = np.isin(np.arange(40), [17, 18, 19])
    apart = metrics.vus([*labels[20:], *labels[:20]], [*second, *first], max_buffer=6)
    assert figures(output, truth, vus_buffer=6)["vus"] == pytest.approx(vars(apart))
    assert apart != metrics.vus(labels, [*first, *second], max_buffer=6)
