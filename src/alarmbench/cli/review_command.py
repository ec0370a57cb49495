"""`alarmbench review`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from alarmbench.api.options import CompareOptions
from alarmbench.cli.evaluation_commands import deliver, junit_option
from alarmbench.cli.generated_options import options_of, typed
from alarmbench.cli.server_options import opened_server, querying_options
from alarmbench.cli.shell import output_options, progress_bar

_ON_THE_ACCOUNT = ("from_", "to", "where", "truth_where", "slack", "lead", "global_rules")
_ON_NAMES = ("columns", "truth_columns", "mapping", "mapping_file", "ignore_dimensions", "tags")
ACCOUNT_OPTIONS = (*_ON_THE_ACCOUNT, "timezone", "date_order", "close_at", *_ON_NAMES)
_OPTIONS = (*ACCOUNT_OPTIONS, "require", "accept")


@click.command()
@click.argument("sources", nargs=-1, type=click.Path(path_type=Path), metavar="[RULES... | ALERTS]")
@click.option("--prometheus", metavar="URL", help="The server, such as http://localhost:9090.")
@click.option("--truth", multiple=True, metavar="FILE", help="The incidents. Repeatable.")
@click.option(
    "--against",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="The rules or alerts before a change. Repeatable.",
)
@click.option(
    "--alertmanager",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Its configuration, to count pages.",
)
@click.option(
    "--pager", "pagers", multiple=True, metavar="RECEIVER", help="A receiver that pages. Repeatable."
)
@output_options
@junit_option
@options_of(CompareOptions, *_OPTIONS)
@click.option("--skip-rule", "skipped", multiple=True, metavar="NAME", help="Leave it out. Repeatable.")
@querying_options
def review(
    sources: tuple[Path, ...], out: Path | None, junit: Path | None, as_json: bool, **given: Any
) -> None:
    """Tell which alert rules help, which are noise, and what nothing catches.

    With --prometheus alone, it reviews what fired in the last 30 days. With RULES too, it reviews what those
    would have done. Without a server, ALERTS is any export that `score` reads.
    """
    from alarmbench.api import reviewing
    from alarmbench.replaying.runner import Choice

    options = CompareOptions("", "", **typed({key: given[key] for key in (*_OPTIONS, "truth")}))
    with ExitStack() as stack:
        server = given["prometheus"] and stack.enter_context(closing(opened_server(given)))
        choice = Choice(skipped=given["skipped"])
        subject = reviewing.Subject(
            sources, given["against"], server, choice, given["alertmanager"], given["pagers"]
        )
        report = reviewing.review(subject, options, stack.enter_context(progress_bar("Reviewing")))
    deliver(report, out, junit, as_json=as_json)
