"""Tables of the account by incidents and alerts."""

from alarmbench.model.words import UNDEFINED, duration, figure_range, listing, percent
from alarmbench.report.tables.grid import Cell, Grid, Rows
from alarmbench.results.alerts import AlertAccount
from alarmbench.results.figures import labels_of
from alarmbench.results.report import ScoreReport


def _delay(seconds: float | None) -> str:
    return UNDEFINED if seconds is None else duration(seconds)


def _accounts(report: ScoreReport) -> dict[str, AlertAccount]:
    return {name: detector.alerts for name, detector in report.detectors.items() if detector.alerts}


def totals(report: ScoreReport, *, has_qualifiers: bool = True) -> Grid:
    """A written report never gives the catches without the windows' figures (draft §3.3)."""
    rows: Rows = []
    accounts = _accounts(report)
    for name, account in accounts.items():
        total, signals = account.totals, report.detectors[name].signals.values()
        counts = [
            f"{total.caught:,} of {total.events:,}",
            f"{total.luck:,.1f}",
            _delay(total.median_delay_seconds),
            total.noise,
        ]
        qualifiers = [
            figure_range([result.precision.value for result in signals]),
            percent(max(result.flagged_fraction for result in signals)),
            figure_range([result.auc_roc.value for result in signals]),
        ]
        rows.append([name, *counts, *qualifiers * has_qualifiers])
    is_weekly = all(account.totals.has_weekly_rate for account in accounts.values())
    header = ["", "Caught", "Luck would catch", "Typical delay", "False alerts" + " a week" * is_weekly]
    note = (
        "Luck is what the same alerts would catch at random times. Precision and the flagged share count "
        "windows."
    )
    qualifying = labels_of("precision", "flagged_fraction", "auc_roc")
    return Grid(
        "Catches and false alerts", note, [*header, *qualifying * has_qualifiers], rows
    ).without_empty_columns()


def rules(report: ScoreReport) -> Grid:
    rows: Rows = [
        [
            name,
            rule_name,
            *(f"{count:,}" for count in (rule.alerts, rule.false_alerts, len(rule.caught), len(rule.only))),
            f"{rule.luck:,.1f}",
            "always on" if rule.always_on else "without data" if rule.without_data else "",
        ]
        for name, account in _accounts(report).items()
        for rule_name, rule in account.rules.items()
        if len(account.rules) > 1
    ]
    header = ["Detector", "Rule", "Alerts", "False", "Caught", "Only by it", "Luck would catch", "Remark"]
    return Grid("Rules", "", header, rows).without_empty_columns()


def not_caught(report: ScoreReport) -> Grid:
    rows: Rows = []
    for name, account in _accounts(report).items():
        without_data = set(report.detectors[name].events.no_data)
        for key, found in account.events.items():
            signals = [signal for signal, outcome in found.signals.items() if outcome != "caught"]
            if found.outcome != "caught" or signals:
                event = report.dataset.events[key]
                cause: str = "no data" if key in without_data else found.outcome
                cause = f"missed on {listing(signals)}" if found.outcome == "caught" else cause
                facts = (event.fault or "", event.target or "", event.start, event.end)
                rows.append([name, Cell(key, event.title or ""), *facts, cause])
    header = ["Detector", "Event", "Fault", "Target", "Start", "End", "Outcome"]
    return Grid("Missed events", "" if rows else "No event was missed.", header, rows).without_empty_columns()
