"""What someone said of an event at one time. A history is made of these."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from alarmbench.model.source import Source
from alarmbench.model.truth import Event, Origin

Status = Literal["validated", "discarded", "unreviewed"]
Format = Literal["alarmbench", "antagonist", "chaos-mesh", "grafana", "nmop"]
WHOLE = ""  # the part that speaks of the event as a whole


class Annotation(BaseModel):
    """Stored as JSON in a history, so a field may be added but never changed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str  # of the event; all its parts and revisions share it
    part: str = WHOLE  # an NMOP anomaly is revised apart from its relevant state
    revision: tuple[int, ...] = ()  # the highest counts; among equals, the one added last
    status: Status
    format: Format
    stage: str | None = None  # the source's own word for the status
    origin: Origin = "postmortem"
    event: Event  # its id is the name in reports, which may be empty
    is_open: bool = False  # it has not ended, and the event's end is only the latest time known
    is_unnamed: bool = False  # its source gave it no lasting id, so one was made from its content
    absorbs: tuple[str, ...] = ()  # ids that stood alone until they became part of this one
    is_baseline: bool = False  # the span is normal operation, on the places that the symptoms name
    optional: tuple[str, ...] = ()  # dimensions only where an output has them too
    alternatives: tuple[str, ...] = ()  # ways to name one place; a series need have only one of them


@dataclass(frozen=True)
class Annotations:
    """Those of one file, or of the few that belong together."""

    source: Source
    items: list[Annotation]
