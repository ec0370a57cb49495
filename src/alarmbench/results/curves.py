"""What the page draws, thinned to a fixed size."""

from dataclasses import dataclass

import numpy as np

from alarmbench.model.arrays import Floats, Ints


@dataclass(frozen=True)
class Scale:
    """Linear, or logarithmic beyond `unit` where a few huge scores would flatten the rest."""

    low: float
    high: float
    unit: float | None

    @property
    def ends(self) -> list[float]:
        return list(map(float, self.position(np.array([self.low, self.high]))))

    def position(self, scores: Floats) -> Floats:
        """Infinite scores are drawn at the ends."""
        bounded = scores.clip(self.low, self.high)
        return bounded if self.unit is None else np.arcsinh(bounded / self.unit)


@dataclass(frozen=True)
class Strip:
    """Equal buckets of time over all series. The counts are of windows."""

    start: int
    step: int
    events: Ints
    baseline: Ints
    true_flags: Ints
    false_flags: Ints
    missed: Ints
    highest_anomalous: Floats | None = None
    highest_other: Floats | None = None
    lowest: Floats | None = None


@dataclass(frozen=True)
class Sweep:
    """The figures when scores greater than each threshold are flagged, from nothing to everything."""

    thresholds: Floats
    false_positive_rate: Floats
    recall: Floats
    precision: Floats
    f1: Floats


@dataclass(frozen=True)
class Histogram:
    """The share of each class's finite scores in each bin. The edges are positions on the scale."""

    edges: Floats
    anomalous: Floats
    normal: Floats


@dataclass(frozen=True)
class Curves:
    strip: Strip
    scale: Scale | None = None
    histogram: Histogram | None = None
    sweep: Sweep | None = None


@dataclass(frozen=True)
class DetectorTrace:
    """The highest error and likelihood in each bucket, and the buckets that hold flags."""

    error: Floats
    likelihood: Floats
    threshold: float
    true_flags: Ints
    false_flags: Ints


@dataclass(frozen=True)
class SeriesTrace:
    """One series of the chronological protocol, in buckets of rows."""

    subgroup: str
    name: str
    feature: str
    time: Ints
    split: int  # the first bucket of the test split
    lowest: Floats
    highest: Floats
    anomalous: Ints
    detectors: dict[str, DetectorTrace]
