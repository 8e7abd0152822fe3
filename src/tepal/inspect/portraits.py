"""Each leaderboard model fitted once more: its training accuracy, its regions and its insides."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families import ALL_FAMILIES
from tepal.inspect.fits import Batch, members_of
from tepal.inspect.planes import Plane
from tepal.judge.metrics import confusion
from tepal.judge.recipe import Recipe
from tepal.search.folds import sample
from tepal.search.jobs import Split

_MOST_TRAINING_ROWS = 2000
_MOST_TRAINING_CELLS = 100_000
_FEWEST_SAMPLED_ROWS = 500
_MOST_UNSEEN_ROWS = 1000


@dataclass(frozen=True)
class Holdout:
    """How a fit did on the rows set aside."""

    accuracy: float
    confusion: Ints


@dataclass(frozen=True)
class Portrait:
    trained_on: Ints
    training_accuracy: float
    unseen_accuracy: float | None  # of this same fit, when it trained on a sample
    holdout: Holdout | None  # only from a fit on all the training rows
    planes: list[Floats]  # probabilities at each plane's grid
    ends: Floats  # probabilities for the first and the last row
    details: dict[str, Any]
    watched: str  # the rows behind a network's validation curve


class Portraits:
    def __init__(self, batch: Batch, planes: list[Plane]) -> None:
        self._run = run = batch.run
        plan, labels, fold = run.plan, run.dataset.labels, run.plan.folds.each[-1]
        affordable = max(_MOST_TRAINING_CELLS // plan.shape.width, _FEWEST_SAMPLED_ROWS)
        most = min(affordable, _MOST_TRAINING_ROWS)
        self._train, self._unseen, self._aside = plan.train, plan.train[:0], plan.holdout
        if len(plan.train) > most:
            self._train = sample(fold.train, labels, most, plan.seed)
            self._unseen = sample(fold.held, labels, _MOST_UNSEEN_ROWS, plan.seed)
            self._aside = plan.holdout[:0]
        scored = (self._train, self._unseen, self._aside, np.array([0, -1]))
        asked = [run.dataset.values[rows] for rows in scored]
        asked += [plane.grid for plane in planes]
        self._cuts, self._query = np.cumsum([len(each) for each in asked[:-1]]), np.vstack(asked)

        recipes = [entry.recipe for entry in run.verdict.entries]
        singles = members_of(*(recipe for recipe in recipes if recipe.pool == "single"))
        detailed = {index: self._splits(index) for index in singles if self._has_details(index)}
        self._watched = {index: watched for index, (_, watched) in detailed.items()}
        alone = [batch.ask([index], own, details=True) for index, (own, _) in detailed.items()]
        rest = members_of(*recipes) - set(detailed)
        self._fits = batch.ask(rest, [Split(self._train, self._query)])
        for fits in alone:
            self._fits.places |= fits.places

    def _has_details(self, candidate: int) -> bool:
        family = self._run.sweep.candidates[candidate].family
        return family == "tree" or ALL_FAMILIES[family].network

    def _splits(self, index: int) -> tuple[list[Split], str]:
        plan, candidate = self._run.plan, self._run.sweep.candidates[index]
        plain = Split(self._train, self._query)
        own_rows = candidate.settings.get("validation") or candidate.settings.get("patience")
        if own_rows or not ALL_FAMILIES[candidate.family].network:
            return [plain], "its validation rows"
        if len(unseen := self._unseen if len(self._unseen) else plan.holdout):
            return [Split(self._train, self._query, unseen)], "rows that it did not train on"
        if self._run.spreads:  # the curves must be those of the fit behind a study's figures
            return [Split(self._train, self._query, self._train)], "its training rows"
        fold = plan.folds.each[-1]
        return [plain, Split(fold.train, fold.held[:1], fold.held)], "one fold's held-out rows"

    def of(self, recipe: Recipe) -> Portrait:
        """Raises `Unanswered`."""
        answers = np.split(self._fits.probabilities(recipe), self._cuts)
        trained, unseen, aside, ends, *planes = answers

        def accuracy(rows: Ints, probabilities: Floats) -> float:
            right = recipe.predict(probabilities) == self._run.dataset.labels[rows]
            return float(np.average(right, weights=self._run.material.weights[rows]))

        index, holdout = recipe.members[0].candidate, None
        if len(aside):
            facts = (self._run.dataset.labels[self._aside], recipe.predict(aside))
            table = confusion(*facts, np.ones(len(aside)), aside.shape[1]).astype(int)
            holdout = Holdout(accuracy(self._aside, aside), table)
        return Portrait(
            trained_on=self._train,
            training_accuracy=accuracy(self._train, trained),
            unseen_accuracy=accuracy(self._unseen, unseen) if len(unseen) else None,
            holdout=holdout,
            planes=planes,
            ends=ends,
            details=self._fits.details(index) if recipe.pool == "single" else {},
            watched=self._watched.get(index, ""),
        )
