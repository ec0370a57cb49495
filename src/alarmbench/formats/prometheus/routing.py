"""What an Alertmanager's configuration says of who is notified, and when. Its secrets are never read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alarmbench.formats.columns import label_columns
from alarmbench.formats.documents import Document
from alarmbench.formats.nodes import Node
from alarmbench.formats.prometheus.rules import duration_of
from alarmbench.formats.prometheus.time_intervals import TimeInterval, read_time_intervals
from alarmbench.formats.selection import Condition, read_conditions
from alarmbench.model.errors import refusal
from alarmbench.model.time import HOUR, MINUTE, SECOND
from alarmbench.model.words import listing, quoted

_MATCHER_KEYS = ("match", "match_re", "matchers")
_DURATIONS = ("group_wait", "group_interval", "repeat_interval")
_TIMES = ("mute_time_intervals", "active_time_intervals")
_ROUTE_KEYS = ("receiver", "group_by", "continue", "routes", *_MATCHER_KEYS, *_DURATIONS, *_TIMES)
_INHIBITION_KEYS = (
    "name",
    "equal",
    *(f"{side}_{key}" for side in ("source", "target") for key in _MATCHER_KEYS),
)
_RETENTION = 120 * HOUR  # after which Alertmanager forgets a notification, and so sends it again
_SILENT_ON_RESOLUTION = ("email_configs", "slack_configs", "wechat_configs", "rocketchat_configs")


@dataclass(frozen=True, eq=False)
class Route:
    """The defaults are Alertmanager's."""

    receiver: str
    group_by: tuple[str, ...] | None = ()  # None groups by every label
    group_wait: int = 30 * SECOND
    group_interval: int = 5 * MINUTE
    repeat_interval: int = 4 * HOUR
    matchers: tuple[Condition, ...] = ()
    continues: bool = False
    mute_time_intervals: tuple[TimeInterval, ...] = ()
    active_time_intervals: tuple[TimeInterval, ...] | None = None  # None is always
    routes: tuple["Route", ...] = ()

    def walk(self) -> Iterator["Route"]:
        yield self
        for route in self.routes:
            yield from route.walk()


@dataclass(frozen=True)
class Inhibition:
    source: tuple[Condition, ...]
    target: tuple[Condition, ...]
    equal: tuple[str, ...]


@dataclass(frozen=True)
class Routing:
    root: Route
    inhibitions: tuple[Inhibition, ...]
    pagers: Mapping[str, bool]  # each receiver that pages, and whether it is told of resolutions

    @property
    def routed_by(self) -> set[str]:
        return {condition.column for route in self.root.walk() for condition in route.matchers}

    @property
    def labels(self) -> set[str]:
        """Every label that it reads."""
        matched = (
            condition.column for rule in self.inhibitions for condition in (*rule.source, *rule.target)
        )
        compared = (
            *(rule.equal for rule in self.inhibitions),
            *(route.group_by or () for route in self.root.walk()),
        )
        return self.routed_by.union(matched, *compared)


def read_routing(path: Path, pagers: Sequence[str]) -> Routing:
    document = Document.of(path)
    config = Node(document.content, document.at)
    if not config.has("route", "receivers"):
        raise refusal(str(path), "no route and receivers at its top", "Give the file that Alertmanager loads")
    receivers = {receiver["name"].required(): receiver for receiver in config["receivers"].elements()}
    root = _route(config["route"], Route(config["route"]["receiver"].required()), read_time_intervals(config))
    used = sorted({route.receiver for route in root.walk()})
    if undefined := [name for name in used if name not in receivers]:
        raise refusal(str(path), f"no receiver is named {quoted(undefined[0])}", "Correct the route")
    if unknown := [name for name in pagers if name not in used]:
        cause = f"no route of {path} leads to {quoted(unknown[0])}"
        raise refusal("--pager", cause, f"Choose among {listing(used, 12)}")
    if not pagers:
        raise refusal(
            "--alertmanager", "it cannot tell who is paged", f"Add --pager, one of {listing(used, 12)}"
        )
    inhibitions = tuple(map(_inhibition, config["inhibit_rules"].elements()))
    return Routing(root, inhibitions, {name: _sends_resolved(receivers[name]) for name in pagers})


def column_of(label: str) -> str:
    return label_columns([label])[label]


def _route(node: Node, parent: Route, intervals: Mapping[str, tuple[TimeInterval, ...]]) -> Route:
    """A route inherits its receiver, its grouping and its three intervals, but not its times."""
    node.require_known(_ROUTE_KEYS)
    wait, interval, repeat = (
        getattr(parent, key) if node[key].value is None else duration_of(node[key]) for key in _DURATIONS
    )
    if not interval or not repeat:
        raise node.refusal("group_interval and repeat_interval cannot be zero", "Correct it")
    labels = [label.required() for label in node["group_by"].elements()]
    group_by = None if "..." in labels else tuple(map(column_of, labels))
    muted, active = (_times(node[key], intervals) for key in _TIMES)
    route = Route(
        receiver=node["receiver"].text() or parent.receiver,
        group_by=parent.group_by if node["group_by"].value is None else group_by,
        group_wait=wait,
        group_interval=interval,
        repeat_interval=min(repeat, _RETENTION),
        matchers=_matchers(node, ""),
        continues=_is_true(node["continue"], usually=False),
        mute_time_intervals=muted,
        active_time_intervals=active if node[_TIMES[1]].value else None,
    )
    return replace(
        route, routes=tuple(_route(child, route, intervals) for child in node["routes"].elements())
    )


def _times(names: Node, intervals: Mapping[str, tuple[TimeInterval, ...]]) -> tuple[TimeInterval, ...]:
    for name in names.elements():
        if name.required() not in intervals:
            raise name.refusal(f"no time interval is named {quoted(name.required())}", "Define it")
    return tuple(interval for name in names.elements() for interval in intervals[name.required()])


def _inhibition(node: Node) -> Inhibition:
    node.require_known(_INHIBITION_KEYS)
    equal = tuple(column_of(label.required()) for label in node["equal"].elements())
    return Inhibition(_matchers(node, "source_"), _matchers(node, "target_"), equal)


def _matchers(node: Node, prefix: str) -> tuple[Condition, ...]:
    conditions: list[Condition] = []
    for key, operator in (("match", "="), ("match_re", "=~")):
        for label, value in node[prefix + key].fields().items():
            escaped = re.sub(r'["\\]', r"\\\g<0>", value.text() or "")
            conditions += read_conditions(value.where, [f'{label}{operator}"{escaped}"'])
    for matcher in node[f"{prefix}matchers"].elements():
        conditions += read_conditions(matcher.where, [matcher.required()])
    return tuple(condition._replace(column=column_of(condition.column)) for condition in conditions)


def _sends_resolved(receiver: Node) -> bool:
    return any(
        _is_true(integration["send_resolved"], usually=kind not in _SILENT_ON_RESOLUTION)
        for kind, integrations in receiver.fields().items()
        if kind.endswith("_configs")
        for integration in integrations.elements()
    )


def _is_true(node: Node, *, usually: bool) -> bool:
    if (word := (node.text() or str(usually)).casefold()) not in ("true", "yes", "on", "false", "no", "off"):
        raise node.refusal(f"{quoted(word)} is neither true nor false", "Correct it")
    return word in ("true", "yes", "on")
