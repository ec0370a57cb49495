"""What a rule's expression reveals beyond when it holds: where it has data, and a quantity to score.

The parser's printed form loses escapes and milliseconds, so every query is cut from the user's own text.
"""

import re
from dataclasses import dataclass
from typing import Any

import promql_parser as promql

from alarmbench.formats.prometheus.rules import AlertRule
from alarmbench.model import limits
from alarmbench.model.errors import refusal

_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_SCORES = {">": "{0}", "<": "-({0}\n)", "==": "-abs(({0}\n) - ({1}\n))", "!=": "abs(({0}\n) - ({1}\n))"}
_MEANINGS = {
    ">": "the compared quantity",
    "<": "minus the compared quantity",
    "==": "minus the distance from the constant",
    "!=": "the distance from the constant",
}
_MOST_OPERATORS = 400


@dataclass(frozen=True)
class Probe:
    """A query with a point wherever the rule had data to judge."""

    query: str
    score: str | None = None  # what its values mean, if they rank windows


def probe_of(rule: AlertRule) -> Probe | None:
    text = rule.expression
    # The parser recurses, in native code, once for each of these.
    depth = len(
        re.findall(
            r"[-+*/%^(<>]|[=!]=|\b(?:and|or|unless|atan2)\b", re.sub(r'"[^"\n]*"', "", text), re.IGNORECASE
        )
    )
    limits.enforce(
        rule.where, depth, _MOST_OPERATORS, "operators and brackets", "Move parts into recording rules"
    )
    if (tree := _parsed(text)) is None:
        return None  # Prometheus has the last word on what is valid
    if not promql.walk(tree, _is_unanchored):
        cause = "@ start() and @ end() mean other times in a range query than in a rule"
        raise refusal(rule.where, cause, "Remove them, or use offset")
    try:
        return _probe(text, tree)
    except RecursionError:
        return None


def _parsed(text: str) -> Any:
    try:
        return promql.parse(text)
    except ValueError:
        return None


def _is_unanchored(node: Any) -> bool:
    anchor = getattr(node, "at", None)
    return anchor is None or anchor.type == promql.AtModifierType.At


def _probe(text: str, tree: Any) -> Probe | None:
    if isinstance(tree, promql.ParenExpr):
        inner = _inside(text, tree)
        return None if inner is None else _probe(inner, tree.expr)
    if not isinstance(tree, promql.BinaryExpr) or not (sides := _sides(text, tree)):
        return None
    left, right = sides
    operator = str(tree.op)
    if operator in _MIRRORED and not (tree.modifier and tree.modifier.return_bool):
        return _compared(tree, left, right)
    if operator in ("and", "unless"):
        first = _probe(left, tree.lhs)
        return first and Probe(first.query)
    if operator == "or" and not (tree.modifier and tree.modifier.matching):
        first, second = _probe(left, tree.lhs), _probe(right, tree.rhs)
        return first and second and Probe(f"({first.query}\n) or ({second.query}\n)")
    return None


def _compared(tree: Any, left: str, right: str) -> Probe | None:
    operator = str(tree.op)
    for side, text in ((tree.lhs, left), (tree.rhs, right)):
        if _is_filter(side):  # what it leaves out is quiet, not missing
            inner = _probe(text, side)
            return inner and Probe(inner.query)
    if _is_constant(tree.rhs):
        return _scored(left, operator, right)
    if _is_constant(tree.lhs):
        return _scored(right, _MIRRORED[operator], left)
    return Probe(f"{left}{operator} bool {right}")


def _is_filter(tree: Any) -> bool:
    if isinstance(tree, promql.ParenExpr):
        return _is_filter(tree.expr)
    is_binary = isinstance(tree, promql.BinaryExpr) and not (tree.modifier and tree.modifier.return_bool)
    return is_binary and str(tree.op) in (*_MIRRORED, "and", "unless")


def _scored(quantity: str, operator: str, constant: str) -> Probe:
    kind = operator if operator in _SCORES else operator[0]
    return Probe(_SCORES[kind].format(quantity, constant), _MEANINGS[kind])


def _is_constant(tree: Any) -> bool:
    kinds = (promql.NumberLiteral, promql.ParenExpr, promql.UnaryExpr, promql.BinaryExpr)
    return promql.walk(tree, lambda node: isinstance(node, kinds))


def _inside(text: str, tree: Any) -> str | None:
    """Comments may hold brackets too, so each cut is checked against the tree."""
    opening = re.match(r"(?:\s|#.*+)*+\(", text)
    for closing in reversed(list(re.finditer(r"\)", text))):
        inner = text[opening.end() if opening else 0 : closing.start()]
        if str(_parsed(inner)) == str(tree.expr):
            return inner
    return None


def _sides(text: str, tree: Any) -> tuple[str, str] | None:
    """The text before and after the root's operator. Any on() or ignoring() stays with the second."""
    operator, left = str(tree.op), str(tree.lhs)
    for match in re.finditer(re.escape(operator), text, re.IGNORECASE):
        before, after = text[: match.start()], text[match.end() :]
        if str(_parsed(before)) == left and str(_parsed(f"{before}\n{operator} {after}")) == str(tree):
            return before, after
    return None
