"""A simulated fleet's error ratios: daily cycles, short bursts, and slow and sharp incidents."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

START, WEEK = 1_767_225_600, 10_080


def fleet(seed, weeks=4, services=10, bursts_a_week=40, incidents_a_week=3, incidents_show=True):
    """Return a ratio for each service and minute, and each incident's service, first minute and end."""
    random, minutes = np.random.default_rng(seed), round(weeks * WEEK)
    wander = lfilter([0.6], [1, -0.8], random.normal(size=(services, minutes)))
    ratios = 0.004 * (1 + 0.5 * np.sin(np.arange(minutes) * 2 * np.pi / 1440)) * np.exp(0.22 * wander)
    for _ in range(random.poisson(bursts_a_week * weeks)):
        first = random.integers(minutes)
        ratios[random.integers(services), first : first + random.geometric(0.45)] += random.lognormal(
            -3.3, 0.5
        )
    incidents, count = [], round(incidents_a_week * weeks)
    for number in range(count):
        first = int((number + random.uniform(0.05, 0.9)) * minutes / count)
        service, length = int(random.integers(services)), int(random.integers(30, 90))
        rise = random.uniform(10, 25) if random.random() < 0.5 else 1
        shape = random.uniform(0.04, 0.15) * np.minimum(np.arange(1, length + 1) / rise, 1)
        ratios[service, first : first + length] += incidents_show * shape * random.lognormal(0, 0.1, length)
        incidents.append((service, first, first + length))
    return ratios, incidents


def as_scores(ratios):
    services, minutes = ratios.shape
    service = pl.Series([f"s{number}" for number in range(services)]).gather(
        np.arange(services).repeat(minutes)
    )
    return pl.DataFrame(
        {
            "time": np.tile(START + 60 * np.arange(minutes), services),
            "service": service,
            "score": ratios.ravel(),
        }
    )


def as_truth(incidents):
    rows = [
        (f"I{number}", f"s{service}", START + 60 * first, START + 60 * end)
        for number, (service, first, end) in enumerate(incidents)
    ]
    return pl.DataFrame(rows, ["id", "service", "start", "end"], orient="row")


def fires(holds, hold, keep_firing):
    """Follow Prometheus's states a step at a time, on all series at once. Durations are in steps."""
    held, quiet = np.zeros((2, len(holds)), dtype=int)
    firing = np.zeros(holds.shape, dtype=bool)
    for step, now in enumerate(holds.T):
        held, quiet = (held + 1) * now, (quiet + 1) * ~now
        firing[:, step] = (held > hold) | (firing[:, step - 1] & (quiet <= keep_firing) & (step > 0))
    return firing
