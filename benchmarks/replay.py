"""100 rules over 30 days of 5,000 series with pod churn: python benchmarks/replay.py [FOLDER]

The peer fetches and parses the same queries from the same Prometheus, and does nothing with them. A folder
that is given keeps the history for another run. The exit status is 1 if a target is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import requests
import yaml

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import servers

START, STEPS, CHUNK = 1_767_225_600, 30 * 1440, 11_000
METRICS, SERVICES, REPLICAS, LIVES = 5, 20, 5, 10  # each pod is replaced after three days
MOST_GIGABYTES, MOST_TIMES_THE_PEER, LEAST_GAIN = 1, 1.2, 20


def history():
    random, life = np.random.default_rng(0), STEPS // LIVES
    for metric, service, replica, number in product(*map(range, (METRICS, SERVICES, REPLICAS, LIVES))):
        times = range(START + 60 * life * number, START + 60 * life * (number + 1), 60)
        name = f'work{metric}_total{{service="s{service}",pod="s{service}-{number}-{replica}"}}'
        yield name, zip(times, random.poisson(600, life).cumsum().tolist(), strict=True)


def comparisons(*, by_pod):
    """Return each rule's quantity and threshold. Each reads half of the services, and no two are the same."""
    for metric, first in product(range(METRICS), range(SERVICES)):
        services = "|".join(f"s{(first + number) % SERVICES}" for number in range(SERVICES // 2))
        rate = f'rate(work{metric}_total{{service=~"{services}"}}[5m])'
        yield (rate, 10.6) if by_pod and first % 2 else (f"avg by (service) ({rate})", 10.25)


def bare_seconds(url, queries):
    began = time.perf_counter()
    with requests.Session() as session:
        for query, first in product(queries, range(0, STEPS, CHUNK)):
            span = {
                "start": START + 60 * first,
                "end": START + 60 * (min(first + CHUNK, STEPS) - 1),
                "step": 60,
            }
            assert session.get(f"{url}/api/v1/query_range", params={"query": query, **span}).json()["data"]
    return time.perf_counter() - began


def replayed(folder, url, expressions):
    """Return the seconds and the gigabytes that it took."""
    rules = [{"alert": f"Rule{number}", "expr": text, "for": "2m"} for number, text in enumerate(expressions)]
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "g", "rules": rules}]}))
    command = f"-m alarmbench replay rules.yml --prometheus {url} --from {START} --to {START + 60 * STEPS}"
    command += " --out out.parquet --cache cache"
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def main(folder):
    if not (folder / "data").exists():
        servers.backfill(folder, history())
    misses = 0
    with servers.prometheus(folder) as url:
        # Rules by pod would make too many rows, so their output lists the alerts, and needs no quantities.
        for title, by_pod in (
            ("Half of the rules by pod, as alerts", True),
            ("All by service, as rows", False),
        ):
            rules = list(comparisons(by_pod=by_pod))
            expressions = [f"{quantity} > {threshold}" for quantity, threshold in rules]
            shutil.rmtree(folder / "cache", ignore_errors=True)
            first, gigabytes = replayed(folder, url, expressions)
            again, more = replayed(folder, url, [expressions[0].replace("5m", "6m"), *expressions[1:]])
            peer = bare_seconds(url, expressions + [quantity for quantity, _ in rules] * (not by_pod))
            print(
                f"{title}: {first:.0f} s, {first / peer:.2f}x the peer's {peer:.0f} s; "
                f"{max(gigabytes, more):.2f} GB; one rule edited: {again:.1f} s, "
                f"{first / again:.0f}x faster",
                flush=True,
            )
            misses += max(gigabytes, more) > MOST_GIGABYTES or first > MOST_TIMES_THE_PEER * peer
            misses += first < LEAST_GAIN * again
    return int(misses > 0)


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
