"""What a replay wrote."""

from rich.console import Group, RenderableType

from alarmbench.model.words import duration, listing, percent
from alarmbench.replaying.summary import Replay, RuleSummary
from alarmbench.report.tables.grid import Rows
from alarmbench.report.terminal.widgets import table, text


def replay_summary(replay: Replay) -> RenderableType:
    header = ["Rule", "Step", "Series", "Alarms", "No data", "Score"]
    header = header if replay.form == "rows" else ["Rule", "Step", "Series that fired", "Alarms"]
    rows: Rows = [list(_cells(rule)[: len(header)]) for rule in replay.rules]
    if any(rule.missing for rule in replay.rules):
        header.append("Matches nothing")
        rows = [[*row, listing(rule.missing, 2)] for row, rule in zip(rows, replay.rules, strict=True)]
    what = "a row for each step" if replay.form == "rows" else "a row for each alert"
    lines = [text(f"Wrote {replay.start} to {replay.end} into {replay.out}, with {what}.", "bold")]
    if replay.refused:
        names = listing(list(dict.fromkeys(refused.name for refused in replay.refused)), 12)
        lines.append(text(f"Not replayed: {names}. Every gate on this file will fail.", "bold"))
    if replay.cached_fraction >= 0.01:
        lines.append(text(f"{percent(replay.cached_fraction)} of the answers came from the cache."))
    return Group(*lines, *([table(header, rows)] if rows else []))


def _cells(rule: RuleSummary) -> list[str]:
    lacking = rule.windows_without_data
    return [
        rule.name,
        duration(rule.step_seconds),
        f"{rule.series:,}",
        {"fired": f"{rule.alarms:,}", "never-fired": "never fired", "no-data": "no data"}[rule.outcome],
        "unknown" if lacking is None else percent(lacking / rule.windows),
        rule.score or "none",
    ]
