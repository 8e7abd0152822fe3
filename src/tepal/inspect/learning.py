"""The learning curve: the chosen model trained on growing shares of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats
from tepal.families import ALL_FAMILIES
from tepal.inspect.fits import Batch, members_of
from tepal.inspect.trials import Trials, trials_of
from tepal.judge.intervals import wilson
from tepal.judge.recipe import Member, Recipe
from tepal.run.result import Run
from tepal.search.folds import sample
from tepal.search.jobs import Split

_MOST_SCORED_ROWS = 3000
_MOST_TRAINING_ROWS = 50_000
_MANY_ROWS = 4000
_MOST_COST = 4


@dataclass(frozen=True)
class LearningCurve:
    trials: Trials
    sizes: list[int]
    scores: Floats
    bounds: Floats  # size × the ends of a 95% interval
    last_gain_error: float
    stand_ins: list[str]  # the members that stood for an ensemble, if not all did


def _stand_in(run: Run) -> Recipe:
    """Every point needs fits of its own, so an ensemble is cut to its weightiest members."""
    recipe, kept, cost = run.verdict.winner.recipe, list[Member](), 0
    for member in sorted(recipe.members, key=lambda each: -each.weight):
        cost += ALL_FAMILIES[run.sweep.candidates[member.candidate].family].cost
        if kept and cost > _MOST_COST:
            break
        kept.append(member)
    growth = sum(each.weight for each in recipe.members) / sum(each.weight for each in kept)
    return replace(recipe, members=tuple(replace(it, weight=it.weight * growth) for it in kept))


class Lessons:
    def __init__(self, batch: Batch) -> None:
        self._run = run = batch.run
        self._recipe, self._trials = _stand_in(run), trials_of(run, _MOST_SCORED_ROWS)
        labels, folds = run.dataset.labels, self._trials.folds
        self._full = min(
            round(np.mean([len(f.train) for f in folds])), len(run.decision.trained_on)
        )
        growth = 2 if self._full < _MANY_ROWS else 4
        largest = min(self._full // growth, _MOST_TRAINING_ROWS)
        sizes = (largest // growth**steps for steps in (2, 1, 0))
        self._sizes = [size for size in sizes if size >= 2 * run.plan.shape.classes]
        splits = [
            Split(sample(fold.train, labels, size, run.plan.seed + fold.number), fold.held)
            for size in self._sizes
            for fold in folds
        ]
        self._fits = batch.ask(members_of(self._recipe) if splits else (), splits)

    def curve(self) -> LearningCurve | None:
        """None if the rows are too few to halve. Raises `Unanswered`."""
        if not self._sizes:
            return None
        run, recipe, trials = self._run, self._recipe, self._trials
        splits = range(len(self._sizes) * len(trials.folds))
        probabilities = [self._fits.probabilities(recipe, split) for split in splits]
        # The sweep already holds the last point.
        places = np.searchsorted(run.plan.folds.rows, trials.rows)
        probabilities.append(run.held_out(recipe, places)[-1])
        predicted = recipe.predict(np.vstack(probabilities)).reshape(-1, len(trials.rows))
        right = (predicted == trials.labels).astype(float)
        whole = len(recipe.members) == len(run.verdict.winner.recipe.members)
        names = (run.sweep.candidates[member.candidate].model for member in recipe.members)
        return LearningCurve(
            trials,
            [*self._sizes, self._full],
            trials.score(right),
            np.array([wilson(each, 1 / (trials.weights**2).sum()) for each in trials.score(right)]),
            float(trials.error(right[-1] - right[-2])),
            [] if whole else list(dict.fromkeys(names)),
        )
