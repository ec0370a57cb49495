"""Grafana's annotations API returns people's notes and alert transitions in one list."""

from collections.abc import Sequence

from alarmbench.formats.nodes import Node
from alarmbench.model.source import Caveat

_DEFAULT_LIMIT = 100


def is_annotation(record: Node) -> bool:
    marks = ("alertId", "dashboardId", "dashboardUID", "panelId", "timeEnd", "newState")
    return record.has("time") and (any(map(record.has, marks)) or record.has("text", "tags"))


def is_transition(record: Node) -> bool:
    return bool(record["newState"].text())


def on_limit(records: Sequence[Node]) -> list[Caveat]:
    message = (
        f"It has exactly {_DEFAULT_LIMIT} rows, the most that Grafana returns by default, "
        "so older ones may be missing."
    )
    return [Caveat(message, "Export it with a higher limit.")] if len(records) == _DEFAULT_LIMIT else []
