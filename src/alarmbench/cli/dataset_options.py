"""The options that describe a new data set, which `dataset import` and `dataset merge` share."""

from pathlib import Path

import click

from alarmbench.api.options import EvaluationOptions
from alarmbench.cli.generated_options import options_of, time_options
from alarmbench.cli.shell import all_of, json_option

new_folder = click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The new data set. It must not exist yet.",
)
windows_option = click.option(
    "--window", "windows", multiple=True, metavar="DURATION", help="A window size to hold. Repeatable."
)

description_options = all_of(
    new_folder,
    windows_option,
    click.option(
        "--truth", multiple=True, metavar="FILE", help="The labels, as `score` takes them. Repeatable."
    ),
    click.option(
        "--baseline", multiple=True, metavar="START/END", help="A period of normal operation. Repeatable."
    ),
    click.option("--name", help="Default: the benchmark's, or the folder's."),
    click.option("--version", help="Default: a hash of the content."),
    click.option("--identifier", metavar="DOI", help="A persistent identifier of this version."),
    click.option("--licence", "--license", "licence", metavar="TEXT", help="Such as CC-BY-4.0."),
    click.option("--collected-by", metavar="TEXT", help="The team that collected it."),
    click.option(
        "--collection", multiple=True, metavar="TEXT", help="A step by which it was collected. Repeatable."
    ),
    click.option(
        "--components",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A table of name, depends_on and instrumentation.",
    ),
    options_of(EvaluationOptions, "truth_columns", "ignore_dimensions", "mapping", "tags", "close_at"),
    time_options,
    json_option,
)
