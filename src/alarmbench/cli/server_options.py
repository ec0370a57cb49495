"""The options of every command that asks a live Prometheus."""

from pathlib import Path

import click

from alarmbench.cli.shell import all_of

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
