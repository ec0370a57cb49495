"""Whether, and since when, the server holds data."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from alarmbench.formats.prometheus.answers import Steps
from alarmbench.formats.prometheus.results import caveats_of
from alarmbench.formats.prometheus.server import RefusedQueryError, Server
from alarmbench.model.arrays import Bools
from alarmbench.model.source import Caveat
from alarmbench.model.time import SECOND

_GLANCES = 64
_OFTEN = 0.1
# The second reads every series, so it is asked only for times at which the first finds nothing.
_WITNESSES = ("count(up)", 'count({__name__=~".+"})')


@dataclass(frozen=True)
class Sighting:
    has_data: Bools  # at each step, going by the nearest that was asked for
    series: int  # at least this many
    is_partial: bool

    @property
    def is_missing(self) -> bool:
        return not (self.series or self.is_partial)


class Presence:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.caveats: dict[Caveat, None] = {}
        self._sightings: dict[tuple[str, Steps], Sighting] = {}

    def of(self, where: str, query: str, steps: Steps) -> Sighting:
        """Glance at a few steps, and look at all of them only if those have no data."""
        if (query, steps) not in self._sightings:
            found = self._sighting(where, query, steps, stride := _stride(steps))
            is_settled = stride == 1 or not found.is_missing
            self._sightings[query, steps] = found if is_settled else self._sighting(where, query, steps, 1)
        return self._sightings[query, steps]

    def lacks(self, where: str, query: str, steps: Steps) -> bool:
        """Most metrics exist at the first step, which is the cheapest question."""
        with suppress(RefusedQueryError):
            return all(
                self.of(where, f"count({query})", part).is_missing for part in (steps.part(0, 1), steps)
            )
        return False

    def often_has(self, where: str, query: str, steps: Steps) -> bool:
        with suppress(RefusedQueryError):
            return bool(self._sighting(where, query, steps, _stride(steps)).has_data.mean() > _OFTEN)
        return False

    def first_data(self, steps: Steps) -> int:
        """Return the first of the steps at which the server holds any sample, or their end."""
        count = 0 if self.holds_data(steps.start) else steps.count
        for query in _WITNESSES:
            count = self._empty_steps(query, steps.part(0, count))
        return steps.at(count)

    def holds_data(self, moment: int) -> bool:
        return any(not self._empty_steps(query, Steps(moment, SECOND, 1)) for query in _WITNESSES)

    def _sighting(self, where: str, query: str, steps: Steps, stride: int) -> Sighting:
        # Caching front ends answer only at whole multiples of the step.
        first = -(steps.start // steps.step) % stride
        glances = Steps(steps.at(first), steps.step * stride, -((first - steps.count) // stride))
        seen, series, is_partial = np.zeros(glances.count, dtype=np.bool_), set[frozenset[object]](), False
        for answer in self._server.answers(where, query, glances):
            seen[glances.before(answer.steps.start) + answer.runs.points()[1]] = True
            series.update(frozenset(labels.items()) for labels in answer.label_sets)
            is_partial |= bool(answer.failures)
        return Sighting(seen[((np.arange(steps.count) - first) // stride).clip(0)], len(series), is_partial)

    def _empty_steps(self, query: str, steps: Steps) -> int:
        """Count the steps before the first with data. A query that is refused as too large has found some."""
        count = 0
        with suppress(RefusedQueryError):
            for answer in self._server.answers("", query, steps):
                self.caveats |= dict.fromkeys(caveats_of(answer.failures, ()))
                if answer.failures or answer.label_sets:
                    return count + int(min(answer.runs.first, default=0))
                count += answer.steps.count
        return count


def _stride(steps: Steps) -> int:
    """A power of two, so that ranges of about the same length share their cached answers."""
    return 1 << ((steps.count - 1) // _GLANCES).bit_length()
