"""Checks on what was measured and reported."""

from alarmbench.model.words import duration, figure, listing, percent, plural
from alarmbench.scoring.conformance.checks import Facts, Outcome, met, met_unless, not_applicable
from alarmbench.scoring.results import ESTIMATES

_BOTH_CLASSES = "Evaluate a period that holds both events and normal operation."


def areas(facts: Facts) -> Outcome:
    if not facts.scored:
        return not_applicable("No detector has scores.")
    undefined = (name for name, result in facts.scored.items() if result.auc_roc.value is None)
    return met_unless(
        undefined, "Undefined with one class", _BOTH_CLASSES, "AUC-ROC and PR-AUC are given for each signal."
    )


def inversion(facts: Facts) -> Outcome:
    inverted = [name for name, result in facts.scored.items() if result.sign_reversed]
    return (
        met(f"Reported as measured and reversed: {listing(inverted)}.")
        if inverted
        else not_applicable("No score is inverted.")
    )


def flagged_fraction(facts: Facts) -> Outcome:
    if not facts.scoreless:
        return not_applicable("Every detector has scores.")
    shares = [f"{percent(result.flagged_fraction)} ({name})" for name, result in facts.scoreless.items()]
    return met(f"Given with precision, recall and F1 against the floor. Flagged: {listing(shares)}.")


def scores_exposed(facts: Facts) -> Outcome:
    if not facts.scoreless:
        return not_applicable("Every detector has scores.")
    remedy = "Export the quantity that it thresholds as a score column."
    return Outcome("unmet", f"No scores: {listing(list(facts.scoreless))}.", remedy)


def prevalence(facts: Facts) -> Outcome:
    first = next(iter(facts.report.detectors.values()))
    floors = [
        f"{name} {percent(result.prevalence)} (floor {figure(result.flag_everything_f1)})"
        for name, result in first.signals.items()
    ]
    return met(f"Prevalence: {listing(floors)}.")


def f1_verified(facts: Facts) -> Outcome:
    withheld = [name for name, result in facts.scored.items() if not result.f1_credited]
    outcome = areas(facts)
    return (
        met(f"F1 is not credited for {listing(withheld)}.")
        if withheld and outcome.status == "met"
        else outcome
    )


def threshold_stated(facts: Facts) -> Outcome:
    """How a limit was arrived at is known only where this evaluation chose it."""
    selections = {name: result.threshold_selection for name, result in facts.signals.items()}
    if given := [name for name in facts.scored if selections[name].method in ("flags", "fixed")]:
        evidence = f"Own flags or a fixed threshold do not show how they were chosen: {listing(given)}."
        return Outcome("unknown", evidence, "Say how, and whether labels were used.")
    return met(" ".join(list(dict.fromkeys(selection.description for selection in selections.values()))[:3]))


def threshold_sensitivity(facts: Facts) -> Outcome:
    if not facts.scored:
        return not_applicable("Without scores there is one operating point.")
    lacking = (name for name, result in facts.scored.items() if not result.threshold_sensitivity)
    return met_unless(
        lacking, "No other threshold could be tried", _BOTH_CLASSES, "Other thresholds are tabulated."
    )


def detection_rates(facts: Facts) -> Outcome:
    if not facts.events:
        return Outcome("unmet", "No event counts, so there is no detection rate.", _BOTH_CLASSES)
    return met("Episode and event rates stand beside precision and AUC-ROC. Nothing is point-adjusted.")


def latency(facts: Facts) -> Outcome:
    if not any(result.episodes.detected for result in facts.signals.values()):
        return not_applicable("Nothing was detected.")
    return met("Each detection's latency is given, with quantiles.")


def within_bound(facts: Facts) -> Outcome:
    if facts.report.within_seconds is None:
        return Outcome("unmet", "No bound was chosen.", "Set --within, such as --within 5m.")
    return met(f"The share detected within {duration(facts.report.within_seconds)} is given.")


def window_stated(facts: Facts) -> Outcome:
    sizes = sorted({signal.window_seconds for signal in facts.report.evaluated_set.signals.values()})
    return met(f"The window is {listing([duration(size) for size in sizes])}.")


def window_rationale(facts: Facts) -> Outcome:
    size, rationale = window_stated(facts).evidence, facts.report.evaluated_set.window_rationale
    if not rationale:
        return Outcome(
            "unmet", f"{size} No reason for it was given.", "Give one with --window-rationale TEXT."
        )
    return met(f"{size} Rationale: {rationale}")


def window_rerun(facts: Facts) -> Outcome:
    rebinned = any(result.neighbouring_windows for result in facts.signals.values())
    evidence = (
        "The output was re-binned to longer windows, which is not a re-run."
        if rebinned
        else "No other window was tried."
    )
    return Outcome("unknown", evidence, "Run the detector at a neighbouring window size and score that too.")


def cooldown_stated(facts: Facts) -> Outcome:
    evaluated = facts.report.evaluated_set
    count = sum(signal.cooldown_windows for signal in evaluated.signals.values())
    return met(f"Cooldown treatment: {evaluated.cooldown}, for {plural(count, 'window')}.")


def cooldown_excluded(facts: Facts) -> Outcome:
    if facts.report.evaluated_set.cooldown == "exclude":
        return met("The headline excludes them.")
    lacking = (name for name, result in facts.signals.items() if result.cooldown_excluded is None)
    return met_unless(
        lacking, "Too little is left without them", _BOTH_CLASSES, "The headline is also given without them."
    )


def labeling_stated(facts: Facts) -> Outcome:
    return met(f"All signals use {facts.report.evaluated_set.labeling} labeling, each with its prevalence.")


def is_pooled(facts: Facts) -> bool:
    return any(detector.pooled for detector in facts.report.detectors.values())


def not_pooled(facts: Facts) -> Outcome:
    if is_pooled(facts):
        return Outcome("unmet", "Pooled figures were asked for.", "Leave out --pool.")
    return met("Every window-level figure is for one signal.")


def named_exactly(facts: Facts) -> Outcome:
    shares = [
        f"{share.count} of {share.total} ({name})"
        for name, detector in facts.report.detectors.items()
        if (share := detector.events.named_exactly)
    ]
    return (
        met(f"Named exactly: {listing(shares)}.")
        if shares
        else not_applicable("No event has dimension values.")
    )


def dispersion(facts: Facts) -> Outcome:
    lacking = (
        name
        for name, result in facts.signals.items()
        if not result.event_blocks
        or any(
            getattr(result, key).value is not None and result.dispersion[key].std is None for key in ESTIMATES
        )
    )
    remedy = "Evaluate on more events, in at least two folds."
    return met_unless(
        lacking,
        "A figure is defined in fewer than two folds",
        remedy,
        "Each estimate has an interval and its deviation over folds.",
    )
