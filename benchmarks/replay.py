"""A quarter at one-minute steps for 100 series, replayed against a real Prometheus. The target is 1 GB."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import requests

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import servers

START, STEPS, SERIES = 1_767_225_600, 92 * 1440, 100
RULES = "groups: [{name: g, rules: [{alert: High, expr: load > 0.9, for: 2m}]}]"


def bare_queries(url):
    """The peer: fetching and parsing the quantity, with nothing done to it."""
    began = time.perf_counter()
    for first in range(0, STEPS, 4000):
        span = {"start": START + 60 * first, "end": START + 60 * min(first + 3999, STEPS - 1), "step": 60}
        requests.get(f"{url}/api/v1/query_range", {"query": "load", **span}, timeout=120).json()
    return time.perf_counter() - began


def main(folder):
    random, times = np.random.default_rng(0), range(START, START + 60 * STEPS, 60)
    servers.backfill(
        folder,
        (
            (
                f'load{{instance="host-{number}.example:9100",job="node"}}',
                zip(times, random.random(STEPS).tolist(), strict=True),
            )
            for number in range(SERIES)
        ),
    )
    (folder / "rules.yml").write_text(RULES)
    with servers.prometheus(folder) as url:
        results = {}
        for name in ("out.parquet", "out.csv"):
            command = (
                f"-m alarmbench replay rules.yml --prometheus {url} --from {START} --to {times.stop} "
                f"--out {name}"
            )
            began = time.perf_counter()
            process = subprocess.Popen([sys.executable, *command.split()], cwd=folder)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            results[name] = time.perf_counter() - began, usage.ru_maxrss / 1e6
        peer = bare_queries(url)
    for name, (seconds, gigabytes) in results.items():
        print(
            f"{name}: {seconds:.0f} s, {seconds / peer:.1f}x the bare queries' {peer:.0f} s; "
            f"{gigabytes:.2f} GB"
        )


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
