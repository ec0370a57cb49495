"""One group of alerts, flushed as Alertmanager does. Flushes at which nothing can change are skipped."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from alarmbench.formats.prometheus.routing import Route
from alarmbench.model.paging import ALREADY_PAGED, INHIBITED, MUTED, PAGED
from alarmbench.replaying.firing import steps_in

_NEVER = 2**63
Periods = list[int]  # the start and the end of each, in order


class Alert(NamedTuple):
    start: int
    end: int
    row: int
    label_set: int
    inhibited: Sequence[Periods]


class Page(NamedTuple):
    time: int
    is_repeat: bool
    rows: list[int]


@dataclass(frozen=True)
class Dispatcher:
    route: Route
    muted: Periods
    sends_resolved: bool
    fate: list[int]  # of each row; it is filled in here

    def pages(self, group: Iterable[Alert]) -> Iterator[Page]:
        """The alerts come in the order of their starts."""
        route, waiting, members = self.route, deque(group), dict[int, Alert]()
        told_firing, told_resolved, repeats_at, now = set[int](), set[int](), _NEVER, 0
        paged = set[int]()
        while waiting or members:
            now = now if members else waiting[0].start + route.group_wait
            while waiting and waiting[0].start <= now:
                alert = waiting.popleft()
                if alert.label_set not in members or alert.end > members[alert.label_set].end:
                    members[alert.label_set] = alert
            firing, resolved, change = self._flush(members, now)
            fresh = firing.keys() - told_firing
            is_due = bool(fresh or (firing and now >= repeats_at))
            ends = (
                (self.sends_resolved and not resolved <= told_resolved)
                if firing
                else bool(resolved and told_firing)
            )
            if is_due:
                rows = [firing[label_set] for label_set in fresh or firing]
                yield Page(now, paged.issuperset(rows), rows)
                paged.update(rows)
            if is_due or ends:
                # The log is written just after the flush, so a repeat that is due exactly waits for the next.
                told_firing, told_resolved, repeats_at = (
                    set(firing),
                    resolved,
                    now + route.repeat_interval + 1,
                )
            change = min(change, waiting[0].start if waiting else _NEVER, repeats_at if firing else _NEVER)
            now += route.group_interval * max(steps_in(change - now, route.group_interval), 1)
        for row in paged:
            self.fate[row] = PAGED

    def _flush(self, members: dict[int, Alert], now: int) -> tuple[dict[int, int], set[int], int]:
        """Drop the resolved members. Return what passes, firing and resolved, and when that may change."""
        is_muted, change = _state([self.muted], now)
        firing, resolved = {}, set()
        for alert in list(members.values()):
            is_inhibited, until = _state(alert.inhibited, now)
            if alert.end <= now:
                del members[alert.label_set]
                if not is_inhibited and not is_muted:
                    resolved.add(alert.label_set)
                continue
            change = min(change, until, alert.end)
            fate = INHIBITED if is_inhibited else MUTED if is_muted else ALREADY_PAGED
            self.fate[alert.row] = max(self.fate[alert.row], fate)
            if fate == ALREADY_PAGED:
                firing[alert.label_set] = alert.row
        return firing, resolved, change


def _state(several: Sequence[Periods], now: int) -> tuple[bool, int]:
    """Tell whether any period holds now, and when the next begins or ends."""
    holds, change = False, _NEVER
    for periods in several:
        passed = bisect_right(periods, now)
        holds |= passed % 2 == 1
        if passed < len(periods):
            change = min(change, periods[passed])
    return holds, change
