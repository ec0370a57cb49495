"""What a signal's figures amount to."""

from collections.abc import Iterator

from alarmbench.judging.cutoffs import (
    CHANCE_HIGH,
    CHANCE_LOW,
    HIGH_FLOOR,
    NEARLY_ALL,
    REAL_CHANGE,
    SOUND_F1,
    SOUND_RANKING,
)
from alarmbench.model.words import figure, level, plural
from alarmbench.results.measurement import SignalMeasurement
from alarmbench.results.signals import (
    Assessment,
    Headline,
    OperatingPoint,
    Reversed,
    SignalResult,
    ThresholdChoice,
    ThresholdSelection,
)


def is_one_class(figures: Headline) -> bool:
    return figures.prevalence in (0, 1)


def is_inverted(figures: Headline) -> bool:
    return figures.auc_roc.value is not None and figures.auc_roc.value < CHANCE_LOW


def is_near_chance(figures: Headline) -> bool:
    return figures.auc_roc.value is not None and CHANCE_LOW <= figures.auc_roc.value <= CHANCE_HIGH


def flags_everything(figures: Headline) -> bool:
    """Where nearly all windows are anomalous a good detector flags nearly all too, but few normal ones."""
    counts = figures.counts
    return figures.flagged_fraction >= NEARLY_ALL and counts.fp >= NEARLY_ALL * (counts.fp + counts.tn)


def beats_floor(figures: Headline) -> bool:
    return (figures.f1.value or 0) > figures.flag_everything_f1 + 1e-12


def has_high_floor(figures: Headline) -> bool:
    return figures.flag_everything_f1 >= HIGH_FLOOR and not is_one_class(figures)


def hindsight(points: list[OperatingPoint]) -> OperatingPoint | None:
    return next((point for point in points if point.saw_labels), None)


def wastes_ranking(figures: Headline, points: list[OperatingPoint]) -> bool:
    """Tell whether a sound ranking's F1 falls a quarter, and 0.1, short of the best threshold's."""
    best, f1 = hindsight(points), figures.f1.value or 0
    if best is None or best.f1 is None or (figures.auc_roc.value or 0) < SOUND_RANKING:
        return False
    return (
        f1 < min(0.75 * best.f1, best.f1 - 0.1) or not figures.flagged_fraction or flags_everything(figures)
    )


def is_credited(figures: Headline) -> bool:
    hollow = (
        is_one_class(figures) or is_inverted(figures) or is_near_chance(figures) or flags_everything(figures)
    )
    return beats_floor(figures) and not hollow


def assess(figures: Headline, points: list[OperatingPoint]) -> Assessment:
    """Return the gravest thing that is true."""
    auc_roc = figures.auc_roc.value
    ladder: list[tuple[Assessment, bool]] = [
        ("one-class", is_one_class(figures)),
        ("inverted-score", is_inverted(figures)),
        ("flags-everything", flags_everything(figures)),
        ("near-chance", is_near_chance(figures)),
        ("flags-nothing", not figures.flagged_fraction),
        ("poor-threshold", wastes_ranking(figures, points)),
        ("below-floor", not beats_floor(figures)),
        ("high-floor", has_high_floor(figures)),
        ("weak", (figures.f1.value or 0) < SOUND_F1 or (auc_roc is not None and auc_roc < SOUND_RANKING)),
    ]
    return next((name for name, holds in ladder if holds), "sound")


def assessed(measured: SignalMeasurement, calibrated: ThresholdSelection | None) -> SignalResult:
    """`calibrated` tells how a protocol made the flags, which the engine cannot know."""
    figures, sign_reversed = measured.figures, None
    if measured.reversed and is_inverted(figures):
        variant, choice = measured.reversed
        selection = _described(choice, variant.threshold, has_scores=True)
        sign_reversed = Reversed(**dict(variant), threshold_selection=selection)
    return SignalResult(
        **dict(figures),
        assessment=assess(figures, figures.threshold_sensitivity),
        f1_credited=is_credited(figures),
        threshold_selection=calibrated
        or _described(measured.threshold_choice, figures.threshold, has_scores=figures.has_scores),
        sign_reversed=sign_reversed,
    )


def _described(choice: ThresholdChoice, threshold: float | None, *, has_scores: bool) -> ThresholdSelection:
    percentile = f"p{choice.percentile or 0:g}"
    descriptions = {
        "flags": "The detector's own flags decide."
        if has_scores
        else "The detector emits binary decisions only.",
        "fixed": f"Fixed at {level(threshold or 0.0)}.",
        "baseline-percentile": f"{percentile} of {plural(choice.reference_windows, 'baseline score')}."
        if choice.reference_windows
        else "No window has a score, so none passes any threshold.",
        "cross-fitted-percentile": f"{percentile} of the normal windows of other folds, "
        "for want of a baseline. This sets the false-positive rate by construction.",
        "best-f1": "The best F1 on the other folds. It has seen labelled anomalies.",
    }
    return ThresholdSelection(**dict(choice), description=descriptions[choice.method])


def _ranking_class(figures: Headline) -> str:
    if is_inverted(figures):
        return "inverted"
    return "near chance" if is_near_chance(figures) else "above chance"


def changed_conclusions(before: Headline, after: Headline) -> Iterator[str]:
    if is_one_class(before) or is_one_class(after):
        return
    old, new = before.auc_roc.value, after.auc_roc.value
    if (
        old is not None
        and new is not None
        and abs(new - old) >= REAL_CHANGE
        and _ranking_class(before) != _ranking_class(after)
    ):
        yield (
            f"AUC-ROC goes from {figure(old)} ({_ranking_class(before)}) to {figure(new)} "
            f"({_ranking_class(after)})"
        )
    margins = [(figures.f1.value or 0) - figures.flag_everything_f1 for figures in (before, after)]
    if is_credited(before) != is_credited(after) and min(margins) <= 1e-12 and max(margins) >= REAL_CHANGE:
        verb = "no longer beats" if beats_floor(before) else "comes to beat"
        yield f"F1 ({figure(after.f1.value)}) {verb} its floor ({figure(after.flag_everything_f1)})"
