"""The out-of-fold predictions that selection reads, and the bootstrap resamples of their rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Bools, Floats, Ints

_MOST_ROWS = 60_000
_MOST_CELLS = 400_000
_MOST_RESAMPLES, _FEWEST_RESAMPLES = 100, 12
_RESAMPLED_CELLS = 400_000


@dataclass(frozen=True)
class OutOfFold:
    log_proba: Mapping[int, Floats]  # by candidate: repeat × row × class
    labels: Ints
    weights: Floats
    groups: Ints  # rows with one code are alike, and are resampled together
    folds: Ints  # repeat × row
    countable: Bools  # false for the rows that judged the successive halving
    class_seen: Bools  # repeat × row: false where the fold trained on no row of its class
    in_time_order: bool = False

    @property
    def classes(self) -> int:
        return int(next(iter(self.log_proba.values())).shape[2])

    def subsampled(self, seed: int) -> "OutOfFold":
        """A sample that is quick to judge. Rare classes keep their rows; weights restore shares."""
        budget = min(_MOST_ROWS, max(_MOST_CELLS // self.classes, 5000)) // len(self.folds)
        if len(self.labels) <= budget:
            return self
        counts = np.bincount(self.labels)
        wanted = np.maximum(counts * budget / len(self.labels), budget / (4 * self.classes))
        chances = np.minimum(1, wanted / counts.clip(1))[self.labels]
        kept = np.random.default_rng([seed, 3]).random(len(chances)) < chances
        return replace(
            self,
            log_proba={index: log_proba[:, kept] for index, log_proba in self.log_proba.items()},
            labels=self.labels[kept],
            weights=(self.weights / chances)[kept],
            groups=self.groups[kept],
            folds=self.folds[:, kept],
            countable=self.countable[kept],
            class_seen=self.class_seen[:, kept],
        )

    def resamples(self, seed: int) -> Iterator[tuple[Floats, Bools]]:
        """How often each row is drawn to choose by, and the rows left to score on."""
        if self.in_time_order:
            for block in np.unique(self.folds[0])[1:]:
                yield (self.folds[0] < block).astype(float), self.folds[0] == block
            return
        random = np.random.default_rng([seed, 4])
        codes = np.unique(self.groups, return_inverse=True)[1]
        codes = codes if codes.any() else np.arange(len(codes))  # one group cannot be resampled
        groups, cells = codes.max() + 1, self.folds.size * self.classes
        wanted = int(np.clip(_RESAMPLED_CELLS // cells, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
        while wanted:
            draws = np.bincount(random.integers(groups, size=groups), minlength=groups)[codes]
            if (left := (draws == 0) & self.countable).any():
                wanted -= 1
                yield draws.astype(float), left
