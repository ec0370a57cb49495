"""The part of Go's templates, with Prometheus's functions, that rules use in their labels."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from alarmbench.replaying.outline import STRING, unquoted

Scope = dict[str, Any]  # $labels, $value and the like
_Value = Callable[[Scope], Any]
_ACTION = re.compile(rf"(?:\s*\{{\{{-\s|\{{\{{)((?:{STRING}|.)*?)(?:\s-\}}\}}\s*|\}}\}})", re.DOTALL)
_WORD = re.compile(rf"{STRING}|[()|]|[^\s()|]+")
_FIELDS = {".Labels": "$labels", ".Value": "$value", ".ExternalLabels": "$externalLabels"}
_MOST_CHARACTERS = 2_000


class TemplateError(Exception):
    """The template uses what is not implemented here, or what Prometheus would fail to expand."""


def compiled(template: str) -> Callable[[Scope], str]:
    """
    >>> compiled('{{ if gt $value 9.0 }}high{{ else }}{{ $value | printf "%.1f" }}{{ end }}')({"$value": 2.0})
    '2.0'
    """
    if len(template) > _MOST_CHARACTERS:
        raise TemplateError(f"it has more than {_MOST_CHARACTERS:,} characters")
    pieces = _ACTION.split(template)[::-1]  # text and actions in turn, from the end
    try:
        body, last = _block(pieces)
    except (IndexError, RecursionError) as error:
        raise TemplateError("it is incomplete") from error
    if last:
        raise TemplateError(f"{last[0]} is out of place")
    return body


def moves(template: str) -> bool:
    """Tell whether a template can give one series another text at each evaluation."""
    words = {word for action in _ACTION.findall(template) for word in _WORD.findall(action)}
    return bool(words & {"$value", ".Value", "$.Value", "query", "now"})


def _block(pieces: list[str]) -> tuple[Callable[[Scope], str], list[str]]:
    """Read until an `else`, an `end` or the template's end, and return that action's words too."""
    parts: list[_Value] = []
    words: list[str] = []
    while True:
        if "{{" in (text := pieces.pop()):
            raise TemplateError("an action is not closed")
        parts.append(_constant(text))
        words = _WORD.findall(pieces.pop()) if pieces else []
        if not pieces or words[0] in ("else", "end"):
            return lambda scope: "".join(_printed(part(scope)) for part in parts), words
        parts.append(_choice(words[1:], pieces) if words[0] == "if" else _action(words))


def _choice(condition: list[str], pieces: list[str]) -> _Value:
    holds, (then, last) = _action(condition), _block(pieces)
    otherwise = _constant("")
    if last[:2] == ["else", "if"]:
        otherwise = _choice(last[2:], pieces)
    elif last == ["else"]:
        otherwise, last = _block(pieces)
    if last != ["end"] and last[:2] != ["else", "if"]:
        raise TemplateError("an if lacks its end")
    return lambda scope: (then if holds(scope) else otherwise)(scope)


def _action(words: list[str]) -> _Value:
    return _pipeline([")", *words[::-1]])


def _pipeline(words: list[str]) -> _Value:
    """Take words from the list's end, up to a closing bracket."""
    piped: list[_Value] = []
    while True:
        function = _FUNCTIONS[words.pop()] if words[-1] in _FUNCTIONS else _itself
        arguments = []
        while (word := words.pop()) not in ("|", ")"):
            arguments.append(_pipeline(words) if word == "(" else _operand(word))
        piped = [partial(_called, function, [*arguments, *piped])]
        if word == ")":
            return piped[0]


def _called(function: Callable[..., Any], arguments: list[_Value], scope: Scope) -> Any:
    try:
        return function(*(argument(scope) for argument in arguments))
    except (TypeError, ValueError, AttributeError, IndexError, re.error) as error:
        raise TemplateError("a function is given what it does not take") from error


def _operand(word: str) -> _Value:
    if re.fullmatch(STRING, word):
        return _constant(unquoted(word))
    if re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", word):
        return _constant(int(word) if word.lstrip("-").isdigit() else float(word))
    match = re.fullmatch(r"([$.]\w+)(?:\.(\w+))?", word)
    if not match or (name := _FIELDS.get(match[1], match[1])) not in _FIELDS.values():
        raise TemplateError(f"{word} is not supported")
    label = match[2]
    return (
        partial(_called, _index, [operator.itemgetter(name), _constant(label)])
        if label
        else operator.itemgetter(name)
    )


def _constant(value: object) -> _Value:
    return lambda _: value


def _itself(value: object) -> object:
    return value


def _index(labels: dict[str, str], name: str) -> str:
    return labels.get(name, "")


def _printed(value: object) -> str:
    """Spell a value as Go's %v does.

    >>> list(map(_printed, (5.0, 0.1, 1234567.0, 1e21, 0.00001)))
    ['5', '0.1', '1.234567e+06', '1e+21', '1e-05']
    """
    if isinstance(value, dict):
        return f"map[{' '.join(f'{name}:{text}' for name, text in sorted(value.items()))}]"
    if not isinstance(value, float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else f"{value:+}".title()
    digits = Decimal(repr(value)).normalize()
    return f"{digits:f}" if -4 <= digits.adjusted() < 6 else f"{value:.{len(digits.as_tuple().digits) - 1}e}"


def _printf(pattern: str, *values: object) -> str:
    remaining = list(values[::-1])

    def spelled(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        value = remaining.pop() if remaining else None
        if isinstance(value, float) and re.fullmatch(r"%\d?(\.\d\d?)?[fe]|%\.\d\d?g", verb[0]):
            return verb[0] % value if math.isfinite(value) else _printed(value)
        if (verb[0] == "%v" and value is not None) or (verb[0] == "%s" and isinstance(value, str)):
            return _printed(value)
        raise TemplateError(f"printf's {verb[0]} is not supported for that value")

    return re.sub(r"%[^a-zA-Z%]*.", spelled, pattern)


def _humanized(larger: list[str], smaller: str, base: int, given: float | str) -> str:
    value, prefix = float(given), ""
    if not math.isfinite(value):
        return _printed(value)
    for name in larger if abs(value) >= 1 else smaller * (value != 0):
        if abs(value) >= base if name in larger else abs(value) < 1:
            prefix, value = name, value / base if name in larger else value * base
    return f"{value:.4g}{prefix}"


def _regex(pattern: str) -> re.Pattern[str]:
    if re.search(r"\[:\^?\w+:\]", pattern):
        raise TemplateError("classes such as [:alpha:] are not supported")
    return re.compile(pattern, re.ASCII)


def _replaced(pattern: str, replacement: str, text: str) -> str:
    def expanded(match: re.Match[str]) -> str:
        groups = {str(number): group for number, group in enumerate((match[0], *match.groups()))}
        groups |= match.groupdict() | {"$": "$"}
        return re.sub(r"\$(\$|\w+|\{\w+\})", lambda name: groups.get(name[1].strip("{}")) or "", replacement)

    # Unlike Python, Go passes over an empty match right after another match.
    ends = {match.end() for match in _regex(pattern).finditer(text) if match[0]}
    return _regex(pattern).sub(
        lambda match: expanded(match) if match[0] or match.end() not in ends else "", text
    )


def _compared(compare: Callable[[Any, Any], bool], value: object, *others: object) -> bool:
    if any(type(other) is not type(value) for other in others):
        raise TemplateError("it compares values of two types; Go needs 5.0, not 5, beside $value")
    return any(compare(value, other) for other in others)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_compared, getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": lambda *values: next((value for value in values if not value), values[-1]),
    "or": lambda *values: next(filter(None, values), values[-1]),
    "not": operator.not_,
    "index": _index,
    "printf": _printf,
    "toUpper": str.upper,
    "toLower": str.lower,
    "match": lambda pattern, text: bool(_regex(pattern).search(text)),
    "reReplaceAll": _replaced,
    "stripPort": lambda text: re.sub(r"^\[(.*)\]:[^:]*$|^([^:]*):[^:]*$", r"\1\2", text),
    "humanize": partial(_humanized, list("kMGTPEZY"), "munpfazy", 1000),
    "humanize1024": partial(_humanized, [f"{letter}i" for letter in "kMGTPEZY"], "", 1024),
    "humanizePercentage": lambda value: _printf("%.4g%%", float(value) * 100),
}
