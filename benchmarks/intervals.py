"""How often the 95% intervals hold the truth: python benchmarks/intervals.py [TRIALS]

Noise is AR(1) with coefficient 0.8 and unit variance. Each 120 windows hold one event of 15, which
lifts the score by a normal draw of mean 1.5 and deviation 0.8. The threshold is fixed at 2.326.
Every trial goes through `alarmbench.score`. An undefined interval counts as a miss.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
from scipy import integrate, signal, stats

import alarmbench

RUN, EVENT, MEMORY, LIFT, LIFT_DEVIATION, THRESHOLD = 120, 15, 0.8, 1.5, 0.8, 2.326
TARGET = 0.92


def true_figures():
    """In closed form: both classes are normal."""
    prevalence = EVENT / RUN
    anomalous = stats.norm(LIFT, np.hypot(1, LIFT_DEVIATION))

    def precision(threshold):
        hits = prevalence * anomalous.sf(threshold)
        return hits / (hits + (1 - prevalence) * stats.norm.sf(threshold))

    recall = anomalous.sf(THRESHOLD)
    return {
        "auc_roc": stats.norm.cdf(LIFT / np.hypot(1, anomalous.std())),
        "pr_auc": integrate.quad(lambda score: precision(score) * anomalous.pdf(score), -10, 12)[0],
        "precision": precision(THRESHOLD),
        "recall": recall,
        "f1": stats.hmean([precision(THRESHOLD), recall]),
    }


def simulated(random, events, lift):
    """One detector's output, and the ground truth."""
    shocks = random.normal(size=events * RUN + 100)
    scores = signal.lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], shocks)[100:]
    onsets = RUN * np.arange(events) + (RUN - EVENT) // 2
    for onset in onsets:
        scores[onset : onset + EVENT] += random.normal(lift, LIFT_DEVIATION)
    output = pl.DataFrame({"time": 60 * np.arange(len(scores)), "score": scores})
    truth = {"events": [{"start": 60 * onset, "end": 60 * (onset + EVENT)} for onset in onsets.tolist()]}
    return output, truth


def trial(events, seed):
    output, truth = simulated(np.random.default_rng([events, seed]), events, LIFT)
    figures = alarmbench.score(output, truth, threshold=THRESHOLD).to_dict()["detectors"]["detector"]
    return figures["signals"]["default"], any(
        found["code"] == "clock-offset" for found in figures["findings"]
    )


def main(trials):
    truth, lowest = true_figures(), 1.0
    print(
        f"{trials} trials | " + " | ".join(truth) + " | trials with a figure of 0 or 1 | false clock-offset"
    )
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for events in (6, 12, 30):
            results, offsets = zip(
                *pool.map(trial, [events] * trials, range(trials), chunksize=50), strict=True
            )
            held = [
                np.mean(
                    [
                        one[name]["low"] is not None and one[name]["low"] <= value <= one[name]["high"]
                        for one in results
                    ]
                )
                for name, value in truth.items()
            ]
            extreme = sum(any(one[name]["value"] in (0, 1) for name in truth) for one in results)
            print(
                f"{events} events | "
                + " | ".join(f"{share:.1%}" for share in held)
                + f" | {extreme} | {sum(offsets)}"
            )
            lowest = min(lowest, *held)
    return int(lowest < TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
