"""Whether alerts begin a whole zone's offset away from the events. Noisy rules hide that from the windows."""

from collections.abc import Sequence

import numpy as np

from alarmbench.model.arrays import Ints
from alarmbench.model.time import HOUR, MINUTE
from alarmbench.results.tallies import Onsets
from alarmbench.scoring.alerts.account import watched_by
from alarmbench.scoring.alerts.cover import Cover, Spans
from alarmbench.scoring.alerts.matching import Matched
from alarmbench.scoring.diagnostics.shifts import ZONE_HOURS

_BEFORE, _AFTER = 25 * MINUTE, 15 * MINUTE  # around an event's recorded start, which is often late
_QUIET = 2  # the most alerts of a rule for each event


def onsets_of(matched: Sequence[Matched], starts: Ints) -> Onsets:
    """`starts` has the events' starts. Places are left aside, as they may be spelt wrongly too."""
    begun = np.concatenate([_of_quiet_rules(signal, _QUIET * len(starts)) for signal in matched])
    near = Cover(Spans(0 * begun, begun - _AFTER, begun + _BEFORE))

    def met(hours: float) -> int:
        moved = starts + round(hours * HOUR)
        return int(near.within(Spans(0 * moved, moved, moved + 1)).sum())

    tried = {hours: met(hours) for size in ZONE_HOURS for hours in (size, -size)}
    best = max(tried, key=tried.__getitem__)
    return Onsets(met(0), best, tried[best], near.total / watched_by(matched).total, len(tried))


def _of_quiet_rules(signal: Matched, most: int) -> Ints:
    firings = signal.firings
    rule = np.unique([labels.rule for labels in firings.label_sets], return_inverse=True)[1][
        firings.label_set
    ]
    return firings.alerts.start[signal.takes_part & (np.bincount(rule) <= most)[rule]]
