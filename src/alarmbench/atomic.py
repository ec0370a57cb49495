"""Writes files whole or not at all. Every layer may use it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from alarmbench.model.errors import refusal


@contextmanager
def staged(folder: Path, names: Sequence[str]) -> Iterator[list[Path]]:
    """Temporary paths to write to. No file is replaced until all are on disk."""
    finals = {folder / f".{name}.{os.getpid()}.tmp": folder / name for name in names}
    if taken := [path for path in finals.values() if os.path.isdir(path)]:  # noqa: PTH112 - never raises
        raise refusal(str(taken[0]), "a folder is in the way", "Move it, or choose another place")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for temporary in finals:
            temporary.touch()
        yield list(finals)
        for temporary in finals:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        for temporary, final in finals.items():
            temporary.replace(final)
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise refusal(str(folder), cause, "Choose another place") from error
    finally:
        for temporary in finals:
            with suppress(OSError):
                temporary.unlink()


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    with staged(folder, list(texts)) as paths:
        for path, text in zip(paths, texts.values(), strict=True):
            path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
