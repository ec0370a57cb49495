"""A table's cells as the columns of records."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from alarmbench.formats import cells
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.formats.text import visible_files
from alarmbench.formats.times import parse_times
from alarmbench.model.dataset import LABEL, TIME
from alarmbench.model.errors import refusal
from alarmbench.model.words import listing, quoted


def files_in(sources: Sequence[Path], pattern: str, wanted: str, *, any_name: bool = True) -> list[Path]:
    """Those whose path matches. With `any_name`, a file that was given by name need not."""
    found: dict[Path, Path] = {}
    for source in sources:
        for path in visible_files(source):
            if (any_name and path == source) or re.search(pattern, path.as_posix(), re.IGNORECASE):
                found.setdefault(path.resolve(), path)
    if not found:
        raise refusal(
            listing([str(source) for source in sources]),
            f"it holds no {wanted}",
            "Check the format and the path",
        )
    return list(found.values())


def files_named(sources: Sequence[Path], pattern: str, wanted: str) -> list[Path]:
    """For a format with several kinds of file, which only their names tell apart."""
    return files_in(sources, pattern, wanted, any_name=False)


def file_named(sources: Sequence[Path], pattern: str, wanted: str) -> Path:
    first, *others = found = files_named(sources, pattern, wanted)
    if others:
        raise refusal(listing(found), f"each could be {wanted}", "Give only one")
    return first


def one_of(table: Table, *names: str) -> str:
    if found := next((name for name in names if name in table.positions), None):
        return found
    cause = f"no column {quoted(names[0])} among {listing(table.names, 12)}"
    raise refusal(table.source.path, cause, "Check the format, and export it again")


def times(table: Table, name: str, reading: Reading) -> pl.Series:
    return filled_times(table, table.column(one_of(table, name)), reading)


def filled_times(table: Table, written: pl.Series, reading: Reading) -> pl.Series:
    (instants,), _ = parse_times([written], table.at, reading.times)
    table.refuse_first(instants.is_null(), instants.alias(written.name), "is empty", "Give every row a time")
    return instants.alias(TIME)


def texts(table: Table, *names: str) -> pl.Series:
    """The first of these columns that the table has. Null where a cell is empty, or if there is none."""
    name = next((name for name in names if name in table.names), None)
    if name is None:
        return pl.repeat(None, table.height, dtype=pl.String, eager=True)
    values, codes = cells.names(table, name)
    return pl.Series(name, [value or None for value in values], dtype=pl.String).gather(codes)


def numbers(table: Table, names: dict[str, str], absent: float = np.nan) -> pl.DataFrame:
    """Columns under new names. What is not finite, or stands for `absent`, becomes missing."""
    frame = cells.number_frame(table, [one_of(table, name) for name in names])
    frame.columns = list(names.values())
    return finite(frame, absent)


def finite(frame: pl.DataFrame, absent: float = np.nan) -> pl.DataFrame:
    if not frame.width:
        return frame
    values = frame.to_numpy(writable=True)
    values[np.isinf(values) | (values == absent)] = np.nan
    return pl.DataFrame(
        [pl.Series(name, values[:, number], nan_to_null=True) for number, name in enumerate(frame.columns)]
    )


def feature_name(name: str, dimensions: Iterable[str] = ()) -> str:
    """Apart from the other columns, and from what polars would take for a pattern."""
    return f"value.{name}" if name in (TIME, LABEL, "*", *dimensions) or name.startswith(("_", "^")) else name
