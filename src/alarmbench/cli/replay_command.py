"""`alarmbench replay`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from alarmbench.cli.generated_options import time_options
from alarmbench.cli.server_options import opened_server, querying_options
from alarmbench.cli.shell import json_option, progress_bar, show, warn


@click.command()
@click.argument("rules", nargs=-1, type=click.Path(path_type=Path))
@click.option("--prometheus", required=True, metavar="URL", help="The server, such as http://localhost:9090.")
@click.option("--from", "from_", required=True, metavar="TIME", help="The first evaluation.")
@click.option("--to", required=True, metavar="TIME", help="The end of the replay.")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The detector output: .parquet, .csv, .tsv or .jsonl.",
)
@click.option(
    "--spans", is_flag=True, help="Write a row for each alert, not for each step. It is far quicker."
)
@click.option("--fired", is_flag=True, help="List what really fired, from the server's ALERTS series.")
@click.option("--rule", "only", multiple=True, metavar="NAME", help="Replay only this alert. Repeatable.")
@click.option("--skip-rule", "skipped", multiple=True, metavar="NAME", help="Leave it out. Repeatable.")
@click.option("--combine", is_flag=True, help="Judge the rules as one detector, which fires when any does.")
@click.option(
    "--step", metavar="DURATION", help="Between evaluations. Default: the group's interval, else 1m."
)
@querying_options
@time_options
@json_option
def replay(rules: tuple[Path, ...], out: Path, as_json: bool, **given: Any) -> None:
    """Run Prometheus's rules over stored history.

    RULES are files and folders; with none, it takes the rules that the server has loaded. It only reads from
    the server, and writes detector output for `score` and `compare`. Credentials come from PROMETHEUS_TOKEN,
    or from PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD.
    """
    from alarmbench.api import parsing
    from alarmbench.replaying.job import Job, replay_to_file
    from alarmbench.replaying.runner import Choice
    from alarmbench.report.terminal.replay import replay_summary

    times = parsing.time_rules(given["timezone"], given["date_order"])
    span: Any = parsing.span(given["from_"], given["to"], times)
    step, choice = parsing.duration("--step", given["step"]), Choice(given["only"], given["skipped"])
    job = Job(rules, span, out, step, choice, given["combine"], given["spans"], given["fired"])
    with closing(opened_server(given)) as server, progress_bar("Replaying") as advance:
        result = replay_to_file(job, server, advance)
    warn(result.warnings)
    show(replay_summary(result), result.model_dump, None, as_json=as_json)
