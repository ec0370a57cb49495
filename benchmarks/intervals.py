"""How often the 95% intervals hold the truth: python benchmarks/intervals.py [TRIALS]

Noise is AR(1) with coefficient 0.8 and unit variance. Each 120 windows hold one event of 15, which
lifts the score by a normal draw of mean 1.5 and deviation 0.8. The threshold is fixed at 2.326.
Every trial goes through `alarmbench.score`. An undefined interval counts as a miss.
The second table is of the detection rate and the false alerts, on the lists of alert_lists.py.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import polars as pl
from alert_lists import Lister, incidents, watched
from scipy import integrate, signal, stats

import alarmbench

RUN, EVENT, MEMORY, LIFT, LIFT_DEVIATION, THRESHOLD = 120, 15, 0.8, 1.5, 0.8, 2.326
TARGET, ALERTS_TARGET = 0.92, 0.93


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


def holds(estimate, value):
    return estimate["low"] is not None and estimate["low"] <= value <= estimate["high"]


def alerts_trial(lister, weeks, count, seed):
    random = np.random.default_rng([count, seed])
    truth, outages = incidents(random, count, weeks)
    report = alarmbench.score(lister.alerts(random, outages, weeks), truth, **watched(weeks)).to_dict()
    found = report["detectors"]["detector"]
    totals = found["alerts"]["totals"]
    return found["events"]["rate"], totals["detection_rate"], totals["false_alerts_per_week"]


def alert_coverage(pool, trials):
    """The true figure is the mean over all trials, as each of these estimates is a plain mean."""
    lowest, counts = 1.0, (2, 3, 5, 10, 30)
    print("Incidents", *counts, sep=" | ")
    cases = {
        "Detection rate of 50%": (Lister(0.5), 1, (0, 1)),
        "Detection rate of 90%": (Lister(0.9), 1, (0, 1)),
        "False alerts with storms, a week": (Lister(storms_a_week=2), 1, (2,)),
        "False alerts with storms, four weeks": (Lister(storms_a_week=2), 4, (2,)),
    }
    for title, (lister, weeks, figures) in cases.items():
        shares = []
        for count in counts:
            results = pool.map(partial(alerts_trial, lister, weeks, count), range(trials), chunksize=50)
            columns = [
                column for number, column in enumerate(zip(*results, strict=True)) if number in figures
            ]
            truths = [np.mean([estimate["value"] for estimate in column]) for column in columns]
            shares.append(
                min(
                    np.mean([holds(estimate, truth) for estimate in column])
                    for column, truth in zip(columns, truths, strict=True)
                )
            )
        print(title, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)
        lowest = min(lowest, *shares)
    return lowest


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
                np.mean([holds(figures[name], value) for figures in results]) for name, value in truth.items()
            ]
            extreme = sum(any(figures[name]["value"] in (0, 1) for name in truth) for figures in results)
            print(
                f"{events} events | "
                + " | ".join(f"{share:.1%}" for share in held)
                + f" | {extreme} | {sum(offsets)}"
            )
            lowest = min(lowest, *held)
        lowest_of_alerts = alert_coverage(pool, trials // 2)
    return int(lowest < TARGET or lowest_of_alerts < ALERTS_TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
