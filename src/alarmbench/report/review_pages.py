"""A review's report.html and report.md."""

from dataclasses import replace
from datetime import tzinfo

from alarmbench.model.words import clip, plural
from alarmbench.report.rendering import plain_pages
from alarmbench.report.tables import review as tables
from alarmbench.results.review import ReviewReport

_KIND = "Review of alert rules"
_ROWS_IN_A_COMMENT, _CHARACTERS_OF_A_GATE = 4, 200


def review_pages(review: ReviewReport, zone: tzinfo) -> tuple[str, str]:
    """With --against, the Markdown is short enough to be a comment on the pull request."""
    gates = [f"{'Passed' if gate.passed else 'FAILED'} {gate.rule}: {gate.message}" for gate in review.gates]
    warnings = tables.warnings(review.findings)
    changes = [] if review.changes is None else [tables.changes(review)]
    grids = [
        *changes,
        *(grid for grid in (tables.rules(review), tables.incidents(review, zone), warnings) if grid.rows),
    ]
    windows = tables.on_windows(review)
    html, markdown = plain_pages(_KIND, review, [*gates, *review.summary, *windows], grids)
    for grid in changes:
        more = len(grid.rows) - _ROWS_IN_A_COMMENT
        left = [plural(more, "more changed rule")] * (more > 0) + [
            plural(len(warnings.rows), "warning")
        ] * bool(warnings.rows)
        note = f"The full report has {' and '.join(left)}." if left else grid.note
        lines = [
            clip(line, _CHARACTERS_OF_A_GATE)
            for line in (*sorted(gates)[:2], *review.summary[:2], *windows[:1])
        ]
        _, markdown = plain_pages(
            _KIND, review, lines, [replace(grid, rows=grid.rows[:_ROWS_IN_A_COMMENT], note=note)]
        )
    return html, markdown
