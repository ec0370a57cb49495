"""One screen that leads with the conclusion."""

from collections import Counter

from rich.console import Console, Group, RenderableType

from alarmbench.model.words import clip, figure, percent, plural
from alarmbench.report import digest
from alarmbench.report.digest import Remark, changes, ranking_line
from alarmbench.report.tables import cells, comparison
from alarmbench.report.tables.grid import Rows
from alarmbench.report.terminal.widgets import table, text
from alarmbench.results.report import ScoreReport

_MOST_DETECTORS = 4
_MOST_ROWS = 12
_MOST_FINDINGS = 6


def score_summary(report: ScoreReport, console: Console | None = None) -> RenderableType:
    """On a terminal, findings give way until the conclusion stays in view."""
    parts: list[RenderableType] = [text(report.conclusion, "bold"), text(digest.scope(report), "dim"), ""]
    for name, detector in list(report.detectors.items())[:_MOST_DETECTORS]:
        parts.append(text(f"{clip(name, 40)}: ", "cyan") + text(detector.conclusion))
    parts += ["", *_figures(report), *_outcomes(report), ""]
    for most in range(_MOST_FINDINGS, 0, -1):
        summary = Group(*parts, *finding_lines(report, most), text(digest.conformance_tally(report), "dim"))
        if not console or not console.is_terminal or len(console.render_lines(summary)) <= console.height - 2:
            break
    return summary


def _outcomes(report: ScoreReport) -> list[RenderableType]:
    parts: list[RenderableType] = []
    if report.comparison:
        grid = comparison.differences(report.comparison)
        shown = [grid.header.index(name) for name in ("Signal", "AUC-ROC", "F1")]
        header = ["Signal", "Change in AUC-ROC (95%)", "Change in F1 (95%)"]
        parts += ["", table(header, [[row[column] for column in shown] for row in grid.rows[:_MOST_ROWS]])]
        parts.append(text(changes(report.comparison)))
    parts += [text(ranking_line(*one)) for one in list((report.ranking or {}).items())[:_MOST_DETECTORS]]
    for gate in sorted(report.gates, key=lambda gate: gate.passed)[:_MOST_ROWS]:
        result = text("passed", "green") if gate.passed else text("FAILED", "bold red")
        parts.append(result + text(f" {gate.rule} ({gate.detector}): {gate.message}"))
    return parts


def _figures(report: ScoreReport) -> list[RenderableType]:
    pairs = list(cells.pairs(report))
    rows: Rows = [
        [
            name,
            signal,
            *(cell.text for cell in cells.estimates(result, has_star=not result.f1_credited)),
            figure(result.flag_everything_f1),
            percent(result.flagged_fraction),
        ]
        for name, signal, result in pairs[:_MOST_ROWS]
    ]
    header = ["Detector", "Signal", *cells.NAMES, "Floor", "Flagged"]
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
    return [table(header, rows), text(" ".join(notes), "dim"), *map(text, asked)]


def finding_lines(report: ScoreReport, most: int, already_said: str | None = None) -> list[RenderableType]:
    remarks = [one for one in digest.remarks(report) if one.finding.code != already_said]
    chosen = _most_telling(remarks, most)
    lines: list[RenderableType] = []
    for finding, subject in chosen:
        code = text(finding.code, "yellow" if finding.level == "warning" else "blue")
        lines.append(code + text(f"{subject and f' ({subject})'}: {finding.message}"))
    if len(remarks) > len(chosen):
        lines.append(
            text(
                f"The report that --out writes has {plural(len(remarks) - len(chosen), 'more finding')}, "
                "and what to do about each.",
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
