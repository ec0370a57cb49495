"""`alarmbench score` and `alarmbench compare`."""

from pathlib import Path
from typing import Any

import click

import alarmbench
from alarmbench.cli.evaluation_options import evaluation_options
from alarmbench.cli.shell import show


@click.command()
@click.argument("outputs", nargs=-1, required=True, metavar="OUTPUT...")
@evaluation_options
def score(
    outputs: tuple[str, ...], out: Path | None, junit: Path | None, as_json: bool, **options: Any
) -> None:
    """Evaluate detector output against ground truth.

    Each OUTPUT is a table of windows (time, and score or flag) or of alarms (start, end), as CSV,
    TSV, Parquet or JSON Lines; or alerts as Prometheus, Alertmanager, Grafana or NMOP record them.
    Write NAME=FILE to name its detector, and NAME=SIGNAL:FILE,SIGNAL:FILE if it has a file for each
    signal. Three or more detectors are ranked.
    """
    _deliver(alarmbench.score(outputs, **options), out, junit, as_json=as_json)


@click.command()
@click.argument("before")
@click.argument("after")
@evaluation_options
def compare(
    before: str, after: str, out: Path | None, junit: Path | None, as_json: bool, **options: Any
) -> None:
    """Tell whether the detector AFTER is better than BEFORE.

    Both are outputs as `score` takes them, and are scored on one evaluated set. The verdict is
    better, worse, mixed or inconclusive.
    """
    _deliver(alarmbench.compare(before, after, **options), out, junit, as_json=as_json)


def _deliver(report: "alarmbench.Report", out: Path | None, junit: Path | None, *, as_json: bool) -> None:
    if junit:
        report.write_junit(junit)
    if out:
        report.write(out)
    show(report, report.to_dict, out, as_json=as_json)
    if not report.passed:
        raise SystemExit(1)
