"""Flows and BMP as collectors really write them."""

import json

import polars as pl
import pytest
from builders import START, at, manifest, refused, stored

ZERO, DAY = int(START.timestamp()), 86_400


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bmp(kind, time, arrival):
    return {
        "bmp_router": "r1",
        "peer_ip": "10.0.0.2",
        "bmp_msg_type": kind,
        "log_type": "update" if kind == "route_monitor" else None,
        "timestamp": str(0 if time is None else ZERO + time),
        "timestamp_arrival": str(ZERO + arrival),
    }


@pytest.mark.parametrize(("behind", "has_times"), [(0, True), (DAY, True), (0, False)])
def test_old_sessions_and_routes_start_no_recording(save, imported, behind, has_times):
    old = [bmp("peer_up", -90 * DAY, behind), bmp("route_monitor", -3600, behind)]
    reports = [bmp("stats", -90 * DAY, behind + second) for second in (10, 70, 130)]
    new = [bmp("route_monitor", second if has_times else None, behind + second) for second in (1, 130)]
    folder = imported("bmp", save("a.jsonl", lines(*old, *reports)), save("b.jsonl", lines(*new)))
    assert stored(folder, "bgp").select("updates", "peer_ups").rows() == [(1, 0), (0, 0), (1, 0)]
    assert manifest(folder)["sources"] == [
        {"name": "a.jsonl", "rows": 5, "skipped": {"dated before the recording began": 5}},
        {"name": "b.jsonl", "rows": 2, "skipped": {}},
    ]


def test_bmp_with_no_arrivals_keeps_all_and_says_so(save, imported, tmp_path):
    messages = [bmp("peer_up", second, 0) | {"timestamp_arrival": None} for second in (0, 600)]
    folder = imported("bmp", save("a.jsonl", lines(*messages)))
    assert stored(folder, "bgp")["peer_ups"].sum() == 2
    assert "oldest message" in manifest(folder)["assumptions"][0]
    path = save("a.jsonl", lines(bmp("internal", 0, 0)))
    assert "no record to keep" in refused("dataset", "import", "bmp", path, "--out", tmp_path / "x")


def flows(save, header, *rows, name="a.csv"):
    return save(name, "".join(f"{line}\n" for line in (header, *rows)))


def test_a_signal_starts_with_its_first_flow(save, imported):
    folder = imported("flows", flows(save, "ts,te,ipkt,ibyt", f"{at(0)},{at(5)},1,500"))
    assert [manifest(folder)["signals"]["flows"][edge] for edge in ("start", "end")] == [at(0), at(5)]


def test_a_two_way_records_answer_goes_the_other_way(save, imported):
    rows = f"{at(0)},1,100,50,70000,1,2", f"{at(0)},1,5,0,0,1.0,2.0"
    folder = imported("flows", flows(save, "ts,ipkt,ibyt,opkt,obyt,in,out", *rows))
    assert stored(folder, "flows").select("interface", "in_bytes", "out_bytes", "in_flows").rows() == [
        ("1", 105, 70_000, 2),
        ("2", 70_000, 105, 1),
    ]


def test_bins_are_spread_over_their_length(save, imported):
    files = [
        save(f"{minute}.json", lines({"stamp_inserted": at(minute), "packets": 5, "bytes": size}))
        for minute, size in ((0, 500), (5, 1000))
    ]
    folder = imported("flows", *files)
    assert stored(folder, "flows")["in_bytes"].to_list() == [100] * 5 + [200] * 5
    assert "last 5 min" in manifest(folder)["assumptions"][0]
    assert "unknown" in manifest(imported("flows", files[0]))["assumptions"][0]


def test_a_flow_with_times_of_zero_takes_the_collectors(save, imported, tmp_path):
    def flow(own, received):
        times = {"time_flow_start_ns": own, "time_flow_end_ns": own, "time_received_ns": received}
        return {key: time * 10**9 for key, time in times.items()} | {"packets": 1, "bytes": 1500}

    folder = imported("flows", save("a.jsonl", lines(flow(ZERO, ZERO + 90), flow(0, ZERO + 90))))
    assert stored(folder, "flows").select(pl.col("time").dt.epoch("s"), "in_bytes").rows() == [
        (ZERO, 1500),
        (ZERO + 60, 1500),
    ]
    assert "1 flow with none" in manifest(folder)["assumptions"][0]
    path = save("a.jsonl", lines(flow(0, 0)))
    assert "line 1: the flow has no time" in refused(
        "dataset", "import", "flows", path, "--out", tmp_path / "x"
    )


@pytest.mark.parametrize("cell", ["5.512", "5.000", "5,5"])
def test_bytes_are_whole(save, tmp_path, cell):
    path = flows(save, "ts;ipkt;ibyt", f"{at(0)};1;{cell}")
    assert f"line 2: ibyt '{cell}' is no" in refused(
        "dataset", "import", "flows", path, "--out", tmp_path / "x"
    )


def test_nfdump_may_find_no_flows_for_one_file(save, imported):
    summary = "Summary", "flows,bytes,packets,avg_bps,avg_pps,avg_bpp", "0,0,0,0,0,0"
    empty = flows(save, "ts,ipkt,ibyt", "No matching flows", *summary, name="b.csv")
    folder = imported("flows", flows(save, "ts,ipkt,ibyt", f"{at(0)},1,5"), empty)
    assert stored(folder, "flows")["in_bytes"].to_list() == [5]
