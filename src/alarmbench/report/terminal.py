"""One screen that leads with the conclusion. Users' text goes in as `Text`, never as markup."""

from collections import Counter
from io import StringIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from alarmbench.model.words import clip, figure, percent, plural, printable
from alarmbench.report import digest
from alarmbench.report.digest import Remark
from alarmbench.report.tables import cells, nab
from alarmbench.report.tables.grid import Cell
from alarmbench.scoring.nab import NabReport
from alarmbench.scoring.results import ScoreReport

_MOST_DETECTORS = 4
_MOST_ROWS = 12
_MOST_FINDINGS = 6


def _text(text: str, style: str = "") -> Text:
    return Text(printable(clip(text, 1000)), style)


def _table(header: list[str], rows: list[list[str | Cell]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for name in header:
        table.add_column(_text(name), overflow="fold")
    for row in rows:
        own = (Cell(cell) if isinstance(cell, str) else cell for cell in row)
        table.add_row(
            *(_text(clip(cell.text, 40)) + _text(cell.detail and f" ({cell.detail})", "dim") for cell in own)
        )
    return table


def score_summary(report: ScoreReport, console: Console | None = None) -> RenderableType:
    """On a terminal, findings give way until the conclusion stays in view."""
    parts: list[RenderableType] = [_text(report.conclusion, "bold"), _text(digest.scope(report), "dim"), ""]
    for name, detector in list(report.detectors.items())[:_MOST_DETECTORS]:
        parts.append(_text(f"{clip(name, 40)}: ", "cyan") + _text(detector.conclusion))
    parts += ["", *_figures(report), ""]
    for most in range(_MOST_FINDINGS, 0, -1):
        summary = Group(*parts, *_findings(report, most), _text(digest.conformance_tally(report), "dim"))
        if not console or not console.is_terminal or len(console.render_lines(summary)) <= console.height - 2:
            break
    return summary


def _figures(report: ScoreReport) -> list[RenderableType]:
    pairs = list(cells.pairs(report))
    rows: list[list[str | Cell]] = [
        [
            name,
            signal,
            Cell(figure(result.auc_roc.value), cells.interval(result.auc_roc).replace(" to ", ", ")),
            *(figure(estimate.value) for estimate in (result.pr_auc, result.precision, result.recall)),
            figure(result.f1.value) + "*" * (not result.f1_credited),
            figure(result.flag_everything_f1),
            percent(result.flagged_fraction),
        ]
        for name, signal, result in pairs[:_MOST_ROWS]
    ]
    header = ["Detector", "Signal", "AUC-ROC (95%)", "PR-AUC", "Prec.", "Recall", "F1", "Floor", "Flagged"]
    notes = ["Floor: the F1 of flagging everything."]
    notes += ["* Not credited."] * any(not result.f1_credited for _, _, result in pairs[:_MOST_ROWS])
    notes += [f"{len(pairs) - _MOST_ROWS:,} more rows: --out or --json."] * (len(pairs) > _MOST_ROWS)
    asked = [
        f"{name} on {signal}: VUS-ROC {figure(result.vus.roc)}, VUS-PR {figure(result.vus.pr)}, "
        f"buffer {result.vus.max_buffer}."
        for name, signal, result in pairs[:_MOST_ROWS]
        if result.vus
    ]
    asked += [
        f"{name} pooled: AUC-ROC {figure(pooled.auc_roc.value)}, "
        f"F1 {figure(pooled.f1.value)} at prevalence {percent(pooled.prevalence)}."
        for name, detector in list(report.detectors.items())[:_MOST_DETECTORS]
        if (pooled := detector.pooled)
    ]
    return [_table(header, rows), _text(" ".join(notes), "dim"), *map(_text, asked)]


def _findings(report: ScoreReport, most: int) -> list[RenderableType]:
    remarks = digest.remarks(report)
    chosen = _most_telling(remarks, most)
    lines: list[RenderableType] = []
    for finding, subject in chosen:
        code = _text(finding.code, "yellow" if finding.level == "warning" else "blue")
        lines.append(code + _text(f"{subject and f' ({subject})'}: {finding.message}"))
    if len(remarks) > len(chosen):
        lines.append(
            _text(
                f"{plural(len(remarks) - len(chosen), 'more finding')}, and what to do about each: "
                "--out or --json.",
                "dim",
            )
        )
    return lines


def _most_telling(remarks: list[Remark], most: int) -> list[Remark]:
    """No one kind fills the screen, and the conclusion has already spoken of too few events."""
    seen: Counter[str] = Counter()
    priority = {}
    for remark in remarks:
        code = remark.finding.code
        seen[code] += 1
        priority[remark] = (
            remark.finding.level != "warning",
            code == "few-events" or seen[code] > max(most // 2, 1),
        )
    chosen = set(sorted(remarks, key=priority.__getitem__)[:most])
    return [remark for remark in remarks if remark in chosen]


def nab_summary(report: NabReport) -> RenderableType:
    profiles, groups = (
        _table(grid.header, grid.rows) for grid in (nab.nab_profiles(report), nab.nab_groups(report))
    )
    return Group(_text(report.conclusion, "bold"), "", profiles, "", groups, "", *map(_text, report.notes))


def as_text(summary: RenderableType) -> str:
    text = StringIO()
    Console(file=text, width=120, force_jupyter=False, color_system=None).print(summary)
    return text.getvalue()
