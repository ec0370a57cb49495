"""A small history in a real Prometheus, and the fixtures that replay rules over it."""

import numpy as np
import polars as pl
import pytest
import servers
import yaml
from builders import START, at, run_json

ZERO = int(START.timestamp())
DAYS = 9  # more than 11,000 minutes
NOISE = np.random.default_rng(0).random((2, DAYS * 1440)).round(3)


def minutely(values, first=0):
    return [(ZERO + 60 * minute, value) for minute, value in enumerate(values, first)]


@pytest.fixture(scope="session")
def url(prometheus_programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    series = {
        'noise{node="a"}': minutely(NOISE[0]),
        'noise{node="b"}': minutely(NOISE[1]),
        'free_a{node="a"}': minutely([1] * 3),
        'free_b{node="a"}': minutely([9] * 3),
        'ALERTS{alertname="Old",alertstate="pending",node="a"}': minutely([1] * 5, 5),
        'ALERTS{alertname="Old",alertstate="firing",node="a"}': minutely([1] * 20, 10),
        'role{node="a"}': minutely([1] * 498 + [0]),
        'role{node="b"}': minutely([1] * 502, 498),
        "two_days": minutely([1] * 2880 + [0] * 1440),
        'load{node="=a",Time="x"}': minutely([0] * 40 + [9] * 10 + [0] * 50),
        'load{node="b",Time="x"}': minutely([1] * 20) + minutely([1] * 40, 60),
    }
    servers.backfill(folder, series.items())
    with servers.prometheus(folder, "--query.max-samples=8000") as address:
        yield address


@pytest.fixture
def replay(url, save, tmp_path):
    def arguments(*rules, minutes=(0, 100), out="out.parquet", address=url, **group):
        given = [{"expr": rule} if isinstance(rule, str) else rule for rule in rules]
        named = [rule if "record" in rule else {"alert": "A"} | rule for rule in given]
        path = save("rules.yml", yaml.safe_dump({"groups": [{"name": "g", "rules": named, **group}]}))
        times = ["--from", at(minutes[0]), "--to", at(minutes[1])]
        return ["replay", path, "--prometheus", address, *times, "--out", tmp_path / out]

    return arguments


def table(arguments):
    return pl.read_parquet(run_json(*arguments)["out"])
