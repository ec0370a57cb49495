"""The report in words: its conclusion, its methods and the limits of its claims."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set

from alarmbench.model.time import DAY, SECOND
from alarmbench.model.words import amounts, duration, figure, listing, percent, plural
from alarmbench.scoring.figures.assessment import NEIGHBOUR_FACTORS
from alarmbench.scoring.results import (
    Assessment,
    DatasetRecord,
    Detections,
    DetectorResult,
    EvaluatedSet,
    SignalResult,
)

ASSESSMENTS: dict[Assessment, str] = {
    "sound": "works",
    "weak": "beats chance but is weak",
    "high-floor": "is barely tested",
    "below-floor": "does no better than flagging everything",
    "poor-threshold": "ranks well but has a poor threshold",
    "flags-nothing": "flags nothing",
    "flags-everything": "flags nearly everything",
    "near-chance": "is no better than chance",
    "inverted-score": "has an inverted score",
    "one-class": "cannot be judged",
}
ONE_DATA_SET = (
    "This is one data set. Any ranking is relative performance on its faults, and is not claimed to transfer."
)
_DOUBTS = {
    "clock-offset": "Check the clocks before trusting any figure: "
    "the output and the events seem offset in time.",
    "unmatched-labels": "Check the labels before trusting any figure: some do not match the series.",
}
_SERIES_FROM = {
    "outputs": "the rows of the output",
    "inventory": "the inventory",
    "outputs-and-truth": "all that any output or the ground truth names; "
    "a series that never alarmed and is never labelled is not counted",
}


def _where(among: Sequence[str], held: Set[str]) -> str:
    """`held` are all the signals there are, some of which may have no figures."""
    if held - set(among):
        return f" on {listing(among, 3)}"
    return " on every signal" if len(among) > 1 else ""


def _assessments(signals: Mapping[str, SignalResult], held: Set[str]) -> str:
    by_assessment: dict[Assessment, list[str]] = {}
    for name, result in signals.items():
        by_assessment.setdefault(result.assessment, []).append(name)
    if len(by_assessment) == 1:
        return ASSESSMENTS[next(iter(by_assessment))] + _where(list(signals), held)
    parts = [
        f"{words} on {listing(by_assessment[code], 3)}"
        for code, words in ASSESSMENTS.items()
        if code in by_assessment
    ]
    return ", ".join(parts[:-1]) + f", and {parts[-1]}"


def _spread(values: list[float | None]) -> str:
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys(map(figure, (min(known), max(known))))) if known else "undefined"


def detector_conclusion(
    signals: Mapping[str, SignalResult],
    events: Detections,
    false_alarms_per_day: float,
    within: int | None,
    held: Set[str] = frozenset(),
) -> str:
    """The detection rate never stands without precision and AUC-ROC (draft §3.3)."""
    results, assessment = signals.values(), f"It {_assessments(signals, held)}."
    alarms = (
        f"{amounts(false_alarms_per_day, 'false alarm')} a day" if false_alarms_per_day else "no false alarms"
    )
    if not events.total:
        return f"{assessment} It has no event to detect, and raises {alarms}."
    qualifiers = f"precision {_spread([result.precision.value for result in results])}"
    if any(result.has_scores for result in results):
        qualifiers += f", AUC-ROC {_spread([result.auc_roc.value for result in results])}"
    else:
        qualifiers += f", {percent(max(result.flagged_fraction for result in results))} of windows flagged"
    timing = [f"median latency {duration(events.latency.median)}"] if events.latency else []
    if within and events.within and events.detected:
        timing.append(f"{events.within.count:,} within {duration(within / SECOND)}")
    soon = f" ({', '.join(timing)})" if timing else ""
    return (
        f"{assessment} It detects {events.detected:,} of {plural(events.total, 'event')}{soon} "
        f"with {alarms}; {qualifiers}."
    )


def _nearest(detectors: Mapping[str, DetectorResult]) -> str:
    """Those that work on the most signals, as one hard signal would otherwise hide them all."""
    by_signals: dict[tuple[str, ...], list[str]] = {}
    for name, one in detectors.items():
        sound = tuple(signal for signal, result in one.signals.items() if result.assessment == "sound")
        by_signals.setdefault(sound, []).append(name)
    most = max(map(len, by_signals))
    parts = [
        f"{listing(names, 3)} work{'s' * (len(names) == 1)} on {listing(signals, 3)}"
        for signals, names in by_signals.items()
        if len(signals) == most
    ]
    return f" But {'; '.join(parts)}." if most else ""


def _lead(detectors: Mapping[str, DetectorResult], held: Set[str]) -> str:
    if len(detectors) == 1:
        ((name, only),) = detectors.items()
        return f"{name} {_assessments(only.signals, held)}."
    results = {signal: result for one in detectors.values() for signal, result in one.signals.items()}
    judged = [signal for signal, result in results.items() if result.assessment != "one-class"]
    if not judged:
        return "No detector can be judged, because the windows are all of one class."
    working = [
        name
        for name, one in detectors.items()
        if all(signal in one.signals and one.signals[signal].assessment == "sound" for signal in judged)
    ]
    where = _where(judged, {*held, *results})
    if not working:
        none = "Neither" if len(detectors) == 2 else "No"
        return f"{none} detector is shown to work{where}.{_nearest(detectors)}"
    if len(working) == len(detectors):
        return f"{'Both' if len(detectors) == 2 else 'All'} detectors work{where}."
    return f"Of {len(detectors):,} detectors, only {listing(working)} work{'s' * (len(working) == 1)}{where}."


def conclusion(
    detectors: Mapping[str, DetectorResult],
    lead: str | None = None,
    references: Set[str] = frozenset(),
    held: Set[str] = frozenset(),
) -> str:
    """A comparison brings its own lead, which has weighed the number of events."""
    findings = [finding for detector in detectors.values() for finding in detector.findings]
    sentences = [
        doubt for code, doubt in _DOUBTS.items() if any(finding.code == code for finding in findings)
    ]
    candidates = {name: one for name, one in detectors.items() if name not in references}
    sentences.append(lead or (_lead(candidates, held) if candidates else "Only the references have figures."))
    if not lead and any(finding.code == "few-events" and finding.signal is None for finding in findings):
        sentences.append("There are too few independent events to be sure.")
    return " ".join(sentences)


def methods(evaluated: EvaluatedSet, *, from_label_column: bool) -> list[str]:
    cooldown = "left out" if evaluated.cooldown == "exclude" else f"labelled {evaluated.cooldown}"
    folds = "whole repetitions" if evaluated.folds_by == "repetition" else "runs of blocks"
    origin = " Each run of ones in the output's label column is an event." if from_label_column else ""
    return [
        f"The series are {_SERIES_FROM[evaluated.series_from]}.",
        f"Windows that overlap an event are anomalous, under {evaluated.labeling} labeling. "
        "Baseline windows are left out, "
        f"and cooldown windows are {cooldown}.{origin}",
        "A series coarser than a label detects every labelled value that it contains.",
        "No point adjustment was applied: an unflagged window of a detected event stays a false negative.",
        "Precision and recall count windows. A false alarm is a run of flagged normal windows, even beside "
        "an event. Latency runs to the decision, by default the end of the first flagged window.",
        "Intervals are 95%, from a jackknife over blocks of whole events, and hold the threshold fixed. "
        f"Folds are {folds}.",
        f"Figures at {' and '.join(map(str, NEIGHBOUR_FACTORS))} times the window are re-binned from the "
        "same output, which is no re-run of the detector.",
    ]


def limits(dataset: DatasetRecord, watched: int) -> list[str]:
    faults = Counter(event.fault or "unclassified" for event in dataset.events.values() if event.counted)
    mix = listing([f"{count:,} {fault}" for fault, count in faults.most_common()], 12) or "none"
    if watched < 2 * DAY:
        horizon = "Daily and weekly cycles and slow drift are not covered."
    elif watched < 14 * DAY:
        horizon = "Daily cycles are covered; weekly ones and slow drift are not."
    else:
        horizon = "Daily and weekly cycles are covered; seasons and drift beyond that span are not."
    claims = [
        f"The figures hold for these faults only: {mix}.",
        f"The evaluated windows cover {duration(watched / SECOND)}. {horizon}",
        ONE_DATA_SET,
    ]
    if dataset.origin == "postmortem":
        claims.append("Postmortem labels lack the events that nobody noticed, so misses are a lower bound.")
    return claims
