"""Checks on what was measured and reported."""

from alarmbench.judging.conformance.checks import Conduct, Outcome, met, met_unless, not_applicable
from alarmbench.model.time import SECOND
from alarmbench.model.words import duration, figure, listing, percent, plural
from alarmbench.results.figures import ESTIMATES

_BOTH_CLASSES = "Evaluate a period that holds both events and normal operation."


def areas(conduct: Conduct) -> Outcome:
    if not conduct.scored:
        return not_applicable("No detector has scores.")
    undefined = (name for name, result in conduct.scored.items() if result.auc_roc.value is None)
    return met_unless(
        undefined, "Undefined with one class", _BOTH_CLASSES, "AUC-ROC and PR-AUC are given for each signal."
    )


def inversion(conduct: Conduct) -> Outcome:
    inverted = [name for name, result in conduct.scored.items() if result.sign_reversed]
    return (
        met(f"Reported as measured and reversed: {listing(inverted)}.")
        if inverted
        else not_applicable("No score is inverted.")
    )


def flagged_fraction(conduct: Conduct) -> Outcome:
    if not conduct.scoreless:
        return not_applicable("Every detector has scores.")
    shares = [f"{percent(result.flagged_fraction)} ({name})" for name, result in conduct.scoreless.items()]
    return met(f"Given with precision, recall and F1 against the floor. Flagged: {listing(shares)}.")


def scores_exposed(conduct: Conduct) -> Outcome:
    if not conduct.scoreless:
        return not_applicable("Every detector has scores.")
    remedy = "Export the quantity that it thresholds as a score column."
    return Outcome("unmet", f"No scores: {listing(list(conduct.scoreless))}.", remedy)


def prevalence(conduct: Conduct) -> Outcome:
    first = next(iter(conduct.results.values()))
    floors = [
        f"{name} {percent(result.prevalence)} (floor {figure(result.flag_everything_f1)})"
        for name, result in first.items()
    ]
    return met(f"Prevalence: {listing(floors)}.")


def f1_verified(conduct: Conduct) -> Outcome:
    withheld = [name for name, result in conduct.scored.items() if not result.f1_credited]
    outcome = areas(conduct)
    return (
        met(f"F1 is not credited for {listing(withheld)}.")
        if withheld and outcome.status == "met"
        else outcome
    )


def threshold_stated(conduct: Conduct) -> Outcome:
    """How a limit was arrived at is known only where this evaluation chose it."""
    selections = {name: result.threshold_selection for name, result in conduct.signals.items()}
    if given := [name for name in conduct.scored if selections[name].method in ("flags", "fixed")]:
        evidence = f"Own flags or a fixed threshold do not show how they were chosen: {listing(given)}."
        return Outcome("unknown", evidence, "Say how, and whether labels were used.")
    return met(" ".join(list(dict.fromkeys(selection.description for selection in selections.values()))[:3]))


def threshold_sensitivity(conduct: Conduct) -> Outcome:
    if not conduct.scored:
        return not_applicable("Without scores there is one operating point.")
    lacking = (name for name, result in conduct.scored.items() if not result.threshold_sensitivity)
    return met_unless(
        lacking, "No other threshold could be tried", _BOTH_CLASSES, "Other thresholds are tabulated."
    )


def detection_rates(conduct: Conduct) -> Outcome:
    if not conduct.events:
        return Outcome("unmet", "No event counts, so there is no detection rate.", _BOTH_CLASSES)
    return met("Episode and event rates stand beside precision and AUC-ROC. Nothing is point-adjusted.")


def latency(conduct: Conduct) -> Outcome:
    if not any(result.episodes.detected for result in conduct.signals.values()):
        return not_applicable("Nothing was detected.")
    return met("Each detection's latency is given, with quantiles.")


def within_bound(conduct: Conduct) -> Outcome:
    if (within := conduct.measured.settings.within) is None:
        return Outcome("unmet", "No bound was chosen.", "Set --within, such as --within 5m.")
    return met(f"The share detected within {duration(within / SECOND)} is given.")


def window_stated(conduct: Conduct) -> Outcome:
    sizes = sorted({signal.window_seconds for signal in conduct.measured.evaluated_set.signals.values()})
    return met(f"The window is {listing([duration(size) for size in sizes])}.")


def window_rationale(conduct: Conduct) -> Outcome:
    size, rationale = window_stated(conduct).evidence, conduct.measured.evaluated_set.window_rationale
    if not rationale:
        return Outcome(
            "unmet", f"{size} No reason for it was given.", "Give one with --window-rationale TEXT."
        )
    return met(f"{size} Rationale: {rationale}")


def window_rerun(conduct: Conduct) -> Outcome:
    rebinned = any(result.neighbouring_windows for result in conduct.signals.values())
    evidence = (
        "The output was re-binned to longer windows, which is not a re-run."
        if rebinned
        else "No other window was tried."
    )
    return Outcome("unknown", evidence, "Run the detector at a neighbouring window size and score that too.")


def cooldown_stated(conduct: Conduct) -> Outcome:
    evaluated = conduct.measured.evaluated_set
    count = sum(signal.cooldown_windows for signal in evaluated.signals.values())
    return met(f"Cooldown treatment: {evaluated.cooldown}, for {plural(count, 'window')}.")


def cooldown_excluded(conduct: Conduct) -> Outcome:
    if conduct.measured.evaluated_set.cooldown == "exclude":
        return met("The headline excludes them.")
    lacking = (name for name, result in conduct.signals.items() if result.cooldown_excluded is None)
    return met_unless(
        lacking, "Too little is left without them", _BOTH_CLASSES, "The headline is also given without them."
    )


def labeling_stated(conduct: Conduct) -> Outcome:
    return met(
        f"All signals use {conduct.measured.evaluated_set.labeling} labeling, each with its prevalence."
    )


def is_pooled(conduct: Conduct) -> bool:
    return any(detector.pooled for detector in conduct.measured.detectors.values())


def not_pooled(conduct: Conduct) -> Outcome:
    if is_pooled(conduct):
        return Outcome("unmet", "Pooled figures were asked for.", "Leave out --pool.")
    return met("Every window-level figure is for one signal.")


def named_exactly(conduct: Conduct) -> Outcome:
    shares = [
        f"{share.count} of {share.total} ({name})"
        for name, detector in conduct.measured.detectors.items()
        if (share := detector.events.named_exactly)
    ]
    return (
        met(f"Named exactly: {listing(shares)}.")
        if shares
        else not_applicable("No event has dimension values.")
    )


def dispersion(conduct: Conduct) -> Outcome:
    lacking = (
        name
        for name, result in conduct.signals.items()
        if result.event_blocks < 2
        or any(
            getattr(result, key).value is not None and result.dispersion[key].std is None for key in ESTIMATES
        )
    )
    remedy = "Evaluate on more events, in at least two folds."
    return met_unless(
        lacking,
        "A figure rests on fewer than two folds or independent events",
        remedy,
        "Each estimate has an interval and its deviation over folds.",
    )


def second_dataset(conduct: Conduct) -> Outcome:
    if conduct.scope is None:
        return not_applicable("The report claims nothing beyond this data set.")
    if conduct.scope.has_two_teams:
        return met(conduct.scope.words)
    return Outcome("unmet", conduct.scope.words, "Add a data set from another team.")
