"""Findings on a signal's ranking and detections."""

from collections.abc import Iterator, Mapping
from itertools import permutations

from alarmbench.model.words import amount, duration, figure, listing, percent, plural
from alarmbench.scoring.figures import assessment
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.results import Finding, Headline, SignalResult

_REAL_CHANGE = 0.05  # in AUC-ROC or F1; a smaller step across a cut-off changes no conclusion
_REAL_LEAD = 0.02


def on_ranking(signal: str, result: SignalResult) -> Iterator[Finding]:
    auc_roc, f1 = figure(result.auc_roc.value), figure(result.f1.value)
    if assessment.is_one_class(result):
        kind, lost = (
            ("anomalous", "AUC-ROC and PR-AUC")
            if result.prevalence
            else ("normal", "AUC-ROC, PR-AUC and recall")
        )
        alarms = (
            "" if result.prevalence else f" It raised {plural(result.false_alarms.count, 'false alarm')}."
        )
        message = (
            f"All {plural(result.windows, 'evaluated window')} are {kind}, so {lost} are undefined.{alarms}"
        )
        yield finding(
            "one-class", signal, message, "Evaluate a period that holds both events and normal operation."
        )
    if turned := result.sign_reversed:
        message = (
            f"AUC-ROC is {auc_roc}: anomalous windows score lower than normal ones, "
            f"so F1 ({f1}) is not credited. "
            f"As a diagnosis, the sign reversed gives AUC-ROC {figure(turned.auc_roc.value)} and F1 "
            f"{figure(turned.f1.value)}."
        )
        remedy = "Make higher scores mean more anomalous, then evaluate again."
        if (turned.auc_roc.value or 0) <= assessment.CHANCE_HIGH:
            remedy = (
                "Reversing the sign does not help: anomalous windows lack scores. Score those windows too."
            )
        yield finding("inverted-score", signal, message, remedy)
    if assessment.is_near_chance(result):
        message = (
            f"AUC-ROC is {auc_roc}: the scores rank no better than chance, so F1 ({f1}) is not credited."
        )
        yield finding(
            "near-chance",
            signal,
            message,
            "No threshold will help. Check that this signal shows these events, then change the detector.",
        )
    if assessment.has_high_floor(result):
        message = (
            f"{percent(result.prevalence)} of windows are anomalous, so flagging everything already gives F1 "
            f"{figure(result.flag_everything_f1)}. An F1 of {f1} says little here."
        )
        yield finding(
            "high-floor", signal, message, "Judge by AUC-ROC, and evaluate on more normal operation."
        )
    if not result.has_scores:
        message = (
            f"There are no scores, so no AUC-ROC or PR-AUC. It flags {percent(result.flagged_fraction)} of "
            f"windows; {percent(result.prevalence)} are anomalous."
        )
        yield finding(
            "no-scores",
            signal,
            message,
            "Export the quantity that the detector thresholds as a score column.",
        )


def on_detections(signal: str, result: SignalResult, unnamed: list[str]) -> Iterator[Finding]:
    """`unnamed` holds the labels' dimensions that some series of the signal lack."""
    episodes = result.episodes
    if episodes.already_firing:
        message = (
            f"{len(episodes.already_firing):,} of {plural(episodes.detected, 'detection')} came from an "
            "alarm raised before "
            f"onset: {listing(episodes.already_firing)}. They count, but show no reaction to the event."
        )
        remedy = "Check whether the alarm was stuck, an earlier event held it, or the recorded onset is late."
        yield finding("already-firing", signal, message, remedy)
    if episodes.coarse:
        message = (
            f"It cannot name the {listing(unnamed, last='or')}: "
            f"{len(episodes.coarse):,} of {plural(episodes.detected, 'detection')} "
            "came only from series coarser than the labels. They count, but do not localize."
        )
        yield finding(
            "coarse-detection", signal, message, "Score at the grain of the labels, if the telemetry allows."
        )
    if episodes.no_data:
        message = (
            f"No evaluated window covers {plural(len(episodes.no_data), 'episode')}, counted as missed: "
            f"{listing(episodes.no_data)}."
        )
        yield finding(
            "no-data", signal, message, "Check for gaps in the output, and that no baseline covers them."
        )


def on_false_alarms(signal: str, result: SignalResult) -> Iterator[Finding]:
    alarms = result.false_alarms
    if 4 * alarms.overhanging >= alarms.count > 0 and not assessment.flags_everything(result):
        length = duration(result.window_seconds * alarms.overhanging_windows / alarms.overhanging)
        others = (alarms.count - alarms.overhanging) / alarms.days_watched
        message = (
            f"Of {plural(alarms.count, 'false alarm')}, {alarms.overhanging:,} only begin early or end late "
            f"around an event, by {length} on average. Without them there are {amount(others)} a day."
        )
        remedy = "If that time is acceptable, widen the events or give them a cooldown_end."
        yield finding("overhanging-alarms", signal, message, remedy)


def on_window_size(signal: str, name: str, results: Mapping[str, SignalResult]) -> Iterator[Finding]:
    """`results` holds every detector's, since their order is a conclusion too."""
    result = results[name]
    for neighbour in result.neighbouring_windows:
        changes = [
            *changed_conclusions(result, neighbour),
            *_changed_order(name, results, neighbour.window_seconds),
        ]
        if changes:
            message = (
                f"Re-binned from {duration(result.window_seconds)} to {duration(neighbour.window_seconds)}, "
                f"{listing(changes)}."
            )
            yield finding(
                "window-unstable",
                signal,
                message,
                "Run the detector at that window too, and claim only what holds at both.",
            )
            return


def _ranking_class(figures: Headline) -> str:
    if assessment.is_inverted(figures):
        return "inverted"
    return "near chance" if assessment.is_near_chance(figures) else "above chance"


def changed_conclusions(before: Headline, after: Headline) -> Iterator[str]:
    if assessment.is_one_class(before) or assessment.is_one_class(after):
        return
    old, new = before.auc_roc.value, after.auc_roc.value
    if (
        old is not None
        and new is not None
        and abs(new - old) >= _REAL_CHANGE
        and _ranking_class(before) != _ranking_class(after)
    ):
        yield (
            f"AUC-ROC goes from {figure(old)} ({_ranking_class(before)}) to {figure(new)} "
            f"({_ranking_class(after)})"
        )
    margins = [(figures.f1.value or 0) - figures.flag_everything_f1 for figures in (before, after)]
    if (
        assessment.is_credited(before) != assessment.is_credited(after)
        and min(margins) <= 1e-12
        and max(margins) >= _REAL_CHANGE
    ):
        verb = "no longer beats" if assessment.beats_floor(before) else "comes to beat"
        yield f"F1 ({figure(after.f1.value)}) {verb} its floor ({figure(after.flag_everything_f1)})"


def _changed_order(name: str, results: Mapping[str, SignalResult], seconds: float) -> Iterator[str]:
    areas = {
        detector: (result.auc_roc.value, neighbour.auc_roc.value)
        for detector, result in results.items()
        for neighbour in result.neighbouring_windows
        if neighbour.window_seconds == seconds
        and result.auc_roc.value is not None
        and neighbour.auc_roc.value is not None
    }
    for other in areas if name in areas else ():
        for first, second in permutations((name, other)):
            (first_before, first_after), (second_before, second_after) = areas[first], areas[second]
            if first_before - second_before >= _REAL_LEAD and second_after - first_after >= _REAL_LEAD:
                yield f"{second} overtakes {first} in AUC-ROC"
