"""Findings on the ground truth. They hold for every detector."""

from collections.abc import Iterator, Sequence

import numpy as np

from alarmbench.model.arrays import Bools
from alarmbench.model.source import Source
from alarmbench.model.words import listing, percent, plural
from alarmbench.scoring import spans
from alarmbench.scoring.figures.sample import Sample, count_event_blocks
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.labels.evaluated import Labeled
from alarmbench.scoring.labels.events import Events
from alarmbench.scoring.results import Finding

FEW_BLOCKS = 10
_DOMINANT = 10  # times the median size of the other events


def on_event_count(events: Events, counted: Bools, samples: Sequence[Sample]) -> Iterator[Finding]:
    most = count_event_blocks(samples)
    remedy = f"Evaluate on at least {FEW_BLOCKS} events that do not overlap."

    def consequence(blocks: int) -> str:
        return "no interval can be given" if blocks < 2 else "intervals are wide and conclusions tentative"

    if 0 < most < FEW_BLOCKS:
        message = (
            f"The evidence is {plural(int(counted.sum()), 'event')} in {plural(most, 'independent block')}, "
            f"so {consequence(most)}."
        )
        yield finding("few-events", None, message, remedy)
    for sample in samples:
        if 0 < sample.event_blocks < min(most, FEW_BLOCKS):
            message = (
                f"This signal has events in {plural(sample.event_blocks, 'independent block')} only, "
                f"so {consequence(sample.event_blocks)}."
            )
            yield finding("few-events", sample.labeled.timeline.signal, message, remedy)
    if outside := events.ids(np.flatnonzero(~counted)):
        message = (
            f"{plural(len(outside), 'event')} outside the evaluated time did not count: {listing(outside)}."
        )
        yield finding("events-outside", None, message, "Replay the detector over that time to include them.")


def on_provenance(events: Events, counted: Bools) -> Iterator[Finding]:
    if {events.truth.events[number].raised_by for number in np.flatnonzero(counted).tolist()} == {"detector"}:
        message = (
            "Every event was first raised by a detector's alarm, so what it missed left no label. "
            "Misses are a lower bound, and recall an upper one."
        )
        yield finding(
            "triage-only", None, message, "Add the disruptions that users reported and no alarm flagged."
        )


def on_observability(events: Events, counted: Bools, source: Source | None) -> Iterator[Finding]:
    unrecorded = [
        event.id
        for event, counts in zip(events.truth.events, counted, strict=True)
        if counts and not event.symptoms
    ]
    if unrecorded:
        message = (
            f"Observability was not recorded for {plural(len(unrecorded), 'event')}, "
            f"taken as observable on every series: {listing(unrecorded)}."
        )
        remedy = "List each event's symptoms: the signals and dimension values where it shows."
        if source and source.ignored_columns:
            remedy += (
                f" No output has the ground truth's further columns ({listing(source.ignored_columns)}); "
                "--column maps one."
            )
        yield finding("observability-unrecorded", None, message, remedy)


def on_dominance(events: Events, labeled: Labeled) -> Iterator[Finding]:
    """A few events, each far larger than the rest, that together own most anomalous windows."""
    anomalous = np.flatnonzero(labeled.active & labeled.evaluated)
    sizes = np.bincount(
        labeled.reach.event, spans.count_within(anomalous, labeled.first, labeled.after), len(events)
    )
    order = (-sizes).argsort(kind="stable")[: np.count_nonzero(sizes)]
    few = [
        count
        for count in range(1, min(max(len(order) // 3, 1), 10, len(order) - 1) + 1)
        if sizes[order[count - 1]] >= _DOMINANT * np.median(sizes[order[count:]])
    ]
    if not few:
        return
    giants = order[: few[-1]]
    others = ~np.isin(labeled.reach.event, giants)
    remaining = int(
        spans.count_within(anomalous, *spans.merged(labeled.first[others], labeled.after[others])).sum()
    )
    if 2 * remaining < len(anomalous):
        windows = np.count_nonzero(labeled.evaluated)
        aside = ", cooldowns aside" * (labeled.cooldown == "anomalous")
        message = (
            f"{percent(1 - remaining / len(anomalous))} of the anomalous windows belong to "
            f"{listing(events.ids(giants), 10)}. "
            f"Without {'them' if len(giants) > 1 else 'it'} prevalence would be "
            f"{percent(remaining / windows)}, not {percent(len(anomalous) / windows)}{aside}. "
            "Nothing was dropped."
        )
        yield finding(
            "dominant-event", labeled.timeline.signal, message, "If a ticket was left open, correct its end."
        )
