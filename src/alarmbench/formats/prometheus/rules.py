"""Alerting and recording rules, from the files that teams keep or from the server that has loaded them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from alarmbench.formats.documents import DOCUMENT_EXTENSIONS, Document
from alarmbench.formats.durations import parse_duration
from alarmbench.formats.nodes import Node
from alarmbench.formats.text import extension, visible_files
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.words import listing, quoted

_RULE_KEYS = ("alert", "record", "expr", "for", "keep_firing_for", "labels", "annotations")
_VMALERT_RULE_KEYS = ("debug", "update_entries_limit")
_OFFSET_KEYS = ("query_offset", "evaluation_delay", "eval_delay")  # Prometheus's, Mimir's and vmalert's
_GROUP_KEYS = ("name", "rules", "interval", "limit", "labels", "type", *_OFFSET_KEYS)
_SOURCE_KEYS = ("source_tenants", "tenant", "headers", "params")  # they choose which data a group reads
_OTHER_GROUP_KEYS = (*_SOURCE_KEYS, "eval_offset")
_DURATION = re.compile(r"(?:(\d{1,4})y)?((?:\d+w)?(?:\d+d)?(?:\d+h)?(?:\d+m)?(?:\d+s)?(?:\d+ms)?)")


@dataclass(frozen=True, eq=False)
class Group:
    interval: int = 0  # 0 where it sets none
    query_offset: int = 0
    limit: int = 0
    source_keys: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    node: Node  # finds its line on demand, which takes a second pass over the file
    position: int = 0  # in its group
    expression: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    hold: int = 0  # `for`
    keep_firing: int = 0
    group: Group = field(default_factory=Group)
    fault: InputError | None = None  # why it could not be read
    file: str = ""

    @property
    def where(self) -> str:
        return f"{self.node.where}, rule {quoted(self.name)}"


@dataclass
class RuleSet:
    alerts: list[Rule] = field(default_factory=list)
    recordings: list[Rule] = field(default_factory=list)
    ignored_keys: set[str] = field(default_factory=set)
    passed_over: list[str] = field(default_factory=list)  # files and documents that hold no rules

    @property
    def notes(self) -> list[str]:
        keys = f"These keys are not Prometheus's own, and were ignored: {listing(sorted(self.ignored_keys))}."
        files = f"No rules were read from {listing(self.passed_over)}."
        return [keys] * bool(self.ignored_keys) + [files] * bool(self.passed_over)


def read_rules(sources: Sequence[Path]) -> RuleSet:
    """Read files, and the YAML, JSON and .rules files in folders."""
    paths, rules = dict[Path, Path](), RuleSet()
    for source in sources:
        for path in visible_files(source) if source.is_dir() else [source]:
            if path == source or extension(path) in (*DOCUMENT_EXTENSIONS, ".rules", ".rule"):
                paths.setdefault(path.resolve(), path)
            else:
                rules.passed_over.append(str(path))
    for path in paths.values():
        document = Document.of(path)
        parts = list(_parts(Node(document.content, document.at)))
        if path in sources and not any(part.has("groups") for part in parts):
            remedy = "Give a rule file with the top-level key 'groups', or a PrometheusRule"
            raise refusal(str(path), "no groups of rules", remedy)
        for part in parts:
            if part.has("groups"):
                _add_groups(rules, part, str(path))
            else:
                rules.passed_over.append(part.where if len(parts) > 1 else str(path))
    return _with_alerts(rules, listing(sources))


def read_loaded_rules(data: Node) -> RuleSet:
    """Read the `data` of /api/v1/rules."""
    _add_groups(rules := RuleSet(), data)
    return _with_alerts(rules, data.where)


def _with_alerts(rules: RuleSet, where: str) -> RuleSet:
    if not rules.alerts:
        raise refusal(where, "no alerting rule", "Give a rule file in which a rule has 'alert' and 'expr'")
    return rules


def _parts(node: Node) -> Iterator[Node]:
    """Yield what could hold groups: each document, item of a List, resource's spec or API answer's data."""
    if isinstance(node.value, list):
        for document in node.elements():
            yield from _parts(document)
    elif node.has("kind", "items"):
        yield from _parts(node["items"])
    else:
        yield node["spec"] if node.has("kind", "spec") else node["data"] if node.has("status") else node


def _add_groups(rules: RuleSet, holder: Node, file: str = "") -> None:
    names = Counter(group["name"].text() for group in holder["groups"].elements() if not group.has("file"))
    for group in holder["groups"].elements():
        if group.has("file"):
            group = _as_in_a_file(group)
        settings: Group | InputError
        try:
            settings = _group(group, names, rules.ignored_keys)
        except InputError as error:
            settings = error
        for position, node in enumerate(group["rules"].elements()):
            name = node["record"].text() or node["alert"].text() or "unnamed"
            try:
                rule = _rule(node, position, settings, group, rules.ignored_keys)
            except InputError as error:
                rule = Rule(name, node, fault=error)
            (rules.recordings if node.has("record") else rules.alerts).append(replace(rule, file=file))


def _as_in_a_file(group: Node) -> Node:
    """The API names the keys differently, and gives durations in seconds."""

    def duration(node: Node) -> str:
        text = node.text() or "0"
        return f"{round(float(text) * 1000)}ms" if re.fullmatch(r"\d{1,12}(\.\d+)?", text) else text

    rules = [
        {
            "record" if rule["type"].text() == "recording" else "alert": rule["name"].value,
            "expr": rule["query"].value,
            "for": duration(rule["duration"]),
            "keep_firing_for": duration(
                rule["keepFiringFor" if rule.has("keepFiringFor") else "keep_firing_for"]
            ),
            "labels": rule["labels"].value,
        }
        for rule in group["rules"].elements()
    ]
    kept = {key: group[key].value for key in ("limit", "type")}
    return Node({"interval": duration(group["interval"]), "rules": rules, **kept}, group.locate, group.path)


def _group(group: Node, names: Counter[str | None], ignored_keys: set[str]) -> Group:
    if (name := group["name"].text()) and names[name] > 1:
        raise group.refusal(f"two groups of the file are named {quoted(name)}", "Rename one")
    for key, value in group.fields().items():
        if key not in _GROUP_KEYS:
            if key not in _OTHER_GROUP_KEYS and (near := get_close_matches(key.lower(), _GROUP_KEYS, 1, 0.8)):
                raise value.refusal(f"{quoted(key)} is not a known key", f"Rename it to {near[0]!r}")
            ignored_keys.add(key)
    if (kind := group["type"].text() or "prometheus") != "prometheus":
        raise group["type"].refusal(f"the group's queries are {quoted(kind)}, not PromQL", "Leave it out")
    return Group(
        interval=duration_of(group["interval"]),
        query_offset=next(filter(None, (duration_of(group[key]) for key in _OFFSET_KEYS)), 0),
        limit=group["limit"].integer(),
        source_keys=tuple(key for key in _SOURCE_KEYS if group[key].value),
    )


def _rule(
    node: Node, position: int, settings: Group | InputError, group: Node, ignored_keys: set[str]
) -> Rule:
    if isinstance(settings, InputError):
        raise settings
    for key, value in node.fields().items():
        if key in _VMALERT_RULE_KEYS:
            ignored_keys.add(key)
        elif key not in _RULE_KEYS:
            near = get_close_matches(key.lower(), _RULE_KEYS, 1)
            remedy = f"Rename it to {near[0]!r}, or remove it" if near else "Remove it"
            raise value.refusal(f"{quoted(key)} is not a known key", remedy)
    for key in ("alert", "for", "keep_firing_for", "annotations"):
        if node.has("record") and node[key].value not in (None, "0ms"):
            raise node[key].refusal(f"a recording rule takes no {quoted(key)}", "Remove it")
    node["expr"].required()
    labels = group["labels"].fields() | node["labels"].fields()
    return Rule(
        name=node["record" if node.has("record") else "alert"].required(),
        node=node,
        position=position,
        expression=str(node["expr"].value),
        labels={
            key: value.value if isinstance(value.value, str) else value.text() or ""
            for key, value in labels.items()
        },
        hold=duration_of(node["for"]),
        keep_firing=duration_of(node["keep_firing_for"]),
        group=settings,
    )


def duration_of(node: Node) -> int:
    if (duration := read_duration(text := node.text() or "0")) is None:
        raise node.refusal(f"{quoted(text)} is not a Prometheus duration", "Write it like 30s, 5m or 1h30m")
    return duration


def read_duration(text: str) -> int | None:
    """As strict as Prometheus, so that a rule that it would not load gets no figures."""
    if not (match := _DURATION.fullmatch("0s" if text == "0" else text)) or not text:
        return None
    spelled = f"{365 * int(match[1])}d{match[2]}" if match[1] else match[2]
    with suppress(InputError):
        return parse_duration("", spelled, allows_zero=True)
    return None
