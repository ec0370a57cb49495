"""The user's word on how to read the files."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from alarmbench.formats.columns import normal
from alarmbench.formats.selection import Condition
from alarmbench.formats.times import TimeRules
from alarmbench.model.errors import refusal
from alarmbench.model.truth import AnyPlace, Place
from alarmbench.model.words import listing, quoted


@dataclass(frozen=True)
class Reading:
    """Columns are in their normal spelling, and their mappings run from the new name to the file's."""

    times: TimeRules = field(default_factory=TimeRules)
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # files may differ in a name
    truth_columns: Mapping[str, str] = field(default_factory=dict)
    dimensions: frozenset[str] = frozenset()
    ignored_dimensions: frozenset[str] = frozenset()
    close_at: int | None = None
    watched: tuple[int | None, int | None] = (None, None)  # --from and --to
    fits_range: bool = False  # without those, a list of alerts watched from its first time to its last
    mapping: Mapping[str, str] = field(default_factory=dict)  # the labels' names and values to the user's
    required_in_mapping: frozenset[str] = frozenset()  # a file may list names that this ground truth lacks
    where: tuple[Condition, ...] = ()
    truth_where: tuple[Condition, ...] = ()
    labels: frozenset[str] = frozenset()  # columns that label a list's alerts, however their values look
    tags: frozenset[str] = frozenset()
    keeps_places: bool = False  # a table's column such as `service` is a dimension even if no output has it

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {normal(old): normal(new) for old, new in self.mapping.items()}

    @property
    def named_columns(self) -> set[str]:
        return {old for olds in self.columns.values() for old in olds}

    def chosen(self, names: Collection[str]) -> dict[str, str]:
        """For each new name, the first of its columns that a file has."""
        return {new: old for new, olds in self.columns.items() for old in reversed(olds) if old in names}

    def key(self, dimension: str) -> str:
        return self._keys.get(dimension, dimension)

    def mapped(self, place: AnyPlace) -> AnyPlace:
        if not self.mapping:
            return place
        pairs = [(self.key(key), self.mapping.get(value, value)) for key, value in place.dimensions.items()]
        dimensions = dict(sorted(pairs))
        if any(dimensions[key] != value for key, value in pairs):
            raise refusal(
                "--map", f"it gives one name to two of {listing(list(place.dimensions), 12)}", "Map only one"
            )
        signal = place.signal and self.mapping.get(place.signal, place.signal)
        return place.model_copy(update={"signal": signal, "dimensions": dimensions})

    def require_mapped(self, places: Iterable[Place]) -> None:
        """A misspelt name must not pass as if it had been mapped."""
        signals, keys, values = set[str](), set[str](), set[str]()
        for place in places if self.mapping else ():
            signals.update(filter(None, [place.signal]))
            keys.update(place.dimensions)
            values.update(place.dimensions.values())
        for old in sorted(self.required_in_mapping):
            if old not in signals | values and normal(old) not in keys:
                remedy = (
                    f"Choose among {listing(sorted(signals | keys), 12)}"
                    if signals | keys
                    else "Leave it out"
                )
                raise refusal("--map", f"the ground truth has no signal or dimension {quoted(old)}", remedy)
