"""Users' text goes in as `Text`, never as markup."""

from io import StringIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from alarmbench.model.words import clip, printable
from alarmbench.report.tables.grid import Cell, Rows

UNWRAPPED = 10_000  # the width of output that is not for a terminal


def text(words: str, style: str = "") -> Text:
    return Text(printable(clip(words, 2000)), style)


def table(header: list[str], rows: Rows, uncut: int = 0) -> Table:
    """The first `uncut` columns hold names that the user may need to copy."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for number, name in enumerate(header):
        grid.add_column(text(name), overflow="fold", no_wrap=number < uncut)
    for row in rows:
        cells = (Cell(cell) if isinstance(cell, str) else cell for cell in row)
        grid.add_row(
            *(
                text(cell.text if number < uncut else clip(cell.text, 40))
                + text(cell.detail and f" ({cell.detail})", "dim")
                for number, cell in enumerate(cells)
            )
        )
    return grid


def as_text(summary: RenderableType) -> str:
    buffer = StringIO()
    Console(file=buffer, width=UNWRAPPED, force_jupyter=False, color_system=None).print(summary)
    return "".join(f"{line.rstrip()}\n" for line in buffer.getvalue().splitlines())
