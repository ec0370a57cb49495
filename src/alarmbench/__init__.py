"""Is this anomaly detector any good? Start with `alarmbench.score`."""

from importlib import import_module
from typing import TYPE_CHECKING

from alarmbench._version import __version__
from alarmbench.model.errors import InputError

if TYPE_CHECKING:
    from alarmbench import metrics
    from alarmbench.api.benchmarking import bench
    from alarmbench.api.evaluation import compare, score
    from alarmbench.api.reports import Report
    from alarmbench.detectors.protocol import Detector, Stretch, TooLittleDataError

__all__ = [
    "Detector",
    "InputError",
    "Report",
    "Stretch",
    "TooLittleDataError",
    "__version__",
    "bench",
    "compare",
    "metrics",
    "score",
]

# Imported on first use, so that `alarmbench --help` loads no numeric library.
_HOMES = {
    "bench": "alarmbench.api.benchmarking",
    **dict.fromkeys(("Detector", "Stretch", "TooLittleDataError"), "alarmbench.detectors.protocol"),
    "compare": "alarmbench.api.evaluation",
    "score": "alarmbench.api.evaluation",
    "Report": "alarmbench.api.reports",
}


def __getattr__(name: str) -> object:
    if name == "metrics":
        return import_module("alarmbench.metrics")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'alarmbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
