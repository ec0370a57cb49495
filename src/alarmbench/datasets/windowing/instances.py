"""Adds up rates or levels over instances, which report at different times and may follow one another."""

import polars as pl

from alarmbench.datasets.windowing.grid import WINDOW, Records
from alarmbench.datasets.windowing.streams import members_of
from alarmbench.model.time import to_micros

LATE = 1.25  # times an instance's interval between reports: by then the next is overdue
_TIMES = ("_from", "_last", "_step")


class Instances:
    """Each counts for the share of a window in which it ran. One that has yet to report keeps its value."""

    def __init__(self, streams: pl.DataFrame, records: Records) -> None:
        self._records, self._members = records, members_of(streams, records)
        self._group = [*records.signal.dimensions, "_group"]
        self._member = [*self._group, "_member"]
        self._held: list[pl.DataFrame] = []

    def summed(self, values: pl.DataFrame) -> pl.DataFrame:
        """Takes slices in time order: each member's features in a window, and the time that they cover."""
        keys, at = self._records.keys, pl.col(WINDOW)
        values = values.select(WINDOW, *self._member, "_feature", "_value", *_TIMES)
        parts = [values.join(self._members, on=self._member, how="anti", nulls_equal=True)]
        shared = values.join(self._members, on=self._member, nulls_equal=True)
        if shared.height:
            opening = pl.lit(shared[WINDOW].min())
            shared = pl.concat([*self._held, shared])
            due = pl.col("_last") + LATE * pl.col("_step")
            self._held = [shared.filter(at == at.max().over(self._member), due >= at.max())]
            shares = self._shares(self._present(shared.unique([WINDOW, *self._member])))
            parts.append(
                shares.filter(at >= opening)
                .join(shared.rename({WINDOW: "_reported"}), on=["_reported", *self._member], nulls_equal=True)
                .with_columns(pl.col("_value") * pl.col("_share"))
            )
        long = pl.concat(part.select(*keys, "_feature", "_value") for part in parts)
        return long.group_by(*keys, "_feature").agg(pl.sum("_value"))

    def _present(self, reports: pl.DataFrame) -> pl.DataFrame:
        """Each report, in its own window and in those with a peer's report until its next is overdue."""
        group, number = self._group, pl.col("_number")
        reports = reports.select(
            WINDOW, *self._member, *_TIMES, "_begin", "_ready", "_is_founder"
        ).with_columns(_id=pl.struct(group).rank("dense"))
        windows = (
            reports.group_by("_id", WINDOW)
            .agg(_now=pl.max("_last"))
            .sort("_id", WINDOW)
            .with_columns(_number=pl.int_range(pl.len()))
        )
        reach = windows.select("_id", _due="_now", _reach=number).sort("_due")
        return (
            reports.join(windows.drop("_now"), on=["_id", WINDOW])
            .with_columns(_due=pl.col("_last") + (LATE * pl.col("_step")).cast(pl.Int64))
            .sort("_due")
            .join_asof(reach, on="_due", by="_id", check_sortedness=False)
            .sort("_number")
            .with_columns(
                _number=pl.int_ranges(
                    number,
                    pl.min_horizontal(
                        pl.max_horizontal("_reach", number) + 1, number.shift(-1).over("_id", "_member")
                    ),
                )
            )
            .explode("_number")
            .rename({WINDOW: "_reported"})
            .join(windows.drop("_id"), on="_number")
        )

    def _shares(self, present: pl.DataFrame) -> pl.DataFrame:
        """A member's time, out of that in which any ran. Only reports before the window's end decide it."""
        at, size, now = pl.col(WINDOW), self._records.window, pl.col("_now")
        begin, since, last, step = (pl.col(name) for name in ("_begin", *_TIMES))
        is_held = pl.col("_reported") < at
        horizon = (at + size).clip(upper_bound=to_micros(self._records.signal.end))
        silence = pl.when(is_held).then(horizon).otherwise(now) - last
        # With a successor in sight, a report that is due is not waited for.
        newest = begin.filter(~pl.col("_is_founder")).max().over("_number")
        patience = pl.when(newest >= last).then(step / LATE).when(newest > last - step).then(step)
        is_replaced = ((newest > begin) & (silence >= patience)).fill_null(False)
        missed_a_poll = now - last == step  # its peers answered at the very instant
        has_ended = (silence > LATE * step) | is_replaced | missed_a_poll
        # A last report counts in full, also for the time before the window.
        opening = pl.min_horizontal(
            at,
            pl.max_horizontal(now - size, since.min().over("_number")),
            pl.when("_has_ended").then(since).min().over("_number"),
        )
        low, high = pl.col("_low"), pl.col("_high")
        union = (high - pl.max_horizontal(low, pl.col("_reached"))).clip(lower_bound=0).sum().over("_number")
        return (
            present.filter((pl.col("_ready") < at + size).fill_null(True))
            .with_columns(_has_ended=has_ended)
            .filter(~(is_held & pl.col("_has_ended")))
            .with_columns(
                _low=pl.when(begin > at).then(begin).otherwise(opening),
                _high=pl.when("_has_ended").then(last).otherwise(now),
            )
            .sort("_number", "_low")
            .with_columns(_reached=high.cum_max().shift().over("_number"))
            .select(
                WINDOW,
                "_reported",
                *self._member,
                _share=pl.when(union > 0).then((high - low) / union).otherwise(1),
            )
        )
