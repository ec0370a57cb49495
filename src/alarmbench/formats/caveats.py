"""The column in which doubts about an output travel with its file, whatever the file's format."""

from collections.abc import Sequence

import polars as pl
from pydantic import TypeAdapter, ValidationError

from alarmbench.formats import cells
from alarmbench.formats.table import Table
from alarmbench.model.arrays import Bools
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat

CAVEATS = "alarmbench_caveats"
_LIST = TypeAdapter(list[Caveat])


def caveat_column(caveats: Sequence[Caveat], is_first: Bools) -> pl.Series:
    """Put the caveats on the first row of each series, so that they stay with any choice of series."""
    cell = _LIST.dump_json(list(caveats)).decode() if caveats else None
    return pl.select(pl.when(pl.Series(is_first)).then(pl.lit(cell, pl.String)).alias(CAVEATS)).to_series()


def read_caveats(table: Table) -> tuple[Caveat, ...]:
    if CAVEATS not in table.names:
        return ()
    found: dict[Caveat, None] = {}
    values, codes = cells.names(table, CAVEATS)
    for code, cell in enumerate(values):
        try:
            found |= dict.fromkeys(_LIST.validate_json(cell or "[]"))
        except ValidationError as error:
            where = table.at(int((codes == code).argmax()))
            raise refusal(
                where, f"{CAVEATS} is not as alarmbench wrote it", "Write the file again"
            ) from error
    return tuple(found)
