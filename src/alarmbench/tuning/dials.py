"""What is tuned: a condition that holds at some steps for each threshold, and the alerts that follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from alarmbench.formats.prometheus.answers import Runs
from alarmbench.model.arrays import Ints
from alarmbench.replaying.firing import firing_under_limit, steps_in
from alarmbench.scoring.alerts.cover import Spans
from alarmbench.scoring.alerts.firings import Firings
from alarmbench.scoring.figures.sample import Sample


class Position(NamedTuple):
    """A setting. Its threshold is a number among the dial's, and its durations are microseconds."""

    threshold: int
    hold: int
    keep_firing: int


class Raised(NamedTuple):
    alerts: Spans  # grouped by label set
    run: Ints  # that each came from
    decided: Callable[[Ints, Ints], Ints]  # as in `Firings`


@dataclass(frozen=True)
class Dial:
    step: int
    thresholds: Sequence[float | None]  # the most sensitive first; None alone where there is none
    holding: Sequence[Runs]  # for each threshold
    current: Position
    sample: Sample
    firings: Firings  # of any alerts, for their label sets and the events that reach those
    series_of_label_set: Ints  # in the sample's timeline
    raised: Callable[[Runs], Raised]
    limit: int = 0  # of a rule's group
    is_whole: bool = True  # --where left out none of its series
    auc_roc: float | None = None

    def firing(self, position: Position) -> Runs:
        hold, keep_firing = (steps_in(duration, self.step) for duration in position[1:])
        return firing_under_limit(self.holding[position.threshold], hold, keep_firing, self.limit)[0]
