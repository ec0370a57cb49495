"""Alerts from a log of their changes of state."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alarmbench.formats import cells
from alarmbench.formats.alarms.listing import Alarm, tabulated
from alarmbench.formats.reading import Reading
from alarmbench.formats.series import label_columns_of, series_keys
from alarmbench.formats.table import Table
from alarmbench.formats.times import parse_times
from alarmbench.model import limits
from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat
from alarmbench.model.words import listing, plural, quoted

STATE_COLUMNS = ("state", "status", "new_state", "newstate", "alert_state", "alertstate", "transition")
_FIRING = {"firing", "alerting", "alarm", "alert", "problem", "triggered", "open", "critical", "warning"}
_QUIET = {"resolved", "ok", "normal", "recovered", "closed", "cleared", "inactive", "pending"}
_UNCHANGED = {"acknowledged", "ack"}  # someone is on it, and it still fires
_FEWEST_CHANGES, _MOST_ROWS = 4, 2_000_000


class Change(NamedTuple):
    position: int  # of its record in the file
    moment: int
    fires: bool
    labels: Mapping[str, str]
    fired_before: bool = False
    rule: Hashable = None  # what else than the labels tells alerts apart


def alarms_of(changes: Iterable[Change]) -> list[Alarm]:
    """The changes must be in the order of time."""
    alarms: list[Alarm] = []
    current: dict[Hashable, Alarm | None] = {}  # of each alert, while it fires
    for change in changes:
        key = (change.rule, *sorted(change.labels.items()))
        alarm = current.get(
            key, Alarm(change.position, None, None, change.labels) if change.fired_before else None
        )
        if alarm and not change.fires:
            alarms.append(replace(alarm, end=change.moment))
        current[key] = (
            (alarm or Alarm(change.position, change.moment, None, change.labels)) if change.fires else None
        )
    return [*alarms, *filter(None, current.values())]


def on_other_states(states: Iterable[str]) -> Iterator[Caveat]:
    if counts := Counter(states):
        named = listing([f"{state} ({plural(count, 'time')})" for state, count in counts.most_common()])
        yield Caveat(
            f"These states count as not firing: {named}.", "If they notify someone, add them as alerts."
        )


def from_log(table: Table, reading: Reading) -> Table | None:
    """Read a table whose rows are changes of state. Return None if they are windows, or anything else."""
    if not (state := _state_column(table)):
        return None
    words, codes = cells.names(table, state)
    meanings = [word.casefold() for word in words]
    has_words = not _FIRING.isdisjoint(meanings) and not _QUIET.isdisjoint(meanings)
    if not has_words and not (state == "flag" and len(words) == 2 and 0.25 <= codes.mean() <= 0.75):
        return None
    others = [name for name in table.names if name not in ("time", "signal", state, *STATE_COLUMNS)]
    keys = series_keys(table, label_columns_of(table, others), limits.WINDOWS)
    (instants,), clock = parse_times([table.column("time")], table.at, reading.times)
    table.refuse_first(instants.is_null(), instants.alias("time"), "is empty", "Give every row a time")
    time = instants.to_numpy()
    fires = np.isin(meanings, list(_FIRING))[codes] if has_words else cells.flags(table, state)[0]
    if not has_words and not _are_changes(time, keys.of_row, fires):
        return None
    if has_words and "" in words:
        raise refusal(table.at(int(codes.argmin())), f"{state} is empty", "Give every row a state")

    lines = np.arange(1, table.height + 1) if table.lines is None else table.lines
    # Of two changes at one time, the later in the file's own direction stands.
    rows = np.lexsort((-lines if time[0] > time[-1] else lines, time))
    rows = rows[~np.isin(meanings, list(_UNCHANGED))[codes[rows]]]
    changes = (
        Change(line, moment, is_firing, dict(keys.series[number].dimensions), rule=keys.series[number].signal)
        for line, moment, is_firing, number in zip(
            *(column[rows].tolist() for column in (lines, time, fires, keys.of_row)), strict=True
        )
    )
    signal_at = {
        line: keys.series[number].signal
        for line, number in zip(lines.tolist(), keys.of_row.tolist(), strict=True)
    }
    alarms = [
        replace(alarm, roles={"signal": signal_at[alarm.position]} if "signal" in table.names else {})
        for alarm in alarms_of(changes)
    ]
    firing = listing([quoted(words[code]) for code in np.unique(codes[fires]).tolist()], last="or")
    message = f"Its rows were read as changes of state: an alert lasts from {firing} until another state."
    unknown = ~np.isin(meanings, list(_FIRING | _QUIET | _UNCHANGED)) & has_words
    caveats = [
        Caveat(message, "If they are windows, add the rows between them."),
        *on_other_states(words[code] for code in codes[unknown[codes]].tolist()),
    ]
    return tabulated(replace(table.source, clock=clock), alarms, reading, caveats)


def _state_column(table: Table) -> str | None:
    if "time" not in table.names or not {"score", "end", "decided_at", "label"}.isdisjoint(table.names):
        return None
    state = next((name for name in ("flag", *STATE_COLUMNS) if name in table.names), None)
    return state if state and 0 < table.height <= _MOST_ROWS and cells.is_plain(table.dtype(state)) else None


def _are_changes(time: Ints, series: Ints, fires: Bools) -> bool:
    """Tell whether nearly every row undoes the one before, at no regular step."""
    order = np.lexsort((time, series))
    follows = np.diff(series[order].astype(np.int64)) == 0
    steps, flips = np.diff(time[order])[follows], np.diff(fires[order])[follows]
    if len(steps) < _FEWEST_CHANGES - 1 or flips.mean() < 0.9:
        return False
    return bool((np.abs(steps - np.median(steps)) <= 0.1 * np.median(steps)).mean() < 0.9)
