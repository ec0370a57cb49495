"""What a signal's figures amount to. Every cut-off behind a verdict in words stands here."""

from alarmbench.scoring.results import Assessment, Headline, OperatingPoint

CHANCE_LOW, CHANCE_HIGH = 0.4, 0.6
SOUND_RANKING = 0.75
SOUND_F1 = 0.5
NEARLY_ALL = 0.9
HIGH_FLOOR = 0.8
NEIGHBOUR_FACTORS = (2, 4)  # the longer windows at which a conclusion is tried again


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
    """A sound ranking whose F1 falls a quarter, and 0.1, short of the best threshold's."""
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
    """The gravest thing that is true."""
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
