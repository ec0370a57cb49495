"""Which of many detectors to pick on each signal, and whether its lead is real."""

from collections.abc import Mapping, Sequence

from alarmbench.judging.cutoffs import CHANCE_HIGH
from alarmbench.judging.facts import Facts
from alarmbench.model.words import figure, listing, plural
from alarmbench.results.comparisons import SignalRanking

_MOST_SIGNALS = 4
_UNFIT = ("unproven", "near-chance", "one-class")
_UNFIT_WITHOUT_SCORES = ("flags-everything", "flags-nothing", "below-floor")


def picks(facts: Facts, ranking: Mapping[str, SignalRanking], candidates: Sequence[str]) -> list[str]:
    sentences = []
    for signal, ranked in list(ranking.items())[:_MOST_SIGNALS]:
        words = _pick(facts, signal, ranked, candidates)
        is_alone = facts.all_signals == {signal}
        sentences.append(words[0].upper() + words[1:] if is_alone else f"On {signal}, {words}")
    if more := len(ranking) - len(sentences):
        sentences.append(f"The ranking has {plural(more, 'more signal')}.")
    return sentences


def _pick(facts: Facts, signal: str, ranked: SignalRanking, candidates: Sequence[str]) -> str:
    standings = [standing for standing in ranked.standings if standing.detector in candidates]
    beaten = {name for standing in standings for name in standing.beats}
    unfit = _UNFIT if ranked.figure == "auc_roc" else _UNFIT + _UNFIT_WITHOUT_SCORES
    fit = [
        standing
        for standing in standings
        if facts.results[standing.detector][signal].assessment not in unfit
        and not facts.has_doubt(standing.detector, "partial", "copied-labels")
        and (
            ranked.figure == "f1"
            or standing.value > CHANCE_HIGH
            or facts.results[standing.detector][signal].assessment == "sound"
        )
    ]
    if not fit:
        return "no detector is shown to beat chance."
    best = next((standing for standing in fit if standing.detector not in beaten), fit[0])
    name, result = best.detector, facts.results[best.detector][signal]
    notes = [f"AUC-ROC {figure(best.value)}"] * (ranked.figure == "auc_roc")
    notes += ["once its sign is reversed"] * best.is_sign_corrected
    notes += ["but change its threshold"] * (result.assessment in ("poor-threshold", *_UNFIT_WITHOUT_SCORES))
    words = f"pick {name}" + f" ({', '.join(notes)})" * bool(notes)
    others = [standing.detector for standing in standings if standing.detector != name]
    ahead_of, level = (
        [other for other in others if (other in best.beats) == is_real] for is_real in (True, False)
    )
    if not level:
        return f"{words}: its lead is real." if others else f"{words}."
    if not ahead_of:
        return f"{words}, though its lead may be luck."
    return f"{words}: its lead over {listing(ahead_of, 3)} is real, but not over {listing(level, 3, 'or')}."
