"""Checks on the ground truth and the data set behind it."""

import math
from collections import Counter

from alarmbench.model.time import to_micros
from alarmbench.model.topology import POSITIONS, positions_of
from alarmbench.model.words import listing, plural
from alarmbench.scoring.conformance.checks import Facts, Outcome, met, met_unless, not_applicable, unknown
from alarmbench.scoring.conformance.dataset import NO_BASELINE
from alarmbench.scoring.labels.reach import is_on


def is_injection(facts: Facts) -> bool:
    return facts.truth.origin == "injection"


def baseline_first(facts: Facts) -> Outcome:
    if not facts.truth.baseline:
        return NO_BASELINE
    onset = min((to_micros(event.start) for event in facts.truth.events), default=math.inf)
    early = [period for period in facts.truth.baseline if to_micros(period.end) <= onset]
    signals = facts.report.evaluated_set.signals
    late = [
        signal
        for signal in signals
        if not any(is_on(period, signal) for period in early)
        or facts.baseline_starts.get(signal, -math.inf) >= onset
    ]
    unseen = [signal for signal in signals if signal not in facts.baseline_starts]
    if unseen and not late:
        return Outcome(
            "declared",
            "The ground truth puts a baseline first, "
            f"but the output has none of its windows on {listing(unseen)}.",
        )
    remedy = "Record a baseline before the first fault; a later one may carry its after-effects."
    return met_unless(
        late,
        "No baseline precedes the first event on these signals",
        remedy,
        "The baseline ends before the first event.",
    )


def schedule(facts: Facts) -> Outcome:
    vague = (event.id for event in facts.events if not event.fault or not event.target)
    return met_unless(
        vague,
        "No fault or no target",
        "Record both for each run.",
        "Each run has a fault, a target and its times.",
    )


def targets(facts: Facts) -> Outcome:
    components = facts.manifest.components if facts.manifest else ()
    positions = positions_of({one.name: one.depends_on for one in components})
    if set(POSITIONS) <= {positions.get(str(event.target)) for event in facts.events}:
        return met("The faults struck an entry point, a mid-chain dependency and a backend.")
    return unknown("Say how the targets were chosen.")


def repeated(facts: Facts) -> Outcome:
    if any(not event.fault for event in facts.events):
        return Outcome(
            "unknown",
            "Events without a fault do not show their scenario.",
            "Record each run's fault and target.",
        )
    runs = Counter((event.fault, event.target, event.severity) for event in facts.events)
    once = (" ".join(filter(None, scenario)) for scenario, count in runs.items() if count < 2)
    return met_unless(once, "Run once only", "Repeat each scenario.", "Each scenario ran at least twice.")


def cooldown_phase(facts: Facts) -> Outcome:
    lacking = (
        event.id for event in facts.events if not event.cooldown_end or event.cooldown_end == event.end
    )
    outcome = met_unless(lacking, "No cooldown", "Give each run a cooldown_end.", "")
    if outcome.status == "met" and all(event.recovered is not None for event in facts.events):
        lingering = (event.id for event in facts.events if not event.recovered)
        evidence = "A check found the system nominal after each cooldown."
        return met_unless(lingering, "Not nominal after the cooldown", "Lengthen the cooldown.", evidence)
    evidence = "Each run has a cooldown; the labels do not show that the system returned to nominal."
    return (
        Outcome("unknown", evidence, "Check the telemetry after each cooldown.")
        if outcome.status == "met"
        else outcome
    )


def observability(facts: Facts) -> Outcome:
    unrecorded = (
        event.id
        for event in facts.events
        if not any(
            symptom.signal or (symptom.dimensions and not facts.several_signals) for symptom in event.symptoms
        )
    )
    remedy = "List each event's symptoms, with their signals and dimension values."
    return met_unless(unrecorded, "Not recorded", remedy, "Every event lists its symptoms.")


def dimension_values(facts: Facts) -> Outcome:
    if not facts.has_dimensions and not facts.truth.dimensions:
        return not_applicable("Nothing has dimensions.")
    bare = (event.id for event in facts.events if not any(symptom.dimensions for symptom in event.symptoms))
    return met_unless(
        bare,
        "No dimension values",
        "Name them in each event's symptoms.",
        "Every event names dimension values.",
    )


def current_history(facts: Facts) -> Outcome:
    if not facts.truth_source or facts.truth_source.history_version is None:
        return unknown("Say that these labels are the current history.")
    return met_unless(
        (
            name
            for name, event in facts.report.dataset.events.items()
            if event.start >= facts.report.evaluated_set.end
        ),
        "The history has events after the evaluated time",
        "Replay the detector up to them.",
        f"The labels are the history's latest version, {facts.truth_source.history_version}.",
    )


def history_stated(facts: Facts) -> Outcome:
    dataset = facts.report.dataset
    span = f" from {dataset.start} to {dataset.end}" if dataset.events else ""
    return met(f"{plural(len(dataset.events), 'event')}{span}, of which {len(facts.events):,} count.")
