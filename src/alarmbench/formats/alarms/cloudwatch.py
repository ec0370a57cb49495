"""What `aws cloudwatch describe-alarm-history` prints."""

import re

from alarmbench.formats.alarms.changes import Change, alarms_of, on_other_states
from alarmbench.formats.alarms.listing import Records, tabulated
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.source import Caveat, Source

_STATE = "(OK|ALARM|INSUFFICIENT_DATA)"


def is_alarm_history(record: Node) -> bool:
    return record.has("AlarmHistoryItems") or record.has("HistoryItemType")


def read_alarm_history(source: Source, records: Records, reading: Reading) -> Table:
    items = [
        (position, item)
        for position, page in records
        for item in (page["AlarmHistoryItems"].elements() if page.has("AlarmHistoryItems") else [page])
        if item["HistoryItemType"].required() == "StateUpdate"  # the others are actions and edits
    ]
    times, changes, others = Times((item["Timestamp"] for _, item in items), reading.times), [], []
    for position, item in items:
        if not (states := re.search(f"{_STATE} to {_STATE}", item["HistorySummary"].required())):
            raise item["HistorySummary"].refusal("it names no two states")
        labels = {"alertname": item["AlarmName"].required()}
        changes.append(
            Change(position, times[item["Timestamp"]], states[2] == "ALARM", labels, states[1] == "ALARM")
        )
        others += [states[2]] * (states[2] == "INSUFFICIENT_DATA")
    caveats = list(on_other_states(others))
    if records[-1][1]["NextToken"].text():
        caveats.append(Caveat("It has a NextToken, so more pages follow.", "Export all of them.", "partial"))
    return tabulated(source, alarms_of(sorted(changes, key=lambda change: change.moment)), reading, caveats)
