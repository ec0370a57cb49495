"""Fills the templates. Users' text is escaped, in HTML and in Markdown."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic import BaseModel

from alarmbench.model.words import clip, printable
from alarmbench.report.tables.grid import Grid

_MOST_CHARACTERS = 1200
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$@#!]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.")


def _plain(value: object) -> object:
    return (
        printable(clip(value, _MOST_CHARACTERS))
        if isinstance(value, str) and not isinstance(value, Markup)
        else value
    )


def _markdown(value: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", str(_plain(value)))


def render(template: str, **context: Any) -> str:
    is_html = template.endswith(".html")
    environment = Environment(
        loader=PackageLoader("alarmbench.report"),
        autoescape=is_html,
        finalize=_plain
        if is_html
        else lambda value: value if isinstance(value, Markup) else _markdown(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(**context)


def plain_pages(
    kind: str, report: BaseModel, notes: list[str], grids: list[Grid], diff: str = ""
) -> tuple[str, str]:
    """A conclusion, some notes, some tables, and perhaps a diff."""
    context = {"kind": kind, "report": report, "notes": notes, "grids": grids, "most": 1000}
    context["diff"] = [printable(line) for line in diff.splitlines()]
    return render("plain.html", **context), render("plain.md", **context)
