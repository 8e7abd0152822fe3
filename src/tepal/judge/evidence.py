"""The held-out predictions as the judge sees them, and the resamples of their rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Bools, Floats, Ints

_MOST_ROWS = 60_000
_MOST_CELLS = 400_000
_MOST_RESAMPLES, _FEWEST_RESAMPLES = 100, 12
_RESAMPLED_CELLS = 400_000


@dataclass(frozen=True)
class Evidence:
    scores: Mapping[int, Floats]  # by candidate: repeat × row × class, as logs
    labels: Ints
    weights: Floats
    units: Ints  # rows with one code are resampled together
    folds: Ints  # repeat × row
    countable: Bools  # false for the rows that decided a race
    taught: Bools  # repeat × row: false where the fold trained on no row of its class
    timed: bool = False

    @property
    def classes(self) -> int:
        return int(next(iter(self.scores.values())).shape[2])

    def thinned(self, seed: int) -> "Evidence":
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
            scores={index: scores[:, kept] for index, scores in self.scores.items()},
            labels=self.labels[kept],
            weights=(self.weights / chances)[kept],
            units=self.units[kept],
            folds=self.folds[:, kept],
            countable=self.countable[kept],
            taught=self.taught[:, kept],
        )

    def resamples(self, seed: int) -> Iterator[tuple[Floats, Bools]]:
        """How often each row is drawn to choose by, and the rows left to score on."""
        if self.timed:
            for block in np.unique(self.folds[0])[1:]:
                yield (self.folds[0] < block).astype(float), self.folds[0] == block
            return
        random = np.random.default_rng([seed, 4])
        codes = np.unique(self.units, return_inverse=True)[1]
        codes = codes if codes.any() else np.arange(len(codes))  # one group cannot be resampled
        units, cells = codes.max() + 1, self.folds.size * self.classes
        wanted = int(np.clip(_RESAMPLED_CELLS // cells, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
        while wanted:
            draws = np.bincount(random.integers(units, size=units), minlength=units)[codes]
            if (left := (draws == 0) & self.countable).any():
                wanted -= 1
                yield draws.astype(float), left
