"""`alarmbench demo`."""

import tempfile
from pathlib import Path

import click

import alarmbench
from alarmbench.cli.shell import output_options, show


@click.command()
@output_options
def demo(out: Path | None, as_json: bool) -> None:
    """Benchmark three detectors on recorded faults.

    The data set, demo, comes with the package: real telemetry of the built-in testbed. Each detector's
    output is written beside the report, to try `score` and `compare` on.
    """
    rationale = "A fault of 30 s fills several windows, and each holds some tens of requests to a service."
    report = alarmbench.bench("demo", within="15s", window_rationale=rationale, cache=False)
    out = out or Path(tempfile.mkdtemp(prefix="alarmbench-demo-"))
    report.write(out)
    show(report, report.to_dict, out, as_json=as_json)
