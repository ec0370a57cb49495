"""A simulated week of incidents, and the alert lists of detectors whose true rates are known."""

from dataclasses import dataclass

import numpy as np
import polars as pl

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
BEGIN = 1_772_323_200
STORM_SIZES = (5, 30)


@dataclass(frozen=True)
class Lister:
    """Its alert for an incident runs to the incident's end. A false alert lasts 5 to 15 minutes."""

    catches: float = 0.7
    false_alerts_a_day: float = 1.0
    storms_a_week: float = 0.0  # each is 5 to 30 false alerts, ten minutes apart
    delays: tuple[int, ...] = tuple(range(1, 11))  # minutes; one is drawn for each incident

    @property
    def false_alerts_a_week(self):
        return 7 * self.false_alerts_a_day + self.storms_a_week * np.mean(STORM_SIZES)

    def alerts(self, random, outages, weeks=1):
        spans = [
            (start + MINUTE * random.choice(self.delays), end)
            for start, end in outages
            if random.random() < self.catches
        ]
        for start in _moments(random, 7 * self.false_alerts_a_day, weeks):
            spans.append((start, start + MINUTE * random.integers(5, 16)))
        for start in _moments(random, self.storms_a_week, weeks):
            starts = start + 10 * MINUTE * np.arange(random.integers(STORM_SIZES[0], STORM_SIZES[1] + 1))
            spans += [(first, first + 5 * MINUTE) for first in starts % (weeks * WEEK)]
        return pl.DataFrame(BEGIN + np.reshape(spans, (-1, 2)).astype(int), ["start", "end"], orient="row")


def _moments(random, per_week, weeks):
    return MINUTE * random.integers(0, weeks * WEEK // MINUTE, random.poisson(per_week * weeks))


def incidents(random, count, weeks=1, *, is_one_outage=False):
    """Return the ground truth, and the outages that a detector catches or misses whole."""
    if is_one_outage:
        first = DAY + MINUTE * random.integers(0, 3 * DAY // MINUTE)
        tickets = [(first + HOUR * number, first + HOUR * number + 55 * MINUTE) for number in range(count)]
        outages = [(tickets[0][0], tickets[-1][1])]
    else:
        slot = weeks * WEEK // count // MINUTE
        starts = MINUTE * (slot * np.arange(count) + random.integers(30, slot - 120, count))
        outages = tickets = [(start, start + MINUTE * random.integers(30, 91)) for start in starts]
    return {
        "events": [{"start": int(BEGIN + start), "end": int(BEGIN + end)} for start, end in tickets]
    }, outages


def watched(weeks=1):
    return {"from_": BEGIN, "to": BEGIN + weeks * WEEK, "prevalences": ()}
