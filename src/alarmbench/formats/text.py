"""A file's text, gzipped or not."""

import gzip
import zlib
from pathlib import Path

from alarmbench.model import limits
from alarmbench.model.errors import refusal

_CHUNK = 1 << 24


def extension(path: Path) -> str:
    """In lower case, looking through .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path, limit: int) -> bytes:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    chunks, size = [], 0
    try:
        limits.enforce(str(path), path.stat().st_size, limit, "bytes")
        with opener(path, "rb") as file:
            while chunk := file.read(_CHUNK):
                chunks.append(chunk)
                size += len(chunk)
                limits.enforce(str(path), size, limit, "bytes")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise refusal(str(path), f"damaged gzip data ({error})", "Copy or compress it again") from error
    except OSError as error:
        raise refusal(str(path), f"cannot be read ({error.strerror})", "Check the path") from error
    return b"".join(chunks)


def read_text(path: Path, limit: int) -> str:
    """UTF-8 text, with every kind of line end as a newline."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(
            f"{path}, line {line}", "not UTF-8 text", "Save the file as UTF-8; a gzipped one must end in .gz"
        ) from error
    if not text or text.isspace():
        raise refusal(str(path), "the file is empty", "Export it again")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
