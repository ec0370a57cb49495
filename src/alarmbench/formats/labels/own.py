"""Our own ground truth as annotations, all of them validated."""

import hashlib
from collections import Counter

from alarmbench.model.annotation import Annotation, Annotations
from alarmbench.model.source import Source
from alarmbench.model.truth import Event, GroundTruth, Symptom


def annotations_of(truth: GroundTruth, source: Source, optional: tuple[str, ...] = ()) -> Annotations:
    seen: Counter[str] = Counter()

    def lasting_id(kind: str, event: Event) -> str:
        """By its start and places, so that a corrected end revises the event."""
        places = [
            symptom.model_dump_json(include={"signal", "dimensions"}, exclude_defaults=True)
            for symptom in event.symptoms
        ]
        digest = hashlib.sha256("".join(sorted(places)).encode())
        name = f"{kind}-{event.start:%Y%m%dT%H%M%SZ}-{digest.hexdigest()[:4]}"
        seen[name] += 1
        return name if seen[name] == 1 else f"{name}-{seen[name]}"

    common = {"status": "validated", "format": "alarmbench", "origin": truth.origin}
    items = []
    for number, event in enumerate(truth.events, 1):
        is_named = event.id != f"event-{number}"  # else the name only counts this file's events
        own = event if is_named else event.model_copy(update={"id": ""})
        items.append(
            Annotation(
                id=event.id if is_named else lasting_id("event", event),
                event=own,
                optional=optional,
                **common,
            )
        )
    for period in truth.baseline:
        place = Symptom(signal=period.signal, dimensions=period.dimensions)
        span = Event(start=period.start, end=period.end, symptoms=(place,))
        items.append(Annotation(id=lasting_id("baseline", span), event=span, is_baseline=True, **common))
    return Annotations(source, items)
