"""A signal's evaluated windows arranged by class and block, so that any block can be left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from alarmbench.metrics.counts import Confusion
from alarmbench.metrics.inputs import rankable
from alarmbench.model.arrays import Floats, Ints
from alarmbench.scoring.labels.blocks import Blocks
from alarmbench.scoring.labels.evaluated import Labeled
from alarmbench.scoring.windows.masks import Mask


def sorted_together(parts: Iterable[Floats]) -> Floats:
    together = np.concatenate([np.zeros(0), *parts])
    together.sort()
    return together


@dataclass(frozen=True)
class ByBlock:
    """Scores of anomalous and of normal windows, sorted within each group of blocks."""

    positives: list[Floats]
    negatives: list[Floats]

    @cached_property
    def whole(self) -> tuple[Floats, Floats]:
        return self.of(range(len(self.positives)))

    def of(self, groups: Sequence[int]) -> tuple[Floats, Floats]:
        if len(groups) == 1:
            return self.positives[groups[0]], self.negatives[groups[0]]
        positives, negatives = (
            [parts[group] for group in groups] for parts in (self.positives, self.negatives)
        )
        return sorted_together(positives), sorted_together(negatives)


class Sample:
    def __init__(self, labeled: Labeled, blocks: Blocks) -> None:
        self.labeled, self.blocks = labeled, blocks
        self.group_of_row = blocks.group_of_rows(labeled)
        self._groups = len(blocks.fold_of_group)
        self.anomalous, self.normal = self._by_group(labeled.anomalous), self._by_group(labeled.normal)
        self.filled = np.flatnonzero(self.anomalous + self.normal).tolist()

    def _by_group(self, mask: Mask) -> Ints:
        return self.group_of_row.tally(mask, self._groups)

    @cached_property
    def _cell(self) -> Ints:
        """The cells are each group's anomalous rows, each group's normal rows, and the rest."""
        labeled, rows = self.labeled, len(self.labeled.timeline)
        cell = self.group_of_row.dense(rows) + labeled.normal.dense(rows) * np.uint16(self._groups)
        cell[~labeled.evaluated.dense(rows)] = 2 * self._groups
        return cell

    @cached_property
    def event_blocks(self) -> int:
        return count_event_blocks([self])

    @cached_property
    def folds(self) -> dict[int, list[int]]:
        """The groups of each fold that has windows on this signal."""
        folds: dict[int, list[int]] = {}
        for group in self.filled:
            folds.setdefault(int(self.blocks.fold_of_group[group]), []).append(group)
        return folds

    def arranged(self, scores: Floats) -> ByBlock:
        ordered = rankable(scores)[self._cell.argsort(kind="stable")]
        ends = np.append(self.anomalous, self.normal).cumsum().tolist()
        parts = [ordered[first:after] for first, after in pairwise([0, *ends])]
        for part in parts:
            part.sort()
        return ByBlock(parts[: self._groups], parts[self._groups :])

    def counted(self, flags: Mask) -> list[Confusion]:
        """The counts of each group."""
        tp, fp = (self._by_group(flags & rows) for rows in (self.labeled.anomalous, self.labeled.normal))
        return [
            Confusion(*row)
            for row in np.column_stack([tp, fp, self.anomalous - tp, self.normal - fp]).tolist()
        ]


def count_event_blocks(samples: Sequence[Sample]) -> int:
    """Count the units of evidence that hold an event on any of some signals."""
    events = np.concatenate([sample.labeled.events_with_windows for sample in samples])
    has_anomalies = np.any([sample.anomalous for sample in samples], axis=0)
    groups = len(np.unique(samples[0].blocks.unit_of_group[has_anomalies]))
    # A window that straddles a cut must not count one event twice.
    return min(int(groups), len(np.unique(samples[0].blocks.block_of_event[events])))
