"""The alerting rules of a rule file, or of a Kubernetes PrometheusRule."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from alarmbench.formats.documents import Document
from alarmbench.formats.durations import parse_duration
from alarmbench.formats.nodes import Node
from alarmbench.model.words import quoted

_RULE_KEYS = ("alert", "record", "expr", "for", "keep_firing_for", "labels", "annotations")
_GROUP_KEYS = ("name", "rules", "interval", "limit", "labels", "query_offset")
_DURATION = re.compile(r"(?:(\d{1,4})y)?((?:\d+w)?(?:\d+d)?(?:\d+h)?(?:\d+m)?(?:\d+s)?(?:\d+ms)?)")


@dataclass(frozen=True)
class AlertRule:
    name: str
    where: str
    expression: str
    labels: dict[str, str]
    hold: int  # `for`
    keep_firing: int
    interval: int  # 0 where the group sets none
    query_offset: int
    limit: int


def read_rules(path: Path) -> tuple[list[AlertRule], list[str]]:
    """Also gives the names of the recording rules."""
    document = Document.of(path)
    root = Node(document.content, document.at)
    root = root["spec"] if root.has("kind", "spec") else root
    if not root.has("groups"):
        raise root.refusal(
            "no groups of rules", "Give a Prometheus rule file, with the top-level key 'groups'"
        )
    alerts, records = [], []
    for group in root["groups"].elements():
        _refuse_misspelt(group, _GROUP_KEYS, cutoff=0.8)  # Thanos and Mimir add keys of their own
        for rule in group["rules"].elements():
            _refuse_misspelt(rule, _RULE_KEYS, cutoff=0)
            if rule.has("record"):
                records.append(rule["record"].required())
            else:
                alerts.append(_alert(rule, group))
    if not alerts:
        raise root.refusal("no alerting rule", "Add a rule with the keys 'alert' and 'expr'")
    return alerts, records


def _refuse_misspelt(node: Node, known: tuple[str, ...], cutoff: float) -> None:
    for key, field in node.fields().items():
        if key not in known and (near := get_close_matches(key.lower(), known, 1, cutoff)):
            raise field.refusal(
                f"{quoted(key)} is not a known key", f"Rename it to {near[0]!r}, or remove it"
            )


def _alert(rule: Node, group: Node) -> AlertRule:
    name = rule["alert"].required()
    rule["expr"].required()
    return AlertRule(
        name=name,
        where=f"{rule.where}, rule {quoted(name)}",
        expression=str(rule["expr"].value),
        labels={
            key: field.text() or ""
            for node in (group, rule)
            for key, field in node["labels"].fields().items()
        },
        hold=_duration(rule["for"]),
        keep_firing=_duration(rule["keep_firing_for"]),
        interval=_duration(group["interval"]),
        query_offset=_duration(group["query_offset"]),
        limit=group["limit"].integer(),
    )


def _duration(node: Node) -> int:
    """As strict as Prometheus, so that a file that it would not load gets no figures."""
    text = node.text() or "0"
    match = _DURATION.fullmatch(text)
    if not match and text != "0":
        raise node.refusal(f"{quoted(text)} is not a Prometheus duration", "Write it like 30s, 5m or 1h30m")
    if not match or not re.search("[1-9]", text):
        return 0
    return parse_duration(node.where, f"{365 * int(match[1])}d{match[2]}" if match[1] else text)
