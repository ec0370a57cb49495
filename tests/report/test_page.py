"""report.html in a real browser."""

import json

import numpy as np
import polars as pl
import pytest
from builders import at, campaign, events, run, span, symptom, windows
from fleet import write_fleet
from playwright.sync_api import sync_playwright
from shop import bench

import alarmbench

HOSTILE = "</script><img src=x onerror=document.title='run'><a href='x'>[red]|*"


@pytest.fixture(scope="module")
def browser(chromium):
    flags = [
        "--no-sandbox",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, or the one in tmp_path, offline, and afterwards fails on any error or request."""
    context, troubles = browser.new_context(offline=True), []

    def open_page(report=None, width=1280):
        if report:
            report.write(tmp_path)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on(
            "request", lambda request: request.url.endswith("report.html") or troubles.append(request.url)
        )
        page.goto((tmp_path / "report.html").as_uri())
        page.locator("details[open] .chart:not(.drawn)").first.wait_for(state="detached", timeout=120_000)
        return page

    yield open_page
    context.close()
    assert troubles == []


def traces(page, title):
    return page.get_by_role("img", name=title).first.evaluate(
        "chart => Object.fromEntries(chart.data.map(trace => [trace.name, trace.y]))"
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_leads_with_the_conclusion_and_draws_every_chart(show, width):
    scores, truth = campaign()
    report = alarmbench.score(
        {"good": windows(scores), "upside-down": windows(-scores), "rule": windows(flag=scores > 3)}, truth
    )
    page = show(report, width)
    assert page.locator("h1").inner_text() == report.to_dict()["conclusion"]
    assert page.locator("h2").all_inner_texts()[0] == "Findings"
    assert {"events", "threshold", "true flags", "false flags"} <= set(
        traces(page, "Scores, events and flags")
    )
    assert traces(page, "Precision and recall")["chance"] == [0.1, 0.1]
    assert traces(page, "F1 against")["floor: flag everything"] == pytest.approx([2 / 11] * 2)
    assert all(traces(page, title) for title in ("ROC curve", "Scores by class", "Latency"))
    assert page.locator(".chart .main-svg").count() >= page.locator(".chart").count() == 10
    assert {"Recall by fault and signal", "Missed events", "Worst false alarms"} <= set(
        page.locator("h3").all_inner_texts()
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_thinning_keeps_a_single_spike_and_dip(show):
    scores = np.random.default_rng(0).random(300_000)
    scores[[123_457, 222_221]] = 9.25, -7.5
    output = pl.DataFrame({"time": 60 * np.arange(len(scores)), "score": scores})
    drawn = traces(
        show(alarmbench.score(output, {"events": [{"start": 600, "end": 660}]}, threshold=2)), "over time"
    )
    assert len(drawn["lowest"]) <= 720
    assert (max(drawn["highest elsewhere"]), min(drawn["lowest"])) == (9.25, -7.5)
    assert sum(map(bool, drawn["false flags"])) == sum(map(bool, drawn["missed"])) == 1


def test_users_text_stays_text(show, tmp_path):
    output = windows([0, 9, 0, 0, 9, 0, 0, 0], signal=HOSTILE, node=HOSTILE)
    spans = [
        span(start, start + 1, id=f"{HOSTILE}{start}", fault=HOSTILE, symptoms=[symptom(node=HOSTILE)])
        for start in (1, 6)
    ]
    report = alarmbench.score(
        {HOSTILE: output},
        events(*spans, dataset={"name": "a\x1b[2J\nb"}),
        threshold=1,
        window_rationale=HOSTILE,
    )
    page = show(report)
    assert HOSTILE in page.locator("h1").inner_text()
    assert page.locator("main img, .chart a").count() == 0
    assert HOSTILE in str(report)
    assert "\x1b" not in str(report)
    markdown = (tmp_path / "report.md").read_text()
    assert r"\</script\>\<img" in markdown
    assert "<img" not in markdown.replace(r"\<", "")
    assert "]|*" not in markdown


def test_a_chronological_benchmark_draws_the_chosen_series_and_detector(show, tmp_path_factory):
    dataset = write_fleet(tmp_path_factory.mktemp("fleet") / "fleet")
    page = show(bench(dataset, {HOSTILE[:30]: "zscore"}, protocol="chronological"), width=390)

    def drawn():
        chart = page.locator("#series-chart.drawn")
        return chart.evaluate("chart => Object.fromEntries(chart.data.map(one => [one.name, one.y]))")

    page.select_option("#series", label="b")
    ours = drawn()
    assert max(ours["highest"]) > 58
    assert min(ours["flag in a window"]) >= ours["threshold"][0] - 0.03
    page.select_option("#detector", label="random")
    assert max(filter(None, drawn()["error"])) <= 1 < max(ours["error"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.get_by_text("NAB score by subgroup").is_visible()


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """The arguments of each other kind of page, with users' text wherever it can go."""
    folder, short = tmp_path_factory.mktemp("hostile"), "=1+1 <img src=x>[red]"
    scores, truth = campaign(runs=3, lift=20)
    for event in truth["events"]:
        event |= {"id": HOSTILE + event["start"], "fault": HOSTILE, "symptoms": [symptom(node=HOSTILE)]}
    windows(node=HOSTILE, **{HOSTILE: scores}).write_csv(table := folder / "table.csv")
    (labels := folder / "truth.json").write_text(json.dumps(truth))
    words = [f"--{option}={HOSTILE}" for option in ("name", "signal", "licence", "collected-by", "version")]
    sets = [folder / f"{short} {number}" for number in (1, 2)]
    for out in sets:
        run("dataset", "import", "table", table, "--truth", labels, *words, "--out", out)
    (results := folder / short / short).mkdir(parents=True)
    windows(anomaly_score=scores).rename({"time": "timestamp"}).write_csv(results / f"{short}_a.csv")
    (spans := folder / "windows.json").write_text(json.dumps({f"{short}/a.csv": [[at(700), at(710)]]}))
    return {
        "check": ["dataset", "check", sets[0]],
        "audit": ["dataset", "audit", sets[0]],
        "transfer": ["bench", *sets, "--detector=zscore", "--no-cache", "--neighbour=none", "--workers=1"],
        "nab": ["nab", results.parent, "--labels", spans],
    }


@pytest.mark.parametrize("kind", ["check", "audit", "transfer", "nab"])
def test_every_other_page_keeps_users_text_as_text_and_fits_a_phone(show, hostile, kind, tmp_path):
    printed = run(*hostile[kind], "--out", tmp_path).stdout
    page = show(width=390)
    for text in (printed, page.locator("main").inner_text()):
        assert "<img" in text
        assert "[red]" in text
    assert page.locator("main img, .chart a").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "<img" not in (tmp_path / "report.md").read_text().replace(r"\<", "")
