"""A benchmark's standings, and what went wrong in it."""

from rich.console import Group, RenderableType

from alarmbench.report import digest
from alarmbench.report.tables import bench as tables
from alarmbench.report.tables import subgroups
from alarmbench.report.terminal.scores import finding_lines
from alarmbench.report.terminal.widgets import table, text
from alarmbench.results.report import ONE_DATA_SET, ScoreReport, StudyReport


def bench_summary(report: ScoreReport, most_findings: int = 4) -> RenderableType:
    assert report.bench is not None
    parts: list[RenderableType] = [text(report.conclusion, "bold"), text(digest.scope(report), "dim"), ""]
    for grid in subgroups.leading(report) or [tables.standings(report, report.bench, is_narrow=True)]:
        parts += [
            *[text(grid.title, "bold")] * bool(report.subgroups),
            table(grid.header, grid.rows, uncut=bool(report.subgroups)),
            text(grid.note, "dim"),
            "",
        ]
    parts += [
        text(f"{status} ", "red") + text(f"({who} on {signal}, {window}): {reason}.")
        for who, signal, window, status, reason in tables.remarks(report.bench).rows
    ]
    parts += map(text, [*report.bench.failure_modes, *tables.rerun_lines(report.bench)])
    return Group(
        *parts,
        *finding_lines(report, most_findings, already_said="cell-failed"),
        *([text(ONE_DATA_SET, "dim")] if most_findings else []),
    )


def study_summary(study: StudyReport) -> RenderableType:
    parts: list[RenderableType] = [
        text(study.conclusion, "bold"),
        *map(text, study.transfer.reasons[1:5]),
        text(" ".join(study.limits), "dim"),
    ]
    for name, report in study.datasets.items():
        parts += ["", text(name, "bold cyan"), bench_summary(report, most_findings=0)]
    return Group(*parts)
