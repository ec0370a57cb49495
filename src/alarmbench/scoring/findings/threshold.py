"""Findings on a signal's operating point, and on how its threshold came about."""

import math
from collections.abc import Iterator

import numpy as np

from alarmbench.model.words import figure, level, listing, percent, plural
from alarmbench.scoring.figures import assessment
from alarmbench.scoring.figures.signal import Scored
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.results import Finding

_DRIFT = 3  # times the false-positive rate that the percentile promises


def on_operating_point(signal: str, scored: Scored) -> Iterator[Finding]:
    result = scored.result
    f1, floor = figure(result.f1.value), figure(result.flag_everything_f1)
    cause, remedy = _cause(scored)
    if assessment.flags_everything(result):
        message = (
            f"It flags {percent(result.flagged_fraction)} of windows, so F1 ({f1}) cannot rise much above "
            f"the flag-everything floor ({floor}), and its detection rate means nothing."
        )
        yield finding(
            "flags-everything", signal, message, "Raise the threshold, or fix the rule's condition."
        )
    elif not result.flagged_fraction:
        message = f"It flags nothing, so precision is undefined.{cause}"
        yield finding("flags-nothing", signal, message, remedy, None if result.prevalence else "info")
    elif result.assessment == "below-floor":
        message = f"F1 ({f1}) does not beat that of flagging every window ({floor})."
        yield finding("below-floor", signal, message, "Do not accept this operating point on its F1.")

    best = assessment.hindsight(result.threshold_sensitivity)
    if best and assessment.wastes_ranking(result, result.threshold_sensitivity):
        message = (
            f"The ranking is sound (AUC-ROC {figure(result.auc_roc.value)}), "
            f"yet F1 is {f1}.{cause if result.flagged_fraction else ''} "
            f"In hindsight a threshold of {level(best.threshold)} gives F1 {figure(best.f1)}."
        )
        yield finding("poor-threshold", signal, message, remedy)


def _cause(scored: Scored) -> tuple[str, str]:
    """Why the operating point fails, where the data show it, and the remedy to match."""
    result, selection = scored.result, scored.result.threshold_selection
    false_rate = scored.evidence.total.false_positive_rate or 0
    if (
        selection.method == "baseline-percentile"
        and selection.percentile is not None
        and result.threshold is not None
    ):
        promised = 1 - selection.percentile / 100
        if false_rate > _DRIFT * promised:
            return (
                f" Normal scores drift away from the baseline: {percent(false_rate)} of normal windows pass "
                f"the threshold, not {percent(promised)}.",
                "Use a baseline that spans normal variation, or a score that follows the drift.",
            )
        if not result.flagged_fraction and (stuck := _stuck_series(scored, result.threshold)):
            return (
                f" Throughout the baseline {plural(len(stuck), 'series')} scored {level(result.threshold)} "
                "or more, which lifts "
                f"the p{selection.percentile:g} threshold to {level(result.threshold)}: {listing(stuck, 4)}.",
                "Leave out series that are faulty all along, or score the change from their own baseline.",
            )
    if selection.method == "flags" and not result.has_scores:
        return "", "Check that the detector was running, and loosen its condition."
    if result.flagged_fraction and (result.precision.value or 0) < (result.recall.value or 0):
        return (
            f" It flags too much: precision is {figure(result.precision.value)}.",
            "Raise the threshold, and check it on other data.",
        )
    return (
        f" It flags too little: recall is {figure(result.recall.value)}." if result.flagged_fraction else "",
        "Lower the threshold, and check it on other data.",
    )


def _stuck_series(scored: Scored, threshold: float) -> list[str]:
    """The series whose baseline never dips below the threshold, unless that is all of them."""
    line = scored.labeled.timeline
    lowest = np.fmin.reduceat(
        np.where(scored.labeled.baseline, np.asarray(scored.track.score), np.nan), line.bounds[:-1]
    )
    stuck = (
        [line.series[number] for number in np.flatnonzero(lowest >= threshold).tolist()]
        if np.nanmin(lowest) < threshold
        else []
    )
    shared = set(line.series[0].dimensions).intersection(*(series.dimensions for series in line.series))
    return [" ".join(pair[1] for pair in series.dimensions if pair not in shared) for series in stuck]


def on_selection(signal: str, scored: Scored) -> Iterator[Finding]:
    selection = scored.result.threshold_selection
    if selection.saw_labels:
        message = (
            "The threshold was tuned on labelled anomalies of other folds, which production does not have, "
            "so F1 is optimistic."
        )
        yield finding(
            "threshold-saw-labels",
            signal,
            message,
            "Also report a percentile of the baseline, such as --threshold p99.",
        )
    elif (
        selection.method == "baseline-percentile" and (scored.labeled.baseline & scored.labeled.active).any()
    ):
        count = int(np.count_nonzero(scored.labeled.baseline & scored.labeled.active))
        message = (
            f"Events overlap {plural(count, 'baseline window')}, whose scores helped to set the threshold."
        )
        yield finding("anomalous-baseline", signal, message, "Move the baseline to a period without events.")
    if selection.method == "cross-fitted-percentile":
        source = (
            "other folds, or of the fold itself where those have none"
            if scored.decision.own_fold
            else "other folds"
        )
        message = (
            f"With no baseline scores, the threshold is p{selection.percentile:g} of the normal windows "
            f"of {source}. "
            "This sets the false-positive rate by construction."
        )
        yield finding(
            "no-baseline", signal, message, "Give a period of normal operation with --baseline START/END."
        )
    if (
        selection.percentile is not None
        and selection.reference_windows is not None
        and selection.percentile < 100
    ):
        # With this many scores, one is expected above the percentile.
        needed = math.ceil(round(100 / (100 - selection.percentile), 6))
        if selection.reference_windows < needed:
            message = (
                f"{plural(selection.reference_windows, 'normal score')} cannot fix "
                f"p{selection.percentile:g}, which needs {needed:,} at the least."
            )
            yield finding(
                "thin-baseline",
                signal,
                message,
                "Use a longer baseline, a lower percentile or a fixed threshold.",
            )
