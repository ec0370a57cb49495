"""`alarmbench.score` and `alarmbench.compare`."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from alarmbench.api import options
from alarmbench.api.inputs import read_inputs
from alarmbench.api.options import Columns, Duration, Period, Thresholds, Time
from alarmbench.api.outputs import Output, Outputs, before_and_after
from alarmbench.api.recording import record_in, store_to_record_in
from alarmbench.api.reports import Report
from alarmbench.api.truth import Truth
from alarmbench.formats.calendar import DateOrder
from alarmbench.formats.tables import Tabular
from alarmbench.model.errors import refusal
from alarmbench.model.settings import Cooldown, Labeling, Settings
from alarmbench.scoring.engine import Evaluation, evaluate
from alarmbench.scoring.judgement import compared, gated


def score(
    output: Outputs,
    truth: Truth | None = None,
    *,
    threshold: Thresholds | None = None,
    baseline: Period | Iterable[Period] | None = None,
    labeling: Labeling | None = None,
    cooldown: Cooldown = "exclude",
    window: Duration | None = None,
    window_rationale: str | None = None,
    from_: Time | None = None,
    to: Time | None = None,
    inventory: Tabular | None = None,
    within: Duration | None = None,
    prevalences: float | Iterable[float] = (0.01, 0.05),
    vus: bool = False,
    vus_buffer: int | None = None,
    pool: bool = False,
    separate_timelines: bool = False,
    declare: Mapping[str, str] | None = None,
    columns: Columns | None = None,
    truth_columns: Mapping[str, str] | None = None,
    dimensions: str | Iterable[str] = (),
    ignore_dimensions: str | Iterable[str] = (),
    mapping: Mapping[str, str] | None = None,
    tags: str | Iterable[str] = (),
    time_marks: Literal["start", "end"] = "start",
    timezone: str | tzinfo | None = None,
    date_order: DateOrder | None = None,
    close_at: Time | None = None,
    fill_missing: bool = False,
    require: str | Iterable[str] = (),
    record: bool = False,
) -> Report:
    """Evaluate one or several detectors' output against ground truth.

    `output` is a path or a polars or pandas frame, a list of them, or a mapping from names to them. Under a
    name, or in a list, a mapping from signals to paths or frames is one detector's output.
    `truth` is a path, a list of paths, a mapping or a frame; without it, the output's `label` column is used.
    Each keyword is the option of `alarmbench score` of that name (see docs/commands.md). Durations
    may also be seconds or timedeltas, and times datetimes. Bad input raises `alarmbench.InputError`.

    >>> import polars as pl
    >>> output = pl.DataFrame({"time": [0, 60, 120, 180], "score": [0.1, 0.2, 0.9, 0.3]})
    >>> report = score(output, {"events": [{"start": 120, "end": 240}]}, threshold=0.5)
    >>> figures = report.to_dict()["detectors"]["detector"]["signals"]["default"]
    >>> figures["auc_roc"]["value"], figures["recall"]["value"]
    (1.0, 0.5)
    """
    zone = None if timezone is None else str(timezone)
    times = options.time_rules(zone, date_order)
    start, end = options.span(from_, to, times)
    thresholds = options.threshold_rules(threshold)
    settings = Settings(
        threshold=thresholds.get(None),
        thresholds={signal: rule for signal, rule in thresholds.items() if signal},
        window=options.duration("--window", window),
        window_rationale=window_rationale,
        time_marks=options.choice("--time-marks", time_marks, ("start", "end")),
        timezone=zone,
        start=start,
        end=end,
        labeling=options.choice("--labeling", labeling, (None, "schedule", "visibility")),
        cooldown=options.choice("--cooldown", cooldown, ("exclude", "normal", "anomalous")),
        within=options.duration("--within", within),
        prevalences=options.prevalences(prevalences),
        vus_buffer=options.vus_buffer(vus, vus_buffer),
        pool=pool,
        separate_timelines=separate_timelines,
        fill_missing=fill_missing,
        declarations=dict(declare or {}),
    )
    reading = options.reading(
        timezone=zone,
        date_order=date_order,
        columns=columns,
        truth_columns=truth_columns,
        dimensions=dimensions,
        ignore_dimensions=ignore_dimensions,
        mapping=mapping,
        tags=tags,
        close_at=close_at,
        watched=(start, end),
    )
    store = store_to_record_in(truth) if record else None
    rules = options.rules(require)
    inputs = read_inputs(output, truth, inventory, options.baselines(baseline, times), reading)
    if thresholds and all(one.score is None for one in inputs.outputs):
        raise refusal(
            "--threshold", "no output has scores to apply it to", "Leave it out, so that the flags decide"
        )
    return _report(gated(evaluate(inputs, settings), rules), store)


def compare(
    before: Output,
    after: Output,
    truth: Truth | None = None,
    *,
    require: str | Iterable[str] = (),
    record: bool = False,
    **keywords: Any,
) -> Report:
    """Score two detectors on one evaluated set, and test whether AFTER is better than BEFORE.

    The keywords are those of `score`. `to_dict()["verdict"]` is better, worse, mixed or inconclusive,
    and `passed` says whether the rules in `require` hold.
    """
    rules = options.rules(require)
    store = store_to_record_in(truth) if record else None
    scored = score(before_and_after(before, after), truth, **keywords)
    return _report(gated(compared(scored._evaluation), rules), store)


def _report(evaluation: Evaluation, store: Path | None) -> Report:
    if store:
        record_in(store, evaluation.report)
    return Report(evaluation)
