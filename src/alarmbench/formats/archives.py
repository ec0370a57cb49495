"""Unpacks zip and tar archives, and refuses those that would escape their folder or fill the disk."""

import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.words import quoted

_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    OSError,
    RuntimeError,
    UnicodeError,
)
_UNTRUSTED = "Do not use this archive, or unpack it yourself and give the folder"

Members = Iterator[
    tuple[str, int, IO[bytes] | None]
]  # name, size and content; no content for a link or device


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", *_TARS)) and path.is_file()


def unpack(path: Path, folder: Path) -> None:
    parts = sorted(path.parent.glob("*"), key=lambda part: (len(part.name), part.name))
    parts = [
        *(part for part in parts if re.fullmatch(re.escape(path.stem) + r"\.[zZ]\d\d+", part.name)),
        path,
    ]
    room = min(
        max(limits.EXPANSION * sum(part.stat().st_size for part in parts), limits.ALWAYS_UNPACKED_BYTES),
        limits.UNPACKED_BYTES,
    )
    total = 0
    try:
        members = _tar_members(path) if path.name.lower().endswith(_TARS) else _zip_members(parts)
        for count, (name, size, content) in enumerate(members, 1):
            inside = PureWindowsPath(name)  # takes both kinds of slash
            if inside.anchor or ".." in inside.parts or content is None:
                raise refusal(
                    str(path),
                    f"its member {quoted(name)} is a link, or lies outside the archive's folder",
                    _UNTRUSTED,
                )
            total += size  # neither library gives more than a member declares
            limits.enforce(str(path), total, room, "bytes once unpacked", _UNTRUSTED)
            limits.enforce(str(path), count, limits.MEMBERS, "members", _UNTRUSTED)
            target = folder.joinpath(*inside.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file, 1 << 20)
    except _DAMAGE as error:
        cause = f"cannot be unpacked ({getattr(error, 'strerror', None) or error})"
        raise refusal(
            str(path), cause, "Copy it again, with all its parts, and check the free space"
        ) from error


def _tar_members(path: Path) -> Members:
    with tarfile.open(path) as archive:
        for member in archive:
            if not member.isdir():
                yield member.name, member.size, archive.extractfile(member) if member.isfile() else None
        # A tar cut between members would pass for a shorter one; a whole one ends in empty blocks.
        rest = archive.fileobj.read(1 << 20)
        if not rest or rest.strip(b"\0"):
            raise EOFError("it is cut short")


def _zip_members(parts: list[Path]) -> Members:
    starts = [0, *accumulate(part.stat().st_size for part in parts)]
    with io.BufferedReader(_Joined(parts, starts)) as joined:
        joined.seek(max(starts[-1] - 70_000, 0))
        _, found, end = joined.read().rpartition(b"PK\5\6")
        last, directory = (int.from_bytes(end[at : at + 2], "little") for at in (0, 2))
        if found and last != 0xFFFF and last and last + 1 != len(parts):
            raise EOFError(f"it has {last + 1} parts, of which {len(parts)} are there")
        with zipfile.ZipFile(joined) as archive:
            for member in archive.infolist():
                if len(parts) > 1:  # offsets count from the start of a part, and zipfile knows only of one
                    member.header_offset += starts[min(member.volume, last)] - starts[min(directory, last)]
                    with suppress(AttributeError):  # newer Pythons check the old offsets for overlap
                        member._end_offset = None  # type: ignore[attr-defined]
                if not member.is_dir():
                    is_link = member.external_attr >> 28 == 0o12
                    yield member.filename, member.file_size, None if is_link else archive.open(member)


class _Joined(io.RawIOBase):
    """The parts of a split archive, as one file."""

    def __init__(self, parts: list[Path], starts: list[int]) -> None:
        self._parts, self._starts, self._position = parts, starts, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._starts[-1])[whence]
        if position < 0:
            raise OSError("it is cut short")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        for part, start, end in zip(self._parts, self._starts, self._starts[1:], strict=False):
            if start <= self._position < end:
                with part.open("rb") as file:
                    file.seek(self._position - start)
                    count = file.readinto(buffer)
                self._position += count
                return count
        return 0
