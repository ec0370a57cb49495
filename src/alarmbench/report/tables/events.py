"""Tables of detections, misses and false alarms."""

from collections.abc import Iterator

from alarmbench.model.words import UNDEFINED, assignments, duration, figure, level
from alarmbench.report.tables.cells import WHO, detected, pairs, qualifiers, share
from alarmbench.report.tables.grid import Cell, Grid, Rows
from alarmbench.results.report import ScoreReport
from alarmbench.results.signals import Detections


def detections(report: ScoreReport) -> Grid:
    def row(name: str, where: str, found: Detections, caveat: str) -> list[str | Cell]:
        soon = found.latency
        return [
            name,
            Cell(where, caveat),
            detected(found),
            Cell(duration(soon.median), f"{duration(soon.min)} to {duration(soon.max)}")
            if soon
            else UNDEFINED,
            duration(soon.p90) if soon else UNDEFINED,
            *map(share, (found.within, found.before_report, found.named_exactly)),
            f"{len(found.already_firing):,}",
        ]

    rows = []
    for name, detector in report.detectors.items():
        rows += [
            row(name, signal, result.episodes, qualifiers(result))
            for signal, result in detector.signals.items()
        ]
        if len(detector.signals) > 1:
            rows.append(row(name, "Events, on any signal", detector.events, "read with the rows above"))
    bound = duration(report.within_seconds) if report.within_seconds else "a bound"
    header = [
        *WHO,
        "Detected",
        "Median latency",
        "p90 latency",
        f"Within {bound}",
        "Before a user's report",
        "Named exactly",
        "Already firing",
    ]
    return Grid(
        "Detection and latency",
        "One flag detects an episode, so flagging everything detects them all. Read the rate with precision.",
        header,
        rows,
    )


def fault_maps(report: ScoreReport, most_signals: int = 12) -> Iterator[Grid]:
    for name, detector in report.detectors.items():
        signals = dict(list(detector.signals.items())[:most_signals])
        rows: Rows = [["Read with", *map(qualifiers, signals.values())]]
        for fault in sorted({fault for result in signals.values() for fault in result.by_fault}):
            classes = (result.by_fault.get(fault) for result in signals.values())
            cells = (
                Cell(figure(one.recall), f"{one.detected:,} of {one.episodes:,} episodes", one.recall)
                if one
                else "not labelled"
                for one in classes
            )
            rows.insert(-1, [fault, *cells])
        note = (
            f"The first {most_signals} signals; report.json has all."
            if len(detector.signals) > most_signals
            else ""
        )
        if len(rows) > 1:
            yield Grid(name, note, ["Fault", *signals], rows)


def false_alarms(report: ScoreReport) -> Grid:
    rows: Rows = [
        [
            name,
            Cell(signal, assignments(alarm.dimensions.items())),
            alarm.start,
            Cell(duration(alarm.windows * result.window_seconds)),
            UNDEFINED if alarm.highest_score is None else level(alarm.highest_score),
        ]
        for name, signal, result in pairs(report)
        for alarm in result.false_alarms.longest[:3]
    ]
    note = "The three longest of each detector and signal." if rows else "There was no false alarm."
    return Grid("Worst false alarms", note, [*WHO, "Start", "Length", "Highest score"], rows)
