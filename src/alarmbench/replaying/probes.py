"""What an expression reveals beyond when it holds: where it has data, and a quantity to score."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from alarmbench.model.arrays import Floats
from alarmbench.replaying.outline import COMPARISONS, Term
from alarmbench.replaying.recordings import Edit

_MIRRORED = {">": "<", "<": ">", "=": "=", "!": "!"}
_MEANINGS = {
    ">": "the compared quantity",
    "<": "minus the compared quantity",
    "=": "minus the distance from the constant",
    "!": "the distance from the constant",
}
ABSENT = re.compile(r"\babsent(?:_over_time)? ?\(")


class Spelling(Protocol):
    def __call__(self, term: Term, *, edit: Edit | None = None) -> str: ...


@dataclass(frozen=True)
class Probe:
    """A query with a point wherever the rule had data to judge."""

    query: str
    direction: str | None = None  # the comparison's first character, if the values rank windows
    constant: str = ""
    fallback: "Probe | None" = None  # if Prometheus fails this one

    @property
    def meaning(self) -> str | None:
        return self.direction and _MEANINGS[self.direction]

    def scores(self, values: Floats, constant: float) -> Floats:
        """Prometheus would drop the names that tell some series apart, so this arithmetic is done here."""
        distance = values if self.direction in (">", "<") else np.abs(values - constant)
        return (distance if self.direction in (">", "!") else -distance) + 0.0  # -0.0 becomes 0.0


def probe_of(root: Term, spelled: Spelling) -> Probe | None:
    """Return None if the expression is empty both when all is well and when it has no data."""
    everything, term = spelled(root, edit=unfiltered), root.bare
    if everything == spelled(root) or ABSENT.search(everything):
        return None
    sides = [part for part in term.parts if not is_constant(part)]
    if not is_comparison(term) or (len(term.parts), len(sides)) != (2, 1) or _is_filter(sides[0].bare):
        return Probe(everything)
    is_left = sides[0] is term.parts[0]
    direction = term.operators[0][0] if is_left else _MIRRORED[term.operators[0][0]]
    quantity, whole = spelled(sides[0]), spelled(sides[0], edit=unfiltered)
    plain = Probe(quantity, direction, term.parts[is_left].text)
    if quantity == whole:
        return plain
    # What a filter within it leaves out is quiet, as in count(up == 0) > 2.
    if direction == "!":
        return Probe(everything, fallback=plain)
    lowest = f"({whole}) * 0 {'-' if direction == '>' else '+'} Inf"
    return replace(plain, query=f"({quantity}) or {lowest}", fallback=plain)


def unfiltered(term: Term, text_of: Callable[[Term], str]) -> str | None:
    """Spell a filter so that it lets every series pass."""
    if not _is_filter(term):
        return None
    vectors = [part for part in term.parts if not part.is_scalar]
    if len(vectors) == 1 or not is_comparison(term):
        return text_of((vectors or term.parts)[0])
    joints = (re.sub(r"([<>=!]=?)(?: ?bool\b)?", r"\1 bool ", joint, count=1) for joint in term.joints)
    return "".join(joint + part for joint, part in zip(joints, [*map(text_of, term.parts), ""], strict=True))


def needs(term: Term, missing: Collection[str]) -> bool:
    """Tell whether an expression stays empty for lack of these selectors."""
    if term.kind == "selector":
        return term.instant in missing
    if term.name in ("absent", "absent_over_time"):
        return False
    operators = ["and", *term.operators] if term.operators else ["and"] * len(term.parts)
    lacking = [
        needs(part, missing) for part, sign in zip(term.parts, operators, strict=True) if sign != "unless"
    ]
    return all(lacking) if {"or", "default"} & set(operators) else any(lacking)


def is_comparison(term: Term) -> bool:
    is_filtering = not all(re.search(r"= ?bool\b|[<>] ?bool\b", joint.lower()) for joint in term.joints[1:-1])
    return term.kind == "operation" and term.operators[0] in COMPARISONS and is_filtering


def _is_filter(term: Term) -> bool:
    return is_comparison(term) or (term.kind == "operation" and term.operators[0] in ("and", "unless"))


def is_constant(term: Term) -> bool:
    return all(part.kind != "selector" and part.name in ("", "+", "-") for part in term.walk())
