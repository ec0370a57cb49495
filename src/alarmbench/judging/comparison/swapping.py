"""An exact test: between equal detectors, swapping their tallies within any blocks is as likely as not.

A test is each block's signed share of a difference. All tests are swapped together, and each is held against
the largest of them (Westfall and Young, 1993). That corrects for their number, and charges little for tests
that agree.
"""

from functools import cache

import numpy as np

from alarmbench.model.arrays import Floats

_ENUMERATED = 14  # with more blocks that differ, a fixed sample of swaps stands in for all
_TESTS_AT_ONCE = 256


def least_p_value(blocks: int) -> float:
    """Return the p-value of a difference that has one sign in all the blocks where there is any."""
    return float(min(2.0 ** (1 - blocks), 1.0))


def swapped_p_values(shares: Floats) -> list[float]:
    """Return a p-value for each row of shares, corrected for all the rows.

    >>> swapped_p_values(np.array([[3.0, 1, 2, 1, 0, 2, 1]]))
    [0.03125]
    """
    shares = shares[:, shares.any(axis=0)]
    if not shares.size:
        return [1.0] * len(shares)
    scaled = shares / np.maximum(np.linalg.norm(shares, axis=1, keepdims=True), 1e-300)
    signs = _swaps(shares.shape[1])
    chunks = np.array_split(scaled, len(scaled) // _TESTS_AT_ONCE + 1)
    largest = np.sort(np.max([np.abs(chunk @ signs).max(axis=0) for chunk in chunks], axis=0))
    as_large = len(largest) - largest.searchsorted(np.abs(scaled.sum(axis=1)) - 1e-9)
    return [
        max(count / len(largest), least_p_value(blocks))
        for count, blocks in zip(as_large.tolist(), np.count_nonzero(shares, axis=1).tolist(), strict=True)
    ]


def _swaps(blocks: int) -> Floats:
    """Return a column of signs for each swap. The first swaps nothing."""
    if blocks <= _ENUMERATED:
        return np.asarray(1.0 - 2.0 * (np.arange(2**blocks) >> np.arange(blocks)[:, None] & 1))
    return _sampled_swaps(1 << blocks.bit_length())[:blocks]


@cache
def _sampled_swaps(blocks: int) -> Floats:
    signs = np.random.default_rng(0).choice([1.0, -1.0], (blocks, 2**_ENUMERATED))
    signs[:, 0] = 1
    return signs
