"""Each defect is found where it was planted, and none in a sound data set."""

import json

import numpy as np
import polars as pl
import pytest
from builders import at, events, manifest, run, run_json, span

ONSETS = (500, 900, 1300, 1700, 2100, 2500)


def sound(onsets=ONSETS, lift=1.2):
    """Events that show, but that no threshold parts from the noise."""
    values = np.random.default_rng(0).normal(size=3000)
    for onset in onsets:
        values[onset : onset + 30] += lift
    return values.clip(-3, 3) + 100


@pytest.fixture
def made(imported, save):
    def make(values, onsets=ONSETS, length=30, name="load"):
        rows = pl.DataFrame({"time": list(map(at, range(len(values)))), name: values})
        truth = events(*((onset, onset + length) for onset in onsets), baseline=span(0, 300))
        return imported(
            "table", save("a.csv", rows.write_csv()), "--truth", save("t.json", json.dumps(truth))
        )

    return make


def found(folder):
    return {one["code"]: one["cases"] for one in run_json("dataset", "audit", folder)["findings"]}


def test_a_sound_data_set_has_no_defect(made):
    assert found(made(sound())) == {}


def test_a_trivial_events_rule_flags_it_and_nothing_else(made):
    values = sound()
    values[910] = 90
    ((case,),) = (defects := found(made(values))).values()
    feature, operator, limit = case["detail"].split()
    assert (list(defects), case["event"], feature, operator) == (["trivial-events"], "event-2", "load", "<")
    assert np.flatnonzero(values < float(limit)).tolist() == [910]


@pytest.mark.parametrize(("row", "code"), [(100, "anomalous-baseline"), (700, "unlabelled-anomalies")])
def test_a_strong_anomaly_is_placed(made, row, code):
    values = sound()
    values[row] = 900
    assert [case["time"] for case in found(made(values))[code]] == [at(row)]


def test_labels_that_are_dense_late_in_the_baseline_unseen_or_beyond_the_data(made):
    late = range(2200, 2900, 100)
    assert list(found(made(sound(late), late))) == ["events-at-end"]
    assert "dense-anomalies" in found(made(sound(), length=200))
    defects = found(made(sound(), (290, *ONSETS, 2700, 5000)))
    assert {code: [case["event"] for case in cases] for code, cases in defects.items()} == {
        "anomalous-baseline": ["event-1"],
        "invisible-symptoms": ["event-1", "event-8"],
        "no-telemetry": ["event-9"],
    }


def test_the_page_draws_its_plots_keeps_names_as_text_and_changes_nothing(made, tmp_path, chromium):
    from playwright.sync_api import sync_playwright

    values = sound()
    values[[700, 910]] = 900, 9000
    folder = made(values, name="<img src=x onerror=alert(1)>")
    before = manifest(folder)
    run("dataset", "audit", folder, "--out", tmp_path / "out")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=chromium, args=["--no-sandbox", "--disable-background-networking"]
        ).new_page()
        page.goto((tmp_path / "out/report.html").as_uri())
        page.locator(".chart:not(.drawn)").first.wait_for(state="detached")
        assert page.locator(".chart.drawn").count() >= 2
        assert page.locator("img").count() == 0
    assert manifest(folder) == before
    run("dataset", "check", folder)
