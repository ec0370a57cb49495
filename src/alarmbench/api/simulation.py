"""The demo's data: a small seeded simulation, with three detectors to tell apart."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from alarmbench.atomic import write_files
from alarmbench.model.arrays import Floats
from alarmbench.model.time import MINUTE, SECOND, iso

_START = 1_767_225_600 * SECOND
_SERVICES = ("cart", "checkout", "search")
_SIGNALS = ("metrics", "traces")
_LIFT = {  # how far each fault raises each signal, in standard deviations of the noise
    "latency": {"metrics": 3.5, "traces": 6.0},
    "errors": {"metrics": 5.0, "traces": 4.0},
    "cpu": {"metrics": 5.5},
}
_BASELINE, _RUN, _ACTIVE, _COOLDOWN, _RUNS = 720, 120, 15, 5, 15  # in one-minute windows


def write_simulation(folder: Path) -> tuple[list[Path], Path]:
    """Writes the outputs and the ground truth, and returns their paths."""
    random = np.random.default_rng(1)
    length = _BASELINE + _RUNS * _RUN
    scores = {(signal, service): _noise(random, length) for signal in _SIGNALS for service in _SERVICES}
    events = []
    for run in range(_RUNS):
        fault, service = list(_LIFT)[run % 3], _SERVICES[run % 3]
        onset = _BASELINE + run * _RUN + int(random.integers(30, 70))
        ramp = np.minimum(np.arange(1, _ACTIVE + 1) / random.integers(1, 6), 1) * random.uniform(0.7, 1.2)
        for signal, lift in _LIFT[fault].items():
            scores[signal, service][onset : onset + _ACTIVE] += lift * ramp
        events.append(
            {
                "id": f"run-{run + 1:02}",
                "start": _at(onset),
                "end": _at(onset + _ACTIVE),
                "cooldown_end": _at(onset + _ACTIVE + _COOLDOWN),
                "reported_at": _at(onset + int(random.integers(2, 12))),
                "fault": fault,
                "target": service,
                "severity": "high",
                "repetition": run // 3 + 1,
                "symptoms": [
                    {"signal": signal, "dimensions": {"service": service}} for signal in _LIFT[fault]
                ],
            }
        )
    truth = {
        "dataset": {"name": "a seeded simulation, not real telemetry", "version": "1"},
        "origin": "injection",
        "baseline": {"start": _at(0), "end": _at(_BASELINE)},
        "events": events,
    }
    times = [_at(window) for window in range(length)]
    good = pl.concat(
        pl.DataFrame({"time": times, "signal": signal, "service": service, "score": values.round(3)})
        for (signal, service), values in scores.items()
    )
    outputs = {
        "good.csv": good.write_csv(),
        "inverted.csv": good.with_columns(-pl.col("score")).write_csv(),
        "flag-everything.csv": good.drop("score").with_columns(flag=1).write_csv(),
    }
    write_files(folder, {**outputs, "truth.json": json.dumps(truth, indent=2) + "\n"})
    return [folder / name for name in outputs], folder / "truth.json"


def _at(window: int) -> str:
    return iso(_START + window * MINUTE)


def _noise(random: np.random.Generator, length: int) -> Floats:
    """Correlated in time, with unit variance."""
    memory = 0.6 ** np.arange(30)
    return np.convolve(random.normal(size=length + len(memory) - 1), memory / np.linalg.norm(memory), "valid")
