"""The pages, by the event and the rule that their alerts belong to."""

from collections.abc import Sequence
from datetime import tzinfo

import numpy as np
import polars as pl

from alarmbench.model.arrays import Bools
from alarmbench.model.paging import FATES, PAGED, Paging
from alarmbench.model.time import SECOND, per_week
from alarmbench.results.paging import EventPages, PageAccount
from alarmbench.scoring.alerts.account import watched_by
from alarmbench.scoring.alerts.cover import Spans
from alarmbench.scoring.alerts.matching import CAUGHT, UNPLACED, Matched
from alarmbench.scoring.alerts.profiles import is_at_night
from alarmbench.scoring.labels.events import Events


def page_account(
    matched: Sequence[Matched], paging: Paging | None, events: Events, counted: Bools, zone: tzinfo
) -> PageAccount | None:
    if paging is None:
        return None
    watched = watched_by(matched)
    begin = int(watched.spans.start[0])
    alerts = pl.concat([_alerts(signal) for signal in matched])
    is_watched = watched.within(Spans(0 * paging.time, paging.time, paging.time + 1)) > 0
    pages = pl.DataFrame({"time": paging.time, "is_repeat": paging.is_repeat}).with_row_index("page")
    causes = (
        pl.DataFrame(paging.causes, {"page": pl.UInt32, "row": pl.Int64})
        .join(pages.filter(is_watched), "page")
        .join(alerts, "row")
        # What was firing when the watched time began has had its first page before.
        .filter(pl.col("is_repeat") | (pl.col("start") > begin))
    )
    sent = causes.group_by("page").agg(pl.first("time", "is_repeat"), pl.all("is_needless"))
    caught, unplaced = (
        pl.concat([_met(signal, outcome, paging, counted) for signal in matched])
        .join(causes, "row", how="left")
        .group_by("event")
        .agg(pl.col("page").drop_nulls().n_unique(), pl.min("time"), pl.max("fate"))
        for outcome in (CAUGHT, UNPLACED)
    )
    unplaced_pages = dict(unplaced.select("event", "page").rows())
    return PageAccount(
        receivers=list(paging.receivers),
        pages=sent.height,
        pages_per_week=per_week(sent.height, watched.total / SECOND),
        repeats=int(sent["is_repeat"].sum()),
        at_night=int(is_at_night(sent["time"].to_numpy(), zone).sum()),
        for_no_event=int(sent["is_needless"].sum()),
        events={
            events.truth.events[event].id: EventPages(
                pages=count,
                unplaced_pages=unplaced_pages.get(event, 0),
                delay_seconds=(first - events.start[event]) / SECOND if count else None,
                unpaged=None if fate == PAGED else FATES[fate],
            )
            for event, count, first, fate in caught.sort("event").rows()
        },
        rules=dict(causes.group_by("rule").agg(pl.n_unique("page")).sort("rule").rows()),
    )


def _alerts(signal: Matched) -> pl.DataFrame:
    firings = signal.firings
    return pl.DataFrame(
        {
            "row": firings.rows,
            "start": firings.alerts.start,
            "rule": pl.Series([labels.rule for labels in firings.label_sets], dtype=pl.String).gather(
                firings.label_set
            ),
            "is_needless": signal.is_false | ~signal.takes_part,
        }
    )


def _met(signal: Matched, wanted: int, paging: Paging, counted: Bools) -> pl.DataFrame:
    event, alert, outcome, _ = signal.meetings
    chosen = (outcome == wanted) & counted[event]
    rows = np.asarray(signal.firings.rows)[alert[chosen]]
    return pl.DataFrame({"event": event[chosen], "row": rows, "fate": paging.fate[rows]})
