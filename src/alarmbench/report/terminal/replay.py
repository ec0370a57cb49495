"""What a replay wrote."""

from rich.console import Group, RenderableType

from alarmbench.model.words import duration, percent
from alarmbench.replay.summary import Replay
from alarmbench.report.tables.grid import Rows
from alarmbench.report.terminal.widgets import table, text


def replay_summary(replay: Replay) -> RenderableType:
    rows: Rows = [
        [
            rule.name,
            duration(rule.step_seconds),
            f"{rule.series:,}",
            f"{rule.alarms:,}",
            "unknown"
            if rule.windows_without_data is None
            else percent(rule.windows_without_data / rule.windows),
            rule.score or "none",
        ]
        for rule in replay.rules
    ]
    return Group(
        text(f"Replayed {replay.start} to {replay.end} into {replay.out}.", "bold"),
        table(["Rule", "Step", "Series", "Alarms", "No data", "Score"], rows),
    )
