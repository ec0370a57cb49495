"""scikit-learn's and PyOD's estimators as detectors. Each window is a sample of scaled features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alarmbench.detectors.protocol import Stretch
from alarmbench.detectors.scaling import Scaler, by_stretch
from alarmbench.model.arrays import Floats


def is_estimator(candidate: object) -> bool:
    return hasattr(candidate, "get_params") and any(
        hasattr(type(candidate), name) for name in ("score_samples", "decision_function")
    )


@dataclass
class Estimator:
    estimator: Any
    seed: int = 0
    most_rows: int | None = None  # for those whose fit grows faster than the data

    def fit(self, stretches: Sequence[Stretch]) -> None:
        self._scaled = Scaler(stretches)
        rows, settings = self._scaled.rows(stretches), self.estimator.get_params(deep=False)
        if self.most_rows and len(rows) > self.most_rows:
            rows = np.random.default_rng(self.seed).choice(rows, self.most_rows, replace=False)
        if settings.get("random_state", 0) is None:
            self.estimator.set_params(random_state=self.seed)
        if settings.get("novelty") is False:  # else it could not score new windows
            self.estimator.set_params(novelty=True)
        self.estimator.fit(rows)

    def score(self, stretches: Sequence[Stretch]) -> list[Floats]:
        """PyOD gives outliers the higher scores, and scikit-learn the lower."""
        rows = self._scaled.rows(stretches)
        last = self.estimator[-1] if hasattr(self.estimator, "steps") else self.estimator  # of a pipeline
        if hasattr(last, "decision_scores_"):
            return by_stretch(self.estimator.decision_function(rows), stretches)
        normality = getattr(self.estimator, "score_samples", None) or self.estimator.decision_function
        return by_stretch(-normality(rows), stretches)


def isolation_forest(trees: int = 100, samples: int | str = "auto", seed: int = 0) -> Estimator:
    from sklearn.ensemble import IsolationForest

    return Estimator(IsolationForest(n_estimators=trees, max_samples=samples), seed)


def one_class_svm(nu: float = 0.05, gamma: float | str = "scale", seed: int = 0) -> Estimator:
    from sklearn.svm import OneClassSVM

    return Estimator(OneClassSVM(nu=nu, gamma=gamma), seed, most_rows=5_000)
