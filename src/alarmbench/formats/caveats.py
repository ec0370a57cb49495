"""The columns in which an output's doubts and its replay's record travel with it, in any format."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError

from alarmbench.formats import cells
from alarmbench.formats.table import Table
from alarmbench.model.arrays import Bools
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat, ReplayRecord

CAVEATS = "alarmbench_caveats"
REPLAY = "alarmbench_replay"
NOTES = (CAVEATS, REPLAY)
_Value = TypeVar("_Value")
_RECORD = TypeAdapter(ReplayRecord)
_LIST = TypeAdapter(list[Caveat])


def caveat_column(caveats: Sequence[Caveat], is_first: Bools) -> pl.Series:
    """Put the caveats on the first row of each series, so that they stay with any choice of series."""
    return _column(CAVEATS, _LIST.dump_json(list(caveats)).decode() if caveats else None, is_first)


def replay_column(record: ReplayRecord, is_first: Bools) -> pl.Series:
    return _column(REPLAY, _RECORD.dump_json(record).decode(), is_first)


def read_caveats(table: Table) -> tuple[Caveat, ...]:
    return tuple(dict.fromkeys(caveat for caveats in _values(table, CAVEATS, _LIST) for caveat in caveats))


def read_replays(table: Table) -> tuple[ReplayRecord, ...]:
    return tuple(_values(table, REPLAY, _RECORD))


def _column(name: str, cell: str | None, is_first: Bools) -> pl.Series:
    return pl.select(pl.when(pl.Series(is_first)).then(pl.lit(cell, pl.String)).alias(name)).to_series()


def _values(table: Table, name: str, kind: TypeAdapter[_Value]) -> Iterator[_Value]:
    values, codes = cells.names(table, name) if name in table.names else ([], np.zeros(0))
    for code, cell in enumerate(values):
        try:
            yield from [kind.validate_json(cell)] if cell else []
        except ValidationError as error:
            where = table.at(int((codes == code).argmax()))
            raise refusal(where, f"{name} is not as alarmbench wrote it", "Write the file again") from error
