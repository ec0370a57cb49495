"""When alerts fire, given the steps at which their expression holds."""

import numpy as np

from alarmbench.formats.prometheus.answers import NO_RUNS, Runs
from alarmbench.model.arrays import Ints

_NEVER = np.iinfo(np.int64).max


def steps_in(duration: int, step: int) -> int:
    """Return the first step at which a duration has passed."""
    return -(-duration // step)


def in_order(pieces: list[Runs]) -> Runs:
    runs = Runs(*map(np.concatenate, zip(NO_RUNS, *pieces, strict=True)))
    return runs.chosen(np.lexsort((runs.first, runs.owner)))


def joined(runs: Runs) -> Runs:
    """Join the runs of an owner that touch. They must be in order, and not overlap."""
    begins = _begins(runs, 0)
    return Runs(runs.owner[begins], runs.first[begins], runs.after[np.roll(begins, -1)])


def firing(holds: Runs, hold: int, keep_firing: int, failures: Ints = NO_RUNS.first) -> Runs:
    """Follow Prometheus's states, with `for` and `keep_firing_for` in steps.

    An alert fires once the expression has held for `hold` further steps. It then outlasts a gap of up to
    `keep_firing` steps, with no new wait. At each of the `failures`, where none holds, all alerts are lost.

    >>> holds = Runs(np.array([0, 0, 0]), np.array([0, 2, 5]), np.array([1, 4, 6]))
    >>> np.array(firing(holds, hold=1, keep_firing=1)).T.tolist()
    [[0, 3, 7]]
    """
    next_failure = np.append(failures, _NEVER)[failures.searchsorted(holds.first)]
    begins = _begins(holds, keep_firing) | (np.diff(next_failure, prepend=-1) != 0)
    ends = np.minimum(holds.after + keep_firing, next_failure)[np.roll(begins, -1)]
    long_enough = np.flatnonzero(holds.after - holds.first > hold)
    chains, earliest = np.unique(begins.cumsum()[long_enough] - 1, return_index=True)
    return Runs(holds.owner[long_enough[earliest]], holds.first[long_enough[earliest]] + hold, ends[chains])


def firing_under_limit(holds: Runs, hold: int, keep_firing: int, limit: int) -> tuple[Runs, Ints]:
    """Return the alerts, and the steps at which more than `limit` were active, so that all were lost."""
    failures = _steps_over(limit, holds) if limit else NO_RUNS.first
    while True:
        left = _without(holds, failures)
        alerts = firing(left, hold, keep_firing, failures)
        if not (limit and keep_firing):
            return alerts, failures
        over = _steps_over(limit, left, alerts)
        if not len(over):
            return alerts, failures
        # Alerts that are kept firing count too. Each such failure changes the steps until the next one.
        failures = np.union1d(failures, over[np.unique(failures.searchsorted(over), return_index=True)[1]])


def _begins(runs: Runs, gap: int) -> np.ndarray:
    return np.asarray((np.diff(runs.owner, prepend=-1) != 0) | (runs.first > np.roll(runs.after, 1) + gap))


def _steps_over(limit: int, *pieces: Runs) -> Ints:
    """Return the steps that the runs of more than `limit` owners cover."""
    runs = in_order(list(pieces))
    width = int(runs.after.max(initial=0)) + 1
    # Each run starts no earlier than its owner's previous runs end, so that no owner counts twice.
    reach = np.maximum.accumulate(runs.owner * width + runs.after)
    first = np.maximum(runs.first, np.append(0, reach[:-1])[: len(reach)] - runs.owner * width)
    after = np.maximum(runs.after, first)
    changes = np.bincount(first, minlength=width) - np.bincount(after, minlength=width)
    return np.flatnonzero(changes.cumsum() > limit)


def _without(runs: Runs, steps: Ints) -> Runs:
    """Cut the runs at the stretches of consecutive steps."""
    if not len(steps):
        return runs
    cuts = Runs.of_points(np.zeros_like(steps), steps)
    starts, ends = np.append(0, cuts.after), np.append(cuts.first, _NEVER)  # of what lies between the cuts
    met = Runs(
        np.arange(len(runs.owner)), ends.searchsorted(runs.first, "right"), starts.searchsorted(runs.after)
    )
    run, stretch = met.points()
    left = Runs(
        runs.owner[run],
        np.maximum(runs.first[run], starts[stretch]),
        np.minimum(runs.after[run], ends[stretch]),
    )
    return left.chosen(left.first < left.after)
