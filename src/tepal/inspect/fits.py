"""Collect the fits that several questions need, and run them together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.judge.recipe import Recipe
from tepal.run.result import Run
from tepal.search.contest import Contender, line_up
from tepal.search.jobs import Job, Material, Outcome, Split
from tepal.search.workers import OUT_OF_TIME, Workers, gather


class Unanswered(Exception):
    """A fit failed or ran out of time. The message says which."""


def members_of(*recipes: Recipe) -> set[int]:
    return {member.candidate for recipe in recipes for member in recipe.members}


@dataclass
class Fits:
    """Some candidates, each fitted on the same splits."""

    places: dict[int, tuple[int, int]]  # candidate: its job, and its place among the job's settings
    outcomes: list[Outcome]

    def _outcome(self, candidate: int) -> Outcome:
        if not self.outcomes:
            raise Unanswered(OUT_OF_TIME)
        outcome = self.outcomes[self.places[candidate][0]]
        if outcome.error:
            raise Unanswered(outcome.error)
        return outcome

    def probabilities(self, recipe: Recipe, split: int = 0) -> Floats:
        members = members_of(recipe)
        return recipe.probabilities(
            {index: self._outcome(index).scores[split][self.places[index][1]] for index in members}
        )

    def details(self, candidate: int) -> dict[str, Any]:
        return self._outcome(candidate).details


def _cut_down(material: Material, jobs: Sequence[Job]) -> tuple[Material, list[Job]]:
    """Only the rows that the jobs use, so that a large table is not copied to each worker again."""
    used = np.zeros(len(material.labels), bool)
    for split in (split for job in jobs for split in job.splits):
        for rows in (split.train, split.query, split.watch):
            if rows is not None and rows.ndim == 1:
                used[rows.astype(int)] = True
    places = np.cumsum(used) - 1

    def moved(rows: Any) -> Any:
        return places[rows] if rows is not None and rows.ndim == 1 else rows

    def renumbered(job: Job) -> Job:
        splits = (Split(moved(it.train), moved(it.query), moved(it.watch)) for it in job.splits)
        return replace(job, splits=tuple(splits))

    kept = {name: getattr(material, name)[used] for name in ("values", "labels", "weights")}
    return replace(material, **kept, prepared={}), [renumbered(job) for job in jobs]


@dataclass
class Batch:
    run: Run
    jobs: list[Job] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    def ask(
        self, candidates: Iterable[int], splits: Sequence[Split], details: bool = False
    ) -> Fits:
        """Can be read after `carry_out`. Candidates that one fit can serve share it."""
        alike: dict[str, list[int]] = {}
        for index in sorted(candidates, reverse=True):  # slow ones first
            alike.setdefault(self.run.sweep.candidates[index].family, []).append(index)
        fits, seed = Fits({}, self.outcomes), self.run.plan.seed
        for family, indices in alike.items():
            grid = [self.run.sweep.candidates[index].settings for index in indices]
            for group in line_up([Contender(family, family, grid)])[1]:
                for place, own in enumerate(group.candidates):
                    fits.places[indices[own]] = (len(self.jobs), place)
                self.jobs.append(Job(family, group.settings, tuple(splits), seed, None, details))
        return fits

    def carry_out(self, workers: Workers, deadline: float) -> None:
        self.outcomes += gather(workers, *_cut_down(self.run.material, self.jobs), deadline)
