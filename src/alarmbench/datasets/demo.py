"""The data set `demo`: a seeded simulation of a small shop, on three signals."""

from pathlib import Path

import numpy as np
import polars as pl

from alarmbench.atomic import staged_folder
from alarmbench.datasets.assembly import Choices, assemble
from alarmbench.datasets.importers import labels
from alarmbench.datasets.intake import Imported, Intake
from alarmbench.model.dataset import TIME, Component, Description, Layout
from alarmbench.model.time import DAY, HOUR, MINUTE, SECOND, to_datetime
from alarmbench.model.truth import Event, Symptom

_START, _STEP = 1_767_225_600 * SECOND, MINUTE
_BASELINE, _RUN, _ACTIVE, _COOLDOWN, _RUNS = 36 * HOUR, 90 * MINUTE, 15 * MINUTE, 5 * MINUTE, 15
_SERVICES = ("cart", "checkout", "search")
# Each feature's usual level, and how strongly it follows the daily cycle.
_FEATURES = {
    "logs": {"info": (300.0, 0.2), "error": (2.0, 0.0)},
    "metrics": {"cpu": (0.3, 0.2), "memory": (0.5, 0.02), "queue": (4.0, 0.1)},
    "traces": {"request_rate": (40.0, 0.2), "latency_p95_seconds": (0.2, 0.05), "error_share": (0.01, 0.0)},
}
# The factor by which each fault raises some features, at its fullest.
_FAULTS = {
    "latency": {"traces": {"latency_p95_seconds": 1.7}, "metrics": {"queue": 1.6}},
    "errors": {"traces": {"error_share": 1.7}, "logs": {"error": 1.6}},
    "cpu": {"metrics": {"cpu": 1.8}, "traces": {"latency_p95_seconds": 1.3}},
}


def write_demo(out: Path) -> None:
    random = np.random.default_rng(1)
    time = np.arange(_START, _START + _BASELINE + _RUNS * _RUN, _STEP)
    events = [_event(run, int(random.integers(20, 50))) for run in range(_RUNS)]
    with staged_folder(out) as folder:
        intake = Intake(folder, lambda _: None)
        for signal, service in ((signal, service) for signal in _FEATURES for service in _SERVICES):
            rows: dict[str, object] = {TIME: time, "service": service}
            for feature, (level, cycle) in _FEATURES[signal].items():
                noise = np.convolve(random.normal(size=len(time) + 9), 0.6 ** np.arange(10), "valid")
                values = level * np.exp(cycle * np.sin(2 * np.pi * time / DAY) + 0.08 * noise)
                for event in (event for event in events if event.target == service):
                    first = int(time.searchsorted(round(event.start.timestamp()) * SECOND))
                    ramp = np.minimum(
                        np.arange(1, _ACTIVE // _STEP + 1) / random.integers(1, 5), 1
                    ) * random.uniform(0.7, 1.2)
                    values[first : first + len(ramp)] *= (
                        _FAULTS[str(event.fault)].get(signal, {}).get(feature, 1.0) ** ramp
                    )
                rows[feature] = values.round(5)
            intake.add(signal, Layout(kind="rows", dimensions=("service",)), pl.DataFrame(rows))
        description = Description(
            name="a seeded simulation, not real telemetry",
            version="1",
            licence="Apache-2.0",
            collected_by="alarmbench",
            components=tuple(
                Component(name=name, depends_on=("cart",) * (name == "checkout"), instrumentation="simulated")
                for name in _SERVICES
            ),
            collection=(
                "Correlated noise on a daily cycle, one row a minute. "
                "Each fault raises some features of one service.",
            ),
        )
        truth = labels.labelled(events, labels.period(_START, _START + _BASELINE), "injection")
        assemble(folder, Imported(description, truth), intake.signals(), Choices(), (), lambda _: None)


def _event(run: int, delay: int) -> Event:
    fault, service = list(_FAULTS)[run % 3], _SERVICES[(run + run // 3) % 3]
    start = _START + _BASELINE + run * _RUN + delay * MINUTE
    symptoms = (Symptom(signal=signal, dimensions={"service": service}) for signal in _FAULTS[fault])
    fields = {"fault": fault, "target": service, "severity": "high", "repetition": run // 3 + 1}
    return labels.event(
        start,
        start + _ACTIVE,
        *symptoms,
        id=f"run-{run + 1:02}",
        cooldown_end=to_datetime(start + _ACTIVE + _COOLDOWN),
        **fields,
    )
