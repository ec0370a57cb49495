"""BMP messages, as pmacct logs them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers.columns import files_in, one_of, texts
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.formats.times import parse_times
from alarmbench.model.dataset import TIME, Description, Layout

_LAYOUT = Layout(kind="counts", dimensions=("peer", "router"), reporter=("router",), is_continuous=True)
_KEYS = ("bmp_router", "peer_ip", "bmp_msg_type", "log_type", "event_type", "timestamp", "timestamp_arrival")
_NO_TIME = r"^(0+(\.0+)?|1970-01-01[ T].*)$"


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    kind, action, by_arrival = pl.col("bmp_msg_type"), pl.col("log_type"), 0
    for path in intake.each(files_in(sources, r"\.(json|jsonl|log)(\.gz)?$", "JSON Lines file")):
        for table in intake.tables(path, ["bmp_router"], keys=_KEYS):
            one_of(table, "bmp_router")
            rows = pl.DataFrame({key: texts(table, key) for key in _KEYS})
            own = rows.select(
                pl.when(~pl.col("timestamp").str.contains(_NO_TIME)).then("timestamp")
            ).to_series()
            (time,), _ = parse_times(
                [own.fill_null(rows["timestamp_arrival"])], table.at, request.reading.times
            )
            rows = intake.kept(
                table,
                rows.with_columns(time.alias(TIME), by_arrival=own.is_null()),
                {
                    "the collector's own clean-up": kind == "internal",
                    "a periodic dump of the table": pl.col("event_type").str.starts_with("dump"),
                    "concerns no peer": kind.is_null() | pl.col("peer_ip").is_null(),
                    "no time": pl.col(TIME).is_null(),
                },
            )
            by_arrival += int(rows["by_arrival"].sum())
            is_route = kind == "route_monitor"
            counts = {
                "updates": is_route & (action == "update"),
                "withdrawals": is_route & (action == "withdraw"),
                "peer_downs": kind == "peer_down",
                "peer_ups": kind == "peer_up",
            }
            peer = pl.col("peer_ip").replace(["0.0.0.0", "::"], "local-rib")
            records = rows.select(
                TIME,
                peer=peer,
                router="bmp_router",
                **{name: count.fill_null(False) for name, count in counts.items()},
            )
            intake.add(request.signal or "bgp", _LAYOUT, records)
    steps = ("Each router's peer is a series, and its own table the peer local-rib. Times are the router's.",)
    assumptions = (
        f"{by_arrival:,} messages have no time of the router's, and take the collector's.",
    ) * bool(by_arrival)
    return Imported(Description(preprocessing=steps, assumptions=assumptions))
