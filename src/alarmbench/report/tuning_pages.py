"""A tuning's report.html and report.md."""

from alarmbench.model.words import amount, capitalized, duration, figure, percent, prometheus_duration
from alarmbench.report.rendering import plain_pages
from alarmbench.report.tables.grid import Cell, Grid, Rows
from alarmbench.report.tables.review import warnings
from alarmbench.results.review import WindowSummary
from alarmbench.results.tuning import Figures, RuleTuning, Setting, TuningReport

_HEADER = [
    "Setting",
    "Threshold",
    "for",
    "keep_firing_for",
    "Caught",
    "Delay",
    "False alerts a week",
    "Precision",
    "Flagged",
    "AUC-ROC",
]


def tuning_pages(tuning: TuningReport) -> tuple[str, str]:
    grids = [_rule(name, rule, is_alone=len(tuning.rules) == 1) for name, rule in tuning.rules.items()]
    changed = [f"{name}: {rule.conclusion}" for name, rule in tuning.rules.items() if rule.advice == "change"]
    notes = [*changed * (len(tuning.rules) > 1), *tuning.summary]
    notes.append("Precision and the flagged share count windows, in hindsight. Ranges are 95% intervals.")
    grids += filter(lambda grid: grid.rows, [warnings(tuning.findings)])
    return plain_pages("Tuning", tuning, notes, grids, tuning.diff)


def _rule(name: str, rule: RuleTuning, *, is_alone: bool) -> Grid:
    rows: Rows = []
    if rule.now and rule.held_out:
        rows.append(_row("Current", rule.current, rule.now, rule.windows["current"]))
        if rule.advice == "change":
            rows.append(
                _row(Cell("Proposed", "held out"), rule.proposed, rule.held_out, rule.windows["proposed"])
            )
    for purpose, option in rule.choices.items():
        rows.append(
            _row(
                Cell(purpose.replace("-", " ").capitalize(), "in hindsight"),
                option.setting,
                option.figures,
                None,
            )
        )
    sentences = [] if is_alone or rule.advice == "change" else [capitalized(rule.conclusion)]
    return Grid(name, " ".join([*sentences, *rule.notes]), _HEADER, rows).without_empty_columns()


def _row(
    title: str | Cell, setting: Setting, figures: Figures, windows: WindowSummary | None
) -> list[str | Cell]:
    rate, delay = figures.false_alerts_per_week, figures.median_delay_seconds
    return [
        title,
        "" if setting.threshold is None else f"{setting.threshold:.10g}",
        prometheus_duration(setting.for_seconds),
        prometheus_duration(setting.keep_firing_for_seconds) if setting.keep_firing_for_seconds else "",
        f"{figures.caught:,} of {figures.events:,}" if figures.events else "",
        "" if delay is None else duration(delay),
        Cell(
            amount(round(rate.value or 0, 1)),
            f"{amount(round(rate.low or 0, 1))} to {amount(round(rate.high or 0, 1))}",
        ),
        *(
            (
                figure(windows.precision) if figures.events else "",
                percent(windows.flagged_fraction),
                figure(windows.auc_roc),
            )
            if windows
            else ("", "", "")
        ),
    ]
