"""`alarmbench bench`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import alarmbench
from alarmbench.cli.evaluation_options import judging_options
from alarmbench.cli.shell import output_options, show


@click.command()
@click.argument("datasets", nargs=-1, required=True, metavar="DATASET...")
@click.option(
    "--detector",
    "detectors",
    multiple=True,
    metavar="DETECTOR",
    help="Such as zscore, 'cusum(memory=3)', module:Class or 'command:./run.sh'. Repeatable.",
)
@output_options
@click.option(
    "--protocol",
    type=click.Choice(["episodes", "chronological"]),
    default="episodes",
    help="The draft's (the default), or a 70/30 split in time with a calibrated likelihood.",
)
@click.option(
    "--preset",
    type=click.Choice(["paper"]),
    help="Chronological: the cold start, cap and scorer of the paper's code.",
)
@click.option("--signal", "signals", multiple=True, metavar="NAME", help="Only this signal. Repeatable.")
@click.option(
    "--neighbour",
    "neighbours",
    multiple=True,
    metavar="DURATION",
    help="Run again at this window, or 'none'. Repeatable. Default: the data set's other sizes.",
)
@click.option(
    "--fit-per",
    type=click.Choice(["signal", "series"]),
    help="Default: one detector for a signal, or for each separate recording.",
)
@click.option(
    "--tune", is_flag=True, help="Try a few settings of each built-in detector, chosen on other folds."
)
@click.option(
    "--threshold", metavar="RULE", help="A number, a baseline percentile, or best-f1. Default: p99."
)
@judging_options
@click.option("--seed", type=int, default=0, help="Default: 0.")
@click.option(
    "--seeds", type=int, default=1, metavar="N", help="Chronological: fit N times, to show the spread."
)
@click.option("--workers", type=int, metavar="N", help="Local processes. Default: one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the cells on this Dask cluster.")
@click.option("--time-limit", default="1h", metavar="DURATION", help="For each cell. Default: 1h.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="For finished cells. Default: in your user's cache folder.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor keep finished cells.")
@click.pass_context
def bench(
    context: click.Context,
    /,
    datasets: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    no_cache: bool,
    **options: Any,
) -> None:
    """Fit detectors on data sets, replay them, and evaluate them.

    Each DATASET is a folder that `dataset import` made, or demo. One TOML file may hold them and the options.
    """
    given = {
        key: value
        for key, value in options.items()
        if context.get_parameter_source(key) != ParameterSource.DEFAULT
    }
    given |= {"cache": False} if no_cache else {}
    planned: dict[str, Any] = {"datasets": datasets}
    if len(datasets) == 1 and datasets[0].lower().endswith(".toml"):
        from alarmbench.api.bench_file import read_bench_file

        planned = read_bench_file(Path(datasets[0]))
    report = alarmbench.bench(**planned | given, progress=True)
    if out:
        report.write(out)
    show(report, report.to_dict, out, as_json=as_json)
