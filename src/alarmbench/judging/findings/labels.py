"""Findings on the ground truth. They hold for every detector."""

from collections.abc import Iterator

from alarmbench.judging.cutoffs import FEW_BLOCKS
from alarmbench.judging.findings.registry import finding, label_check
from alarmbench.model.words import listing, percent, plural
from alarmbench.results.findings import Finding
from alarmbench.results.measurement import Measurement


@label_check
def _on_event_count(measured: Measurement) -> Iterator[Finding]:
    most = measured.labels.event_blocks
    remedy = f"Evaluate on at least {FEW_BLOCKS} events that do not overlap."

    def consequence(blocks: int) -> str:
        return "no interval can be given" if blocks < 2 else "intervals are wide and conclusions tentative"

    if 0 < most < FEW_BLOCKS:
        events = plural(len(measured.counted_events), "event")
        message = f"The evidence is {events} in {plural(most, 'independent block')}, so {consequence(most)}."
        yield finding("few-events", None, message, remedy)
    for signal, blocks in measured.labels.event_blocks_by_signal.items():
        if 0 < blocks < min(most, FEW_BLOCKS):
            evidence = plural(blocks, "independent block")
            message = f"This signal has events in {evidence} only, so {consequence(blocks)}."
            yield finding("few-events", signal, message, remedy)
    if outside := [name for name, event in measured.dataset.events.items() if not event.counted]:
        message = (
            f"{plural(len(outside), 'event')} outside the evaluated time did not count: {listing(outside)}."
        )
        yield finding("events-outside", None, message, "Replay the detector over that time to include them.")


@label_check
def _on_provenance(measured: Measurement) -> Iterator[Finding]:
    if {event.raised_by for event in measured.counted_events} == {"detector"}:
        message = (
            "Every event was first raised by a detector's alarm, so what it missed left no label. "
            "Misses are a lower bound, and recall an upper one."
        )
        remedy = "Add the disruptions that users reported and no alarm flagged."
        yield finding("triage-only", None, message, remedy)


@label_check
def _on_observability(measured: Measurement) -> Iterator[Finding]:
    if unrecorded := [event.id for event in measured.counted_events if not event.symptoms]:
        message = (
            f"Observability was not recorded for {plural(len(unrecorded), 'event')}, "
            f"taken as observable on every series: {listing(unrecorded)}."
        )
        remedy = "List each event's symptoms: the signals and dimension values where it shows."
        if (source := measured.labels.source) and source.ignored_columns:
            remedy += (
                f" No output has the ground truth's further columns ({listing(source.ignored_columns)}); "
                "--column maps one."
            )
        yield finding("observability-unrecorded", None, message, remedy)


@label_check
def _on_dominance(measured: Measurement) -> Iterator[Finding]:
    for signal, (giants, anomalous, remaining) in measured.labels.dominance.items():
        windows = measured.evaluated_set.signals[signal].windows
        aside = ", cooldowns aside" * (measured.settings.cooldown == "anomalous")
        message = (
            f"{percent(1 - remaining / anomalous)} of the anomalous windows belong to {listing(giants, 10)}. "
            f"Without {'them' if len(giants) > 1 else 'it'} prevalence would be "
            f"{percent(remaining / windows)}, not {percent(anomalous / windows)}{aside}. Nothing was dropped."
        )
        yield finding("dominant-event", signal, message, "If a ticket was left open, correct its end.")
