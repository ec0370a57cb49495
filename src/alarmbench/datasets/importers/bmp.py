"""BMP messages, as pmacct logs them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers.columns import files_in, one_of, texts
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.datasets.tables import TableWriter
from alarmbench.formats.table import Table
from alarmbench.formats.times import parse_times
from alarmbench.model.dataset import TIME, Description, Layout
from alarmbench.model.time import MINUTE
from alarmbench.model.words import plural

_LAYOUT = Layout(kind="counts", dimensions=("peer", "router"), reporter=("router",), is_continuous=True)
_KEYS = ("bmp_router", "peer_ip", "bmp_msg_type", "log_type", "event_type", "timestamp", "timestamp_arrival")
_NO_TIME = r"^(0+(\.0+)?|1970-01-01[ T].*)$"
_DELAY = 2 * MINUTE  # a message may wait in the router's queue, and a first report for its turn
_TICKS = 3  # so many times show that a peer's reports carry a running clock, and not its session's start


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    files = files_in(sources, r"\.(json|jsonl|log)(\.gz)?$", "JSON Lines file")
    by_arrival = earlier = unchecked = 0
    with intake.scratch() as scratch:
        waiting = TableWriter(scratch, "records/bmp")
        for number, path in enumerate(intake.each(files)):
            for table in intake.tables(path, ["bmp_router"], keys=_KEYS):
                waiting.add(_messages(table, request, intake).with_columns(_file=number))
        parts = waiting.parts()
        starts = _starts(pl.concat(parts)) if parts else pl.DataFrame()
        for part in parts:
            rows = part.join(starts.lazy(), on="router", how="left", maintain_order="left").collect()
            is_earlier = (pl.col(TIME).to_physical() < pl.col("_start") - _DELAY).fill_null(False)
            for number, count in rows.filter(is_earlier).group_by("_file").len().iter_rows():
                intake.count(files[number], 0, {"dated before the recording began": count})
                earlier += count
            rows = rows.filter(~is_earlier)
            by_arrival += int(rows["_by_arrival"].sum())
            unchecked += rows["_start"].null_count()
            intake.add(request.signal or "bgp", _LAYOUT, rows.drop(pl.selectors.starts_with("_")))
    if earlier:
        intake.warnings.append(
            f"Left out {plural(earlier, 'message')} dated before the recording began: "
            "a router that connects repeats its sessions and routes with their old times."
        )
    steps = ("Each router's peer is a series, and its own table the peer local-rib. Times are the router's.",)
    assumptions = {
        f"{by_arrival:,} messages have no time of the router's, and take the collector's.": by_arrival,
        "With no timestamp_arrival, a router's recording is taken to begin at its oldest message.": unchecked,
    }
    return Imported(
        Description(
            preprocessing=steps, assumptions=tuple(text for text, count in assumptions.items() if count)
        )
    )


def _messages(table: Table, request: Request, intake: Intake) -> pl.DataFrame:
    one_of(table, "bmp_router")
    kind, action = pl.col("bmp_msg_type"), pl.col("log_type")
    rows = pl.DataFrame({key: texts(table, key) for key in _KEYS})
    own, arrival = rows.select(
        pl.when(~pl.col(key).str.contains(_NO_TIME)).then(key) for key in ("timestamp", "timestamp_arrival")
    )
    (time,), _ = parse_times([own.fill_null(arrival)], table.at, request.reading.times)
    (arrived,), _ = parse_times([arrival], table.at, request.reading.times)
    rows = intake.kept(
        table,
        rows.with_columns(time.alias(TIME), _arrival=arrived, _by_arrival=own.is_null()),
        {
            "the collector's own clean-up": kind == "internal",
            "a periodic dump of the table": pl.col("event_type").str.starts_with("dump"),
            "concerns no peer": kind.is_null() | pl.col("peer_ip").is_null(),
            "no time": pl.col(TIME).is_null(),
        },
    )
    is_route = kind == "route_monitor"
    counts = {
        "updates": is_route & (action == "update"),
        "withdrawals": is_route & (action == "withdraw"),
        "peer_downs": kind == "peer_down",
        "peer_ups": kind == "peer_up",
    }
    return rows.select(
        TIME,
        "_arrival",
        "_by_arrival",
        _is_report=kind == "stats",
        peer=pl.col("peer_ip").replace(["0.0.0.0", "::"], "local-rib"),
        router="bmp_router",
        **{name: count.fill_null(False) for name, count in counts.items()},
    )


def _starts(messages: pl.LazyFrame) -> pl.DataFrame:
    """When each router's recording began, on its own clock.

    A message is dated when its route was received (RFC 7854, 4.2), perhaps months before it was sent. The
    promptest one shows how far the clock is behind. Periodic reports show an earlier start in a replayed log.
    """
    time, arrival = pl.col(TIME).to_physical(), pl.col("_arrival")
    arrived = messages.group_by("router").agg(_start=arrival.min() - (arrival - time).min().clip(0))
    reported = (
        messages.filter("_is_report")
        .group_by("router", "peer")
        .agg(_start=time.min(), ticks=time.n_unique())
        .filter(pl.col("ticks") >= _TICKS)
    )
    known = arrived.drop_nulls("_start").collect(engine="streaming")
    earlier = reported.collect(engine="streaming").join(known, on="router", how="semi")
    return pl.concat([known, earlier.select(known.columns)]).group_by("router").agg(pl.min("_start"))
