"""Walks another tool's JSON or YAML. A value of the wrong shape is refused with its place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import polars as pl

from alarmbench.formats.columns import normal_value
from alarmbench.formats.documents import KeyPath
from alarmbench.formats.times import TimeRules, parse_times
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.words import quoted

_AS_WRITTEN = "Save it as the tool wrote it"


@dataclass(frozen=True, slots=True)
class Node:
    """A value, or None where it is absent. Numbers are text, as `documents` leaves them."""

    value: Any
    locate: Callable[[KeyPath], str]
    path: KeyPath = ()

    @property
    def where(self) -> str:
        return self.locate(self.path)

    def refusal(self, cause: str, remedy: str = _AS_WRITTEN) -> InputError:
        return refusal(self.where, cause, remedy)

    def _wrong(self, expected: str) -> InputError:
        name = next((step for step in reversed(self.path) if isinstance(step, str)), "the record")
        found = (
            "is missing" if self.value in (None, "") else f"should be {expected}, not {quoted(self.value)}"
        )
        return self.refusal(f"{name} {found}")

    def _as(self, kind: type[Any], expected: str) -> Any:
        if self.value is not None and not isinstance(self.value, kind):
            raise self._wrong(expected)
        return self.value or kind()

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(key in self.value for key in keys)

    def __getitem__(self, key: str) -> "Node":
        return Node(self._as(dict, "an object").get(key), self.locate, (*self.path, key))

    def require_known(self, keys: Sequence[str]) -> None:
        """A misspelt key must not pass as if it had been followed."""
        for key in self.fields().keys() - {*keys}:
            near = get_close_matches(key, keys, 1)
            remedy = f"Rename it to {near[0]!r}" if near else "Remove it"
            raise self[key].refusal(f"{quoted(key)} is not a known key here", remedy)

    def fields(self) -> dict[str, "Node"]:
        return {str(key): self[key] for key in self._as(dict, "an object")}

    def elements(self) -> list["Node"]:
        items = enumerate(self._as(list, "a list"))
        return [Node(item, self.locate, (*self.path, number)) for number, item in items]

    def text(self) -> str | None:
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return normal_value(self._as(str, "text")) or None

    def required(self) -> str:
        if (text := self.text()) is None:
            raise self._wrong("text")
        return text

    def integer(self) -> int:
        """Zero where it is absent."""
        text = self.text() or "0"
        if not (text.isascii() and text.isdigit() and len(text) < 20):
            raise self._wrong("a whole number")
        return int(text)

    def labels(self) -> dict[str, str]:
        return {key: text for key, field in self.fields().items() if (text := field.text())}


class Times:
    """Some nodes' times, parsed together."""

    def __init__(self, nodes: Iterable[Node], rules: TimeRules) -> None:
        first: dict[str, Node] = {}
        for node in nodes:
            if text := node.text():
                first.setdefault(text, node)
        places = list(first.values())
        cells = pl.Series(list(first), dtype=pl.String)
        (instants,), self.clock = parse_times([cells], lambda index: places[index].where, rules)
        self._instants: dict[str | None, int | None] = dict(zip(first, instants, strict=True))

    def get(self, node: Node) -> int | None:
        return self._instants.get(node.text())

    def __getitem__(self, node: Node) -> int:
        if (instant := self._instants[node.required()]) is None:
            raise node.refusal(f"{quoted(node.value)} is not a time")
        return instant
