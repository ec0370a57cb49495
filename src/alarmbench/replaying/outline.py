"""Where the parts of a PromQL expression stand in its text. Prometheus alone judges and evaluates it.

Queries are cut from the user's own text. promql-parser cannot do that: it gives no positions, its printer
loses escapes, and it knows neither newer functions nor MetricsQL.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

MOST_NESTING = 100
COMPARISONS = ("==", "!=", ">", ">=", "<", "<=")
STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"""
_LOOSEST_FIRST = (("default", "if", "ifnot"), ("or",), ("and", "unless"), COMPARISONS)
_OPERATORS = (*(symbol for level in _LOOSEST_FIRST for symbol in level), *"+-*/%^", "atan2")
_MODIFIERS = ("on", "ignoring", "group_left", "group_right", "fill", "fill_left", "fill_right")
_TOKEN = re.compile(rf"{STRING}|0[xX]\w+|\.?\d(?:[eE][-+]\d|[\w.])*|(?:[^\W\d]|:)[\w:.]*|[=!][=~]|[<>]=|\S")
_ESCAPE = re.compile(r"(?:\\x[\da-fA-F]{2}|\\[0-7]{3})+|\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}|\\.")


class Matcher(NamedTuple):
    label: str
    operator: str
    value: str


@dataclass(eq=False)
class Term:
    kind: Literal["literal", "selector", "call", "brackets", "subquery", "operation"]
    source: str = field(repr=False)  # the whole expression
    start: int
    end: int = 0
    parts: list["Term"] = field(default_factory=list)
    name: str = ""  # of a metric or a function; a sign is a function too
    operators: list[str] = field(default_factory=list)  # between the parts of an operation
    matchers: list[Matcher] = field(default_factory=list)
    instant: str = ""  # a selector's text without its range, offset and @
    window: str = ""
    offset: str = ""
    at: str = ""

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def bare(self) -> "Term":
        return self.parts[0].bare if self.kind == "brackets" else self

    @property
    def joints(self) -> list[str]:
        """The text around the parts: before the first, between each two, and after the last."""
        edges = [self.start, *(edge for part in self.parts for edge in (part.start, part.end)), self.end]
        return [self.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    @property
    def is_scalar(self) -> bool:
        if self.kind == "call" and self.name not in ("+", "-"):
            return self.name in ("time", "pi", "scalar")
        return self.kind != "selector" and all(part.is_scalar for part in self.parts)

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def joined(self, text_of: Callable[["Term"], str]) -> str:
        """Return the text, with each part spelled as `text_of` does."""
        pieces = zip(self.joints, [*map(text_of, self.parts), ""], strict=True)
        return "".join(joint + part for joint, part in pieces)


def outline(expression: str) -> Term:
    """Raises ValueError, with the cause, for what it cannot follow.

    >>> [part.text for part in outline("rate(a[5m]) > 1  # why\\n or b").parts]
    ['rate(a[5m]) > 1', 'b']
    """
    text = re.sub(rf"({STRING})|(?:\s|#.*)+", lambda match: match[1] or " ", expression)
    reader = _Reader(text)
    term = reader.expression(0)
    reader.take("")
    return term


def unquoted(literal: str) -> str:
    """Return the value of a string literal, whose escapes are Go's."""

    def meant(escape: re.Match[str]) -> str:
        text = escape[0].encode().decode("unicode_escape")
        return text.encode("latin-1").decode(errors="replace") if escape[0][1] in "x01234567" else text

    return literal[1:-1] if literal[0] == "`" else _ESCAPE.sub(meant, literal[1:-1])


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._next = text, list(_TOKEN.finditer(text)), 0

    def peek(self, ahead: int = 0) -> str:
        number = self._next + ahead
        return self._tokens[number][0].lower() if number < len(self._tokens) else ""

    def take(self, *allowed: str) -> str:
        found = self.peek()
        if found not in allowed if allowed else not found:
            raise ValueError(f"{found!r} is out of place" if found else "it ends too early")
        self._next += bool(found)
        return self._tokens[self._next - 1][0] if found else ""

    @property
    def _end(self) -> int:
        return self._tokens[self._next - 1].end()

    def expression(self, depth: int) -> Term:
        operands, operators = [self._operand(depth)], []
        while self.peek() in _OPERATORS:
            operators.append(self.take().lower())
            if self.peek() == "bool":
                self.take()
            while self.peek() in _MODIFIERS and (self.peek(1) == "(" or self.peek().startswith("group_")):
                self.take()
                self._enclosed("(", ")")
            operands.append(self._operand(depth))
        return _operation(operands, operators, 0)

    def _operand(self, depth: int) -> Term:
        if depth > MOST_NESTING:
            raise ValueError(f"it has more than the limit of {MOST_NESTING} levels of brackets")
        token = self.take()
        term = Term("literal", self._text, self._end - len(token))
        is_word = re.match(r"[^\W\d]|:", token) and token.lower() not in ("inf", "nan")
        if token in ("+", "-"):
            term.kind, term.name, term.parts = "call", token, [self._operand(depth + 1)]
        elif token == "(":
            term.kind, term.parts = "brackets", [self.expression(depth + 1)]
            self.take(")")
        elif is_word and self.peek() in ("(", "by", "without"):
            self._call(term, token, depth)
        elif is_word or token == "{":
            self._selector(term, token)
        elif len(token) == 1 and not token.isdigit():
            raise ValueError(f"{token!r} is out of place")
        term.end = self._end
        return self._with_suffixes(term)

    def _call(self, term: Term, name: str, depth: int) -> None:
        term.kind, term.name = "call", name.lower()
        self._grouping()
        self.take("(")
        while self.peek() != ")":
            term.parts.append(self.expression(depth + 1))
            if self.peek() != ")":
                self.take(",")
        self.take(")")
        self._grouping()

    def _grouping(self) -> None:
        if self.peek() in ("by", "without"):
            self.take()
            self._enclosed("(", ")")

    def _selector(self, term: Term, token: str) -> None:
        term.kind, term.name = "selector", token.removeprefix("{")
        if token == "{" or (self.peek() == "{" and self.take()):
            while self.peek() != "}":
                label = self.take()
                label = unquoted(label) if re.fullmatch(STRING, label) else label
                if self.peek() in (",", "}"):  # Prometheus 3 quotes a name there
                    term.matchers.append(Matcher("__name__", "=", label))
                else:
                    operator, value = self.take("=", "!=", "=~", "!~"), self.take()
                    if not re.fullmatch(STRING, value):
                        raise ValueError(f"{value!r} lacks its quotes")
                    term.matchers.append(Matcher(label, operator, unquoted(value)))
                if self.peek() != "}":
                    self.take(",")
            self.take("}")
        names = (matcher.value for matcher in term.matchers if matcher[:2] == ("__name__", "="))
        term.name, term.instant = term.name or next(names, ""), self._text[term.start : self._end]

    def _with_suffixes(self, term: Term) -> Term:
        while (token := self.peek()) in ("[", "offset", "@", "keep_metric_names"):
            if token == "[":
                window = self._enclosed("[", "]")[1:-1]
                if ":" in window or term.kind != "selector":
                    term = Term("subquery", self._text, term.start, parts=[term])
                term.window = window
            elif self.take().lower() == "offset":
                term.offset = self._amount()
            elif token == "@":
                term.at = self._amount()
            term.end = self._end
        return term

    def _amount(self) -> str:
        sign = self.take() if self.peek() in ("+", "-") else ""
        return sign + ("" if self.peek() == "(" else self.take()) + self._enclosed("(", ")")

    def _enclosed(self, opening: str, closing: str) -> str:
        """Pass over the brackets that open here, if any do, and return their text."""
        if self.peek() != opening:
            return ""
        start, depth = self._tokens[self._next].start(), 0
        while depth := depth + {opening: 1, closing: -1}.get(self.take(), 0):
            pass
        return self._text[start : self._end]


def _operation(operands: list[Term], operators: list[str], level: int) -> Term:
    """Group by precedence. Arithmetic stays one flat operation, as nothing here looks into it."""
    if not operators:
        return operands[0]
    if level < len(_LOOSEST_FIRST):
        cuts = [number for number, symbol in enumerate(operators) if symbol in _LOOSEST_FIRST[level]]
        if not cuts:
            return _operation(operands, operators, level + 1)
        operands = [
            _operation(operands[low + 1 : high + 1], operators[low + 1 : high], level + 1)
            for low, high in zip([-1, *cuts], [*cuts, len(operators)], strict=True)
        ]
        operators = [operators[cut] for cut in cuts]
    first, last = operands[0], operands[-1]
    return Term("operation", first.source, first.start, last.end, operands, operators=operators)
