"""Rates and levels against traffic whose truth is known: several instances, restarts, pauses and edges."""

import json

import numpy as np
import polars as pl
import pytest
from builders import START, stored
from polars.testing import assert_frame_equal
from samples import attributes, nanos, otlp

from alarmbench.datasets.windowing import metrics

DAY = 86_400


def point(name, start, time, value, *, delta=False, monotonic=True, **tags):
    data = {"startTimeUnixNano": nanos(start), "timeUnixNano": nanos(time), "asDouble": value}
    return {
        "name": name,
        "sum": {
            "aggregationTemporality": 1 if delta else 2,
            "isMonotonic": monotonic,
            "dataPoints": [data | {"attributes": attributes(tags)}],
        },
    }


def process(pid, start, times, rate=10, service="shop"):
    """Steady traffic as a total and as deltas, and ten connections for each request a second."""
    return [
        otlp(
            "Metrics",
            [
                point("total", start, time, rate * (time - start)),
                point("delta", before, time, rate * (time - before), delta=True),
                point("open", start, time, 10 * rate, monotonic=False),
            ],
            service,
            pid=str(pid),
        )
        for before, time in zip([max(start, times[0] - 60), *times], times, strict=False)
    ]


@pytest.fixture
def windows(imported, save):
    def of(lines, window="1m", signal="metrics"):
        return stored(imported("otlp", save("a.jsonl", "".join(lines)), "--window", window), signal)

    return of


def assert_steady(rows, rate, missing=0):
    for name, level in (("total.rate", rate), ("delta.rate", rate), ("open", 10 * rate)):
        assert rows[name][missing:].to_list() == pytest.approx([level] * (rows.height - missing), rel=2e-3)
        assert rows[name].drop_nulls().to_list() == pytest.approx([level] * rows[name].count(), rel=2e-3)


@pytest.mark.parametrize("window", ["10s", "1m", "5m"])
def test_a_restart_with_a_new_pid_doubles_nothing(windows, window):
    lines = process(1, 0, range(10, 151, 10)) + process(2, 150, range(160, 300, 10))
    assert_steady(windows(lines, window), 10)


def test_a_pod_that_follows_another_doubles_nothing_and_one_beside_it_adds(imported, save):
    zero = START.timestamp()
    result = [
        {
            "metric": {"__name__": "hits_total", "job": job, "pod": pod},
            "values": [[zero + time, str(10 * (time - start))] for time in range(start, end + 1, 15)],
        }
        for job, pod, start, end in (
            ("a", "1", 0, 150),
            ("a", "2", 150, 285),
            ("b", "3", 0, 285),
            ("b", "4", 0, 285),
        )
    ]
    path = save(
        "a.json", json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})
    )
    for window, count in (("1m", 5), ("5m", 1)):
        folder = imported("prometheus", path, "--dimension", "job", "--drop-label", "pod", "--window", window)
        assert stored(folder, "metrics")["hits_total.rate"].to_list() == [10] * count + [20] * count


@pytest.mark.parametrize(("window", "missing"), [("30s", 2), ("1m", 1), ("5m", 0)])
def test_an_instance_counts_between_its_reports(windows, window, missing):
    lines = [line for pid in (1, 2) for line in process(pid, 15 * pid, range(60 + 15 * pid, 400, 60))]
    lines += process(3, 0, [60 * minute + 0.02 * (-1) ** minute for minute in range(1, 7)])
    rows = windows(lines, window)
    assert_steady(rows[1:] if window == "5m" else rows, 30, missing)


def fleet(random, service):
    """Three places, in each of which one process follows another. They share 60 requests a second."""
    step, lines = random.choice([10, 15, 60]).item(), []
    for place, rate in enumerate((10, 20, 30)):
        start, first = -DAY, random.uniform(0, step)
        for life, length in enumerate((random.uniform(200, 600), DAY)):
            times = np.arange(first, min(first + length, 1200), step)
            times = (times + random.uniform(-0.02, 0.02, len(times))).round(3).tolist()
            lines += process(f"{place}.{life}", start, times, rate, service)
            start, first = times[-1], times[-1] + step
    return lines


@pytest.mark.parametrize("window", ["7s", "30s", "1m", "5m"])
def test_any_fleet_under_steady_traffic_reads_steady_in_slices_or_whole(windows, window, monkeypatch):
    random = np.random.default_rng(0)
    lines = [line for service in range(8) for line in fleet(random, str(service))]
    whole = windows(lines, window)
    for rows in whole.filter(pl.col("time") >= START).partition_by("service"):
        assert_steady(rows, 60, rows.filter((pl.col("time") - START).dt.total_seconds() < 120).height)
    monkeypatch.setattr(metrics, "_POINTS_AT_ONCE", 1000)
    assert_frame_equal(windows(lines, window), whole)


def test_no_window_shows_a_change_that_was_reported_after_its_end(windows):
    def lines(surge):
        return [
            otlp("Metrics", [point("total", 0, time, 10 * time + surge * (time > 300))], pid=str(pid))
            for pid in (1, 2)
            for time in range(20 * pid, 600, 60)
        ]

    calm, surged = (windows(lines(surge), "10s") for surge in (0, 600))
    changed = surged.filter(surged["total.rate"] != calm["total.rate"])
    assert [((time - START).seconds, rate) for time, _, rate in changed.rows()] == [
        (320, 30),
        (340, 40),
        (380, 30),
    ]


def test_an_instance_that_stops_or_joins_changes_the_sum(windows):
    lines = process(1, 0, range(10, 600, 10)) + process(2, 0, range(10, 121, 10))
    lines += process(3, 360, range(370, 600, 10))
    rows = windows(lines)
    assert rows["total.rate"].to_list() == pytest.approx(
        [20, 20, 11.67, 10, 10, 10, 20, 20, 20, 20], abs=0.01
    )


@pytest.mark.parametrize("beside", ["gauge", "delta"])
def test_an_idle_delta_counts_zero_while_its_instance_exports(windows, beside):
    def other(time):
        gauge = {"name": "cpu", "gauge": {"dataPoints": [{"timeUnixNano": nanos(time), "asDouble": 1}]}}
        return gauge if beside == "gauge" else point("hits", time - 10, time, 100, delta=True)

    lines = [
        otlp(
            "Metrics", [other(time), *[point("errors", time - 10, time, 6, delta=True)] * (time in (80, 200))]
        )
        for time in [*range(10, 300, 10), *range(600, 660, 10)]
    ]
    rows = windows(lines)
    assert list(zip(rows["time"].dt.minute(), rows["errors.rate"], strict=True)) == [
        (0, 0),
        (1, 0.1),
        (2, 0),
        (3, 0.1),
        (4, 0),
        (10, 0),
    ]


def test_deltas_with_nothing_beside_them_are_spread_over_the_window(windows):
    lines = [
        otlp("Metrics", [point("errors", time - 10, time, 6, delta=True)]) for time in (20, 140, 150, 260)
    ]
    assert windows(lines)["errors.rate"].to_list() == [0.1, 0.2, 0.1]


def test_a_delta_that_is_exported_less_often_is_not_idle(windows):
    lines = process(1, 0, range(10, 300, 10))
    lines += [
        otlp("Metrics", [point("slow", time - 40, time, 400, delta=True)], pid="1")
        for time in range(40, 300, 40)
    ]
    for window in ("20s", "1m"):
        assert set(windows(lines, window)["slow.rate"].drop_nulls()) == {10}


@pytest.mark.parametrize("offset", [2, 9.5])
def test_an_old_total_that_is_read_a_little_later_is_not_new(windows, offset):
    lines = [
        otlp("Metrics", [point("hits", -DAY, time + late, 10 * (DAY + time + late), part=part)])
        for part, late in (("a", 0), ("b", offset))
        for time in range(10, 180, 10)
    ]
    assert windows(lines).drop("time", "service").rows() == [(10, 10)] * 3


def requests(times):
    spans = [{"kind": 2, "startTimeUnixNano": nanos(time), "endTimeUnixNano": nanos(time)} for time in times]
    return [otlp("Spans", spans)]


def steady(start, end):
    return requests(np.arange(start + 0.05, end, 0.1))


def test_only_the_edges_of_a_recording_scale_the_rate_of_requests(windows):
    def rates(lines):
        return windows(lines, signal="traces")["request_rate"].to_list()

    assert rates(steady(30, 70) + steady(230, 260)) == pytest.approx([10, 10 / 6, 10 / 6, 10], rel=0.01)
    assert rates(steady(59, 121)) == [None, 10, None]
    for period in (60, 300):
        bursts = requests(run * period + 10 + number / 100 for run in range(3) for number in range(40))
        assert rates(bursts) == pytest.approx([40 / 60] * 3)


def test_a_quantile_beyond_the_last_bound_is_flagged(windows):
    def histogram(time, counts):
        data = {"explicitBounds": [0.1, 1], "bucketCounts": counts, "count": sum(counts)}
        data |= {"startTimeUnixNano": nanos(0), "timeUnixNano": nanos(time)}
        return otlp(
            "Metrics", [{"name": "wait", "histogram": {"aggregationTemporality": 2, "dataPoints": [data]}}]
        )

    rows = windows([histogram(30, [0, 100, 0]), histogram(90, [0, 125, 75])])
    assert rows.select("wait.p50", "wait.overflow_share").rows() == [(0.55, 0), (1, 0.75)]
