"""Figures that others worked out."""

import json

import numpy as np
import polars as pl
import pytest
from builders import figures, report

import alarmbench


def assert_contains(ours, expected, path=""):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(ours[key], value, f"{path}/{key}")
        assert not path.endswith("latency_seconds") or ours.keys() == expected.keys(), path
    else:
        assert ours == pytest.approx(expected, abs=1e-9), path


@pytest.fixture(scope="module")
def leaf7(shared):
    case = shared / "cases/leaf7"
    return alarmbench.score([case / "deviation.csv", case / "drop.csv"], case / "truth.json")


def test_leaf7_gives_the_expected_figures(leaf7, shared):
    assert_contains(leaf7.to_dict(), json.loads((shared / "cases/leaf7/expected.json").read_text()))


def test_leaf7_is_explained_on_one_screen(leaf7):
    screen = " ".join(str(leaf7).split())
    assert "yet F1 is 0.16. Normal scores drift away from the baseline" in screen
    assert "4 series scored 1 or more, which lifts the p99 threshold to 1" in screen
    assert "flagging everything already gives F1 0.94" in screen
    assert "(bgp): It cannot name the interface" in screen
    assert len(str(leaf7).splitlines()) <= 36


def test_leaf7_lacks_an_early_baseline_and_an_identifier(leaf7):
    status = {row["id"]: row["status"] for row in leaf7.to_dict()["conformance"]}
    assert (status["baseline-first"], status["report-dataset"], status["one-version"]) == (
        "unmet",
        "unmet",
        "met",
    )


def from_arrays(labels, **columns):
    return pl.DataFrame({"time": 60 * np.arange(len(labels)), "label": labels, **columns})


def test_the_engine_gives_the_reference_metrics(shared):
    for case in json.loads((shared / "data/oracles/metrics.json").read_text())["cases"]:
        expected, volume = case["expected"], case["expected"]["vus"][-1]
        just_below = float(np.nextafter(case["threshold"], -np.inf))  # the reference flags at >=
        output = from_arrays(case["labels"], score=np.array(case["scores"], dtype=float))
        ours = figures(output, threshold=just_below, vus_buffer=volume["max_buffer"])
        assert ours["counts"] == {key: expected[key] for key in ("tp", "fp", "fn", "tn")}, case["name"]
        values = [ours[key]["value"] or 0 for key in ("auc_roc", "pr_auc", "precision", "recall", "f1")]
        assert values == pytest.approx(
            [expected[key] for key in ("auc_roc", "average_precision", "precision", "recall", "f1")], abs=1e-9
        )
        assert (ours["vus"]["roc"], ours["vus"]["pr"]) == pytest.approx(
            (volume["vus_roc"], volume["vus_pr"]), abs=1e-9
        )


def study_folds(shared, model):
    """The draft's study on its metrics signal, each fold rebuilt from its published counts and scored."""
    table = pl.read_csv(shared / "data/anjum/model_results_per_fold.csv")
    for fold in table.filter(model=model, signal_type="metrics").iter_rows(named=True):
        anomalous, rows = fold["true_anomalies"], np.arange(fold["total_samples"])
        first_flag = anomalous - round(fold["recall"] * anomalous)
        yield figures(
            from_arrays(
                rows < anomalous,
                flag=(rows >= first_flag) & (rows < first_flag + fold["predicted_anomalies"]),
            )
        )


def test_the_studys_autoencoders_sit_at_the_floor(shared):
    folds = list(study_folds(shared, "LSTM_AE"))
    assert np.mean([fold["flag_everything_f1"] for fold in folds]) == pytest.approx(0.582, abs=5e-4)
    assert [(fold["assessment"], fold["f1_credited"]) for fold in folds] == [("flags-everything", False)] * 5


def test_the_studys_best_detector_falls_at_five_percent(shared):
    folds = list(study_folds(shared, "DAGMM"))
    assert np.mean([fold["f1"]["value"] for fold in folds]) == pytest.approx(0.906, abs=5e-4)
    assert np.mean([fold["at_prevalences"][1]["f1"]["value"] for fold in folds]) == pytest.approx(
        0.670, abs=3e-3
    )


def test_a_real_label_column_gives_its_own_labels(shared):
    path = shared / "data/nab-results/numenta/realKnownCause/numenta_nyc_taxi.csv.gz"
    rows, ours = pl.read_csv(path), report(path)["detectors"]["numenta_nyc_taxi"]
    assert ours["events"]["total"] == 5
    assert ours["signals"]["default"]["auc_roc"]["value"] == pytest.approx(
        alarmbench.metrics.ranking(rows["label"], rows["anomaly_score"]).auc_roc
    )
