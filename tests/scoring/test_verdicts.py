"""Verdicts that rest on outages and alerts."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from builders import alarms, at, campaign, events, report, span, windows

import alarmbench
from alarmbench.judging.comparison.swapping import swapped_p_values

WEEK = 10_080
WATCHED = {"from_": at(0), "to": at(WEEK)}


def incidents(count):
    return [(start, start + 60) for start in np.linspace(500, WEEK - 500, count).astype(int).tolist()]


def pages(spans, delay=5, **labels):
    return [span(start + delay, end, **labels) for start, end in spans]


def noise(every, length=5, first=40):
    return [span(start, start + length) for start in range(first, WEEK - length, every)]


def compare(before, after, spans, **options):
    return alarmbench.compare(alarms(*before), alarms(*after), events(*spans), **WATCHED, **options).to_dict()


@pytest.mark.parametrize("count", range(2, 9))
def test_no_p_value_is_below_what_the_blocks_allow(count):
    spans = incidents(count)
    ours = compare(pages(spans, 6), pages(spans, 5), spans)
    (test,) = (test for test in ours["comparison"]["tests"] if test["figure"] == "f1")
    assert (test["blocks"], test["p_value"]) == (count, 2 ** (1 - count))
    assert ours["verdict"] == ("better" if count >= 6 else "inconclusive")
    assert (ours["comparison"]["signals"]["default"]["f1"]["low"] > 0) == (count >= 6)


def test_the_same_floor_holds_for_scores():
    (weak, truth), (strong, _) = campaign(runs=30, lift=1), campaign(runs=30, lift=9)
    lifted = np.where(np.arange(len(weak)) < 1100, strong, weak)
    (test,) = alarmbench.compare(windows(weak), windows(lifted), truth).to_dict()["comparison"]["tests"]
    assert (test["blocks"], test["p_value"], test["is_real"]) == (5, 2**-4, False)


@pytest.mark.parametrize("seed", range(10))
def test_swapping_equals_a_loop_over_all_swaps(seed):
    shares = np.random.default_rng(seed).integers(-2, 6, (3, 8)).astype(float)

    def statistics(signs):
        return [abs(sum(row * signs)) / np.sqrt(sum(row**2)) for row in shares]

    largest = [max(statistics(signs)) for signs in product((1, -1), repeat=8)]
    expected = [np.mean([other >= seen - 1e-9 for other in largest]) for seen in statistics(1)]
    assert swapped_p_values(shares) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gap", "length", "origin", "blocks"),
    [
        (5, 55, "postmortem", 1),
        (29, 55, "postmortem", 1),
        (30, 55, "postmortem", 10),
        (10, 10, "postmortem", 10),
        (5, 55, "injection", 10),
    ],
)
def test_tickets_of_one_outage_are_one_piece_of_evidence(gap, length, origin, blocks):
    spans = [(start, start + length) for start in range(3000, 9000, length + gap)[:10]]
    ours = alarmbench.compare(
        alarms(span(20, 25)), alarms(*pages(spans, 1)), events(*spans, origin=origin), **WATCHED
    ).to_dict()
    after = ours["detectors"]["after"]
    assert after["signals"]["default"]["event_blocks"] == blocks
    assert ours["verdict"] == ("inconclusive" if blocks == 1 else "better")
    assert ("few-events" in [finding["code"] for finding in after["findings"]]) == (blocks == 1)


def test_a_ticket_left_open_is_one_piece_of_evidence():
    spans = incidents(12)
    truth = [(100, WEEK - 3000), *spans]
    before = pages(spans)
    after = [*before, *(span(start + 100, start + 400) for start, _ in spans[:8])]
    (test,) = (
        test for test in compare(before, after, truth)["comparison"]["tests"] if test["figure"] == "f1"
    )
    assert test["blocks"] == 1


def test_two_incidents_are_no_obstacle_to_showing_noise():
    spans = incidents(2)
    quiet, noisy = pages(spans), pages(spans) + noise(240)
    assert (compare(quiet, noisy, spans)["verdict"], compare(noisy, quiet, spans)["verdict"]) == (
        "worse",
        "better",
    )


def test_a_storm_is_one_piece_of_evidence_wherever_it_lies():
    spans = incidents(3)
    for first in range(700, 1100, 50):
        storm = [span(start, start + 5) for start in range(first, first + 300, 10)]
        tests = compare(pages(spans), pages(spans) + storm, spans)["comparison"]["tests"]
        assert [test["blocks"] for test in tests if test["figure"] == "false_alerts"] == [1]


def test_less_noise_with_fewer_catches_is_mixed():
    spans = incidents(4)
    assert compare(pages(spans) + noise(240), pages(spans[1:]), spans)["verdict"] == "mixed"


def test_fewer_but_endless_alerts_win_nothing():
    spans = incidents(2)
    ours = compare(pages(spans) + noise(400), [*pages(spans), span(2000, 5000)], spans)
    assert ours["verdict"] == "mixed"
    assert "But it fires for 2.1 days outside incidents" in ours["conclusion"]


def test_a_shared_heartbeat_decides_nothing_and_blocks_nothing():
    spans, beat = incidents(12), [span(0, WEEK, alertname="Watchdog")]
    few, every = pages(spans[:1], alertname="Errors"), pages(spans, alertname="Errors")
    assert compare(beat + every, beat + few, spans)["verdict"] == "worse"
    assert compare(beat + few, beat + every, spans)["verdict"] == "better"
    restarted = [span(0, 3000, alertname="Watchdog"), span(3100, WEEK, alertname="Watchdog")]
    assert compare(beat + every, restarted + every, spans, require="not-worse")["gates"][0]["passed"]


def test_a_label_set_that_is_newly_always_on_is_a_loss():
    spans = incidents(3)
    before = [*pages(spans, alertname="Errors"), span(0, WEEK, alertname="Disk", node="a")]
    ours = compare(before, [*before, span(0, WEEK, alertname="Disk", node="b")], spans)
    assert (ours["verdict"], ours["comparison"]["newly_always_on"]) == ("worse", ["Disk (node=b)"])


def test_an_inverted_score_is_compared_with_its_sign_corrected():
    (good, truth), (random, _) = campaign(), campaign(lift=0, seed=1)
    random = np.resize(random, len(good))

    def verdict(before, after):
        return alarmbench.compare(windows(before), windows(after), truth).to_dict()["verdict"]

    assert (verdict(-good, random), verdict(-good, good)) == ("worse", "inconclusive")
    standings = report(
        {"noise": windows(random), "inverted": windows(-good), "other": windows(-random)}, truth
    )["ranking"]["default"]["standings"]
    assert (standings[0]["detector"], standings[0]["is_sign_corrected"]) == ("inverted", True)
    assert [standing["beats"] for standing in standings[1:]] == [[], []]
    assert not alarmbench.compare(windows(random), windows(-good), truth, require="better").passed


def test_lists_are_ranked_by_what_people_decide_on():
    spans = incidents(4)
    short = [span(start, start + 1) for start, _ in spans]
    lists = {"noisy": pages(spans) + noise(120, 2), "short": short, "noisier": pages(spans) + noise(110, 2)}
    ours = report({name: alarms(*rows) for name, rows in lists.items()}, events(*spans), **WATCHED)
    beats = {
        standing["detector"]: set(standing["beats"]) for standing in ours["ranking"]["default"]["standings"]
    }
    assert beats == {"short": {"noisy", "noisier"}, "noisy": set(), "noisier": set()}
    assert ours["conclusion"].startswith("Pick short: its lead is real.")


def test_real_leads_on_several_signals_are_called_real_once():
    (weak, truth), (strong, _) = campaign(lift=1), campaign(lift=6)
    outputs = {
        name: pl.concat(windows(scores).with_columns(signal=pl.lit(signal)) for signal in ("logs", "traces"))
        for name, scores in (("weak", weak), ("twin", weak), ("strong", strong))
    }
    conclusion = report(outputs, truth)["conclusion"]
    assert (conclusion.count("pick strong"), conclusion.count("is real")) == (2, 1)
    assert "Each lead is real." in conclusion


def test_equal_lists_rarely_get_a_winner():
    def drawn(random, spans):
        false = random.integers(1, WEEK - 10, random.poisson(10)).tolist()
        return pages([event for event in spans if random.random() < 0.7]) + [
            span(start, start + 5) for start in false
        ]

    random, spans = np.random.default_rng(0), incidents(10)
    verdicts = [compare(drawn(random, spans), drawn(random, spans), spans)["verdict"] for _ in range(60)]
    assert verdicts.count("inconclusive") >= 55


def test_scores_that_are_partial_win_nothing(save):
    (weak, truth), (strong, _) = campaign(lift=1), campaign(lift=6)
    doubt = pl.Series(
        "alarmbench_caveats", ['[["Half is missing.", "Ask again.", "partial"]]', *[None] * (len(weak) - 1)]
    )
    for before, after in (
        (windows(weak).with_columns(doubt), windows(strong)),
        (windows(weak), windows(strong).with_columns(doubt)),
    ):
        ours = alarmbench.compare(before, after, truth, require="not-worse").to_dict()
        assert (ours["verdict"], ours["gates"][0]["passed"]) == ("inconclusive", False)
        assert "Half is missing." in ours["gates"][0]["message"]


def test_noise_that_is_promoted_to_a_page_is_a_loss():
    spans = incidents(3)
    before, after = (
        [*pages(spans), *(row | {"severity": severity} for row in noise(400))]
        for severity in ("warning", "critical")
    )
    ours = compare(before, after, spans)
    assert ours["verdict"] == "worse"
    assert f"{len(noise(400))} in all are pages (before: 0)" in ours["conclusion"]


def test_a_list_that_was_cut_off_is_doubted_before_it_is_adopted():
    spans = incidents(3)[:2]
    whole = pages(spans) + noise(150)
    assert compare(whole, pages(spans) + noise(150)[:40], spans)["conclusion"].startswith(
        "Check --from, --to and the exports"
    )
    assert compare(whole, pages(spans) + noise(150)[::4], spans)["conclusion"].startswith("Adopt after.")


def test_a_quieter_but_much_slower_list_comes_with_that_warning():
    spans = incidents(3)
    assert compare(pages(spans) + noise(200), pages(spans, 30), spans)["conclusion"].startswith(
        "Adopt after, but mind the delay."
    )
