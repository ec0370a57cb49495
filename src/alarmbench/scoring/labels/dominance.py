"""Events that dwarf the others, such as a ticket that was left open."""

import numpy as np

from alarmbench.results.measurement import Dominance
from alarmbench.scoring import spans
from alarmbench.scoring.labels.evaluated import Labeled
from alarmbench.scoring.labels.events import Events

_DOMINANT = 10  # times the median size of the other events
_MOST_DOMINANT = 10


def dominance_on(labeled: Labeled, events: Events) -> Dominance | None:
    """Find a few events, each far larger than the rest, that together own most anomalous windows."""
    anomalous = labeled.active & labeled.evaluated
    sizes = np.bincount(labeled.reach.event, anomalous.within(labeled.first, labeled.after), len(events))
    order = (-sizes).argsort(kind="stable")[: np.count_nonzero(sizes)]
    counts = [
        count
        for count in range(1, min(max(len(order) // 3, 1), _MOST_DOMINANT, len(order) - 1) + 1)
        if sizes[order[count - 1]] >= _DOMINANT * np.median(sizes[order[count:]])
    ]
    if not counts:
        return None
    giants = order[: counts[-1]]
    others = ~np.isin(labeled.reach.event, giants)
    rows = spans.merged(labeled.first[others], labeled.after[others])
    remaining = int(anomalous.within(*rows).sum())
    return (
        Dominance(events.ids(giants), anomalous.count, remaining) if 2 * remaining < anomalous.count else None
    )
