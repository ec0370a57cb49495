"""The report's conclusion in words."""

from collections.abc import Mapping, Sequence, Set

from alarmbench.model.time import SECOND
from alarmbench.model.words import amounts, duration, figure, listing, percent, plural
from alarmbench.results.report import DetectorResult
from alarmbench.results.signals import ASSESSMENTS, Assessment, Detections, SignalResult

_DOUBTS = {
    "clock-offset": "Check the clocks before trusting any figure: "
    "the output and the events seem offset in time.",
    "unmatched-labels": "Check the labels before trusting any figure: some do not match the series.",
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
