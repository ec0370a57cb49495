"""How much of the watched time holds any alert or event."""

import numpy as np

from alarmbench.model.time import MINUTE
from alarmbench.results.measurement import Occupied
from alarmbench.scoring import spans
from alarmbench.scoring.preparation import Setup

_BURST_GAP = 30 * MINUTE


def occupied_time(setup: Setup) -> Occupied | None:
    outputs, (begin, finish) = setup.inputs.outputs, setup.extent
    if not all(output.is_alarms for output in outputs):
        return None
    start = np.concatenate([setup.events.start, *(output.time for output in outputs)])
    end = np.concatenate([setup.events.end, *(np.asarray(output.end) for output in outputs)])
    is_inside = (start < finish) & (end >= begin)
    start, end = spans.merged(start[is_inside], end[is_inside] + _BURST_GAP)
    if not len(start):
        return None
    return Occupied(max(int(start[0]), begin), min(int(end[-1]) - _BURST_GAP, finish), len(start))
