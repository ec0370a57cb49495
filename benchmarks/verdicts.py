"""How often `compare` names a winner: python benchmarks/verdicts.py [TRIALS]

Each detector and signal draws its own noise and its own lifts, as in intervals.py, so two detectors
with one mean lift are equal. A mixed verdict counts as a winner too.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import polars as pl
from intervals import LIFT, THRESHOLD, simulated

import alarmbench

TARGET = 0.07


def verdict(events, signals, threshold, gain, seed):
    random = np.random.default_rng([events, signals, seed])
    sides = []
    for lift in (LIFT, LIFT + gain):
        draws = [simulated(random, events, lift) for _ in range(signals)]
        sides.append(
            pl.concat(output.with_columns(signal=number) for number, (output, _) in enumerate(draws))
        )
    return alarmbench.compare(*sides, draws[0][1], threshold=threshold, prevalences=()).to_dict()["verdict"]


def main(trials):
    highest = 0.0
    print(f"{trials} trials | equal, AUC-ROC alone | equal, with F1 | lift higher by 1, found better")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:

        def verdicts(*case):
            return np.array(list(pool.map(partial(verdict, *case), range(trials), chunksize=25)))

        for signals in (1, 3):
            for events in (6, 12, 30):
                wrong = [
                    np.mean(verdicts(events, signals, rule, 0) != "inconclusive")
                    for rule in (None, THRESHOLD)
                ]
                found = np.mean(verdicts(events, signals, THRESHOLD, 1) == "better")
                print(
                    f"{events} events, {signals} signals | {wrong[0]:.1%} | {wrong[1]:.1%} | {found:.0%}",
                    flush=True,
                )
                highest = max(highest, *wrong)
    return int(highest > TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 600))
