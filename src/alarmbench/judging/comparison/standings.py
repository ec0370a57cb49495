"""Three or more detectors in order, with the gaps that are real."""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations, islice
from typing import Literal

from alarmbench.judging.comparison.correction import PendingTest, decided
from alarmbench.judging.comparison.differences import difference, interval_of, upright
from alarmbench.judging.comparison.pairs import Pair, not_among
from alarmbench.judging.facts import Facts
from alarmbench.results.comparisons import Gap, PairedTest, SignalRanking, Standing
from alarmbench.results.measurement import SignalMeasurement

_Key = Literal["auc_roc", "f1"]


def rank(facts: Facts) -> dict[str, SignalRanking]:
    """Signals with one class have no ranking. All pairs on all signals share one correction."""
    keys: dict[str, _Key] = {}
    pairs: dict[str, list[Pair]] = {}
    values: dict[str, dict[str, float]] = {}
    for signal, size in facts.measured.evaluated_set.signals.items():
        entrants = {
            name: detector.signals[signal]
            for name, detector in facts.measured.detectors.items()
            if signal in detector.signals
        }
        if entrants and size.prevalence not in (0, 1):
            keys[signal] = (
                "auc_roc" if all(entrant.figures.has_scores for entrant in entrants.values()) else "f1"
            )
            found = {name: _value(entrant, keys[signal]) for name, entrant in entrants.items()}
            values[signal] = dict(sorted(found.items(), key=lambda item: -item[1]))
            operating = [signal] if keys[signal] == "f1" else []
            pairs[signal] = [
                Pair(facts, lower, upper, operating) for upper, lower in combinations(values[signal], 2)
            ]

    pending = [
        _swapped(pair.operating_tests()) if pair.signals else list(pair.ranking_test(signal))
        for signal in pairs
        for pair in pairs[signal]
    ]
    outcomes = iter(decided(list(chain(*pending))))
    tests = (list(islice(outcomes, len(of_pair))) for of_pair in pending)
    rankings = {}
    for signal, key in keys.items():
        gaps = [_gap(pair, signal, key, next(tests)) for pair in pairs[signal]]
        standings = [
            Standing(
                detector=name,
                value=value,
                beats=[gap.behind for gap in gaps if gap.is_real and gap.ahead == name],
                is_sign_corrected=value != getattr(facts.results[name][signal], key).value,
            )
            for name, value in values[signal].items()
        ]
        rankings[signal] = SignalRanking(figure=key, standings=standings, gaps=gaps)
    return rankings


def _swapped(tests: Iterable[PendingTest]) -> list[PendingTest]:
    """Among many pairs, luck sets some apart on every outage, which F1's jackknife takes for proof."""
    return [test._replace(jackknife=None) for test in tests]


def _value(entrant: SignalMeasurement, key: _Key) -> float:
    return (upright(entrant).figures.auc_roc if key == "auc_roc" else entrant.figures.f1).value or 0.0


def _gap(pair: Pair, signal: str, key: _Key, tests: Sequence[PairedTest]) -> Gap:
    """A list with the lower F1 is still ahead if it is the one that really catches more, or is quieter."""
    verdict = pair.weigh(tests)
    behind, ahead = (pair.after, pair.before) if verdict == "worse" else (pair.before, pair.after)
    loser, winner = (pair.facts.measured.detectors[name] for name in (behind, ahead))
    stuck = not_among(winner.alerts.signals[signal].always_on, loser.alerts.signals[signal].always_on)
    change = difference(key, loser.signals[signal], winner.signals[signal], corrects_sign=key == "auc_roc")
    return Gap(
        ahead=ahead,
        behind=behind,
        difference=interval_of(change, key),
        p_value=min((test.p_value for test in tests if test.p_value is not None), default=None),
        is_real=verdict in ("better", "worse") and not (key == "f1" and stuck),
    )
