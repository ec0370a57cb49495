"""Corrects a set of tests for their number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alarmbench.judging.comparison.differences import Difference, corrected, is_real
from alarmbench.judging.comparison.swapping import least_p_value, swapped_p_values
from alarmbench.judging.cutoffs import LEVEL
from alarmbench.model.arrays import Floats
from alarmbench.results.comparisons import PairedTest, Tested


class PendingTest(NamedTuple):
    """A test with a jackknife is corrected by Holm's method, and any other by swapping its shares."""

    signal: str | None
    figure: Tested
    difference: float
    blocks: int  # those on which the two detectors differ
    jackknife: Difference | None = None
    shares: Floats | None = None

    @property
    def can_be_real(self) -> bool:
        is_defined = self.jackknife is None or self.jackknife.error is not None
        return is_defined and least_p_value(self.blocks) < LEVEL

    @property
    def floor(self) -> float:
        """The least p-value that the evidence allows, whatever a jackknife makes of it."""
        return least_p_value(self.blocks) if self.shares is None else swapped_p_values(self.shares[None])[0]


def decided(tests: Sequence[PendingTest]) -> list[PairedTest]:
    """Each kind of test gets its share of the level. One that could never be real taxes no other."""
    p_values = [test.jackknife.p_value if test.jackknife else 0.0 for test in tests]
    counted = [number for number, test in enumerate(tests) if test.can_be_real]
    jackknifed = [number for number in counted if tests[number].jackknife]
    swapped = [number for number in counted if not tests[number].jackknife]
    for numbers, found in (
        (jackknifed, corrected([p_values[number] for number in jackknifed])),
        (swapped, swapped_p_values(np.array([tests[number].shares for number in swapped], ndmin=2))),
    ):
        for number, p_value in zip(numbers, found, strict=False):
            p_values[number] = min((p_value or 0.0) * len(counted) / len(numbers), 1.0)
    floored = (
        p_value if p_value in (None, 1) else max(p_value or 0.0, test.floor)
        for p_value, test in zip(p_values, tests, strict=True)
    )
    return [
        PairedTest(
            signal=test.signal,
            figure=test.figure,
            difference=test.difference,
            p_value=p_value,
            is_real=is_real(p_value),
            blocks=test.blocks,
        )
        for test, p_value in zip(tests, floored, strict=True)
    ]
