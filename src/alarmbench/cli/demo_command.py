"""`alarmbench demo`."""

import tempfile
from pathlib import Path

import click

import alarmbench
from alarmbench.cli.shell import output_options, show


@click.command()
@output_options
def demo(out: Path | None, as_json: bool) -> None:
    """Score three detectors on a small simulation.

    One is good, one has its sign inverted and one flags everything. The input files are written
    beside the report, as examples of the formats.
    """
    from alarmbench.api.simulation import write_simulation

    out = out or Path(tempfile.mkdtemp(prefix="alarmbench-demo-"))
    outputs, truth = write_simulation(out / "simulation")
    rationale = "The simulation makes one value a minute."
    report = alarmbench.score(outputs, truth, within="3m", window_rationale=rationale)
    report.write(out)
    show(report, report.to_dict, out, as_json=as_json)
