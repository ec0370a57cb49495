"""Tables of a comparison, a ranking and the rules that were required."""

from collections.abc import Collection, Iterator

from alarmbench.model.words import UNDEFINED, amount, figure, listing
from alarmbench.report.digest import changes
from alarmbench.report.tables.cells import NAMES
from alarmbench.report.tables.grid import Cell, Grid, Rows
from alarmbench.results.base import Estimate
from alarmbench.results.comparisons import Comparison, SignalRanking
from alarmbench.results.figures import ESTIMATES, FIGURES
from alarmbench.results.report import ScoreReport

_MOST_PAIRS = 6


def _signed(value: float) -> str:
    return (
        "0"
        if abs(value) < 1e-12
        else f"{value:+.3f}"
        if abs(value) < 1
        else "+" * (value > 0) + amount(value)
    )


def _change(one: Estimate, mark: str) -> Cell:
    if one.value is None:
        return Cell(UNDEFINED)
    interval = "" if one.low is None or one.high is None else f"{_signed(one.low)} to {_signed(one.high)}"
    return Cell(_signed(one.value) + mark, interval)


def differences(comparison: Comparison) -> Grid:
    real = {(test.signal, test.figure) for test in comparison.tests if test.is_real}
    rows: Rows = [
        [
            signal,
            *(
                _change(getattr(change, key), " real" * ((signal, key) in real))
                for key in (*ESTIMATES, "false_alarms_per_day")
            ),
        ]
        for signal, change in comparison.signals.items()
    ]
    tested = (
        listing(list(dict.fromkeys(FIGURES[test.figure].label for test in comparison.tests))) or "no figure"
    )
    note = (
        f"{changes(comparison)} Ranges are paired 95% intervals. The verdict tests {tested}, "
        "corrected for the number of tests."
    )
    return Grid(
        f"Change from {comparison.before} to {comparison.after}",
        note,
        ["Signal", *NAMES, "False alarms a day"],
        rows,
    )


def standings(ranking: dict[str, SignalRanking]) -> Grid:
    rows: Rows = [
        [
            signal if place == 1 else "",
            str(place),
            one.detector,
            Cell(figure(one.value), FIGURES[own.figure].label),
            listing(one.beats) or "none",
        ]
        for signal, own in ranking.items()
        for place, one in enumerate(own.standings, 1)
    ]
    note = (
        "A gap is real when a paired test shows it, corrected for all pairs and signals. "
        "The order holds for these faults only."
    )
    return Grid("Ranking", note, ["Signal", "Place", "Detector", "Figure", "Really ahead of"], rows)


def paired_tests(ranking: dict[str, SignalRanking], yardsticks: Collection[str] = ()) -> Grid:
    rows: Rows = []
    for signal, own in ranking.items():
        gaps = [gap for gap in own.gaps if gap.ahead not in yardsticks and gap.behind not in yardsticks]
        shown = gaps if len(gaps) <= _MOST_PAIRS else [gap for gap in gaps if gap.ahead == gaps[0].ahead]
        rows += [
            [
                "" if number else Cell(signal, FIGURES[own.figure].label),
                gap.ahead,
                gap.behind,
                _change(gap.difference, " real" * gap.is_real),
                UNDEFINED if gap.p_value is None else f"{gap.p_value:.3f}".replace("0.000", "<0.001"),
            ]
            for number, gap in enumerate(shown)
        ]
    note = (
        "A paired jackknife over blocks of events, with 95% intervals. Only p is corrected, by Holm's method "
        "over all pairs and signals. Among many detectors these are the leader's pairs; report.json has all."
    )
    return Grid("Paired tests", note, ["Signal", "Ahead", "Behind", "Gap", "p"], rows)


def outcomes(report: ScoreReport) -> Iterator[Grid]:
    """Those that the report has."""
    if report.gates:
        rows: Rows = [
            [gate.rule, gate.detector, "passed" if gate.passed else "FAILED", gate.message]
            for gate in report.gates
        ]
        yield Grid("Required", "", ["Rule", "Detector", "Result", "Why"], rows)
    if report.comparison:
        yield differences(report.comparison)
    if report.ranking and not report.bench:  # whose standings show it
        yield standings(report.ranking)
        yield paired_tests(report.ranking)
