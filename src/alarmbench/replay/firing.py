"""When an alert fires, given the steps at which its expression holds."""

import numpy as np

from alarmbench.model.arrays import Bools


def steps_in(duration: int, step: int) -> int:
    """The first step at which a duration has passed."""
    return -(-duration // step)


def firing(holds: Bools, hold: int, keep_firing: int) -> Bools:
    """Prometheus's states, with `for` and `keep_firing_for` in steps.

    An alert fires once the expression has held for `hold` further steps. It then outlasts a gap of up to
    `keep_firing` steps, with no new wait.

    >>> firing(np.array([1, 0, 1, 1, 0, 1, 0, 0, 1], dtype=bool), hold=1, keep_firing=1).astype(int)
    array([0, 0, 0, 1, 1, 1, 1, 0, 0])
    """
    fires = np.zeros_like(holds)
    kept_until = -1
    for first, after in np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2).tolist():
        start = first if first <= kept_until else first + hold
        if start < after:
            kept_until = after + keep_firing
            fires[start:kept_until] = True
    return fires
