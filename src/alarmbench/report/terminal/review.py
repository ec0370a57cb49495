"""A review on one screen."""

from datetime import tzinfo

from rich.console import Group, RenderableType

from alarmbench.model.words import listing, plural
from alarmbench.report.tables import review as tables
from alarmbench.report.tables.grid import Grid
from alarmbench.report.terminal.widgets import table, text
from alarmbench.results.review import ReviewReport

_MOST_RULES, _MOST_INCIDENTS, _MOST_WARNINGS = 20, 8, 4


def review_summary(review: ReviewReport, zone: tzinfo) -> RenderableType:
    parts: list[RenderableType] = [text(review.conclusion, "bold"), *map(text, review.summary)]
    if review.changes is not None:
        parts += _table(tables.changes(review), _MOST_RULES, "rule")
    else:
        grid = tables.rules(review, has_quiet=False)
        parts += _table(grid, _MOST_RULES, "rule") if grid.rows else []
        for advice, title in tables.QUIET.items():
            if names := [name for name, rule in review.alerts.rules.items() if rule.advice == advice]:
                parts.append(text(f"{title}: {listing(names, 8)}."))
        missed = sum(
            incident.only_by_luck or not incident.rules for incident in review.alerts.events.values()
        )
        missed += sum(event.paged_nobody for event in review.pages.events.values()) if review.pages else 0
        most = min(max(missed, _MOST_INCIDENTS), _MOST_RULES)
        parts += _table(tables.incidents(review, zone), most, "incident") if review.alerts.events else []
    parts += [""] * bool(review.gates)
    for gate in review.gates:
        result = text("passed", "green") if gate.passed else text("FAILED", "bold red")
        parts.append(result + text(f" {gate.rule}: {gate.message}"))
    warnings = [finding for finding in review.findings if finding.level == "warning"]
    # What puts the catches in doubt comes before the notes on single inputs.
    warnings.sort(key=lambda finding: finding.code == "doubtful-input")
    parts += [""] * bool(warnings)
    for finding in warnings[:_MOST_WARNINGS]:
        parts.append(
            text(finding.code, "yellow") + text(f": {finding.message} ") + text(finding.remedy, "dim")
        )
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        parts.append(text(f"The written report has {plural(more, 'more warning')}.", "dim"))
    return Group(*parts)


def _table(grid: Grid, most: int, noun: str) -> list[RenderableType]:
    more = len(grid.rows) - most
    notes = [grid.note, f"{plural(more, f'more {noun}')}: --out or --json." * (more > 0)]
    shown = [table(grid.header, grid.rows[:most], uncut=1)] if grid.rows else []
    return ["", *shown, *([text(" ".join(filter(None, notes)), "dim")] if any(notes) else [])]
