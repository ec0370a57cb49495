"""What all commands share: their output options, how they print, and how they fail."""

import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from alarmbench.model.errors import InputError
from alarmbench.model.words import printable

_Command = TypeVar("_Command", bound=Callable[..., Any])


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Else a short command spends much of its CPU on garbage scans and on idle BLAS threads.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(printable(str(error))) from error


def output_options(command: _Command) -> _Command:
    json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON alone.")
    out_option = click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Write report.html, report.json and report.md here.",
    )
    return out_option(json_option(command))


def pairs(_: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Repeated KEY=VALUE options as a mapping."""
    mapping = {}
    for pair in given:
        key, _equals, value = pair.partition("=")
        if not key or not value or key in mapping:
            raise click.BadParameter(f"{pair!r} is not {parameter.metavar}, or repeats a name")
        mapping[key] = value
    return mapping


def show(summary: object, content: Callable[[], dict[str, Any]], out: Path | None, *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(content(), indent=2))
    else:
        from rich.console import Console

        Console(highlight=False, width=None if sys.stdout.isatty() else 120).print(summary)
    if out:
        click.echo(f"Report: {out / 'report.html'}", err=as_json)
