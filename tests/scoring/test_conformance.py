from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from builders import at, campaign, labels, report, span, symptom, windows

from alarmbench import InputError
from alarmbench.datasets.bundle import located

SCORES, PLAIN = campaign()
RUN = {"fault": "cpu", "target": "cart", "severity": "high", "symptoms": [symptom("metrics")]}
THOROUGH = PLAIN | {
    "origin": "injection",
    "dataset": {"version": "1.2", "identifier": "doi:10.5281/zenodo.1"},
    "events": [
        event | RUN | {"cooldown_end": event["end"].replace(":00Z", ":30Z")} for event in PLAIN["events"]
    ],
}
STATED = {"within": "5m", "window_rationale": "The scrape interval."}


def statuses(truth, output=None, **options):
    rows = report(windows(SCORES) if output is None else output, truth, **options)["conformance"]
    assert all(bool(row["remedy"]) == (row["status"] in ("unmet", "unknown")) for row in rows)
    return {row["id"]: row["status"] for row in rows}


def test_a_thorough_evaluation_leaves_nothing_unmet_and_its_word_settles_the_rest():
    before = statuses(THOROUGH, **STATED)
    unknown = [name for name, status in before.items() if status == "unknown"]
    assert "unmet" not in before.values()
    assert "partition" in unknown
    assert statuses(THOROUGH, declare=dict.fromkeys(unknown, "Yes."), **STATED) == before | dict.fromkeys(
        unknown, "declared"
    )


def without(*fields):
    return {
        "events": [
            {key: value for key, value in event.items() if key not in fields} for event in THOROUGH["events"]
        ]
    }


@pytest.mark.parametrize(
    ("change", "unmet"),
    [
        ({"baseline": span(1790, 1800)}, {"baseline-first"}),
        ({"baseline": [span(-9, -8), span(1790, 1800)]}, {"baseline-first"}),
        ({"dataset": {"version": "1", "identifier": "urn:sha256:abcdef"}}, {"deposited", "report-dataset"}),
        ({"baseline": []}, {"baseline-first", "baseline-delimited"}),
        (
            {"dataset": {"version": "1", "identifier": "https://example.org/latest.zip"}},
            {"deposited", "report-dataset"},
        ),
        (
            {"dataset": {"version": "latest", "identifier": "10.5281/zenodo.1"}},
            {"deposited", "report-dataset", "one-version"},
        ),
        (without("symptoms"), {"observability", "ground-truth"}),
        (without("target"), {"schedule", "ground-truth"}),
        (without("cooldown_end"), {"cooldown-phase", "ground-truth"}),
        ({"events": THOROUGH["events"][:1]}, {"repetitions", "report-dispersion"}),
    ],
)
def test_each_lack_fails_its_own_rows(change, unmet):
    assert {
        name for name, status in statuses(THOROUGH | change, **STATED).items() if status == "unmet"
    } == unmet


def test_rows_that_follow_from_the_options_and_the_output():
    status = statuses(THOROUGH, windows(flag=SCORES > 3), to=at(1700))
    assert [status[name] for name in ("window", "within", "expose-score", "flagged-fraction", "auc-roc")] == [
        "unmet",
        "unmet",
        "unmet",
        "met",
        "not-applicable",
    ]
    assert statuses(THOROUGH, windows(SCORES, flag=SCORES > 3))["threshold"] == "unknown"


def test_what_only_the_user_knows_is_never_met():
    assert statuses(THOROUGH, threshold=3)["threshold-and-labels"] == "unknown"
    assert (
        statuses(THOROUGH, threshold=3, declare={"threshold": "From the SLO."})["threshold-and-labels"]
        == "declared"
    )
    assert statuses(THOROUGH, windows(SCORES).slice(600))["baseline-first"] == "declared"


def test_a_declaration_cannot_overrule_the_evaluation():
    assert (
        statuses(THOROUGH | without("cooldown_end"), declare={"cooldown-phase": "Yes."})["cooldown-phase"]
        == "unmet"
    )
    with pytest.raises(InputError, match="cannot be declared"):
        statuses(THOROUGH, declare={"baseline-first": "Yes."})


def test_there_is_a_row_for_each_keyword_of_the_draft(shared):
    text = (shared / "spec/methodology-draft.txt").read_text()
    sections = text[
        text.index("Detection quality cannot be summarized") : text.index(
            "[RFC Editor: please remove this section"
        )
    ]
    levels = Counter(row["level"] for row in report(windows(SCORES), PLAIN)["conformance"])
    # The one MUST of §6 covers nine items, and §5 lists five contents without a keyword.
    assert levels == {"MUST": sections.count("MUST") + 8 + 5, "SHOULD": sections.count("SHOULD")}


def test_a_data_sets_topology_shows_whether_every_position_was_struck():
    events = labels(located(Path("demo")))["events"]

    def status(end):
        output = pl.DataFrame({"time": [events[0]["start"], end], "score": [0, 1]})
        return statuses("demo", output, window="1s", threshold=0.5)["targets"]

    assert (status(events[-1]["start"]), status(events[1]["start"])) == ("met", "unknown")
