"""Merges of data sets that follow or overlap one another."""

import json

import pytest
from builders import START, at, run, stored
from polars.testing import assert_frame_equal
from samples import attributes, nanos, otlp


@pytest.fixture
def merged(tmp_path):
    def of(*folders):
        out = tmp_path / f"merged-{len(list(tmp_path.iterdir()))}"
        return out, " ".join(run("dataset", "merge", *folders, "--out", out).stderr.split())

    return of


def export(time):
    """A process whose traffic grows. Two of its totals differ only in a label that is dropped."""

    def sums(name, temporality, start, *values, monotonic=True):
        times = {"startTimeUnixNano": nanos(start), "timeUnixNano": nanos(time)}
        points = [
            times | {"asInt": value, "attributes": attributes({"part": str(part)})}
            for part, value in enumerate(values)
        ]
        return {
            "name": name,
            "sum": {"aggregationTemporality": temporality, "isMonotonic": monotonic, "dataPoints": points},
        }

    return otlp(
        "Metrics",
        [
            sums("total", 2, 0, time**2, 90 * time),
            sums("delta", 1, time - 10, time),
            sums("open", 2, 0, time, monotonic=False),
        ],
    )


def test_a_file_cut_in_three_merges_into_what_the_whole_gives(imported, save, merged):
    def part(start, end):
        lines = "".join(map(export, range(start, end, 10)))
        return imported("otlp", save("a.jsonl", lines), "--drop-label", "part")

    folder, warnings = merged(part(90, 160), part(10, 90), part(160, 300))
    assert_frame_equal(stored(folder, "metrics"), stored(part(10, 300), "metrics"))
    assert "twice" not in warnings


@pytest.fixture
def traced(imported, save):
    def of(start, end, *options, service="shop"):
        spans = [
            {"kind": 2, "startTimeUnixNano": nanos(tenth / 10), "endTimeUnixNano": nanos(tenth / 10)}
            for tenth in range(10 * start, 10 * end)
        ]
        return imported("otlp", save("a.jsonl", otlp("Spans", spans, service)), *options)

    return of


def test_each_recording_of_spans_keeps_its_edges_and_an_overlap_is_told(traced, merged):
    first = traced(30, 90)
    folder, warnings = merged(first, traced(90, 150), traced(630, 690))
    assert stored(folder, "traces")["request_rate"].to_list() == pytest.approx([10] * 5, rel=0.01)
    assert "twice" not in warnings + merged(first, traced(60, 120, service="other"))[1]
    assert "In traces, 1 series is in several data sets at once" in merged(first, traced(60, 120))[1]


def test_the_time_between_two_recordings_is_missing_and_not_zero(imported, save, merged):
    def recording(*minutes):
        message = {"bmp_router": "r", "peer_ip": "p", "bmp_msg_type": "route_monitor", "log_type": "update"}
        lines = (message | {"timestamp": str(int(START.timestamp()) + 60 * minute)} for minute in minutes)
        return imported("bmp", save("a.jsonl", "".join(json.dumps(line) + "\n" for line in lines)))

    rows = stored(merged(merged(recording(0, 2), recording(20))[0], recording(40, 42))[0], "bgp")
    assert dict(zip(rows["time"].dt.minute(), rows["updates"], strict=True)) == {
        **dict.fromkeys((0, 2, 20, 40, 42), 1),
        **dict.fromkeys((1, 41), 0),
    }
    assert not [name for name in rows.columns if name.startswith("_")]


def test_an_event_that_comes_to_label_further_series_is_told(traced, save, merged):
    labelled = traced(0, 120, "--truth", save("truth.csv", f"start,end\n{at(1)},{at(2)}\n"))
    assert "name no series" in merged(labelled, traced(0, 120, service="other"))[1]
    assert "name no series" not in merged(labelled, traced(120, 180))[1]
