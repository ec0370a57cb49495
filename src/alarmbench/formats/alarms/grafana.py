"""The alert transitions among Grafana's annotations."""

import re

from alarmbench.formats.alarms.changes import Change, alarms_of, on_other_states
from alarmbench.formats.alarms.listing import Records, tabulated
from alarmbench.formats.grafana import is_transition, on_limit
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat, Source
from alarmbench.model.words import plural

_FIRING = ("alerting", "recovering")  # an alert recovers while it is kept firing
_QUIET = ("normal", "ok", "pending")


def read_transitions(source: Source, records: Records, reading: Reading) -> Table:
    transitions = [(position, record) for position, record in records if is_transition(record)]
    if not transitions:
        raise refusal(
            source.path, "Grafana annotations with no alert transition", "People's annotations go to --truth"
        )
    times = Times((record["time"] for _, record in transitions), reading.times)
    transitions.sort(key=lambda pair: (times[pair[1]["time"]], pair[1]["id"].integer()))

    changes = (
        Change(
            position,
            times[record["time"]],
            _fires(record["newState"]),
            _labels(record),
            _fires(record["prevState"]),
            record["alertId"].text(),
        )
        for position, record in transitions
    )
    states = (record["newState"].required() for _, record in transitions)
    caveats = [
        *on_limit([record for _, record in records]),
        *on_other_states(
            state for state in states if state.lower().partition(" ")[0] not in _FIRING + _QUIET
        ),
    ]
    if notes := len(records) - len(transitions):
        message = f"The figures leave out {plural(notes, 'annotation')} that people wrote."
        caveats.append(Caveat(message, "Give the file to --truth too, if they mark incidents."))
    return tabulated(source, alarms_of(changes), reading, caveats)


def _fires(state: Node) -> bool:
    """A reason may follow, as in "Alerting (NoData)"."""
    return (state.text() or "").lower().partition(" ")[0] in _FIRING


def _labels(record: Node) -> dict[str, str]:
    """Unified alerting writes "TITLE {name=value, ...} - VALUES"; older alerts have no labels."""
    match = re.match(r"(.*?) \{([^={}]+=.*)?\} -(?: |$)", record["text"].text() or "", re.DOTALL)
    if not match:
        return {"alertname": record["alertName"].text() or f"alert-{record['alertId'].text()}"}
    pairs = (pair.partition("=") for pair in re.split(r", (?=[^=,]+=)", match[2] or "") if pair)
    return {"alertname": match[1]} | {name: value for name, _, value in pairs if value}
