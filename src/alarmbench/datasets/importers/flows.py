"""Flow records of pmacct, nfdump and goflow2, in CSV or JSON."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers.columns import files_in, numbers, one_of, texts
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.datasets.tables import TableWriter
from alarmbench.formats.table import Table
from alarmbench.formats.times import parse_times
from alarmbench.model.dataset import TIME, Description, Layout
from alarmbench.model.errors import refusal
from alarmbench.model.time import DAY, SECOND
from alarmbench.model.words import duration, plural

_LAYOUT = Layout(kind="flows", dimensions=("exporter", "interface"), reporter=("exporter",))
# Each field's names in pmacct's JSON and CSV, nfdump's CSV and JSON, and goflow2, the best first.
_FIELDS = {
    "exporter": ("peer_ip_src", "peer_src_ip", "ra", "ip4_router", "ip6_router", "sampler_address"),
    "in": ("iface_in", "in_iface", "in", "input_snmp", "in_if"),
    "out": ("iface_out", "out_iface", "out", "output_snmp", "out_if"),
    "start": ("timestamp_start", "ts", "first", "firstseen", "time_flow_start_ns"),
    "end": ("timestamp_end", "te", "last", "lastseen", "time_flow_end_ns"),
    "bin": ("stamp_inserted",),
    "received": ("timestamp_arrival", "tr", "received", "time_received_ns"),
    "bytes": ("bytes", "ibyt", "in_bytes"),
    "packets": ("packets", "ipkt", "in_packets"),
    "reverse bytes": ("obyt", "out_bytes"),
    "reverse packets": ("opkt", "out_packets"),
    "other": ("duration", "sampling_rate", "event_type", "type"),
}
_NO_TIME = r"^(0+(\.0+)?|(1970-01-01|1969-12-31)[ T].*|0000-.*)$"
_MARKERS = ("purge_init", "purge_close")  # pmacct writes these around a batch
_CORRECT = "Correct or remove the record"


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    keys, signal = {name for names in _FIELDS.values() for name in names}, request.signal or "flows"
    files = files_in(sources, r"\.(csv|json|jsonl|txt|log|parquet)(\.gz)?$", "CSV or JSON file")
    by_arrival = 0
    with intake.scratch() as scratch:
        bins = TableWriter(scratch, "records/bins")
        for path in intake.each(files):
            for batch in intake.tables(path, _FIELDS["bytes"], keys=keys, trimmed=_without_remarks):
                is_marker = texts(batch, "event_type").is_in(_MARKERS).fill_null(False)
                intake.count(path, batch.height, {"a marker between batches": int(is_marker.sum())})
                if is_marker.all():
                    continue
                table = batch.rows_where(~is_marker)
                spans = _spans(table, request)
                by_arrival += int(spans["_by_arrival"].sum())
                records = _records(table, spans.drop("_by_arrival"))
                intake.add(signal, _LAYOUT, records.filter(_is_bin=False).drop("_is_bin"))
                if records["_is_bin"].any():
                    bins.add(records.filter("_is_bin").drop("_is_bin"))
        assumptions = _add_bins(bins.parts(), signal, intake)
    if by_arrival:
        assumptions.append(
            f"The collector's time stands in for that of {plural(by_arrival, 'flow')} with none."
        )
    steps = (
        "Each exporter's interface is a series, by its SNMP index. "
        "goflow2's volumes are multiplied by the sampling rate; the others are as written.",
    )
    return Imported(Description(preprocessing=steps, assumptions=tuple(assumptions)))


def _without_remarks(text: str) -> str:
    """Those that nfdump prints below its rows."""
    return re.sub(r"(?m)^(No matching flows$|Summary\n.*\n.*\n*\Z)", "", text)


def _add_bins(parts: list[pl.LazyFrame], signal: str, intake: Intake) -> list[str]:
    """pmacct writes when a bin starts, but not how long it lasts. Returns what was assumed."""
    if not parts:
        return []
    starts = pl.concat(parts).select(pl.col("_start").unique()).collect(engine="streaming").to_series()
    step = starts.sort().diff().min()
    length = step if isinstance(step, int) and step <= DAY else 0
    for part in parts:
        intake.add(signal, _LAYOUT, part.with_columns((pl.col("_start") + length).alias(TIME)).collect())
    return [
        f"pmacct's bins are taken to last {duration(length / SECOND)}, the shortest step between them. "
        "A shorter window holds an even share of its bin."
        if length
        else "The length of pmacct's bins is unknown, so each counts in the window in which it starts."
    ]


def _spans(table: Table, request: Request) -> pl.DataFrame:
    """A flow with no time of its own takes its bin's, or else the collector's."""
    if not any(_column(table, field) for field in ("start", "end", "bin", "received")):
        raise refusal(
            table.source.path,
            "the flows have no time",
            "Add timestamp_start and timestamp_end to pmacct's aggregate, or write JSON",
        )
    every = pl.repeat(True, table.height, eager=True)
    start, end = (_instants(table, field, every, request) for field in ("start", "end"))
    own = start.fill_null(end - _length(table))
    binned = _instants(table, "bin", own.is_null(), request)
    received = _instants(table, "received", own.is_null() & binned.is_null(), request)
    start = own.fill_null(binned).fill_null(received)
    table.refuse_first(start.is_null(), start.alias("the flow"), "has no time", _CORRECT)
    end = end.fill_null(start + _length(table))
    if (is_odd := (end < start) | (end - start > 7 * DAY)).any():
        cause = "lies before the flow's start, or over a week after it"
        table.refuse_first(is_odd, texts(table, *_FIELDS["end"], "duration"), cause, _CORRECT)
    return pl.DataFrame(
        {TIME: end, "_start": start, "_is_bin": binned.is_not_null(), "_by_arrival": received.is_not_null()}
    )


def _column(table: Table, field: str) -> str | None:
    return next((name for name in _FIELDS[field] if name in table.names), None)


def _instants(table: Table, field: str, wanted: pl.Series, request: Request) -> pl.Series:
    """Null where the exporter wrote zero for a time that it did not know."""
    name = _column(table, field)
    if name is None or not wanted.any():
        return pl.repeat(None, table.height, dtype=pl.Int64, eager=True)
    written = table.column(name)
    is_known = wanted & ~written.cast(pl.String).str.contains(_NO_TIME)
    known = pl.select(pl.when(is_known).then(written).alias(name)).to_series()
    return parse_times([known], table.at, request.reading.times)[0][0]


def _length(table: Table) -> pl.Series | int:
    """nfdump's newer CSV has seconds in place of an end."""
    return (
        (numbers(table, {"duration": "seconds"})["seconds"].fill_null(0).clip(-1, 1e9) * 1e6).cast(pl.Int64)
        if "duration" in table.names
        else 0
    )


def _records(table: Table, spans: pl.DataFrame) -> pl.DataFrame:
    volumes = pl.DataFrame(
        {f"_{one}": _count(table, one_of(table, *_FIELDS[one])) for one in ("bytes", "packets")}
    )
    if "sampler_address" in table.names and "sampling_rate" in table.names:
        volumes = volumes * _count(table, "sampling_rate", empty=1).clip(1)
    exporter = pl.coalesce(pl.lit(texts(table, name)) for name in _FIELDS["exporter"])
    # pandas writes whole numbers as 1003.0 once a cell of their column is empty.
    came, left = (texts(table, *_FIELDS[way]).str.replace(r"^(\d+)\.0+$", "$1") for way in ("in", "out"))
    flows = spans.with_columns(exporter=exporter, _in=came, _out=left)
    parts = _by_interface(flows.hstack(volumes), "_in", "_out")
    if _column(table, "reverse bytes") or _column(table, "reverse packets"):
        # A two-way record's answer came by the interface by which its flow left.
        names = {f"_{one}": _column(table, f"reverse {one}") for one in ("bytes", "packets")}
        reverse = flows.with_columns(
            **{new: _count(table, name, empty=0) if name else 0.0 for new, name in names.items()}
        )
        parts += _by_interface(reverse.filter(pl.col("_bytes") + pl.col("_packets") > 0), "_out", "_in")
    return pl.concat(parts).drop("_in", "_out")


def _by_interface(flows: pl.DataFrame, came: str, left: str) -> list[pl.DataFrame]:
    """A flow is recorded once for the interface by which it came, and once for that by which it left."""
    return [
        flows.with_columns(interface=came, _is_out=False),
        flows.with_columns(interface=left, _is_out=True).drop_nulls("interface"),
    ]


def _count(table: Table, name: str, empty: int | None = None) -> pl.Series:
    values, written = numbers(table, {name: name}).to_series(), table.column(name)
    values = values if empty is None else values.fill_null(empty)
    table.refuse_first((values < 0).fill_null(True), written, "is empty or negative", _CORRECT)
    is_unclear = values != values.floor()
    if written.dtype == pl.String:  # 5.000 may be five thousand
        is_unclear |= (values < 1000) & written.str.contains(r"^[1-9]\d{0,2}\.\d{3}$").fill_null(False)
    table.refuse_first(is_unclear, written, "is no plain whole number", "Write it in digits alone")
    return values
