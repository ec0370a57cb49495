"""The options of every command that asks a live Prometheus."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alarmbench.cli.shell import all_of

if TYPE_CHECKING:
    from alarmbench.formats.prometheus.server import Server

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

server_options = all_of(
    click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        help="Send it with every request, such as 'X-Scope-OrgID: team-a'. Repeatable.",
    ),
    click.option("--ca-file", type=_FILE, metavar="FILE", help="Trust this authority's certificate."),
    click.option("--cert-file", type=_FILE, metavar="FILE", help="The client's certificate."),
    click.option("--key-file", type=_FILE, metavar="FILE", help="Its key, if that is a file of its own."),
)
querying_options = all_of(
    server_options,
    click.option("--time-limit", default="2m", metavar="DURATION", help="For each query. Default: 2m."),
    click.option(
        "--cache",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="For the server's answers. Default: in your user's cache folder.",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor keep the server's answers."),
)


def opened_server(given: Mapping[str, Any]) -> "Server":
    import platformdirs

    from alarmbench.api import parsing
    from alarmbench.formats.prometheus.server import Server

    cache = given["cache"] or platformdirs.user_cache_path("alarmbench") / "answers"
    return Server(given["prometheus"], parsing.access(given), None if given["no_cache"] else cache)
