"""A TOML file of settings, such as a campaign's plan. Keys may have any letter case, and - for _."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from alarmbench.formats.columns import normal
from alarmbench.formats.documents import KeyPath
from alarmbench.formats.text import read_text
from alarmbench.formats.validation import fitted
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.lists import listed

Texts = Annotated[list[Annotated[str, Field(pattern=r"^[^\x00]+$")]], BeforeValidator(listed)]


class Section(BaseModel):
    """The file, or a table in it."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_spelling(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        table = {normal(key): value for key, value in given.items()}
        if len(table) < len(given):
            raise ValueError("a key is given in two spellings. Keep one")
        return table


_Section = TypeVar("_Section", bound=Section)


def read_toml(path: Path, model: type[_Section]) -> _Section:
    def table_at(keys: KeyPath) -> str:
        """tomllib keeps no lines."""
        outer = keys if keys and isinstance(keys[-1], int) else keys[:-1]
        return str(path) + "".join(f" {key + 1}" if isinstance(key, int) else f", {key}" for key in outer)

    try:
        content = tomllib.loads(read_text(path, limits.DOCUMENT_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise refusal(str(path), f"not valid TOML ({error})", "Correct it") from error
    return fitted(model, content, table_at)
