"""Fetches what a rule compares, once, and works out where the rule would hold at each threshold."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from alarmbench.formats.prometheus.answers import Runs
from alarmbench.formats.prometheus.server import RefusedQueryError, Server
from alarmbench.model import limits
from alarmbench.replaying.evaluation import Alerts, Fetch
from alarmbench.replaying.labels import Labels
from alarmbench.replaying.outline import Term
from alarmbench.replaying.plans import Plan
from alarmbench.tuning.candidates import thresholds_for
from alarmbench.tuning.conditions import Clause, Inequality, conditions_of, is_lopsided


class Holding(NamedTuple):
    """Where a rule holds at each threshold, counted from the first step of its warm-up."""

    label_sets: list[Labels]
    thresholds: Sequence[float | None]
    runs: Sequence[Runs]
    current: int = 0
    comparisons: Sequence[Inequality] = ()  # those that the threshold stands in
    numbers: Sequence[str] = ()  # what to write there for each threshold
    why_fixed: str = ""  # the reason that only the durations are tuned

    @property
    def conditions(self) -> dict[float | None, str]:
        """How each threshold reads."""
        return {
            threshold: comparison.spelled(number)
            for comparison in self.comparisons[:1]
            for threshold, number in zip(self.thresholds, self.numbers, strict=True)
        }


class _NotTunableError(Exception):
    pass


class _Points(NamedTuple):
    series: list[dict[str, str]]
    frame: pl.DataFrame  # owner, step and value


def holding_of(alerts: Alerts, plan: Plan, server: Server) -> Holding:
    try:
        return _Reader(alerts, plan, server).holding()
    except (_NotTunableError, RefusedQueryError) as error:
        reason = (
            str(error) if isinstance(error, _NotTunableError) else "the server would not give its quantity"
        )
        return Holding(alerts.label_sets, [None], [alerts.holding_since_warm_up], why_fixed=reason)


@dataclass(frozen=True)
class _Reader:
    alerts: Alerts
    plan: Plan
    server: Server
    _constants: dict[str, float] = field(default_factory=dict)

    def holding(self) -> Holding:
        conditions = conditions_of(self.plan.outline)
        comparisons = [condition.comparison for condition in conditions if condition.comparison]
        if not comparisons:
            raise _NotTunableError("it has no single threshold")
        if is_lopsided(comparisons):
            raise _NotTunableError("its windows have thresholds of their own")
        if self.plan.labeller.moving:
            raise _NotTunableError("its labels hold $value")
        fetched = [
            self._points(found.comparison.quantity if found.comparison else found.term)
            for found in conditions
        ]
        holds = [
            self._holds(found.comparison, self._bound(found.comparison)) if found.comparison else None
            for found in conditions
        ]
        # Of several comparisons, the one that holds least often decides. The others are its guards.
        shares = {
            number: fetched[number].frame.select(holding.mean()).item() or 0
            for number, holding in enumerate(holds)
            if holding is not None
        }
        chosen = conditions[min(shares, key=shares.__getitem__)].comparison
        assert chosen is not None
        tuned = [bool(found.comparison and found.comparison.bound == chosen.bound) for found in conditions]
        leveled = [
            points._replace(
                frame=points.frame.with_columns(pl.col("value") * chosen.sign).filter(
                    pl.col("value").is_not_nan()
                )
                if is_tuned
                else points.frame.filter(True if holding is None else holding).with_columns(value=math.inf)
            )
            for points, holding, is_tuned in zip(fetched, holds, tuned, strict=True)
        ]
        moving = [
            found.comparison
            for found, is_tuned in zip(conditions, tuned, strict=True)
            if found.comparison and is_tuned
        ]
        return self._at_each_threshold(_joined(conditions, leveled), moving)

    def _at_each_threshold(self, points: _Points, comparisons: Sequence[Inequality]) -> Holding:
        numbers: dict[Labels, int] = {labels: number for number, labels in enumerate(self.alerts.label_sets)}
        owners = [
            numbers.setdefault(self.plan.labeller.labels(series), len(numbers)) for series in points.series
        ]
        frame = points.frame.with_columns(owner=pl.lit(pl.Series(owners, dtype=pl.Int64)).gather("owner"))
        frame = frame.filter(pl.col("step").is_between(*self.alerts.evaluated, closed="left")).sort(
            "owner", "step"
        )
        owner, step, value = (frame[name].to_numpy() for name in ("owner", "step", "value"))

        comparison = comparisons[0]
        current, scale = self._value(comparison.number), self._bound(comparison, 1.0)
        if not (math.isfinite(current) and 0 < scale < math.inf):
            raise _NotTunableError("its threshold is no plain number")
        written = [
            comparison.sign * level + 0.0
            for level in thresholds_for(value / scale, comparison.sign * current)
        ]
        bounds, runs = [self._bound(comparison, number) for number in written], []
        for bound in bounds:
            holds = (
                value > comparison.sign * bound if comparison.is_strict else value >= comparison.sign * bound
            )
            owner, step, value = owner[holds], step[holds], value[holds]
            runs.append(Runs.of_points(owner, step))
        now = written.index(current)
        texts = [
            comparison.number.text if number == current else repr(number).removesuffix(".0")
            for number in written
        ]
        shares_labels = len(set(owners)) < len(owners) and frame.select("owner", "step").is_duplicated().any()
        if shares_labels or not np.array_equal(runs[now], self.alerts.holding_since_warm_up):
            raise _NotTunableError("its quantity alone does not give its alerts")
        return Holding(list(numbers), bounds, runs, now, comparisons, texts)

    def _points(self, term: Term) -> _Points:
        fetch = Fetch(self.server, self.plan.asked(self.plan.warm_up), lambda _: None)
        numbers: dict[tuple[tuple[str, str], ...], int] = {}
        frames, count = [], 0
        for first, answer in fetch.answers(self.plan.rule.where, self.plan.spelled(term)):
            owners = [
                numbers.setdefault(tuple(sorted(labels.items())), len(numbers))
                for labels in answer.label_sets
            ]
            owner, step = answer.runs._replace(
                owner=np.array(owners, dtype=np.int64)[answer.runs.owner]
            ).points()
            frames.append(pl.DataFrame({"owner": owner, "step": first + step, "value": answer.values}))
            if (count := count + len(step)) > limits.WINDOWS:
                raise _NotTunableError(f"its quantity has over {limits.WINDOWS:,} values")
        if not fetch.is_known.all():
            raise _NotTunableError("the server gave only part of its quantity")
        return _Points(list(map(dict, numbers)), pl.concat(frames))

    def _value(self, constant: Term) -> float:
        """Prometheus reads whatever is no plain number."""
        if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", constant.text):
            return float(constant.text)
        if constant.text not in self._constants:
            (answer,) = self.server.answers(
                self.plan.rule.where, f"vector({constant.text})", self.plan.asked().part(0, 1)
            )
            self._constants[constant.text] = float(next(iter(answer.values), math.nan))
        return self._constants[constant.text]

    def _bound(self, comparison: Inequality, number: float | None = None) -> float:
        bound = np.float64(self._value(comparison.number) if number is None else number)
        with np.errstate(all="ignore"):
            for sign, factor in comparison.factors:
                bound = bound * self._value(factor) if sign == "*" else bound / self._value(factor)
        return float(bound)

    @staticmethod
    def _holds(comparison: Inequality, bound: float) -> pl.Expr:
        value, bound = pl.col("value") * comparison.sign, bound * comparison.sign
        return value.is_not_nan() & (value > bound if comparison.is_strict else value >= bound)


def _joined(conditions: Sequence[Clause], leveled: Sequence[_Points]) -> _Points:
    """A series holds up to the lowest of its own level and, for each condition, the highest that matches."""
    (series, frame), *others = leveled
    for condition, other in zip(conditions[1:], others, strict=True):
        numbers: dict[object, int] = {}
        left, right = (
            pl.lit(
                pl.Series(
                    [numbers.setdefault(condition.signature(labels), len(numbers)) for labels in side],
                    dtype=pl.Int64,
                )
            )
            .gather("owner")
            .alias("match")
            for side in (series, other.series)
        )
        highest = other.frame.group_by(right, "step").agg(other=pl.max("value"))
        frame = frame.with_columns(left).join(
            highest, ["match", "step"], how="anti" if condition.is_exception else "inner"
        )
        frame = frame.select("owner", "step", pl.min_horizontal(pl.selectors.float()).alias("value"))
    return _Points(series, frame)
