"""The user's word on how to read the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from alarmbench.formats.times import TimeRules


@dataclass(frozen=True)
class Reading:
    """Names are in their normal spelling. The mappings run from the new name to the file's."""

    times: TimeRules = field(default_factory=TimeRules)
    columns: Mapping[str, str] = field(default_factory=dict)
    truth_columns: Mapping[str, str] = field(default_factory=dict)
    dimensions: frozenset[str] = frozenset()
    ignored_dimensions: frozenset[str] = frozenset()
    close_at: int | None = None
