"""How often a winner is named: python benchmarks/verdicts.py [TRIALS] [lists|scores]

Every trial goes through `alarmbench.compare` or `alarmbench.score`. Each detector draws its own noise, so
two with the same settings are equal. A mixed verdict counts as a winner too, as does any real gap in a
ranking. The exit status is 1 if a target is missed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import polars as pl
from alert_lists import Lister, incidents, watched
from intervals import LIFT, THRESHOLD, simulated

import alarmbench

LEVEL = 0.05
INCIDENTS = (2, 3, 5, 10, 30)
USUAL, STORMY = Lister(), Lister(storms_a_week=2)
PUNCTUAL = Lister(catches=1, false_alerts_a_day=0, delays=(5, 6))


def pair_of_lists(before, after, count, seed, *, is_one_outage=False):
    random = np.random.default_rng([count, seed])
    truth, outages = incidents(random, count, is_one_outage=is_one_outage)
    lists = [lister.alerts(random, outages) for lister in (before, after)]
    return alarmbench.compare(*lists, truth, **watched()).to_dict()["verdict"]


def has_winner(lister, count, seed, **options):
    return pair_of_lists(lister, lister, count, seed, **options) != "inconclusive"


def finds_large_gain(count, seed):
    return pair_of_lists(Lister(0.4, 2), Lister(0.95, 0.3), count, seed) == "better"


def stops_noise(count, seed):
    """Only the verdict counts, though a gate also fails on an incident that is lost by chance."""
    return pair_of_lists(Lister(1, 0.3), Lister(1, 6), count, seed) in ("worse", "mixed")


def has_real_gap(report):
    return any(gap["is_real"] for ranking in report.to_dict()["ranking"].values() for gap in ranking["gaps"])


def ten_lists(lister, count, seed):
    random = np.random.default_rng([count, seed])
    truth, outages = incidents(random, count)
    return has_real_gap(
        alarmbench.score([lister.alerts(random, outages) for _ in range(10)], truth, **watched())
    )


def ten_scores(count, seed):
    random = np.random.default_rng([count, seed])
    outputs, truths = zip(*(simulated(random, count, LIFT) for _ in range(10)), strict=True)
    return has_real_gap(alarmbench.score(outputs, truths[0], threshold=THRESHOLD, prevalences=()))


def pair_of_scores(events, signals, threshold, gain, seed):
    random = np.random.default_rng([events, signals, seed])
    sides = []
    for lift in (LIFT, LIFT + gain):
        draws = [simulated(random, events, lift) for _ in range(signals)]
        sides.append(
            pl.concat(output.with_columns(signal=number) for number, (output, _) in enumerate(draws))
        )
    verdict = alarmbench.compare(*sides, draws[0][1], threshold=threshold, prevalences=()).to_dict()[
        "verdict"
    ]
    return verdict == "better" if gain else verdict != "inconclusive"


EQUAL = {
    "Equal lists": partial(has_winner, USUAL),
    "Equal lists, fixed delays": partial(has_winner, PUNCTUAL),
    "Equal lists, all tickets from one outage": partial(has_winner, USUAL, is_one_outage=True),
    "Equal lists with storms": partial(has_winner, STORMY),
    "Ten equal lists": partial(ten_lists, USUAL),
    "Ten equal lists, fixed delays": partial(ten_lists, PUNCTUAL),
    "Ten equal lists with storms": partial(ten_lists, STORMY),
    "Ten equal scores": ten_scores,
}
# Each with the least share that must be found, by the number of incidents.
UNEQUAL = {
    "The large gain is found": (finds_large_gain, {3: 0.75}),
    "Twenty times the false alerts is stopped": (stops_noise, {2: 0.99}),
}


def main(trials, parts):
    highest, misses = LEVEL + 2.5 * np.sqrt(LEVEL * (1 - LEVEL) / trials), 0  # allows for the many cells
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:

        def share(trial, *case):
            return np.mean(list(pool.map(partial(trial, *case), range(trials), chunksize=25)))

        def show(title, shares):
            print(title, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)

        if "lists" in parts:
            print(f"{trials} trials; incidents", *INCIDENTS, sep=" | ")
            for title, trial in EQUAL.items():
                show(title, shares := [share(trial, count) for count in INCIDENTS])
                misses += max(shares) > highest
            for title, (trial, targets) in UNEQUAL.items():
                show(title, shares := [share(trial, count) for count in INCIDENTS])
                misses += sum(shares[INCIDENTS.index(count)] < least for count, least in targets.items())
        if "scores" in parts:
            print("Scores | equal, AUC-ROC alone | equal, at a threshold | a higher lift is found, likewise")
            for signals, events in ((signals, events) for signals in (1, 3) for events in (6, 12, 30)):
                cases = [(events, signals, rule, gain) for gain in (0, 1) for rule in (None, THRESHOLD)]
                show(
                    f"{events} events, {signals} signals",
                    shares := [share(pair_of_scores, *case) for case in cases],
                )
                misses += max(shares[:2]) > highest
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 600, sys.argv[2:] or ["lists", "scores"]))
