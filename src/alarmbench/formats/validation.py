"""Why a document does not fit its model, as one clear error."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from alarmbench.formats.documents import KeyPath
from alarmbench.model.errors import InputError, refusal
from alarmbench.model.words import clip, quoted

Locate = Callable[[KeyPath], str]
_Model = TypeVar("_Model", bound=BaseModel)


def fitted(model: type[_Model], content: object, locate: Locate) -> _Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise _explained(model, problem, locate(problem["loc"])) from error


def _explained(model: type[BaseModel], problem: Any, where: str) -> InputError:
    kind, path = problem["type"], problem["loc"]
    key = next((step for step in reversed(path) if isinstance(step, str) and step != "[key]"), "it")
    if kind == "extra_forbidden":
        near = get_close_matches(key, set(_keys_of(model)) - {key}, 1)
        remedy = f"Rename it to {near[0]!r}, or remove it" if near else "Move or remove it"
        return refusal(where, f"{quoted(key)} is not a known key here", remedy)
    if kind == "missing":
        return refusal(where, f"{key} is missing", "Add it")
    if kind == "value_error":  # our own validators give the cause and the remedy
        subject = f"{key}: " if path[-1:] == (key,) else ""
        return InputError(f"{where}: {subject}{str(problem['ctx']['error']).strip(':. ')}.")
    if key == "format_version":
        return refusal(where, f"format_version {quoted(problem['input'])} is unknown", "Upgrade alarmbench")
    expected = (
        "should have keys and values"
        if kind in ("model_type", "dict_type")
        else "should" + problem["msg"].partition("should")[2].replace("tuple", "list")
        if "should" in problem["msg"]
        else f"is wrong ({problem['msg']})"
    )
    return refusal(where, f"{key} {expected}, not {clip(repr(problem['input']), 80)}", "Correct it")


def _keys_of(annotation: Any) -> Iterator[str]:
    """Those of a model, and of the models within it."""
    fields = getattr(annotation, "model_fields", {})
    yield from fields
    for inner in (*get_args(annotation), *(field.annotation for field in fields.values())):
        yield from _keys_of(inner)
