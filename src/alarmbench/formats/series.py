"""Which series each row of a table belongs to."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from alarmbench.formats import cells
from alarmbench.formats.columns import FREE_TEXT, PLACES, RECEIVER
from alarmbench.formats.table import Table
from alarmbench.model import limits
from alarmbench.model.arrays import Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, RULE_LABELS, SEVERITY_LABELS, Series

_IDS = re.compile(r"(alert_|alarm_|event_)?(id|uid|uuid)|fingerprint|.*url")
_NUMBERS = re.compile(r"(.*_)?(id|key|no|number|ref|ticket)")  # ids too, unless their values recur
_TIME = re.compile(r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(,? |T)\d|(\d+ ?[dhms] ?)+$|\d+:\d\d(:\d\d)?$")
_ALWAYS_FEW = 10  # values; in a short file they need not recur


@dataclass(frozen=True)
class SeriesKeys:
    dimensions: tuple[str, ...]
    series: tuple[Series, ...]  # sorted
    of_row: Ints


def series_keys(table: Table, dimensions: list[str], most: int | None = None) -> SeriesKeys:
    of_row: Ints = np.zeros(table.height, dtype=np.int32)
    keys: list[tuple[str, ...]] = [()] if table.height else []
    columns = [name for name in ("signal", *sorted(dimensions)) if name in table.names]
    for name in columns:
        values, codes = cells.names(table, name)
        if name == "signal" and "" in values:
            raise refusal(table.at(int(codes.argmin())), "signal is empty", "Name the signal on every row")
        pairs, of_row = _distinct(of_row.astype(np.int64) * len(values) + codes, len(keys) * len(values))
        what = "signals" if name == "signal" else f"series, once {name} is taken as a dimension"
        limits.enforce(
            table.source.path, len(pairs), limits.SIGNALS if name == "signal" else most or limits.SERIES, what
        )
        keys = [(*keys[pair // len(values)], values[pair % len(values)]) for pair in pairs.tolist()]

    found = []
    for key in keys:
        named = {name: value for name, value in zip(columns, key, strict=True) if value}
        found.append(Series(named.pop("signal", DEFAULT_SIGNAL), tuple(named.items())))
    order = sorted(range(len(found)), key=found.__getitem__)
    ranks = np.argsort(order).astype(np.min_scalar_type(len(found)))
    return SeriesKeys(tuple(sorted(dimensions)), tuple(found[number] for number in order), ranks[of_row])


def _distinct(codes: Ints, bound: int) -> tuple[Ints, Ints]:
    """The distinct codes, and each row's index into them. Counting is quicker than sorting."""
    if bound > len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.bincount(codes, minlength=bound) > 0
    return np.flatnonzero(present), (present.cumsum(dtype=np.int32) - 1)[codes]


def telling_columns(
    table: Table, others: list[str], keys: SeriesKeys, time: Ints
) -> tuple[list[str], str | None]:
    """The text columns needed to tell apart rows of one time, and another that would tell the rest apart."""
    if not others or _count_distinct(time, [keys.of_row]) == table.height:
        return [], None
    text = [name for name in others if name not in FREE_TEXT and cells.is_text(table, name)]
    codes = _recurring(table, text)

    def distinct(names: list[str]) -> int:
        return _count_distinct(time, [keys.of_row, *(codes[name] for name in names)])

    needed = sorted(codes, key=lambda name: (-int(codes[name].max()), name))
    reached = distinct(needed)
    for name in list(needed):
        if distinct(fewer := [other for other in needed if other != name]) == reached:
            needed = fewer
    if reached == table.height:
        return needed, None
    spare = _recurring(table, sorted(set(others) - set(text)))
    codes |= spare
    telling = [name for name in spare if distinct([*needed, name]) == table.height]
    return needed, min(telling, key=lambda name: int(codes[name].max()), default=None)


def _recurring(table: Table, names: list[str]) -> dict[str, Ints]:
    """Each row's value as a code. A column with a new value on most rows identifies rows, not series."""
    codes: dict[str, Ints] = {}
    most = max(table.height / 2, _ALWAYS_FEW)
    for name in names:
        # Counting first spares a column of measurements from being spelled out.
        if cells.is_plain(table.dtype(name)) and (
            table.dtype(name) == pl.String or table.column(name).n_unique() <= most
        ):
            values, of_row = cells.names(table, name)
            codes |= {name: of_row} if 1 < len(values) <= most else {}
    return codes


def _count_distinct(time: Ints, codes: list[Ints]) -> int:
    """Packs each row into one number, because those sort many times faster than rows hash."""
    packed = time - time.min()
    for column in codes:
        if (variety := int(column.max()) + 1) > 1:
            if (int(packed.max()) + 1) * variety >= 2**63:
                packed = np.unique(packed, return_inverse=True)[1]
            packed *= variety
            packed += column
    if (packed[1:] < packed[:-1]).any():
        packed.sort()
    return 1 + int(np.count_nonzero(packed[1:] != packed[:-1]))


def label_columns_of(table: Table, others: list[str], certain: Collection[str] = ()) -> list[str]:
    """Return the labels among an alarm list's columns: places and recurring text, but no ids or prose."""

    def is_label(name: str) -> bool:
        if name == RECEIVER:
            return False
        if table.holds_labels or name in (*certain, *RULE_LABELS, *SEVERITY_LABELS) or PLACES.fullmatch(name):
            return cells.is_plain(table.dtype(name))
        if _IDS.fullmatch(name) or not cells.is_text(table, name) or cells.is_free_text(table, name):
            return False
        values, codes = cells.names(table, name)
        filled = np.count_nonzero(codes) if "" in values else table.height
        distinct = [value for value in values if value]
        most = filled / 2 if _NUMBERS.fullmatch(name) else max(0.9 * filled, _ALWAYS_FEW)
        return len(distinct) <= most and not all(map(_TIME.match, distinct))

    return list(filter(is_label, others))


def severity_columns_of(table: Table, others: list[str]) -> list[str]:
    """Return the columns of window output that give its alerts a severity. Many values are a measurement."""
    return [
        name
        for name in others
        if name in SEVERITY_LABELS
        and cells.is_plain(table.dtype(name))
        and table.column(name).n_unique() <= _ALWAYS_FEW
    ]
