"""Three or more detectors in order, with the gaps that are real."""

from functools import partial
from itertools import combinations
from typing import Literal

from alarmbench.judging.assessment import flags_everything, is_one_class
from alarmbench.judging.comparison.differences import corrected, difference, is_real
from alarmbench.results.base import Estimate
from alarmbench.results.comparisons import Gap, SignalRanking, Standing
from alarmbench.results.measurement import Measurement


def rank(measured: Measurement) -> dict[str, SignalRanking]:
    """Signals with one class have no ranking."""
    contenders = {name: detector.signals for name, detector in measured.detectors.items()}

    def having(signal: str) -> list[str]:
        return [name for name, own in contenders.items() if signal in own]

    figures: dict[str, Literal["auc_roc", "f1"]] = {
        signal: "auc_roc"
        if all(contenders[name][signal].figures.has_scores for name in having(signal))
        else "f1"
        for signal, first in max(contenders.values(), key=len).items()
        if not is_one_class(first.figures)
    }

    def value(name: str, signal: str) -> float:
        return float(getattr(contenders[name][signal].figures, figures[signal]).value)

    orders = {
        signal: sorted(having(signal), key=partial(value, signal=signal), reverse=True) for signal in figures
    }
    pairs = [(signal, *pair) for signal, order in orders.items() for pair in combinations(order, 2)]
    found = [
        difference(figures[signal], contenders[lower][signal], contenders[upper][signal])
        for signal, upper, lower in pairs
    ]
    p_values = corrected([one.p_value if one else None for one in found])
    gaps: dict[str, list[Gap]] = {signal: [] for signal in orders}
    for (signal, upper, lower), one, p_value in zip(pairs, found, p_values, strict=True):
        is_hollow = figures[signal] == "f1" and flags_everything(contenders[upper][signal].figures)
        gaps[signal].append(
            Gap(
                ahead=upper,
                behind=lower,
                difference=one.estimate(1.0) if one else Estimate(),
                p_value=p_value,
                is_real=is_real(p_value) and not is_hollow,
            )
        )

    def standing(name: str, signal: str) -> Standing:
        beats = [gap.behind for gap in gaps[signal] if gap.is_real and gap.ahead == name]
        return Standing(detector=name, value=value(name, signal), beats=beats)

    return {
        signal: SignalRanking(
            figure=figures[signal], standings=[standing(name, signal) for name in order], gaps=gaps[signal]
        )
        for signal, order in orders.items()
    }
