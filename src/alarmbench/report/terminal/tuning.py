"""The advice of `tune`, and its diff."""

from collections import defaultdict

from rich.console import Group, RenderableType

from alarmbench.model.words import listing
from alarmbench.report.terminal.widgets import text, warning_lines
from alarmbench.results.tuning import RuleTuning, TuningReport

_MOST_KEPT = 10
_COLOURS = {"+": "green", "-": "red"}


def tuning_summary(tuning: TuningReport) -> RenderableType:
    parts: list[RenderableType] = [text(tuning.conclusion, "bold")]
    is_alone, brief, kept = len(tuning.rules) == 1, defaultdict[str, list[str]](list), 0
    for name, rule in tuning.rules.items():
        title = _in_brief(rule) or "Not to be changed either" * (
            kept >= _MOST_KEPT and rule.advice != "change"
        )
        if title and not is_alone:
            brief[title].append(name)
            continue
        kept += rule.advice != "change"
        parts += [] if is_alone else ["", text(f"{name}: ", "bold") + text(rule.conclusion)]
        parts += [text(f"  {note}", "dim") for note in rule.notes]
    parts += ["", *(text(f"{title}: {listing(names, 12)}.") for title, names in brief.items())]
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


def _in_brief(rule: RuleTuning) -> str:
    """Return the heading under which the rule's name says all, if there is one."""
    if not rule.now:
        return "Without data"
    if rule.notes or rule.now.false_alerts or rule.now.caught_late or rule.advice == "change":
        return ""
    if rule.advice == "keep":
        return "Keep, as they raise no false alert"
    return "" if rule.now.caught else "No catch and no false alert, so only a --budget can tune them"
