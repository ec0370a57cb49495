"""`alarmbench replay`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from alarmbench.cli.generated_options import time_options
from alarmbench.cli.shell import json_option, progress_bar, show, warn


@click.command()
@click.argument("rules", type=click.Path(path_type=Path))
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
@click.option("--rule", "chosen", multiple=True, metavar="NAME", help="Replay only this alert. Repeatable.")
@click.option("--combine", is_flag=True, help="Judge the rules as one detector, which fires when any does.")
@click.option(
    "--step", metavar="DURATION", help="Between evaluations. Default: the group's interval, else 1m."
)
@click.option("--time-limit", default="2m", metavar="DURATION", help="For each query. Default: 2m.")
@time_options
@json_option
def replay(
    rules: Path,
    prometheus: str,
    from_: str,
    to: str,
    out: Path,
    chosen: tuple[str, ...],
    combine: bool,
    step: str | None,
    time_limit: str,
    timezone: str | None,
    date_order: Any,
    as_json: bool,
) -> None:
    """Run a Prometheus rule file over stored history.

    It only reads from the server, and writes detector output for `score` and `compare`. Credentials come
    from PROMETHEUS_TOKEN, or from PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD.
    """
    from alarmbench.api import parsing
    from alarmbench.formats.durations import parse_duration
    from alarmbench.formats.prometheus.server import Server
    from alarmbench.replay.runner import replay_rules
    from alarmbench.report.terminal.replay import replay_summary

    span: Any = parsing.span(from_, to, parsing.time_rules(timezone, date_order))
    with (
        closing(Server(prometheus, parse_duration("--time-limit", time_limit))) as server,
        progress_bar("Replaying") as advance,
    ):
        result = replay_rules(
            rules,
            server,
            span,
            out,
            step=parsing.duration("--step", step),
            chosen=chosen,
            combine=combine,
            progress=advance,
        )
    warn(result.warnings)
    show(replay_summary(result), result.model_dump, None, as_json=as_json)
