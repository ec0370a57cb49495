"""`alarmbench.bench`."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import platformdirs

from alarmbench.api import options
from alarmbench.api.bench_reports import BenchReport
from alarmbench.api.options import Duration
from alarmbench.api.reports import Report
from alarmbench.datasets.bundle import open_bundle
from alarmbench.detectors.catalog import REFERENCES
from alarmbench.detectors.spec import Spec, spec_of
from alarmbench.model.errors import refusal
from alarmbench.model.lists import listed
from alarmbench.model.settings import Cooldown, Labeling, Settings
from alarmbench.model.time import SECOND
from alarmbench.model.words import duration, printable, quoted
from alarmbench.protocols.cells import Job, Outcome
from alarmbench.protocols.chronological import study as chronological
from alarmbench.protocols.episodes import study as episodes
from alarmbench.protocols.plan import FitPer, Plan
from alarmbench.protocols.runner import Running
from alarmbench.scoring.conformance.table import check_declarations

Place = str | os.PathLike[str]
_STUDIES = {"episodes": episodes.run_study, "chronological": chronological.run_study}
_USUAL = ("zscore", "cusum", "isolation-forest")


def bench(
    datasets: Place | Sequence[Place],
    detectors: Any = (),
    *,
    protocol: Literal["episodes", "chronological"] = "episodes",
    preset: Literal["paper"] | None = None,
    signals: str | Iterable[str] = (),
    window: Duration | None = None,
    window_rationale: str | None = None,
    neighbours: bool | Iterable[Duration] = True,
    fit_per: FitPer | None = None,
    tune: bool = False,
    threshold: str | float | None = None,
    labeling: Labeling | None = None,
    cooldown: Cooldown = "exclude",
    within: Duration | None = None,
    prevalences: float | Iterable[float] = (0.01, 0.05),
    declare: Mapping[str, str] | None = None,
    seed: int = 0,
    seeds: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: Duration = "1h",
    cache: Place | bool = True,
    progress: bool = False,
) -> Report:
    """Fit detectors on a part of each data set, replay them over the rest, and evaluate their scores.

    `datasets` are folders, or "demo". `detectors` is one, a list, or a mapping from names to them.
    Each is text as `--detector` takes it, an object with `fit` and `score` or its class, or a scikit-learn or
    PyOD estimator. The keywords are the options of `alarmbench bench` (see docs/bench.md).
    """
    options.choice("--protocol", protocol, tuple(_STUDIES))
    _require_within("--seed", seed, 0, 2**31)
    _require_within("--seeds", seeds, 1, 100)
    _require_within("--workers", 1 if workers is None else workers, 1, 10_000)
    settings = Settings(
        threshold=None if threshold is None else options.threshold_rule(threshold),
        window=options.duration("--window", window),
        window_rationale=window_rationale,
        labeling=options.choice("--labeling", labeling, (None, "schedule", "visibility")),
        cooldown=options.choice("--cooldown", cooldown, ("exclude", "normal", "anomalous")),
        within=options.duration("--within", within),
        prevalences=options.prevalences(prevalences),
        declarations=dict(declare or {}),
    )
    check_declarations(settings.declarations)
    plan = Plan(
        _specs(detectors, tune=tune),
        settings,
        tuple(listed(signals)),
        _neighbours(neighbours),
        options.choice("--fit-per", fit_per, (None, "signal", "series")),
        seed,
        seeds,
        options.choice("--preset", preset, (None, "paper")),
    )
    _refuse_foreign_options(plan, protocol, tune=tune)
    cells = (
        platformdirs.user_cache_path("alarmbench") / "cells"
        if cache is True
        else Path(cache)
        if cache
        else None
    )
    running = Running(workers, scheduler, (options.duration("--time-limit", time_limit) or 0) / SECOND, cells)

    places = list(map(Path, listed(datasets)))
    names = [place.absolute().name for place in places]
    if not names or len(set(names)) < len(names):
        raise refusal(
            "bench",
            "no data set, or two whose folders have one name",
            "Give each a folder with a name of its own",
        )
    bundles = [open_bundle(place).verified() for place in places]
    results = _STUDIES[protocol](bundles, plan, running, _Ticker(is_shown=progress))
    return BenchReport(dict(zip(names, results, strict=True)))


def _neighbours(given: bool | Iterable[Duration]) -> tuple[int, ...] | None:
    if given is True:
        return None
    sizes = listed(given or ())
    return () if sizes == ["none"] else tuple(options.duration("--neighbour", one) or 0 for one in sizes)


def _require_within(option: str, value: object, lowest: int, highest: int) -> None:
    if not isinstance(value, int) or not lowest <= value <= highest:
        raise refusal(
            option, f"{quoted(value)} is out of range", f"Give a whole number from {lowest} to {highest:,}"
        )


def _refuse_foreign_options(plan: Plan, protocol: str, *, tune: bool) -> None:
    given = {
        "episodes": {
            "--neighbour": bool(plan.neighbours),
            "--fit-per": plan.fit_per == "signal",
            "--tune, or a search": tune or plan.tunes_parameters,
            "--threshold": plan.settings.threshold is not None,
        },
        "chronological": {"--preset": plan.preset is not None, "--seeds": plan.seeds > 1},
    }
    for owner, own in given.items():
        if owner != protocol and (option := next(filter(own.get, own), None)):
            raise refusal(
                option, f"it belongs to the {owner} protocol", f"Leave it out, or set --protocol {owner}"
            )


def _specs(detectors: Any, *, tune: bool) -> list[Spec]:
    is_named = isinstance(detectors, Mapping) and "use" not in detectors
    pairs = list(detectors.items()) if is_named else [(None, one) for one in listed(detectors) or _USUAL]
    specs = [spec_of(given, name, tune=tune) for name, given in pairs]
    specs += [spec_of(name, tune=False) for name in REFERENCES if all(spec.use != name for spec in specs)]
    for name, count in Counter(spec.name for spec in specs).items():
        if count > 1:
            raise refusal(
                "--detector", f"two detectors would be named {quoted(name)}", "Name them, as NAME=DETECTOR"
            )
    return specs


class _Ticker:
    """A line for each cell, which suits a log as well as a terminal."""

    def __init__(self, *, is_shown: bool) -> None:
        self._is_shown, self._done, self._began = is_shown, 0, time.monotonic()

    def __call__(self, job: Job, outcome: Outcome, left: int) -> None:
        self._done += 1
        if self._is_shown:
            result = outcome.reason or f"{sum(outcome.seconds.values()):.2f} s"
            estimate = (
                f" About {duration(round((time.monotonic() - self._began) / self._done * left))} left."
                * bool(left)
            )
            first, *others = job.telemetry.series
            place = first.signal if others else first
            line = f"[{self._done}/{self._done + left}] {job.spec.name} on {place}: {result}.{estimate}"
            print(printable(line), file=sys.stderr, flush=True)
