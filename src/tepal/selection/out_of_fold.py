"""The out-of-fold predictions that selection reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.scoring.resampling import HeldOutRows

_MOST_CELLS = 400_000


@dataclass(frozen=True, kw_only=True)
class OutOfFold(HeldOutRows):
    log_proba: Mapping[int, Floats]  # by candidate: repeat × row × class
    class_seen: Bools  # repeat × row: false where the fold trained on no row of its class

    @property
    def classes(self) -> int:
        return int(next(iter(self.log_proba.values())).shape[2])

    def subsampled(self, most_rows: int, seed: int) -> OutOfFold:
        """A sample that is quick to judge. Rare classes keep their rows; weights restore shares."""
        budget = min(most_rows, max(_MOST_CELLS // self.classes, 5000)) // len(self.folds)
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
