"""Checks on the ground truth and the data set behind it."""

import math
from collections import Counter

from alarmbench.judging.conformance.checks import Conduct, Outcome, met, met_unless, not_applicable, unknown
from alarmbench.judging.conformance.dataset import NO_BASELINE
from alarmbench.model.matching import is_on
from alarmbench.model.time import to_micros
from alarmbench.model.topology import POSITIONS, positions_of
from alarmbench.model.words import listing, plural


def is_injection(conduct: Conduct) -> bool:
    return conduct.truth.origin == "injection"


def baseline_first(conduct: Conduct) -> Outcome:
    if not conduct.truth.baseline:
        return NO_BASELINE
    onset = min((to_micros(event.start) for event in conduct.truth.events), default=math.inf)
    early = [period for period in conduct.truth.baseline if to_micros(period.end) <= onset]
    signals = conduct.measured.evaluated_set.signals
    late = [
        signal
        for signal in signals
        if not any(is_on(period, signal) for period in early)
        or conduct.measured.labels.baseline_starts.get(signal, -math.inf) >= onset
    ]
    unseen = [signal for signal in signals if signal not in conduct.measured.labels.baseline_starts]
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


def schedule(conduct: Conduct) -> Outcome:
    vague = (event.id for event in conduct.events if not event.fault or not event.target)
    return met_unless(
        vague,
        "No fault or no target",
        "Record both for each run.",
        "Each run has a fault, a target and its times.",
    )


def targets(conduct: Conduct) -> Outcome:
    components = conduct.manifest.components if conduct.manifest else ()
    positions = positions_of({component.name: component.depends_on for component in components})
    if set(POSITIONS) <= {positions.get(str(event.target)) for event in conduct.events}:
        return met("The faults struck an entry point, a mid-chain dependency and a backend.")
    return unknown("Say how the targets were chosen.")


def repeated(conduct: Conduct) -> Outcome:
    if any(not event.fault for event in conduct.events):
        return Outcome(
            "unknown",
            "Events without a fault do not show their scenario.",
            "Record each run's fault and target.",
        )
    runs = Counter((event.fault, event.target, event.severity) for event in conduct.events)
    once = (" ".join(filter(None, scenario)) for scenario, count in runs.items() if count < 2)
    return met_unless(once, "Run once only", "Repeat each scenario.", "Each scenario ran at least twice.")


def cooldown_phase(conduct: Conduct) -> Outcome:
    lacking = (
        event.id for event in conduct.events if not event.cooldown_end or event.cooldown_end == event.end
    )
    outcome = met_unless(lacking, "No cooldown", "Give each run a cooldown_end.", "")
    if outcome.status == "met" and all(event.recovered is not None for event in conduct.events):
        lingering = (event.id for event in conduct.events if not event.recovered)
        evidence = "A check found the system nominal after each cooldown."
        return met_unless(lingering, "Not nominal after the cooldown", "Lengthen the cooldown.", evidence)
    evidence = "Each run has a cooldown; the labels do not show that the system returned to nominal."
    return (
        Outcome("unknown", evidence, "Check the telemetry after each cooldown.")
        if outcome.status == "met"
        else outcome
    )


def observability(conduct: Conduct) -> Outcome:
    unrecorded = (
        event.id
        for event in conduct.events
        if not any(
            symptom.signal or (symptom.dimensions and not conduct.several_signals)
            for symptom in event.symptoms
        )
    )
    remedy = "List each event's symptoms, with their signals and dimension values."
    return met_unless(unrecorded, "Not recorded", remedy, "Every event lists its symptoms.")


def dimension_values(conduct: Conduct) -> Outcome:
    if not conduct.has_dimensions and not conduct.truth.dimensions:
        return not_applicable("Nothing has dimensions.")
    bare = (event.id for event in conduct.events if not any(symptom.dimensions for symptom in event.symptoms))
    return met_unless(
        bare,
        "No dimension values",
        "Name them in each event's symptoms.",
        "Every event names dimension values.",
    )


def current_history(conduct: Conduct) -> Outcome:
    source = conduct.measured.labels.source
    if not source or source.history_version is None:
        return unknown("Say that these labels are the current history.")
    return met_unless(
        (
            name
            for name, event in conduct.measured.dataset.events.items()
            if event.start >= conduct.measured.evaluated_set.end
        ),
        "The history has events after the evaluated time",
        "Replay the detector up to them.",
        f"The labels are the history's latest version, {source.history_version}.",
    )


def history_stated(conduct: Conduct) -> Outcome:
    dataset = conduct.measured.dataset
    span = f" from {dataset.start} to {dataset.end}" if dataset.events else ""
    return met(f"{plural(len(dataset.events), 'event')}{span}, of which {len(conduct.events):,} count.")
