"""Adds annotations to a history, and discards them."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from difflib import get_close_matches

from pydantic import BaseModel

from alarmbench.history.cases import Case, cases_of
from alarmbench.history.listing import Extent, extent_of
from alarmbench.history.store import Entry, Store, now
from alarmbench.model.annotation import Annotation, Annotations
from alarmbench.model.errors import refusal
from alarmbench.model.time import iso, to_micros
from alarmbench.model.truth import Event
from alarmbench.model.words import listing, plural, quoted

_SAME_EVENT_WITHIN = timedelta(days=1)  # more than any slip of a time zone


class FileChange(BaseModel):
    source: str
    new: int
    revised: int
    unchanged: int


class Change(BaseModel):
    files: list[FileChange]
    history: Extent
    warnings: list[str]


def add(store: Store, files: Sequence[Annotations], *, again: bool = False) -> Change:
    """A file that was added before changes nothing, even if it was revised since, unless `again` is set."""
    entries, moment = store.entries(), now()
    digests = {addition.digest for addition in store.additions().values()}
    said = {_key(entry.annotation): entry.annotation for entry in entries if entry.addition.digest}
    wholes = {entry.annotation.id: entry for entry in entries}
    earlier = set(wholes)
    changes, warnings = [], []
    for file in files:
        digest = hashlib.sha256(
            "".join(sorted(one.model_dump_json(exclude_defaults=True) for one in file.items)).encode()
        ).hexdigest()
        own = {_key(one): one for one in file.items}
        fresh = [
            one
            for key, one in own.items()
            if said.get(key) != one or (again and wholes[one.id].addition.digest is None)
        ]
        if fresh and digest in digests and not again:
            warnings.append(
                f"{file.source.name} was added before and has been revised since; "
                "--again restores what it says."
            )
            fresh = []
        refuse_reused_ids(
            [Annotations(file.source, fresh)], list(filter(None, (wholes.get(one.id) for one in fresh)))
        )
        ids, touched = {one.id for one in file.items}, {one.id for one in fresh}
        changes.append(
            FileChange(
                source=file.source.name,
                new=len(touched - wholes.keys()),
                revised=len(touched & wholes.keys()),
                unchanged=len(ids - touched),
            )
        )
        if fresh:
            added = store.append(file.source.name, digest, fresh, moment)
            entries += added
            wholes |= {entry.annotation.id: entry for entry in added}
            said |= {_key(one): one for one in fresh}
            digests.add(digest)
        warnings += [
            f"{file.source.name}: {caveat.message} {caveat.remedy}" for caveat in file.source.caveats
        ]
    cases = cases_of(entry.annotation for entry in entries)
    warnings += _on_doubles(cases, {case.id: wholes[case.id].addition.number for case in cases}, earlier)
    return Change(files=changes, history=extent_of(entries), warnings=warnings)


def _key(annotation: Annotation) -> tuple[str, str, tuple[int, ...]]:
    return annotation.id, annotation.part, annotation.revision


def refuse_reused_ids(files: Sequence[Annotations], stored: Sequence[Entry] = ()) -> None:
    """Two spreadsheets that both count from 1 must not overwrite each other."""
    latest = {entry.annotation.id: (entry.annotation, entry.addition.source) for entry in stored}
    for file in files:
        for new in file.items:
            old, source = latest.get(new.id, (new, ""))
            is_far = (
                max(new.event.start - old.event.end, old.event.start - new.event.end) > _SAME_EVENT_WITHIN
            )
            is_bound = old.format != "nmop" and old.status != "discarded" and not old.is_open
            if new.format != old.format or (is_far and is_bound):
                cause = (
                    f"the id {quoted(new.id)} already names the event of {iso(to_micros(old.event.start))} "
                    f"from {source}"
                )
                raise refusal(
                    file.source.path,
                    cause,
                    "Give this one another id; to correct that one's date, discard it first",
                )
        latest |= {one.id: (one, file.source.name) for one in file.items}


def _on_doubles(cases: Sequence[Case], additions: dict[str, int], earlier: set[str]) -> Iterator[str]:
    """The same incident from two sources would count twice."""
    doubles = []
    under_way: list[Case] = []
    for case in cases:
        if case.status == "validated" and not case.whole.is_baseline:
            under_way = [other for other in under_way[-100:] if other.event.end >= case.event.start]
            doubles += [
                f"{other.id} and {case.id}"
                for other in under_way
                if additions[other.id] != additions[case.id]
                and not {other.id, case.id} <= earlier
                and _share_a_place(other.event, case.event)
            ]
            under_way.append(case)
    if doubles:
        yield (
            f"{plural(len(doubles), 'pair')} of events from different files overlap in time and place: "
            f"{listing(doubles, 3, 'and also')}. If two are one incident, "
            "remove one with alarmbench history discard."
        )


def _share_a_place(first: Event, second: Event) -> bool:
    return not (first.symptoms and second.symptoms) or any(
        all(other.dimensions.get(key, value) == value for key, value in one.dimensions.items())
        for one in first.symptoms[:100]
        for other in second.symptoms[:100]
    )


def discard(store: Store, ids: Sequence[str]) -> Change:
    """A further revision, so the event stays on record and a later one can restore it."""
    entries = store.entries()
    cases = {case.id: case for case in cases_of(entry.annotation for entry in entries)}
    for name in ids:
        if name not in cases:
            near = get_close_matches(name, cases, 3, 0)
            raise refusal(
                str(store.path),
                f"no annotation has the id {quoted(name)}",
                f"Use an id from alarmbench history list, such as {listing(near, last='or')}",
            )
    revisions = [
        cases[name].whole.model_copy(update={"status": "discarded", "stage": None})
        for name in dict.fromkeys(ids)
        if cases[name].status != "discarded"
    ]
    entries += store.append("history discard", None, revisions, now()) if revisions else []
    change = FileChange(
        source="history discard", new=0, revised=len(revisions), unchanged=len(set(ids)) - len(revisions)
    )
    return Change(files=[change], history=extent_of(entries), warnings=[])
