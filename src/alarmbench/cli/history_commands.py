"""`alarmbench history`."""

import json
from pathlib import Path
from typing import Any

import click

from alarmbench.api.options import EvaluationOptions
from alarmbench.cli.generated_options import options_of, time_options
from alarmbench.cli.shell import json_option, show, warn

_store = click.argument("store", type=click.Path(dir_okay=False, path_type=Path))
_as_of = click.option(
    "--as-of", metavar="TIME", help="As it stood then: only what had been added by that time."
)


@click.group()
def history() -> None:
    """Keep labelled incidents in one file that --truth accepts."""


@history.command()
@_store
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@options_of(EvaluationOptions, "truth_columns", "dimensions", "tags", "close_at")
@time_options
@click.option(
    "--again", is_flag=True, help="Restore what a file says, although it was revised or discarded since."
)
@json_option
def add(store: Path, files: tuple[Path, ...], again: bool, as_json: bool, **reading: Any) -> None:
    """Add annotations, and start the history if there is none.

    Each of FILES holds NMOP relevant states, Antagonist's lists, Grafana annotations, Chaos Mesh objects, or
    ground truth as `score` takes it. All are added, or none.
    """
    from alarmbench.api import parsing
    from alarmbench.formats.labels.files import open_labels, read_annotations
    from alarmbench.history import changes
    from alarmbench.history.store import is_store, transaction
    from alarmbench.report.terminal.history import change_summary

    if other := next(filter(is_store, files), None):
        raise click.BadParameter(f"{other} is a history; export it, and add that", param_hint="FILES")
    annotations = read_annotations(list(map(open_labels, files)), parsing.reading(**reading))
    with transaction(store, create=True) as opened:
        change = changes.add(opened, annotations, again=again)
    warn(change.warnings)
    show(change_summary(change), change.model_dump, None, as_json=as_json)


@history.command()
@_store
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def discard(store: Path, ids: tuple[str, ...], as_json: bool) -> None:
    """Mark annotations as discarded. They stay on record."""
    from alarmbench.history import changes
    from alarmbench.history.store import transaction
    from alarmbench.report.terminal.history import change_summary

    with transaction(store, write=True) as opened:
        change = changes.discard(opened, ids)
    show(change_summary(change), change.model_dump, None, as_json=as_json)


@history.command("list")
@_store
@_as_of
@time_options
@json_option
def list_(store: Path, as_of: str | None, as_json: bool, **times: Any) -> None:
    """List the events, and the discarded and unreviewed annotations. --json adds every revision."""
    from alarmbench.api import parsing
    from alarmbench.history.listing import listing_of
    from alarmbench.history.store import transaction
    from alarmbench.report.terminal.history import listing_summary

    with transaction(store) as opened:
        listing = listing_of(opened.entries(parsing.instant("--as-of", as_of, parsing.time_rules(**times))))
    show(listing_summary(listing), lambda: listing.model_dump(mode="json"), None, as_json=as_json)


@history.command()
@_store
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write it here: .json or .yaml.",
)
@_as_of
@options_of(EvaluationOptions, "mapping", "ignore_dimensions", "close_at")
@time_options
@json_option
def export(store: Path, out: Path | None, as_of: str | None, as_json: bool, **given: Any) -> None:
    """Give the validated events as ground truth: YAML, or JSON with --json."""
    import yaml

    from alarmbench.api import parsing
    from alarmbench.atomic import write_files
    from alarmbench.history.export import exported
    from alarmbench.history.store import transaction

    if out and (out.suffix.lower() not in (".json", ".yaml", ".yml") or out.resolve() == store.resolve()):
        raise click.BadParameter("must end in .json or .yaml, and not be the history", param_hint="--out")
    reading = parsing.reading(**given)
    with transaction(store) as opened:
        document, warnings = exported(
            store, opened.entries(parsing.instant("--as-of", as_of, reading.times)), reading
        )

    def text(*, is_json: bool) -> str:
        return (
            json.dumps(document, indent=2) + "\n"
            if is_json
            else yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
        )

    warn(warnings)
    if out:
        write_files(out.parent, {out.name: text(is_json=out.suffix.lower() == ".json")})
    if as_json or not out:
        click.echo(text(is_json=as_json), nl=False)


@history.command()
@_store
@click.option("--detector", metavar="NAME", help="Show only this one.")
@json_option
def trend(store: Path, detector: str | None, as_json: bool) -> None:
    """Show recorded evaluations over time, and whether a replay is due."""
    from alarmbench.history.store import transaction
    from alarmbench.history.trend import trend_of
    from alarmbench.report.terminal.history import trend_summary

    with transaction(store) as opened:
        found = trend_of(opened.entries(), opened.measurements(), detector)
    show(trend_summary(found), found.model_dump, None, as_json=as_json)
