"""Permutation importance of the chosen model, on rows that it did not train on."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.inspect.fits import Batch, members_of
from tepal.inspect.survey import Survey
from tepal.inspect.trials import Trials, trials_of
from tepal.search.folds import sample
from tepal.search.jobs import Split

_MOST_INPUTS = 40
_MOST_QUERIES, _MOST_QUERY_CELLS = 6000, 2_000_000
_MOST_SHUFFLES = 5
_MOST_TRAINING_ROWS = 2000


@dataclass(frozen=True)
class Importance:
    trials: Trials
    inputs: list[int]
    drops: Floats  # in the score, when each input is shuffled
    errors: Floats
    sampled: int | None  # the number of training rows, if they were a sample


class Shuffles:
    def __init__(self, batch: Batch, survey: Survey) -> None:
        run, values = batch.run, batch.run.dataset.values
        self._recipe, self._inputs = run.verdict.winner.recipe, survey.ranking[:_MOST_INPUTS]
        each = min(_MOST_QUERIES, _MOST_QUERY_CELLS // values.shape[1]) // len(self._inputs)
        self._trials = trials = trials_of(run, max(each, 50))
        shuffles = min(max(each // len(trials.rows), 1), _MOST_SHUFFLES)
        random, splits = np.random.default_rng([run.plan.seed, 5]), []
        for fold in trials.folds:
            copies = np.tile(values[fold.held], (1 + len(self._inputs) * shuffles, 1, 1))
            for copy, index in zip(copies[1:], np.repeat(self._inputs, shuffles), strict=True):
                copy[:, index] = values[random.permutation(trials.rows)[: len(copy)], index]
            train = sample(fold.train, run.dataset.labels, _MOST_TRAINING_ROWS, run.plan.seed)
            splits.append(Split(train, copies.reshape(-1, values.shape[1])))
        self._sampled = len(train) if len(train) < len(fold.train) else None
        self._fits = batch.ask(members_of(self._recipe), splits)

    def importance(self) -> Importance:
        """Raises `Unanswered`."""
        recipe, trials = self._recipe, self._trials
        predicted = [
            recipe.predict(self._fits.probabilities(recipe, split)).reshape(-1, len(fold.held))
            for split, fold in enumerate(trials.folds)
        ]
        right = np.hstack(predicted) == trials.labels
        losses = right[0] - right[1:].reshape(len(self._inputs), -1, len(trials.rows)).mean(1)
        return Importance(
            trials, self._inputs, trials.score(losses), trials.error(losses), self._sampled
        )
