"""Where a rule's expression compares a quantity with a number."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from alarmbench.replaying.outline import Term
from alarmbench.replaying.probes import is_comparison, is_constant

_MATCHING = re.compile(r"\b(on|ignoring) ?\(([^)]*)\)", re.IGNORECASE)
_WINDOWS = re.compile(r"\d+(?:ms|[smhdwy])")


class Inequality(NamedTuple):
    quantity: Term
    sign: int  # 1 if it holds above the bound, and -1 if below
    is_strict: bool
    number: Term  # what is tuned: the bound, or its first factor as in 14.4 * 0.001
    factors: Sequence[tuple[str, Term]]  # the rest of the bound, each with * or /

    def spelled(self, number: str) -> str:
        factors = "".join(f" {sign} {term.text}" for sign, term in self.factors)
        return f"{'>' if self.sign > 0 else '<'}{'=' * (not self.is_strict)} {number}{factors}"

    @property
    def bound(self) -> tuple[object, ...]:
        """Comparisons that agree in this move together, as the windows of a burn rate do."""
        return self.shape, self.spelled(self.number.text)

    @property
    def shape(self) -> tuple[int, str]:
        return self.sign, _WINDOWS.sub("", self.quantity.text)


class Clause(NamedTuple):
    """One of the parts that `and` and `unless` join. The first gives the alerts' labels."""

    term: Term
    is_exception: bool
    is_on: bool  # it is matched on its labels, and not on all but those
    labels: frozenset[str]
    comparison: Inequality | None

    def signature(self, series: dict[str, str]) -> tuple[tuple[str, str], ...]:
        ignored = () if self.is_on else ("__name__",)
        return tuple(
            sorted(
                pair
                for pair in series.items()
                if (pair[0] in self.labels) == self.is_on and pair[0] not in ignored
            )
        )


def conditions_of(root: Term) -> list[Clause]:
    term = root.bare
    if term.kind != "operation" or term.operators[0] not in ("and", "unless"):
        return [Clause(term, False, False, frozenset(), _comparison(term))]
    conditions = conditions_of(term.parts[0])
    for operator, joint, part in zip(term.operators, term.joints[1:], term.parts[1:], strict=False):
        matching, is_exception = _MATCHING.search(joint), operator == "unless"
        labels = frozenset(re.findall(r"""[^\s,"']+""", matching[2]) if matching else ())
        is_on = bool(matching and matching[1].lower() == "on")
        conditions.append(
            Clause(part, is_exception, is_on, labels, None if is_exception else _comparison(part.bare))
        )
    return conditions


def is_lopsided(comparisons: Sequence[Inequality]) -> bool:
    """Tell whether one quantity has other bounds over other windows. To move one would change its shape."""
    return len({found.bound for found in comparisons}) > len({found.shape for found in comparisons})


def _comparison(term: Term) -> Inequality | None:
    if not is_comparison(term) or len(term.parts) != 2 or term.operators[0][0] not in "<>":
        return None
    left, right = term.parts
    if is_constant(left) == is_constant(right):
        return None
    quantity, bound = (left, right.bare) if is_constant(right) else (right, left.bare)
    sign = 1 if (term.operators[0][0] == ">") == is_constant(right) else -1
    is_product = (
        bound.kind == "operation" and {*bound.operators} <= {"*", "/"} and bound.parts[0].kind == "literal"
    )
    factors = list(zip(bound.operators, bound.parts[1:], strict=True)) if is_product else []
    return Inequality(
        quantity, sign, len(term.operators[0]) == 1, bound.parts[0] if is_product else bound, factors
    )
