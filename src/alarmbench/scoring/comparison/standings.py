"""Three or more detectors in order, with the gaps that are real."""

from functools import partial
from itertools import combinations
from typing import Literal

from alarmbench.scoring.comparison.differences import corrected, difference, is_real
from alarmbench.scoring.comparison.verdict import Contenders
from alarmbench.scoring.figures.assessment import flags_everything, is_one_class
from alarmbench.scoring.score_report import SignalRanking, Standing


def rank(contenders: Contenders) -> dict[str, SignalRanking]:
    """Signals with one class have no ranking."""

    def having(signal: str) -> list[str]:
        return [name for name, own in contenders.items() if signal in own]

    figures: dict[str, Literal["auc_roc", "f1"]] = {
        signal: "auc_roc"
        if all(contenders[name][signal].result.has_scores for name in having(signal))
        else "f1"
        for signal, first in max(contenders.values(), key=len).items()
        if not is_one_class(first.result)
    }

    def value(name: str, signal: str) -> float:
        return float(getattr(contenders[name][signal].result, figures[signal]).value)

    orders = {
        signal: sorted(having(signal), key=partial(value, signal=signal), reverse=True) for signal in figures
    }
    pairs = [(signal, *pair) for signal, order in orders.items() for pair in combinations(order, 2)]
    gaps = (
        difference(figures[signal], contenders[lower][signal], contenders[upper][signal])
        for signal, upper, lower in pairs
    )
    real = {
        pair
        for pair, p_value in zip(
            pairs, corrected([gap.p_value if gap else None for gap in gaps]), strict=True
        )
        if is_real(p_value)
    }

    def standing(name: str, signal: str) -> Standing:
        is_hollow = figures[signal] == "f1" and flags_everything(contenders[name][signal].result)
        beats = [other for other in orders[signal] if (signal, name, other) in real and not is_hollow]
        return Standing(detector=name, value=value(name, signal), beats=beats)

    return {
        signal: SignalRanking(figure=figures[signal], standings=[standing(name, signal) for name in order])
        for signal, order in orders.items()
    }
