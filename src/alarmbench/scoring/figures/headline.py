"""The five window-level estimates, overall and by fold (draft §3.1, §3.2)."""

import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property

from alarmbench.metrics.areas import Ranking, Tally
from alarmbench.metrics.counts import Confusion, flag_everything_f1
from alarmbench.scoring.figures.intervals import LeftOut, proportion
from alarmbench.scoring.figures.sample import ByBlock, sorted_together
from alarmbench.scoring.result_base import Counts
from alarmbench.scoring.results import ESTIMATES, AtPrevalence, Dispersion, Estimate, Fold, Headline

_UNRANKED = Ranking(None, None)
_THREADS, _WORTH_THREADS = 2, 20_000  # numpy works on long arrays without the interpreter's lock


@dataclass(frozen=True)
class Evidence:
    """What the figures are worked out from: the counts and scores of each group of blocks."""

    counts: list[Confusion]
    scores: ByBlock | None
    event_blocks: int

    @cached_property
    def total(self) -> Confusion:
        return sum(self.counts, Confusion())

    def headline(self) -> Headline:
        total = self.total
        auc_roc, pr_auc = self._areas()
        return Headline(
            windows=int(total.windows),
            prevalence=total.anomalous / total.windows,
            flag_everything_f1=flag_everything_f1(total.anomalous / total.windows),
            flagged_fraction=total.flagged / total.windows,
            counts=Counts(**asdict(total)),
            auc_roc=auc_roc,
            pr_auc=pr_auc,
            precision=self._rate(lambda counts: counts.precision, rests_on_flags=True),
            recall=self._rate(lambda counts: counts.recall),
            f1=self._rate(lambda counts: counts.f1),
        )

    def at_prevalence(self, prevalence: float) -> AtPrevalence:
        return AtPrevalence(
            prevalence=prevalence,
            flag_everything_f1=flag_everything_f1(prevalence),
            precision=self._rate(
                lambda counts: counts.at_prevalence(prevalence).precision, rests_on_flags=True
            ),
            f1=self._rate(lambda counts: counts.at_prevalence(prevalence).f1),
        )

    def fold(self, name: str, groups: Sequence[int]) -> Fold:
        counts = sum((self.counts[group] for group in groups), Confusion())
        areas = Tally.of(*self.scores.of(groups)).ranking() if self.scores else _UNRANKED
        return Fold(
            name=name,
            windows=int(counts.windows),
            prevalence=counts.anomalous / counts.windows,
            auc_roc=areas.auc_roc,
            pr_auc=areas.pr_auc,
            precision=counts.precision,
            recall=counts.recall,
            f1=counts.f1,
        )

    def left_out(self) -> dict[str, LeftOut]:
        """Each of the five figures without each block that has windows."""
        areas = ("auc_roc", "pr_auc")
        return {
            name: [getattr(rest, name) for rest in (self._rankings[1] if name in areas else self._rests)]
            for name in ESTIMATES
        }

    @cached_property
    def _rests(self) -> list[Confusion]:
        return [self.total - block for block in self.counts if block.windows]

    def _rate(self, figure: Callable[[Confusion], float | None], *, rests_on_flags: bool = False) -> Estimate:
        support = sum(block.flagged > 0 for block in self.counts) if rests_on_flags else None
        return proportion(figure(self.total), list(map(figure, self._rests)), self.event_blocks, support)

    def _areas(self) -> tuple[Estimate, Estimate]:
        whole, left_out = self._rankings
        return (
            proportion(whole.auc_roc, [areas.auc_roc for areas in left_out], self.event_blocks),
            proportion(whole.pr_auc, [areas.pr_auc for areas in left_out], self.event_blocks),
        )

    @cached_property
    def _rankings(self) -> tuple[Ranking, list[Ranking]]:
        """Of all blocks, and without each."""
        if self.scores is None:
            return _UNRANKED, []
        tally = Tally.of(*self.scores.whole)
        blocks = zip(self.scores.positives, self.scores.negatives, strict=True)
        filled = [block for block in blocks if any(map(len, block))]
        with ThreadPoolExecutor(_THREADS) as threads:
            each = threads.map if len(tally.levels) > _WORTH_THREADS else map
            return tally.ranking(), list(each(lambda block: tally.without(*block).ranking(), filled))


def pooled(signals: Sequence[Evidence], event_blocks: int) -> Evidence:
    """Signals share their blocks, so they pool block by block."""
    counts = [sum(block, Confusion()) for block in zip(*(signal.counts for signal in signals), strict=True)]
    scored = [signal.scores for signal in signals if signal.scores]
    scores = ByBlock(
        [sorted_together(block) for block in zip(*(one.positives for one in scored), strict=True)],
        [sorted_together(block) for block in zip(*(one.negatives for one in scored), strict=True)],
    )
    return Evidence(counts, scores if scored else None, event_blocks)


def dispersion(folds: Sequence[Fold]) -> dict[str, Dispersion]:
    """Over the folds with anomalous windows: one without has an F1 of 0 whatever the detector does."""

    def over_folds(name: str) -> Dispersion:
        values = [value for fold in folds if fold.prevalence and (value := getattr(fold, name)) is not None]
        return Dispersion(
            folds=len(values),
            mean=statistics.fmean(values) if values else None,
            std=statistics.stdev(values) if len(values) > 1 else None,
        )

    return {name: over_folds(name) for name in ESTIMATES}
