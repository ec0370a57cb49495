"""The options that `score` and `compare` share."""

from pathlib import Path

import click

from alarmbench.cli.label_options import (
    close_option,
    dimension_option,
    ignore_option,
    map_option,
    tag_option,
    truth_column_option,
)
from alarmbench.cli.shell import all_of, grouped_pairs, output_options, pairs, time_options

judging_options = all_of(  # `bench` takes these too
    click.option(
        "--labeling",
        type=click.Choice(["schedule", "visibility"]),
        help="Default: schedule for injected faults, else visibility.",
    ),
    click.option(
        "--cooldown",
        type=click.Choice(["exclude", "normal", "anomalous"]),
        default="exclude",
        help="What cooldown windows count as. Default: exclude.",
    ),
    click.option("--window", metavar="DURATION", help="Default: the data's own; 60s for alarm lists."),
    click.option("--window-rationale", metavar="TEXT", help="Why the window has this size."),
    click.option("--within", metavar="DURATION", help="Give the share of events detected this soon."),
    click.option(
        "--prevalence",
        "prevalences",
        type=float,
        multiple=True,
        default=(0.01, 0.05),
        metavar="SHARE",
        help="Give precision and F1 at this prevalence. Repeatable. Default: 0.01 and 0.05.",
    ),
    click.option(
        "--declare",
        multiple=True,
        callback=pairs,
        metavar="ID=TEXT",
        help="Your word on a conformance row. Repeatable.",
    ),
)

evaluation_options = all_of(
    click.option(
        "--truth",
        multiple=True,
        callback=lambda _context, _option, paths: paths or None,
        metavar="FILE",
        help="Ground truth: a label file, a history or a data set. Repeatable. Default: "
        "the output's label column.",
    ),
    output_options,
    click.option(
        "--threshold",
        multiple=True,
        metavar="[SIGNAL=]RULE",
        help="A number, a baseline percentile such as p99, or best-f1. Repeatable, for single signals. "
        "Default: the output's flags, else p99.",
    ),
    judging_options,
    click.option(
        "--baseline",
        multiple=True,
        metavar="START/END",
        help="A period of normal operation, in place of the ground truth's. Repeatable.",
    ),
    click.option("--from", "from_", metavar="TIME", help="Start of the evaluated time. Alarm lists need it."),
    click.option("--to", metavar="TIME", help="End of the evaluated time. Alarm lists need it."),
    click.option("--inventory", metavar="FILE", help="A table of the series that alarm lists watched."),
    click.option("--vus", is_flag=True, help="Give VUS-ROC and VUS-PR."),
    click.option("--vus-buffer", type=int, metavar="WINDOWS", help="Their largest buffer. Default: 100."),
    click.option("--pool", is_flag=True, help="Also give figures with all signals pooled."),
    click.option("--separate-timelines", is_flag=True, help="The series are independent recordings."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        callback=grouped_pairs,
        metavar="NAME=COLUMN",
        help="Read an output's column under another name: score=value, node=host. "
        "Repeatable, also for one NAME where the files differ.",
    ),
    truth_column_option,
    dimension_option,
    ignore_option,
    map_option,
    tag_option,
    click.option(
        "--time-marks",
        type=click.Choice(["start", "end"]),
        default="start",
        help="Which edge of its window a row's time is. Default: start.",
    ),
    time_options,
    close_option,
    click.option(
        "--fill-missing", is_flag=True, help="Give each output the windows of the others, as no decision."
    ),
    click.option(
        "--require",
        multiple=True,
        metavar="RULE",
        help="Exit 1 unless it holds: a bound such as 'recall>=0.8', "
        "or in compare better or not-worse. Repeatable.",
    ),
    click.option("--record", is_flag=True, help="Keep the figures in the history, for `history trend`."),
    click.option(
        "--junit",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Write the --require rules as JUnit XML.",
    ),
)
