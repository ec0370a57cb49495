"""What the readers of annotations share."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from alarmbench.formats.columns import normal
from alarmbench.formats.nodes import Node
from alarmbench.model.time import to_datetime
from alarmbench.model.truth import Event, Symptom

_SIGNAL_TAGS = ("signal", "plane", "network_plane")


def event_at(
    node: Node, start: int, end: int | None, symptoms: Iterable[Symptom] = (), **fields: Any
) -> Event:
    """With no end, it reaches to the latest time known."""
    own = tuple(symptoms)
    known = [to_datetime(start), *(moment for one in own for moment in (one.start, one.end) if moment)]
    try:
        return Event(
            start=known[0], end=max(known) if end is None else to_datetime(end), symptoms=own, **fields
        )
    except ValidationError as error:
        raise node.refusal("it ends before it starts", "Correct the times") from error


def symptom_of(tags: Mapping[str, str], start: int | None = None, end: int | None = None) -> Symptom:
    """A tag named signal or plane gives the signal, and each other one a dimension."""
    named = {normal(key): value for key, value in tags.items()}
    return Symptom(
        signal=next((named[key] for key in _SIGNAL_TAGS if key in named), None),
        dimensions={key: named[key] for key in sorted(named) if key not in _SIGNAL_TAGS},
        start=None if start is None else to_datetime(start),
        end=None if end is None else to_datetime(end),
    )


def keys_of(event: Event) -> tuple[str, ...]:
    return tuple(sorted({key for symptom in event.symptoms for key in symptom.dimensions}))
