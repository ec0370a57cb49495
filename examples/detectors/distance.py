import numpy as np


class Distance:
    """How far a window lies from the baseline's median, as a share of it."""

    def fit(self, stretches):
        self.median = np.nanmedian(np.vstack([one.values for one in stretches]), axis=0)

    def score(self, stretches):
        return [np.abs(one.values / self.median - 1).max(axis=1) for one in stretches]
