"""Counts for each unit of evidence. Those of several partitions, or of several signals, add up."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from alarmbench.model.arrays import Floats
from alarmbench.model.output import Series
from alarmbench.results.alerts import AlertAccount
from alarmbench.results.paging import PageAccount


@dataclass(frozen=True)
class Tallies:
    """The units are the blocks of outages, and then stretches of time. All detectors share them.

    What an outage brings about is counted in its block, and all else in its stretch.
    """

    true_windows: Floats
    false_windows: Floats
    false_alerts: Floats
    false_pages: Floats
    seconds_outside_events: Floats

    def __add__(self, other: "Tallies") -> "Tallies":
        return Tallies(
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Occupied(NamedTuple):
    """The watched time from the first of some spans to the last."""

    start: int
    end: int
    bursts: int  # runs of spans, with quiet between them


class Catches(NamedTuple):
    """What some alerts catch, beside what they would catch if they were shifted in time."""

    caught: frozenset[str]
    events: int
    luck: float


@dataclass(frozen=True)
class SignalAlerts:
    catches: Catches
    median_delay_seconds: float | None
    alerts: int  # without the always-on ones
    false_alerts: int
    watched_seconds: float
    always_on: list[Series]  # label sets, each with its rule in the place of a signal


class Told(NamedTuple):
    """How a rule told of an event."""

    delay_seconds: float
    severities: frozenset[str]
    pages: bool = False


@dataclass(frozen=True)
class RuleProfile:
    """The always-on alerts take no part in these."""

    told: Mapping[str, Told]  # for each event that it caught
    unplaced: frozenset[str]  # the events that it was timely for without naming their place
    severities: frozenset[str]  # of the label sets that fired
    again: int  # alerts that began soon after one on the same labels ended
    at_night: int
    together: Mapping[str, float]  # the share of its bursts at which each other rule begins too
    timing: str  # a hash of its alerts' times and labels


class Onsets(NamedTuple):
    """How many events have a quiet rule's alert begin with them, as they are and at the best other clock."""

    unmoved: int
    hours: float
    moved: int
    chance: float  # for one event
    tries: int


class Profiles(NamedTuple):
    rules: Mapping[str, RuleProfile]
    alerts_of_event: Mapping[str, int]  # how many caught each
    urgent_delays: Mapping[str, float]  # until the first alert of each event's highest severity


@dataclass(frozen=True)
class AlertMeasurement:
    account: AlertAccount
    signals: Mapping[str, SignalAlerts]
    on_time_alone: Catches  # if no label or signal had to agree
    unplaced: Mapping[str, Set[str]]  # each event that only lacks a place in an alert, with those rules
    occupied: Occupied | None  # by the alerts that take part
    early_by: Mapping[str, int]  # the slack that would catch an event, where an alert ended just before it
    profiles: Profiles | None = None  # for a review
    onsets: Onsets | None = None
    pages: PageAccount | None = None
