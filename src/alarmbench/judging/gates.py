"""`--require`: rules that a build can pass or fail."""

import operator
from collections.abc import Iterator, Mapping, Sequence

from alarmbench.model.errors import refusal
from alarmbench.model.settings import Bound, Rule
from alarmbench.model.words import listing, plural, quoted
from alarmbench.results.comparisons import Comparison, Gate, Verdict
from alarmbench.results.figures import FIGURES
from alarmbench.results.report import DetectorResult
from alarmbench.results.signals import SignalResult

_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def gates_of(
    rules: Sequence[Rule],
    detectors: Mapping[str, DetectorResult],
    verdict: Verdict | None,
    comparison: Comparison | None,
) -> Iterator[Gate]:
    """Bounds apply to every detector, or in a comparison to AFTER."""
    names = [comparison.after] if comparison else list(detectors)
    for rule in rules:
        if isinstance(rule, Bound):
            yield from (_bounded(rule, name, detectors[name]) for name in names)
        elif comparison:
            yield _by_verdict(rule, str(verdict), comparison)
        else:
            raise refusal("--require", f"{rule} needs two detectors to compare", "Use alarmbench compare")


def _by_verdict(rule: str, verdict: str, comparison: Comparison) -> Gate:
    lost = comparison.events_lost
    passed = verdict == "better" if rule == "better" else verdict in ("better", "inconclusive") and not lost
    losses = f". It loses {plural(len(lost), 'event')}: {listing(lost)}" if lost else ""
    return Gate(
        rule=rule, detector=comparison.after, passed=passed, message=f"The verdict is {verdict}{losses}."
    )


def _bounded(bound: Bound, name: str, detector: DetectorResult) -> Gate:
    """An undefined figure fails: nothing shows that it keeps the bound."""
    if bound.signal is not None and bound.signal not in detector.signals:
        raise refusal(
            "--require",
            f"there is no signal {quoted(bound.signal)}",
            f"Choose among {listing(list(detector.signals))}",
        )
    signals = list(detector.signals) if bound.signal is None else [bound.signal]
    values = {
        f" on {signal}" * (len(detector.signals) > 1): _value(bound.figure, detector.signals[signal])
        for signal in signals
    }
    if bound.signal is None and not FIGURES[bound.figure].is_per_signal:
        values = {"": _value(bound.figure, detector)}
    failing = {
        where: value
        for where, value in values.items()
        if value is None or not _OPERATORS[bound.operator](value, bound.limit)
    }
    shown = [
        f"{'undefined' if value is None else _beside(value, bound.limit)}{where}"
        for where, value in (failing or values).items()
    ]
    return Gate(
        rule=bound.text, detector=name, passed=not failing, message=f"{bound.figure} is {listing(shown)}."
    )


def _beside(value: float, limit: float) -> str:
    """Rounding must not move a figure onto or across its limit."""
    short = f"{value:.4g}"
    return (
        short
        if (float(short) < limit, float(short) > limit) == (value < limit, value > limit)
        else repr(value)
    )


def _value(figure: str, result: DetectorResult | SignalResult) -> float | None:
    found = result.events if isinstance(result, DetectorResult) else result.episodes
    if figure == "detection_rate":
        return found.rate.value
    if figure == "median_latency_seconds":
        return found.latency.median if found.latency else None
    value = getattr(result, figure)
    return value if isinstance(value, float) else value.value
