"""Flow records of pmacct, nfdump and goflow2, in CSV or JSON."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers.columns import files_in, numbers, one_of, texts, times
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.formats.table import Table
from alarmbench.formats.times import parse_times
from alarmbench.model.dataset import TIME, Description, Layout
from alarmbench.model.errors import refusal
from alarmbench.model.time import DAY

_LAYOUT = Layout(kind="flows", dimensions=("exporter", "interface"), reporter=("exporter",))
# Each field's names in pmacct's JSON and CSV, nfdump's CSV and JSON, and goflow2, the best first.
_FIELDS = {
    "exporter": ("peer_ip_src", "peer_src_ip", "ra", "ip4_router", "ip6_router", "sampler_address"),
    "in": ("iface_in", "in_iface", "in", "input_snmp", "in_if"),
    "out": ("iface_out", "out_iface", "out", "output_snmp", "out_if"),
    "start": ("timestamp_start", "ts", "first", "firstseen", "time_flow_start_ns", "stamp_inserted"),
    "end": ("timestamp_end", "te", "last", "lastseen", "time_flow_end_ns"),
    "bytes": ("bytes", "ibyt", "in_bytes"),
    "packets": ("packets", "ipkt", "in_packets"),
    "other": ("duration", "sampling_rate", "event_type", "type"),
}
_NO_TIME = r"^(0+(\.0+)?|1970-01-01[ T].*|0000-.*)$"
_MARKERS = ("purge_init", "purge_close")  # pmacct writes these around a batch


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    keys = {name for names in _FIELDS.values() for name in names}
    for path in intake.each(
        files_in(sources, r"\.(csv|json|jsonl|txt|log|parquet)(\.gz)?$", "CSV or JSON file")
    ):
        for table in intake.tables(path, _FIELDS["bytes"], keys=keys, trimmed=_without_summary):
            is_marker = texts(table, "event_type").is_in(_MARKERS).fill_null(False)
            intake.count(path, table.height, {"a marker between batches": int(is_marker.sum())})
            if not is_marker.all():
                intake.add(
                    request.signal or "flows", _LAYOUT, _records(table.rows_where(~is_marker), request)
                )
    steps = (
        "Each exporter's interface is a series, by its SNMP index. "
        "goflow2's volumes are multiplied by the sampling rate; the others are as written.",
    )
    return Imported(Description(preprocessing=steps))


def _without_summary(text: str) -> str:
    return re.sub(r"(?m)^Summary\n.*\n.*\n*\Z", "", text)


def _records(table: Table, request: Request) -> pl.DataFrame:
    if not set(_FIELDS["start"]).intersection(table.names):
        raise refusal(
            table.source.path,
            "the flows have no time",
            "Add timestamp_start and timestamp_end to pmacct's aggregate, or write JSON",
        )
    start = times(table, one_of(table, *_FIELDS["start"]), request.reading)
    written = texts(table, *_FIELDS["end"])
    (end,), _ = parse_times(
        [written.set(written.str.contains(_NO_TIME).fill_null(False), None)], table.at, request.reading.times
    )
    end = end.fill_null(start + _length(table))
    table.refuse_first(
        (end < start) | (end - start > 7 * DAY),
        written,
        "lies before the flow's start, or over a week after it",
        "Correct or remove the record",
    )

    volumes = numbers(table, {one_of(table, *_FIELDS[name]): f"_{name}" for name in ("bytes", "packets")})
    for column in volumes:
        table.refuse_first(
            (column < 0).fill_null(True),
            column.alias(column.name[1:]),
            "is empty or negative",
            "Correct or remove the record",
        )
    if "sampler_address" in table.names and "sampling_rate" in table.names:
        volumes = volumes * numbers(table, {"sampling_rate": "rate"})["rate"].fill_null(1).clip(1)
    exporter = pl.coalesce(pl.lit(texts(table, name)) for name in _FIELDS["exporter"])
    flows = volumes.with_columns(end.alias(TIME), _start=start, exporter=exporter)
    # A flow is recorded once for the interface by which it came, and once for that by which it left.
    came, left = (
        flows.with_columns(interface=texts(table, *_FIELDS[way]), _is_out=way == "out")
        for way in ("in", "out")
    )
    return pl.concat([came, left.drop_nulls("interface")])


def _length(table: Table) -> pl.Series | int:
    """nfdump's newer CSV has seconds in place of an end."""
    return (
        (numbers(table, {"duration": "seconds"})["seconds"].fill_null(0).clip(-1, 1e9) * 1e6).cast(pl.Int64)
        if "duration" in table.names
        else 0
    )
