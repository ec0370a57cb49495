"""A review on one screen."""

from datetime import tzinfo

from rich.console import Group, RenderableType

from alarmbench.model.words import listing, plural
from alarmbench.report.tables import review as tables
from alarmbench.report.tables.grid import Grid
from alarmbench.report.terminal.widgets import table, text, warning_lines
from alarmbench.results.review import ReviewReport

_MOST_RULES, _MOST_INCIDENTS = 20, 8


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
    return Group(*parts, *warning_lines(review.findings))


def _table(grid: Grid, most: int, noun: str) -> list[RenderableType]:
    more = len(grid.rows) - most
    notes = [grid.note, f"{plural(more, f'more {noun}')}: --out or --json." * (more > 0)]
    shown = [table(grid.header, grid.rows[:most], uncut=1)] if grid.rows else []
    return ["", *shown, *([text(" ".join(filter(None, notes)), "dim")] if any(notes) else [])]
