"""Held-out rows, and the bootstrap resamples on which a choice is redone and scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.scoring.intervals import t_quantile

_MOST_RESAMPLES, _FEWEST_RESAMPLES = 100, 12
_RESAMPLED_CELLS = 250_000


@dataclass(frozen=True, kw_only=True)
class HeldOutRows:
    labels: Ints
    weights: Floats
    groups: Ints  # rows with one code are alike, and are resampled together
    folds: Ints  # repeat × row
    countable: Bools  # false for the rows that judged the successive halving
    in_time_order: bool = False

    def resamples(self, seed: int, classes: int) -> Iterator[tuple[Floats, Bools]]:
        """How often each row is drawn to choose by, and the rows left to score on."""
        if self.in_time_order:
            for block in np.unique(self.folds[0])[1:]:
                yield (self.folds[0] < block).astype(float), self.folds[0] == block
            return
        random = np.random.default_rng([seed, 4])
        codes = np.unique(self.groups, return_inverse=True)[1]
        codes = codes if codes.any() else np.arange(len(codes))  # one group cannot be resampled
        groups, cells = codes.max() + 1, self.folds.size * classes
        wanted = int(np.clip(_RESAMPLED_CELLS // cells, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
        while wanted:
            draws = np.bincount(random.integers(groups, size=groups), minlength=groups)[codes]
            if (left := (draws == 0) & self.countable).any():
                wanted -= 1
                yield draws.astype(float), left

    def spread_weights(self, draws: Floats | float = 1.0) -> Floats:
        """For rows laid end to end by repeat, such that a row counts once in all."""
        repeats, weights = len(self.folds), self.weights
        return np.tile(draws * weights / (weights.mean() * repeats), repeats).astype(np.float32)

    def margin(self, resampled: Floats, *, noise: Floats | float = np.inf) -> Floats:
        """Half a 95% interval for the mean along the first axis, which may hold NaN.

        A resample leaves out only a third of the rows, so their spread is a third above the
        standard error. That is room for the luck of the training rows. Blocks of time are instead
        independent scores. What they vary beyond `noise`, the variance from their few rows, is
        the luck of a period, which the period to come will have too.
        """
        count = np.count_nonzero(~np.isnan(resampled), axis=0).clip(1)
        deviations = np.nan_to_num(resampled - np.nansum(resampled, axis=0) / count)
        spread, degrees = np.sqrt((deviations**2).sum(0) / (count - 1).clip(1)), len(resampled) - 1
        if self.in_time_order:
            spread = np.sqrt(spread**2 / count + np.maximum(spread**2 - noise, 0))
        else:
            degrees = min(degrees, len(np.unique(self.groups[self.countable])) - 1)
        return np.asarray(t_quantile(degrees) * spread)


@dataclass(frozen=True, kw_only=True)
class CrossFitted(HeldOutRows):
    """Each row's probabilities come from a model that was neither trained nor chosen on it."""

    by_repeat: Floats  # repeat × row × class

    @property
    def classes(self) -> int:
        return int(self.by_repeat.shape[2])

    @cached_property
    def probabilities(self) -> Floats:
        """With the repeats end to end, as are `spread_labels` and `spread_weights`."""
        return self.by_repeat.reshape(-1, self.classes)

    @cached_property
    def spread_labels(self) -> Ints:
        return np.tile(self.labels, len(self.folds))
