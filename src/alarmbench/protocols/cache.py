"""Finished cells, by the content of all that they depend on."""

import json
import platform
import zipfile
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

from alarmbench._version import __version__
from alarmbench.atomic import staged
from alarmbench.protocols.cells import Job, Outcome, digest_of

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "jax", "jaxlib", "optax", "pyod")


@cache
def versions() -> dict[str, str]:
    found = {"alarmbench": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    files = [*sorted((package / "detectors").rglob("*.py")), package / "protocols/cells.py"]
    return digest_of(json.dumps(versions()), *(path.read_text(encoding="utf-8") for path in files))


def key_of(job: Job) -> str:
    answers = (job.answers.anomalous, job.answers.fold) if job.answers else ()
    return digest_of(
        _code_digest(),
        job.spec.code_digest,
        repr(sorted(job.spec.parameters.items())),
        str(job.seed),
        job.telemetry.digest,
        *answers,
    )


def load(folder: Path, key: str) -> Outcome | None:
    """What cannot be read is computed again."""
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        (folder / f"{key}.npz").open("rb") as file,
        np.load(file, allow_pickle=False) as stored,
    ):
        return Outcome(scores=stored["scores"], is_cached=True, **json.loads(str(stored["facts"])))
    return None


def save(folder: Path, key: str, outcome: Outcome) -> None:
    """A failure is not kept, as its cause may pass."""
    if outcome.scores is not None:
        with staged(folder, [f"{key}.npz"]) as (path,), path.open("wb") as file:
            np.savez(
                file,
                scores=outcome.scores,
                facts=json.dumps({"is_causal": outcome.is_causal, "seconds": outcome.seconds}),
            )
