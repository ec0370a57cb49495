"""A bound on one figure. It fails on a figure that the report does not credit."""

import operator
from typing import NamedTuple

from alarmbench.judging.assessment import exceeds_luck, flags_everything, is_hollow, occupied_share
from alarmbench.judging.facts import Facts
from alarmbench.model.errors import refusal
from alarmbench.model.settings import Bound
from alarmbench.model.words import amount, listing, plural, quoted
from alarmbench.results.alerts import always_on_words
from alarmbench.results.figures import FIGURES
from alarmbench.results.measurement import DetectorMeasurement
from alarmbench.results.signals import ASSESSMENTS

_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_ON_CATCHES = ("detection_rate", "median_latency_seconds")
_ON_NOISE = ("false_alarms_per_day", "false_alerts_per_week")


class GateCheck(NamedTuple):
    holds: bool
    measured: str
    objections: list[str]  # each fails the gate


def bounded(bound: Bound, name: str, facts: Facts) -> GateCheck:
    """An undefined figure fails, because nothing shows that it keeps the bound."""
    results = facts.results[name]
    if bound.signal is not None and bound.signal not in results:
        cause = f"there is no signal {quoted(bound.signal)}"
        raise refusal("--require", cause, f"Choose among {listing(list(results))}")
    signals: list[str | None] = [bound.signal]
    if bound.signal is None and FIGURES[bound.figure].is_per_signal:
        signals = list(results)

    def where(signal: str | None) -> str:
        return f" on {signal}" if signal and len(results) > 1 else ""

    def holds(value: float | None) -> bool:
        return value is not None and _OPERATORS[bound.operator](value, bound.limit)

    values = {signal: _value(bound.figure, facts.measured.detectors[name], signal) for signal in signals}
    failing = {signal: value for signal, value in values.items() if not holds(value)}
    shown = [_beside(value, bound.limit) + where(signal) for signal, value in (failing or values).items()]
    objections = [
        f"It is not credited{where(signal)}: {reason}."
        for signal, value in values.items()
        if value is not None
        and not failing
        and (reason := _why_not_credited(bound.figure, facts, name, signal))
    ]
    value, share = values[signals[0]], occupied_share(facts.measured)
    if bound.figure in _ON_NOISE and value and share and not failing and not holds(value / share):
        objections.append(
            f"Over the time that holds alerts or events it is {_beside(value / share, bound.limit)}."
        )
    return GateCheck(not failing, f"{bound.figure} is {listing(shown)}.", objections[:3])


def _value(key: str, detector: DetectorMeasurement, signal: str | None) -> float | None:
    """Detection, latency and false alerts come from the account, which leaves always-on alerts out."""
    totals, alerts = detector.alerts.account.totals, detector.alerts.signals.get(signal or "")
    if key == "detection_rate":
        caught, events = (
            (len(alerts.catches.caught), alerts.catches.events) if alerts else (totals.caught, totals.events)
        )
        return caught / events if events else None
    if key == "median_latency_seconds":
        return alerts.median_delay_seconds if alerts else totals.median_delay_seconds
    if key == "false_alerts_per_week":
        share = alerts.false_alerts / max(totals.false_alerts, 1) if alerts else 1
        return round((totals.false_alerts_per_week.value or 0.0) * share, 9)
    value = getattr(detector.signals[signal].figures if signal else detector, key)
    return value if isinstance(value, float) else value.value


def _why_not_credited(key: str, facts: Facts, name: str, signal: str | None) -> str | None:
    measured = facts.measured.detectors[name].alerts
    if key in _ON_NOISE:
        stuck = measured.signals[signal].always_on if signal else measured.account.always_on
        if stuck:
            return f"{always_on_words(stuck)}, which no count of false alerts shows"
        blind = [
            rule
            for rule, account in measured.account.rules.items()
            if account.without_data and signal in (None, rule)
        ]
        return f"{listing(blind, 3)} had no data" if blind else None
    if key in _ON_CATCHES:
        catches = measured.signals[signal].catches if signal else facts.catches(name)
        if catches.caught and not exceeds_luck(catches, facts.measured.labels.event_blocks):
            return f"luck alone would catch {amount(catches.luck)} of the {plural(catches.events, 'event')}"
        return None
    result = facts.results[name][str(signal)]
    if key in ("auc_roc", "pr_auc", "flagged_fraction") or (result.f1_credited and key == "f1"):
        return None
    if is_hollow(result) and result.assessment not in ("sound", "weak"):
        return f"the detector {ASSESSMENTS[result.assessment]}"
    if flags_everything(result):
        return "nearly every window is flagged"
    if key == "precision":
        return (
            None if (result.precision.value or 0) > result.prevalence else "flagging everything is as precise"
        )
    return (
        None
        if result.f1_credited or (key == "recall" and result.assessment == "sound")
        else "its F1 shows no more than flagging everything or ranking by chance"
    )


def _beside(value: float | None, limit: float) -> str:
    """Rounding must not move a figure onto or across its limit."""
    if value is None:
        return "undefined"
    short = f"{value:.4g}"
    return (
        short
        if (float(short) < limit, float(short) > limit) == (value < limit, value > limit)
        else repr(value)
    )
