"""Changes a rule's numbers in the text of its file, and no other character."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations, islice
from operator import getitem
from typing import Any, NamedTuple

import yaml

from alarmbench.formats.documents import Document, KeyPath
from alarmbench.model.errors import InputError
from alarmbench.model.source import Source
from alarmbench.replaying.outline import Term, outline

_MOST_TRIES = 200


class Edit(NamedTuple):
    path: KeyPath  # of the rule in its file
    expression: Term
    places: Sequence[Term]  # where the expression has the number that changes, in order
    number: str
    durations: Mapping[str, str]


def edited(text: str, edit: Edit) -> str | None:
    """Return None if that rule alone cannot be changed, as when others share its lines through an anchor."""
    source = edit.expression.source
    for place in reversed(edit.places):
        source = source[: place.start] + edit.number + source[place.end :]
    with suppress(yaml.YAMLError, InputError, LookupError, TypeError, ValueError):
        wanted = _content(text)
        (rule := reduce(getitem, edit.path, wanted)).update(edit.durations)
        for key, value in edit.durations.items():
            text = _with_duration(text, _node(text, edit.path), key, value)
        for candidate in islice(_with_numbers(text, edit), _MOST_TRIES):
            found = _content(candidate)
            rule["expr"] = reduce(getitem, edit.path, found)["expr"]
            if found == wanted and outline(rule["expr"]).source == source:
                return candidate
    return None


def _content(text: str) -> Any:
    """Going through JSON parts what the file shares by anchors."""
    return json.loads(json.dumps(Document(Source(""), text, is_json=False).content))


def _node(text: str, path: KeyPath) -> yaml.Node:
    """Only the loader written in Python counts its positions in characters."""
    documents = [node for node in yaml.compose_all(text, yaml.SafeLoader) if not node.tag.endswith(":null")]
    node = documents[0] if len(documents) == 1 else yaml.SequenceNode("", documents)
    for step in path:
        node = (
            node.value[step]
            if isinstance(step, int)
            else {key.value: value for key, value in node.value}[step]
        )
    return node


def _with_duration(text: str, rule: yaml.Node, name: str, duration: str) -> str:
    keys = [key.value for key, _ in rule.value]
    if name in keys:
        old = rule.value[keys.index(name)][1]
        quote = old.style if old.style in ("'", '"') else ""
        return f"{text[: old.start_mark.index]}{quote}{duration}{quote}{text[old.end_mark.index :]}"
    # A new key takes the place of the one after expr and for, which moves down with its indentation.
    following = min(
        max(keys.index(key) for key in ("expr", "for") if key in keys or key == "expr") + 1, len(keys) - 1
    )
    mark = rule.value[following][0].start_mark
    line_end = "\r\n" if "\r\n" in text else "\n"
    entry = (
        f'"{name}": "{duration}", '
        if getattr(rule, "flow_style", False)
        else f"{name}: {duration}{line_end}{' ' * mark.column}"
    )
    return text[: mark.index] + entry + text[mark.index :]


def _with_numbers(text: str, edit: Edit) -> Iterator[str]:
    """Yield the text with the number changed in each choice of the places that look like it."""
    if not edit.places:
        yield text
        return
    expression = _node(text, (*edit.path, "expr"))
    pattern = re.compile(
        r"(?<![\w.])" + r"\s+".join(map(re.escape, edit.places[0].text.split())) + r"(?![\w.])"
    )
    alike = list(pattern.finditer(text, expression.start_mark.index, expression.end_mark.index))
    for chosen in combinations(reversed(alike), len(edit.places)):
        candidate = text
        for found in chosen:
            candidate = candidate[: found.start()] + edit.number + candidate[found.end() :]
        yield candidate
