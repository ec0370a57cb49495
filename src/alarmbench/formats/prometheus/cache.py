"""Answers on disk, so that a later run asks only for what is new. What cannot be read is asked again."""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from alarmbench.atomic import staged
from alarmbench.formats.prometheus.answers import Answer, Runs, Steps
from alarmbench.model.errors import InputError
from alarmbench.model.time import MILLISECOND, MINUTE

UNSETTLED = 15 * MINUTE  # late samples can still change an answer this recent
_VERSION = 1
_MOST_BYTES = 2_000_000_000
_NAME = re.compile(r"(-?\d+)_(\d+)\.answer")


class _Stored(msgspec.Struct):
    label_sets: list[dict[str, str]]
    runs: bytes
    values: bytes
    remarks: tuple[str, ...]


def now() -> int:
    return int(time.time() * 1000) * MILLISECOND


class Shelf:
    """The stored answers of one server to one query, on one grid of steps."""

    def __init__(self, root: Path, server: str, query: str, steps: Steps) -> None:
        key = repr((_VERSION, server, query, steps.step, steps.start % steps.step))
        self._folder = root / hashlib.sha256(key.encode()).hexdigest()
        names = (_NAME.fullmatch(path.name) for path in self._folder.glob("*.answer"))
        self._stored = [Steps(int(name[1]), steps.step, int(name[2])) for name in names if name]

    def load(self, wanted: Steps) -> Answer | None:
        """Return a stored answer for the first of the steps, and for as many more as it has."""
        for steps in self._stored:
            if steps.start <= wanted.start < steps.at(steps.count):
                with suppress(OSError, ValueError):
                    first = steps.before(wanted.start)
                    return self._read(steps).part(first, min(steps.count - first, wanted.count))
        return None

    def lacking(self, wanted: Steps) -> int:
        """Return how many of the steps come before the next stored answer."""
        later = (wanted.before(steps.start) for steps in self._stored if steps.start > wanted.start)
        return min(later, default=wanted.count)

    def save(self, answer: Answer) -> None:
        if answer.failures or not (count := answer.steps.before(now() - UNSETTLED)):
            return
        answer = answer.part(0, count)
        runs = np.array(answer.runs, dtype="<i8").tobytes()
        stored = _Stored(answer.label_sets, runs, answer.values.astype("<f8").tobytes(), answer.remarks)
        # A cache that cannot be written costs only time.
        with suppress(InputError, OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with staged(self._folder, [self._path(answer.steps).name]) as (temporary,):
                temporary.write_bytes(msgspec.msgpack.encode(stored))

    def _path(self, steps: Steps) -> Path:
        return self._folder / f"{steps.start}_{steps.count}.answer"

    def _read(self, steps: Steps) -> Answer:
        stored = msgspec.msgpack.decode(self._path(steps).read_bytes(), type=_Stored)
        with suppress(OSError):
            os.utime(self._path(steps))
        runs = Runs(*np.frombuffer(stored.runs, "<i8").reshape(3, -1))
        return Answer(steps, stored.label_sets, runs, np.frombuffer(stored.values, "<f8"), stored.remarks)


def prune(root: Path) -> None:
    """Remove the answers that were used longest ago, until the rest are within the size limit."""
    with suppress(OSError):
        files = [(path.stat(), path) for path in root.glob("*/*.answer")]
        total = 0
        for facts, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total += max(facts.st_size, 4096)
            if total > _MOST_BYTES:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
