"""The alert transitions among Grafana's annotations."""

import re

from alarmbench.formats.alarms.listing import Alarm, Records, tabulated
from alarmbench.formats.grafana import is_transition, on_limit
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.errors import refusal
from alarmbench.model.source import Source

_FIRING = ("alerting", "recovering")  # an alert recovers while it is kept firing


def read_transitions(source: Source, records: Records, reading: Reading) -> Table:
    transitions = [(position, record) for position, record in records if is_transition(record)]
    if not transitions:
        raise refusal(
            source.path, "Grafana annotations with no alert transition", "People's annotations go to --truth"
        )
    times = Times((record["time"] for _, record in transitions), reading.times)
    transitions.sort(key=lambda pair: (times[pair[1]["time"]], pair[1]["id"].integer()))

    alarms: list[Alarm] = []
    latest: dict[object, Alarm | None] = {}  # of each alert instance, while it fires
    for position, record in transitions:
        labels, moment = _labels(record), times[record["time"]]
        key = (record["alertId"].text(), *sorted(labels.items()))
        if key not in latest and _fires(record["prevState"]):
            latest[key] = Alarm(position, None, None, labels)
        current = latest.get(key)
        if current and not _fires(record["newState"]):
            alarms.append(Alarm(current.position, current.start, moment, labels))
        latest[key] = (
            (current or Alarm(position, moment, None, labels)) if _fires(record["newState"]) else None
        )
    alarms += filter(None, latest.values())
    return tabulated(source, alarms, reading, on_limit([record for _, record in records]))


def _fires(state: Node) -> bool:
    """A reason may follow, as in "Alerting (NoData)"."""
    return (state.text() or "").lower().partition(" ")[0] in _FIRING


def _labels(record: Node) -> dict[str, str]:
    """Unified alerting writes "TITLE {name=value, ...} - VALUES"; older alerts have no labels."""
    match = re.match(r"(.*?) \{([^\s=]+=.*)?\} - ", record["text"].text() or "", re.DOTALL)
    if not match:
        return {"alertname": record["alertName"].text() or f"alert-{record['alertId'].text()}"}
    pairs = (pair.partition("=") for pair in re.split(r", (?=[^\s=,]+=)", match[2] or "") if pair)
    return {"alertname": match[1]} | {name: value for name, _, value in pairs if value}
