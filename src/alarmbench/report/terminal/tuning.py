"""The advice of `tune`, and its diff."""

from rich.console import Group, RenderableType

from alarmbench.model.words import listing
from alarmbench.report.terminal.widgets import text, warning_lines
from alarmbench.results.tuning import TuningReport

_MOST_KEPT = 10
_COLOURS = {"+": "green", "-": "red"}


def tuning_summary(tuning: TuningReport) -> RenderableType:
    parts: list[RenderableType] = [text(tuning.conclusion, "bold")]
    is_alone, kept = len(tuning.rules) == 1, 0
    quiet: dict[str, list[str]] = {
        "Keep, as they raise no false alert": [],
        "Without data": [],
        "Keep for now": [],
    }
    calm, dead, rest = quiet.values()
    for name, rule in tuning.rules.items():
        is_calm = rule.advice == "keep" and rule.now and not rule.now.false_alerts and not rule.notes
        if not is_alone and (is_calm or not rule.now or (kept >= _MOST_KEPT and rule.advice != "change")):
            (calm if is_calm else rest if rule.now else dead).append(name)
            continue
        kept += rule.advice != "change"
        parts += [] if is_alone else ["", text(f"{name}: ", "bold") + text(rule.conclusion)]
        parts += [text(f"  {note}", "dim") for note in rule.notes]
    parts += ["", *(text(f"{title}: {listing(names, 12)}.") for title, names in quiet.items() if names)]
    parts += map(text, tuning.summary)
    if tuning.diff:
        parts += [
            "",
            *(text(line.rstrip("\r"), _COLOURS.get(line[:1], "")) for line in tuning.diff.split("\n")),
        ]
        parts.append(
            text(f"Changed {listing(tuning.written)}." if tuning.written else "--write makes these changes.")
        )
    return Group(*parts, *warning_lines(tuning.findings))
