"""`alarmbench tune` on a detector's scores."""

import json
from itertools import product
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from builders import refused, run, run_json
from bursts import as_scores, as_truth, fires, fleet
from hypothesis import given
from hypothesis import strategies as st

import alarmbench
from alarmbench.tuning.candidates import roundest, thresholds_for


@pytest.fixture
def saved(tmp_path):
    def write(ratios, incidents, threshold=0.02):
        as_scores(ratios).write_parquet(tmp_path / "scores.parquet")
        as_truth(incidents).write_csv(tmp_path / "truth.csv")
        return [tmp_path / "scores.parquet", "--threshold", threshold, "--truth", tmp_path / "truth.csv"]

    return write


def small(seed=0, **more):
    return fleet(seed, **{"weeks": 1, "services": 3, "bursts_a_week": 60, "incidents_a_week": 12} | more)


def tuned(*arguments):
    return run_json("tune", *arguments)["rules"]["default"]


def by_score(ratios, incidents, threshold, hold, keep_firing):
    """Return the catches within 15 minutes and the false alerts, by a plain loop and `score`."""
    flags = as_scores(fires(ratios > threshold, int(hold // 60), int(keep_firing // 60)).astype(int))
    report = alarmbench.score(flags.rename({"score": "flag"}), as_truth(incidents)).to_dict()
    account = report["detectors"]["detector"]["alerts"]
    caught = sum(event.get("delay_seconds", np.inf) <= 900 for event in account["events"].values())
    return caught, account["totals"]["false_alerts"]


def test_the_advice_holds_on_fresh_weeks_and_states_its_price(saved, tmp_path):
    result = run_json("tune", *saved(*small()), "--out", tmp_path / "out")
    rule = result["rules"]["default"]
    assert (rule["advice"], rule["held_out"]["caught"]) == ("change", 12)
    assert rule["current"] == {"threshold": 0.02, "for_seconds": 0, "keep_firing_for_seconds": 0}
    assert "minutes later" in result["conclusion"]
    (was, noise), (now, left) = (by_score(*small(1), *rule[key].values()) for key in ("current", "proposed"))
    assert (now, left <= noise / 10) == (was, True)
    jsonschema.validate(
        result, json.loads((Path(__file__).parents[2] / "schemas/tuning-report.schema.json").read_text())
    )
    assert all(
        word in (tmp_path / "out/report.md").read_text() for word in ("Precision", "Flagged", "AUC-ROC")
    )


def test_the_grid_has_what_score_gives_for_each_setting(saved):
    ratios, incidents = small(weeks=0.5)
    grid = tuned(*saved(ratios, incidents))["grid"]
    settings = list(product(grid["thresholds"], grid["for_seconds"], grid["keep_firing_for_seconds"]))
    for number in range(0, len(settings), 157):
        expected = by_score(ratios, incidents, *settings[number])
        assert (grid["caught"][number], grid["false_alerts"][number]) == expected


def test_few_incidents_or_noise_or_a_clean_rule_change_nothing(saved):
    assert tuned(*saved(*small(incidents_a_week=3)))["advice"] == "too-little-data"
    assert tuned(*saved(*small(bursts_a_week=0)))["advice"] == "keep"
    rule = tuned(*saved(*small(incidents_show=False, incidents_a_week=30), threshold="p80"))
    assert (rule["advice"], rule["proposed"]) == ("keep", rule["current"])
    assert "Luck could explain" in rule["conclusion"]


def test_flapping_false_alerts_are_not_merged_into_long_ones(saved):
    ratios, incidents = np.zeros((1, 10_080)), [(0, start, start + 1) for start in range(700, 10_000, 1000)]
    for _, start, _ in incidents:
        ratios[0, [start, *range(start + 300, start + 340, 4)]] = 1
    assert tuned(*saved(ratios, incidents, 0.5))["advice"] == "keep"


def test_an_alert_that_flaps_within_incidents_is_offered_keep_firing_for(saved):
    ratios, incidents = np.zeros((1, 10_080)), [(0, start, start + 40) for start in range(700, 10_000, 1000)]
    for _, start, end in incidents:
        ratios[0, start:end:4] = 1
    steadier = tuned(*saved(ratios, incidents, 0.5))["choices"]["steadier"]
    assert (steadier["setting"]["keep_firing_for_seconds"], steadier["alerts"]) == (300, 10)


def test_a_budget_buys_catches(saved):
    rule = tuned(*saved(*small(), threshold=0.13), "--budget", "1/day")
    assert (rule["advice"], rule["now"]["caught"] < rule["held_out"]["caught"]) == ("change", True)
    assert rule["best"]["figures"]["false_alerts"] <= 7


def test_without_incidents_it_only_meets_a_budget_and_still_fires(saved):
    arguments = saved(*small(incidents_a_week=0, bursts_a_week=200))[:3]
    assert "--budget" in refused("tune", *arguments)
    result = run_json("tune", *arguments, "--budget", "20/week")
    assert 0 < result["rules"]["default"]["best"]["alerts"] <= 20
    assert "nothing shows what would be missed" in result["conclusion"]
    assert tuned(*arguments, "--budget", "0")["advice"] == "keep"


def test_the_noisiest_series_is_named_with_what_only_it_catches(saved):
    ratios, incidents = small(bursts_a_week=0)
    ratios[2, 5::200] = 1
    noisiest = tuned(*saved(ratios, incidents))["noisiest"]
    only = [f"I{number}" for number, (service, _, _) in enumerate(incidents) if service == 2]
    assert (noisiest["labels"], noisiest["only"]) == ({"service": "s2"}, only)
    assert "service=s2 makes 100% of the noise" in run("tune", *saved(ratios, incidents)).stdout


def test_a_setting_that_moves_between_the_halves_is_said_to(saved):
    ratios, incidents = small(incidents_a_week=16)
    assert not tuned(*saved(ratios, incidents))["moves"]
    ratios[:, 5040:] *= 5
    assert tuned(*saved(ratios, incidents, 0.02))["moves"]


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e6))
def test_a_round_number_lies_in_its_range(low, width):
    assert low <= roundest(low, low + width) <= low + width


@pytest.mark.parametrize(
    "values",
    [np.zeros(9), np.arange(100.0) // 98, np.r_[np.full(99, np.nan), np.inf], 99.9 + np.arange(99) / 1e3],
)
@pytest.mark.parametrize("current", [-1.0, 0.0, 0.5, 99.95])
def test_any_values_give_thresholds_with_the_current_one(values, current):
    thresholds = thresholds_for(values, current)
    assert (current in thresholds, thresholds) == (True, sorted(set(thresholds)))


def test_a_poor_threshold_is_told_in_alerts_with_a_command_that_runs(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratios, incidents = small()
    (detector,) = run_json("score", *saved(ratios, incidents, 0.008))["detectors"].values()
    (finding,) = (found for found in detector["findings"] if found["code"] == "poor-threshold")
    assert f"with {by_score(ratios, incidents, 0.008, 0, 0)[1]:,} false alerts" in finding["message"]
    assert tuned(*finding["remedy"].split("`")[1].split()[2:])["advice"] == "change"
    for point in detector["signals"]["default"]["threshold_sensitivity"]:
        assert point["alerts"]["false_alerts"] == by_score(ratios, incidents, point["threshold"], 0, 0)[1]


def test_merging_is_no_gain_even_where_incidents_flap_too(saved):
    ratios, incidents = np.zeros((1, 10_080)), [(0, start, start + 20) for start in range(700, 10_000, 1000)]
    for _, start, end in incidents:
        ratios[0, [*range(start, end, 2), *range(start + 300, start + 310, 2)]] = 1
    assert tuned(*saved(ratios, incidents, 0.5))["advice"] == "keep"


@pytest.mark.parametrize("seed", range(4))
def test_the_promise_is_never_better_than_hindsight(saved, seed):
    ratios, incidents = small(seed)
    ratios[0, 100:2000:20] = ratios[0, 101:2000:20] = 0.05
    ratios[0, 2200:2202], ratios[0, 2202] = 0.03, 0.03
    rule = tuned(*saved(ratios, [*incidents, (0, 2200, 2203)]))
    assert rule["best_held_out"]["false_alerts"] >= rule["best"]["figures"]["false_alerts"]


def test_late_tickets_do_not_hide_the_price_in_delay(saved):
    ratios, incidents = small()
    rule = tuned(*saved(ratios, [(service, start + 15, end) for service, start, end in incidents]))
    assert rule["held_out"]["later_seconds"] >= rule["proposed"]["for_seconds"] / 2 > 0


def test_a_chance_catch_that_blocks_the_gain_is_named_and_can_be_let_go(saved):
    ratios, incidents = small()
    start = incidents[0][2] + 100
    ratios[0, start + 5] = 0.021
    arguments = saved(ratios, [*incidents, (0, start, start + 40)])
    assert tuned(*arguments)["choices"]["quieter"]["figures"]["lost"] == ["I12"]
    assert tuned(*arguments, "--accept", "I12")["advice"] == "change"


@pytest.mark.parametrize(
    ("threshold", "early", "words"),
    [(0.0001, 0, "always on"), (9, 0, "never fired"), (0.02, 30, "set --within")],
)
def test_a_rule_that_does_not_work_in_time_is_not_told_to_stay(saved, threshold, early, words):
    ratios, incidents = small()
    rule = tuned(
        *saved(ratios, [(service, start - early, end) for service, start, end in incidents], threshold)
    )
    assert (rule["advice"], words in rule["conclusion"]) == ("too-little-data", True)


def test_the_command_does_not_depend_on_a_data_sets_folder(saved, tmp_path):
    scores, *threshold, _, truth = saved(*small(), 0.008)
    as_scores(small()[0]).rename({"score": "ratio"}).write_parquet(tmp_path / "rows.parquet")
    run("dataset", "import", "table", tmp_path / "rows.parquet", "--truth", truth, "--out", tmp_path / "set")
    (detector,) = run_json("score", scores, *threshold, "--truth", tmp_path / "set")["detectors"].values()
    (finding,) = (found for found in detector["findings"] if found["code"] == "poor-threshold")
    assert "--truth DATASET " in finding["remedy"]
