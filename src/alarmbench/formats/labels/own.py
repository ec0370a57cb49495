"""Our own ground truth as annotations, all of them validated."""

import hashlib
import re
from collections import Counter

from alarmbench.model.annotation import Annotation, Annotations
from alarmbench.model.source import Source
from alarmbench.model.truth import Event, GroundTruth, Symptom


def annotations_of(truth: GroundTruth, source: Source, optional: tuple[str, ...] = ()) -> Annotations:
    seen: Counter[str] = Counter()

    def lasting_id(kind: str, event: Event) -> str:
        """By its start, fault and places, so that a corrected end revises the event."""
        places = [
            symptom.model_dump_json(include={"signal", "dimensions"}, exclude_defaults=True)
            for symptom in event.symptoms
        ]
        digest = hashlib.sha256("".join([*sorted(places), event.fault or "", event.target or ""]).encode())
        name = f"{kind}-{event.start:%Y%m%dT%H%M%SZ}-{digest.hexdigest()[:4]}"
        seen[name] += 1
        return name if seen[name] == 1 else f"{name}-{seen[name]}"

    common = {"status": "validated", "format": "alarmbench", "origin": truth.origin}
    items = []
    for number, event in enumerate(truth.events, 1):
        own = event.model_copy(update={"id": ""}) if event.id == f"event-{number}" else event
        is_unnamed = bool(re.fullmatch(r"event-\d+", event.id))  # such a name only counts one file's events
        name = lasting_id("event", event) if is_unnamed else event.id
        items.append(Annotation(id=name, event=own, is_unnamed=is_unnamed, optional=optional, **common))
    for period in truth.baseline:
        place = Symptom(signal=period.signal, dimensions=period.dimensions)
        span = Event(start=period.start, end=period.end, symptoms=(place,))
        items.append(
            Annotation(
                id=lasting_id("baseline", span), event=span, is_unnamed=True, is_baseline=True, **common
            )
        )
    return Annotations(source, items)
