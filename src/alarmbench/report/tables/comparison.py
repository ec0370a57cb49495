"""Tables of a comparison, a ranking and the rules that were required."""

from collections.abc import Collection, Iterator

from alarmbench.model.words import UNDEFINED, amount, figure, listing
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


def _change(change: Estimate, mark: str) -> Cell:
    if change.value is None:
        return Cell(UNDEFINED)
    interval = (
        ""
        if change.low is None or change.high is None
        else f"{_signed(change.low)} to {_signed(change.high)}"
    )
    return Cell(_signed(change.value) + mark, interval)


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
    note = "Ranges are paired 95% intervals, not corrected for the number of tests."
    return Grid(
        f"Change from {comparison.before} to {comparison.after}",
        note,
        ["Signal", *NAMES, "False alarms a day"],
        rows,
    ).without_empty_columns()


def _p_value(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}".replace("0.000", "<0.001")


def verdict_tests(comparison: Comparison) -> Grid:
    rows: Rows = [
        [
            FIGURES[test.figure].label
            if test.figure in FIGURES
            else test.figure.replace("_", " ").capitalize(),
            test.signal or "all",
            _signed(test.difference) + " real" * test.is_real,
            f"{test.blocks or 0:,}",
            _p_value(test.p_value),
        ]
        for test in comparison.tests
    ]
    note = "Each p is corrected for the number of tests. With k blocks that differ it is at least 2^(1-k)."
    return Grid("The verdict's tests", note, ["Figure", "Signal", "Change", "Blocks that differ", "p"], rows)


def standings(ranking: dict[str, SignalRanking]) -> Grid:
    rows: Rows = [
        [
            signal if place == 1 else "",
            str(place),
            standing.detector,
            Cell(
                figure(standing.value),
                FIGURES[ranked.figure].label + ", sign reversed" * standing.is_sign_corrected,
            ),
            listing(standing.beats) or "none",
        ]
        for signal, ranked in ranking.items()
        for place, standing in enumerate(ranked.standings, 1)
    ]
    note = (
        "A gap is real when a paired test shows it, corrected for all pairs and signals. "
        "The order holds for these faults only."
    )
    return Grid("Ranking", note, ["Signal", "Place", "Detector", "Figure", "Really ahead of"], rows)


def paired_tests(ranking: dict[str, SignalRanking], yardsticks: Collection[str] = ()) -> Grid:
    rows: Rows = []
    for signal, ranked in ranking.items():
        gaps = [gap for gap in ranked.gaps if gap.ahead not in yardsticks and gap.behind not in yardsticks]
        shown = gaps if len(gaps) <= _MOST_PAIRS else [gap for gap in gaps if gap.ahead == gaps[0].ahead]
        rows += [
            [
                "" if number else Cell(signal, FIGURES[ranked.figure].label),
                gap.ahead,
                gap.behind,
                _change(gap.difference, " real" * gap.is_real),
                _p_value(gap.p_value),
            ]
            for number, gap in enumerate(shown)
        ]
    note = (
        "Paired tests over blocks of events, with 95% intervals. Only p is corrected, "
        "over all pairs and signals. Among many detectors these are the leader's pairs; report.json has all."
    )
    return Grid("Paired tests", note, ["Signal", "Ahead", "Behind", "Gap", "p"], rows)


def gates(report: ScoreReport) -> Grid:
    rows: Rows = [
        [gate.rule, gate.detector, "passed" if gate.passed else "FAILED", gate.message]
        for gate in report.gates
    ]
    return Grid("Required", "", ["Rule", "Detector", "Result", "Why"], rows)


def statistics(report: ScoreReport) -> Iterator[Grid]:
    if report.comparison:
        yield differences(report.comparison)
        yield verdict_tests(report.comparison)
    if report.ranking and not report.bench:  # whose standings show it
        yield standings(report.ranking)
        yield paired_tests(report.ranking)
