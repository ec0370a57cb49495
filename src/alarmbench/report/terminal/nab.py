"""The NAB score by profile and group."""

from rich.console import Group, RenderableType

from alarmbench.report.tables import nab
from alarmbench.report.terminal.widgets import table, text
from alarmbench.results.nab import NabReport


def nab_summary(report: NabReport) -> RenderableType:
    profiles, groups = (
        table(grid.header, grid.rows) for grid in (nab.nab_profiles(report), nab.nab_groups(report))
    )
    return Group(text(report.conclusion, "bold"), "", profiles, "", groups, "", *map(text, report.notes))
