"""The report's tables as text cells, shared by the page and the Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass

from alarmbench.model.words import UNDEFINED, amount, duration, figure, level, listing, percent
from alarmbench.scoring.nab import NabReport
from alarmbench.scoring.results import (
    ESTIMATES,
    Detections,
    Estimate,
    Headline,
    ScoreReport,
    Share,
    SignalResult,
)

_NAMES = ["AUC-ROC", "PR-AUC", "Precision", "Recall", "F1"]
_WHO = ["Detector", "Signal"]


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # an interval, or a caveat, in smaller type
    shade: float | None = None  # from 0 to 1, in a heat map


@dataclass(frozen=True)
class Grid:
    title: str
    note: str
    header: list[str]
    rows: list[list[str | Cell]]


def pairs(report: ScoreReport) -> Iterator[tuple[str, str, SignalResult]]:
    """By signal first, so that the rows which compare stand together."""
    for signal in report.evaluated_set.signals:
        for name, detector in report.detectors.items():
            yield name, signal, detector.signals[signal]


def interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"{figure(estimate.low)} to {figure(estimate.high)}"


def _estimate(estimate: Estimate) -> Cell:
    return Cell(figure(estimate.value), interval(estimate))


def _estimates(figures: Headline) -> list[str | Cell]:
    return [_estimate(getattr(figures, name)) for name in ESTIMATES]


def _share(share: Share | None) -> Cell:
    return Cell(f"{share.count:,} of {share.total:,}", interval(share)) if share else Cell(UNDEFINED)


def _detected(found: Detections) -> Cell:
    return Cell(f"{found.detected:,} of {found.total:,}", interval(found.rate))


def _qualifiers(result: SignalResult) -> str:
    return f"precision {figure(result.precision.value)}, AUC-ROC {figure(result.auc_roc.value)}"


def headline(report: ScoreReport) -> Grid:
    def row(name: str, signal: str, result: SignalResult) -> list[str | Cell]:
        alarms = result.false_alarms_per_day
        f1 = Cell(figure(result.f1.value) + "*" * (not result.f1_credited), interval(result.f1))
        return [
            *(name, signal, *_estimates(result)[:-1], f1),
            Cell(figure(result.flag_everything_f1), f"prevalence {percent(result.prevalence)}"),
            percent(result.flagged_fraction),
            _detected(result.episodes),
            Cell(
                amount(alarms.value or 0),
                "" if alarms.high is None else f"{amount(alarms.low or 0)} to {amount(alarms.high)}",
            ),
        ]

    note = (
        "AUC-ROC is how well the scores rank: 1 is perfect, 0.5 is chance. "
        "Precision is the share of flags that are right, "
        "and recall the share of anomalous windows that are flagged. F1 combines them; "
        "the floor is the F1 of flagging everything. "
        "Ranges are 95% intervals. A star marks an F1 that is not credited."
    )
    header = [*_WHO, *_NAMES, "F1 floor", "Flagged", "Episodes", "False alarms a day"]
    return Grid("Figures", note, header, [row(*pair) for pair in pairs(report)])


def detections(report: ScoreReport) -> Grid:
    def row(name: str, where: str, found: Detections, qualifiers: str) -> list[str | Cell]:
        soon = found.latency
        return [
            name,
            Cell(where, qualifiers),
            _detected(found),
            Cell(duration(soon.median), f"{duration(soon.min)} to {duration(soon.max)}")
            if soon
            else UNDEFINED,
            duration(soon.p90) if soon else UNDEFINED,
            *map(_share, (found.within, found.before_report, found.named_exactly)),
            f"{len(found.already_firing):,}",
        ]

    rows = []
    for name, detector in report.detectors.items():
        rows += [
            row(name, signal, result.episodes, _qualifiers(result))
            for signal, result in detector.signals.items()
        ]
        if len(detector.signals) > 1:
            rows.append(row(name, "Events, on any signal", detector.events, "read with the rows above"))
    bound = duration(report.within_seconds) if report.within_seconds else "a bound"
    header = [
        *_WHO,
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
        rows: list[list[str | Cell]] = [["Read with", *map(_qualifiers, signals.values())]]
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


def missed(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = []
    for name, detector in report.detectors.items():
        without_data = set(detector.events.no_data)
        for key in detector.events.missed:
            event = report.dataset.events[key]
            cause = "no data" if key in without_data else "not flagged"
            rows.append(
                [
                    name,
                    Cell(key, event.title or ""),
                    event.fault or "",
                    event.target or "",
                    event.start,
                    event.end,
                    cause,
                ]
            )
    return Grid(
        "Missed events",
        "" if rows else "No event was missed.",
        ["Detector", "Event", "Fault", "Target", "Start", "End", "Why"],
        rows,
    )


def false_alarms(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = [
        [
            name,
            Cell(signal, ", ".join(f"{key}={value}" for key, value in alarm.dimensions.items())),
            alarm.start,
            Cell(duration(alarm.windows * result.window_seconds)),
            UNDEFINED if alarm.highest_score is None else level(alarm.highest_score),
        ]
        for name, signal, result in pairs(report)
        for alarm in result.false_alarms.longest[:3]
    ]
    note = "The three longest of each detector and signal." if rows else "There was no false alarm."
    return Grid("Worst false alarms", note, [*_WHO, "Start", "Length", "Highest score"], rows)


def thresholds(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = []
    for name, signal, result in pairs(report):
        selection = result.threshold_selection
        used = (
            level(result.threshold)
            if result.threshold is not None
            else listing([level(one) for one in selection.per_fold or []]) or UNDEFINED
        )
        rates = (result.precision.value, result.recall.value, result.f1.value)
        rows.append(
            [
                name,
                signal,
                Cell("In use", selection.description),
                used,
                percent(result.flagged_fraction),
                *map(figure, rates),
            ]
        )
        for point in result.threshold_sensitivity:
            rule = Cell("Best F1 in hindsight", "saw the labels") if point.saw_labels else point.rule
            rows.append(
                [
                    "",
                    "",
                    rule,
                    level(point.threshold),
                    percent(point.flagged_fraction),
                    *map(figure, (point.precision, point.recall, point.f1)),
                ]
            )
    note = "Percentiles are of the baseline's scores or, with no baseline, of all normal windows."
    return Grid(
        "Thresholds and sensitivity to them", note, [*_WHO, "Rule", "Threshold", "Flagged", *_NAMES[2:]], rows
    )


def prevalences(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = [
        [
            name,
            signal,
            percent(at.prevalence),
            _estimate(at.precision),
            _estimate(at.f1),
            figure(at.flag_everything_f1),
        ]
        for name, signal, result in pairs(report)
        for at in result.at_prevalences
    ]
    note = "What the measured true and false positive rates would give if anomalies were this rare."
    return Grid("At other prevalences", note, [*_WHO, "Prevalence", "Precision", "F1", "F1 floor"], rows)


def variants(report: ScoreReport) -> Grid:
    def row(name: str, signal: str, change: Cell, figures: Headline) -> list[str | Cell]:
        size = Cell(percent(figures.prevalence), f"of {figures.windows:,} windows")
        return [name, signal, change, size, *_estimates(figures), figure(figures.flag_everything_f1)]

    rows = []
    for name, signal, result in pairs(report):
        rows.append(
            row(name, signal, Cell(f"{duration(result.window_seconds)} window", "as reported"), result)
        )
        changed = [
            (Cell(f"{duration(one.window_seconds)} window", "re-binned, not re-run"), one)
            for one in result.neighbouring_windows
        ]
        others = (
            (Cell("Cooldown excluded"), result.cooldown_excluded),
            (Cell("Sign reversed", "a diagnosis only"), result.sign_reversed),
        )
        rows += [row("", "", change, figures) for change, figures in (*changed, *others) if figures]
    for name, detector in report.detectors.items():
        if detector.pooled:
            parts = [
                f"{signal}: {size.windows:,} windows at {percent(size.prevalence)}"
                for signal, size in detector.pooled.signals.items()
            ]
            rows.append(row(name, "All", Cell("Pooled", listing(parts, 12)), detector.pooled))
    return Grid(
        "Other windows and treatments", "", [*_WHO, "Treatment", "Prevalence", *_NAMES, "F1 floor"], rows
    )


def folds(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = []
    for name, signal, result in pairs(report):
        spreads = (result.dispersion[key] for key in ESTIMATES)
        rows.append(
            [
                name,
                signal,
                "Mean",
                "",
                *(Cell(figure(one.mean), "" if one.std is None else f"± {one.std:.3f}") for one in spreads),
            ]
        )
        rows += [
            ["", "", fold.name, percent(fold.prevalence), *(figure(getattr(fold, key)) for key in ESTIMATES)]
            for fold in result.folds
        ]
    note = "Mean and standard deviation are over the folds with events in which the figure is defined."
    return Grid("Folds", note, [*_WHO, "Fold", "Prevalence", *_NAMES], rows)


def volumes(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = [
        [name, signal, figure(result.vus.roc), figure(result.vus.pr), f"{result.vus.max_buffer:,} windows"]
        for name, signal, result in pairs(report)
        if result.vus
    ]
    return Grid(
        "Range-aware volumes",
        "Chance lies above 0.5 here. These have no intervals.",
        [*_WHO, "VUS-ROC", "VUS-PR", "Largest buffer"],
        rows,
    )


def evaluated_set(report: ScoreReport) -> Grid:
    rows: list[list[str | Cell]] = [
        [
            name,
            duration(one.window_seconds),
            percent(one.prevalence),
            *(
                f"{count:,}"
                for count in (one.series, one.windows, one.baseline_windows, one.cooldown_windows)
            ),
        ]
        for name, one in report.evaluated_set.signals.items()
    ]
    header = [
        "Signal",
        "Window",
        "Prevalence",
        "Series",
        "Evaluated windows",
        "Baseline windows",
        "Cooldown windows",
    ]
    return Grid("The evaluated set", "", header, rows)


def provenance(report: ScoreReport) -> Grid:
    dataset, evaluated = report.dataset, report.evaluated_set
    history = f"{len(dataset.events):,} ({dataset.origin})" + (
        f", from {dataset.start} to {dataset.end}" if dataset.events else ""
    )
    facts = {
        "Data set": dataset.name,
        "Version": dataset.version,
        "Identifier": dataset.identifier,
        "Content hash": dataset.content_hash,
        "Labelled events": history,
        "Evaluated time": f"{evaluated.start} to {evaluated.end}",
        "Fingerprint of the set": evaluated.fingerprint,
        "Reason for the window": evaluated.window_rationale,
    }
    rows: list[list[str | Cell]] = [[name, value or "not given"] for name, value in facts.items()]
    for name, detector in report.detectors.items():
        read = detector.input
        columns = (
            f"dimensions: {listing(read.dimensions) or 'none'}; ignored columns: "
            f"{listing(read.ignored_columns) or 'none'}"
        )
        rows.append([f"Output of {name}", Cell(f"{read.source}, {read.rows:,} rows of {read.kind}", columns)])
    return Grid("Data", "", ["Item", "Value"], rows)


def _normalized(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.2f}"


def nab_profiles(report: NabReport) -> Grid:
    rows: list[list[str | Cell]] = [
        [
            name,
            _normalized(one.normalized),
            f"{one.raw:.4f}",
            repr(one.threshold),
            "swept, saw labels" if one.saw_labels else "fixed",
        ]
        for name, one in report.profiles.items()
    ]
    return Grid("Profiles", "", ["Profile", "Score", "Raw", "Threshold", "Selection"], rows)


def nab_groups(report: NabReport) -> Grid:
    rows: list[list[str | Cell]] = []
    for group, total in report.profiles["standard"].groups.items():
        totals = (profile.groups[group] for profile in report.profiles.values())
        rows.append(
            [
                group,
                str(total.windows),
                *(Cell(_normalized(one.normalized), f"raw {one.raw:.2f}") for one in totals),
            ]
        )
    return Grid("Groups", "", ["Group", "Windows", *report.profiles], rows)
