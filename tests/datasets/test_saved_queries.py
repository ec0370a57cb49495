"""Saved Prometheus results: which series are one, and which are counters."""

import json

import pytest
from builders import START, refused, run, stored


def result(*series):
    """Each series is its labels and its values, a minute apart."""
    found = [
        {
            "metric": labels,
            "values": [[START.timestamp() + 60 * minute, str(value)] for minute, value in enumerate(values)],
        }
        for labels, values in series
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": found}}) + "\n"


def test_different_queries_stay_different_features(save, imported, tmp_path):
    values = {"http.errors": 1, "http.requests": 1001, "a/result": 2, "b/result": 3}
    for name, value in values.items():
        save(f"in/{name}.json", result(({"job": "api"}, [value])))
    rows = stored(imported("prometheus", tmp_path / "in"), "metrics")
    assert rows.drop("time", "job").rows(named=True) == [values]


def test_results_may_overlap_but_not_disagree(save, imported, tmp_path):
    path = save("a.jsonl", result(({}, [1])) + result(({}, [1, 2])))
    assert stored(imported("prometheus", path), "metrics")["a"].to_list() == [1, 2]
    path = save("a.jsonl", result(({}, [1])) + result(({}, [1001])))
    assert "different values" in refused("dataset", "import", "prometheus", path, "--out", tmp_path / "x")


def test_a_series_may_have_no_values(save, imported):
    path = save("a.json", result(({"job": "a"}, []), ({"job": "b"}, [1])))
    assert stored(imported("prometheus", path), "metrics").select("job", "a").rows() == [("b", 1)]


@pytest.mark.parametrize(
    ("option", "typed", "meant"),
    [
        ("--counter", "ifhcinoctets", "ifHCInOctets"),
        ("--gauge", "ifHCInOctet", "ifHCInOctets"),
        ("--dimension", "jbo", "job"),
        ("--drop-label", "Job", "job"),
    ],
)
def test_a_mistyped_name_is_refused(save, tmp_path, option, typed, meant):
    path = save("a.json", result(({"__name__": "ifHCInOctets", "job": "a"}, [1])))
    message = refused("dataset", "import", "prometheus", path, option, typed, "--out", tmp_path / "x")
    assert f"'{typed}'. Choose among {meant}" in message


def test_a_gauge_may_be_named_like_a_counter(save, imported, tmp_path):
    threads = [50, 49, 50, 48, 47]
    path = save("a.json", result(({"__name__": "threads_count"}, threads)))
    assert "--gauge" in run("dataset", "import", "prometheus", path, "--out", tmp_path / "x").stderr
    folder = imported("prometheus", path, "--gauge", "threads_count")
    assert stored(folder, "metrics")["threads_count"].to_list() == threads
