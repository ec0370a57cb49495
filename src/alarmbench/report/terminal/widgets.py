"""Users' text goes in as `Text`, never as markup."""

from collections.abc import Sequence
from io import StringIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from alarmbench.model.words import clip, plural, printable
from alarmbench.report.tables.grid import Cell, Rows
from alarmbench.results.findings import Finding

UNWRAPPED = 10_000  # the width of output that is not for a terminal
_MOST_WARNINGS = 4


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


def warning_lines(findings: Sequence[Finding]) -> list[Text]:
    """What puts the catches in doubt comes before the notes on single inputs."""
    warnings = [finding for finding in findings if finding.level == "warning"]
    warnings.sort(key=lambda finding: finding.code == "doubtful-input")
    lines = [
        text(finding.code, "yellow") + text(f": {finding.message} ") + text(finding.remedy, "dim")
        for finding in warnings[:_MOST_WARNINGS]
    ]
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        lines.append(text(f"The written report has {plural(more, 'more warning')}.", "dim"))
    return [Text(), *lines] if lines else []


def as_text(summary: RenderableType) -> str:
    buffer = StringIO()
    Console(file=buffer, width=UNWRAPPED, force_jupyter=False, color_system=None).print(summary)
    return "".join(f"{line.rstrip()}\n" for line in buffer.getvalue().splitlines())
