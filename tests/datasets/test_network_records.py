"""Flows and BMP as collectors really write them."""

import json

import pytest
from builders import START, manifest, refused, stored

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
