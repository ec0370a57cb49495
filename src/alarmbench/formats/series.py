"""Which series each row of a table belongs to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from alarmbench.formats import cells
from alarmbench.formats.columns import FREE_TEXT
from alarmbench.formats.table import Table
from alarmbench.model import limits
from alarmbench.model.arrays import Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, Series


@dataclass(frozen=True)
class SeriesKeys:
    dimensions: tuple[str, ...]
    series: tuple[Series, ...]  # sorted
    of_row: Ints


def series_keys(table: Table, dimensions: list[str]) -> SeriesKeys:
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
            table.source.path, len(pairs), limits.SIGNALS if name == "signal" else limits.SERIES, what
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
    if not others or not _has_repeats(keys.of_row, time):
        return [], None
    usable = {
        name: column
        for name in others
        if not (column := table.column(name)).dtype.is_nested() and column.dtype != pl.Object
    }
    variety = {name: column.n_unique() for name, column in usable.items()}

    def distinct(names: list[str]) -> int:
        columns = [pl.Series(keys.of_row), pl.Series(time), *(usable[name] for name in names)]
        return pl.DataFrame({str(number): column for number, column in enumerate(columns)}).n_unique()

    # A column with a new value on most rows identifies rows, not series.
    recurring = sorted(
        (name for name in usable if 1 < variety[name] <= table.height / 2),
        key=lambda name: (-variety[name], name),
    )
    needed = [name for name in recurring if name not in FREE_TEXT and cells.is_text(table, name)]
    reached = distinct(needed)
    for name in list(needed):
        if distinct(fewer := [other for other in needed if other != name]) == reached:
            needed = fewer
    if reached == table.height:
        return needed, None
    spare = (name for name in reversed(recurring) if name not in needed)
    return needed, next((name for name in spare if distinct([*needed, name]) == table.height), None)


def _has_repeats(series: Ints, time: Ints) -> bool:
    order = series.argsort(kind="stable")
    if ((np.diff(time[order]) > 0) | (np.diff(series[order]) > 0)).all():
        return False
    return pl.DataFrame({"series": series, "time": time}).n_unique() < len(time)
