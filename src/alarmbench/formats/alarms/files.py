"""Tells which tool wrote some JSON records, by the first of them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice

from alarmbench.formats.alarms.alertmanager import is_notification, read_notifications
from alarmbench.formats.alarms.cloudwatch import is_alarm_history, read_alarm_history
from alarmbench.formats.alarms.grafana import read_transitions
from alarmbench.formats.alarms.listing import Records as Listed
from alarmbench.formats.alarms.listing import on_odd_records
from alarmbench.formats.alarms.nmop import read_detections
from alarmbench.formats.alarms.prometheus import read_alerts
from alarmbench.formats.grafana import is_annotation
from alarmbench.formats.nmop import is_relevant_state
from alarmbench.formats.nodes import Node
from alarmbench.formats.prometheus.results import is_result
from alarmbench.formats.reading import Reading
from alarmbench.formats.records import Records, table_of_records
from alarmbench.formats.table import Table
from alarmbench.model.errors import InputError
from alarmbench.model.source import Source

_READERS: dict[Callable[[Node], bool], Callable[[Source, Listed, Reading], Table]] = {
    is_result: read_alerts,
    is_notification: read_notifications,
    is_alarm_history: read_alarm_history,
    is_relevant_state: read_detections,
    is_annotation: read_transitions,
}


def alarm_table(reading: Reading, source: Source, records: Records) -> Table:
    """Records that no tool claims are rows."""
    first = list(islice(records, 1))
    for recognises, reader in _READERS.items():
        if first and recognises(first[0][1]):
            return reader(*_readable(source, first, records), reading)
    return table_of_records(source, chain(first, records))


def _readable(source: Source, first: Listed, rest: Records) -> tuple[Source, Listed]:
    """Pass over the lines of a webhook's log that are not JSON, as when its writer was stopped."""
    records, odd = list(first), list[InputError]()
    while True:
        try:
            records.extend(rest)
            break
        except InputError as error:
            if not is_notification(first[0][1]):  # any other line holds many alerts
                raise
            odd.append(error)
    return replace(source, caveats=tuple(on_odd_records(odd, len(records) + len(odd)))), records
