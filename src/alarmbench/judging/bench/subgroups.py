"""What a score means, in words. One figure, 0 above all, can come about in several ways."""

from collections.abc import Sequence

from alarmbench.model.words import listing, plural
from alarmbench.results.runs import SubgroupRun
from alarmbench.results.subgroups import Kind, Scorer, SubgroupFigures, SubgroupResult


def explained(subgroup: SubgroupRun, candidates: Sequence[str], leading: Scorer) -> dict[str, SubgroupResult]:
    negative = [name for name in candidates if (getattr(subgroup.figures[name], leading) or 0) < 0]

    def result(name: str, figures: SubgroupFigures) -> SubgroupResult:
        if name in subgroup.failures:
            series, reason = subgroup.failures[name]
            return SubgroupResult(
                **dict(figures), kind="failed", explanation=f"It failed on {series}: {reason}."
            )
        kind, words = _meaning(figures, getattr(figures, leading), negative)
        return SubgroupResult(
            **dict(figures), kind=kind, explanation=words + _caveats(figures), draft=subgroup.draft.get(name)
        )

    return {name: result(name, figures) for name, figures in subgroup.figures.items()}


def _meaning(result: SubgroupFigures, score: float | None, negative: list[str]) -> tuple[Kind, str]:
    false = plural(result.false_alarm_rows or 0, "normal row")
    found = f"{result.anomaly_windows_detected} of {plural(result.anomaly_windows, 'window')}"
    if len(result.silent_series) == result.series:
        return "no-scores", "It scored no test row, which counts as silence."
    if not result.anomaly_windows:
        if result.false_alarm_rows:
            cost = f"{result.false_alarm_cost:,.2f}"
            return "only-false-alarms", f"No anomaly to find, and it flagged {false}, at a cost of {cost}."
        return "nothing-to-find", "No anomaly to find, and no alarm: correct."
    if score and score < 0:
        return "negative", f"Below silence: flagging {false} cost more than finding {found} earned."
    if score:
        return "positive", f"It found {found}, and flagged {false}."
    missed = "It missed " + (
        "its window" if result.anomaly_windows == 1 else f"all {result.anomaly_windows} windows"
    )
    if result.false_alarm_rows:
        return "all-missed", f"{missed}, and this score did not charge for flagging {false}."
    if negative:
        return "least-penalized", f"{missed}. Only its silence puts it above {listing(negative, 3)}."
    return "all-missed", f"{missed}, and raised no alarm."


def _caveats(result: SubgroupFigures) -> str:
    calibration, caveats = result.calibration, []
    if len(result.silent_series) == result.series:
        return ""
    if early := result.anomaly_windows_too_early:
        caveats.append(
            f" {plural(early, 'window')} ended before the likelihood had the history to flag a row."
        )
    if calibration and calibration.method == "label-free":
        caveats.append(" The training split has no anomaly within reach, so no label chose the calibration.")
    if calibration and calibration.training_score == 0:
        caveats.append(" No setting beat silence on the training split.")
    if result.silent_series:
        caveats.append(f" It scored no test row of {listing(result.silent_series, 3)}.")
    return "".join(caveats)
