"""What a history holds."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from alarmbench.history.cases import Case, cases_of
from alarmbench.history.store import Entry
from alarmbench.model.annotation import WHOLE, Format, Status
from alarmbench.model.time import iso, to_micros
from alarmbench.model.truth import Raiser, Symptom


class Extent(BaseModel):
    version: int  # the number of the latest addition
    events: int
    discarded: int
    unreviewed: int
    start: str | None  # of the events
    end: str | None


class Revision(BaseModel):
    added_at: str
    source: str
    anomaly: str | None  # in an NMOP relevant state
    status: Status
    stage: str | None
    start: str
    end: str | None
    symptoms: tuple[Symptom, ...]
    is_latest: bool


class Listed(BaseModel):
    id: str
    status: Status
    is_baseline: bool
    format: Format
    start: str
    end: str | None  # None while it lasts
    title: str | None
    raised_by: Raiser | None
    revisions: list[Revision]


class Listing(BaseModel):
    history: Extent
    annotations: list[Listed]


def extent_of(entries: Sequence[Entry]) -> Extent:
    cases = [case for case in cases_of(entry.annotation for entry in entries) if not case.whole.is_baseline]
    counts = Counter(case.status for case in cases)
    events = [case.event for case in cases if case.status == "validated"]
    return Extent(
        version=entries[-1].addition.number if entries else 0,
        events=counts["validated"],
        discarded=counts["discarded"],
        unreviewed=counts["unreviewed"],
        start=iso(to_micros(events[0].start)) if events else None,
        end=iso(to_micros(max(event.end for event in events))) if events else None,
    )


def listing_of(entries: Sequence[Entry]) -> Listing:
    by_id: dict[str, list[Entry]] = {}
    for entry in entries:
        by_id.setdefault(entry.annotation.id, []).append(entry)
    listed = [
        Listed(
            id=case.id,
            status=case.status,
            is_baseline=case.whole.is_baseline,
            format=case.whole.format,
            start=iso(to_micros(case.event.start)),
            end=None if case.is_open else iso(to_micros(case.event.end)),
            title=case.event.title or case.event.fault,
            raised_by=case.raised_by,
            revisions=[_revision(entry, case) for entry in by_id[case.id]],
        )
        for case in cases_of(entry.annotation for entry in entries)
    ]
    return Listing(history=extent_of(entries), annotations=listed)


def _revision(entry: Entry, case: Case) -> Revision:
    annotation = entry.annotation
    return Revision(
        added_at=iso(entry.addition.added_at),
        source=entry.addition.source,
        anomaly=None if annotation.part == WHOLE else annotation.part,
        status=annotation.status,
        stage=annotation.stage,
        start=iso(to_micros(annotation.event.start)),
        end=None if annotation.is_open else iso(to_micros(annotation.event.end)),
        symptoms=annotation.event.symptoms,
        is_latest=case.latest[annotation.part] is annotation,
    )
