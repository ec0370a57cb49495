"""The options on reading labels, which the evaluations and `history` share."""

import click

from alarmbench.cli.shell import pairs

truth_column_option = click.option(
    "--truth-column",
    "truth_columns",
    multiple=True,
    callback=pairs,
    metavar="NAME=COLUMN",
    help="Read a ground-truth table's column under another name: start=Opened. Repeatable.",
)
dimension_option = click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="COLUMN",
    help="Take this column as a dimension. Repeatable.",
)
ignore_option = click.option(
    "--ignore-dimension",
    "ignore_dimensions",
    multiple=True,
    metavar="NAME",
    help="Drop this dimension from the ground truth. Repeatable.",
)
map_option = click.option(
    "--map",
    "mapping",
    multiple=True,
    callback=pairs,
    metavar="OLD=NEW",
    help="Rename a signal or dimension of the ground truth: forwarding=flows, node=host. Repeatable.",
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Only Grafana annotations with this tag are events. Repeatable.",
)
close_option = click.option("--close-at", metavar="TIME", help="The end of events and alarms that have none.")
