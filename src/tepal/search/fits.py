"""Fit chosen candidates again, and answer as their ensembles would."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tepal.arrays import Floats
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Job, JobResult, Split
from tepal.reasons import Reason
from tepal.search.candidates import Candidate, ModelConfig, expand_grids
from tepal.selection.ensemble import Ensemble


@dataclass(frozen=True)
class FitRequest:
    """Some candidates, each to be fitted on the same splits."""

    candidates: Iterable[int]
    splits: Sequence[Split]
    with_graphs: bool = False
    with_internals: bool = False


@dataclass(frozen=True)
class Fits:
    results: Mapping[int, JobResult]  # by candidate
    places: Mapping[int, int]  # of each candidate among its job's settings

    def __or__(self, other: Fits) -> Fits:
        return Fits({**self.results, **other.results}, {**self.places, **other.places})

    def failure(self, ensemble: Ensemble) -> Reason | None:
        return next(filter(None, (self.results[it].failure for it in ensemble.candidates)), None)

    def probabilities(self, ensemble: Ensemble, split: int = 0) -> Floats:
        """Only if there is no `failure`."""
        return ensemble.probabilities(
            {it: self.results[it].log_proba[split][self.places[it]] for it in ensemble.candidates}
        )


def _jobs(
    request: FitRequest, candidates: Sequence[Candidate], seed: int
) -> Iterable[tuple[list[int], Job]]:
    """Candidates share a fit, unless something other than predictions is wanted of each."""
    alike: dict[str | int, list[int]] = {}
    for index in sorted(set(request.candidates), reverse=True):  # slow ones first
        alone = request.with_graphs or request.with_internals
        alike.setdefault(index if alone else candidates[index].family, []).append(index)
    for indices in alike.values():
        family, grid = candidates[indices[0]].family, [candidates[it].settings for it in indices]
        for fit in expand_grids([ModelConfig(family, family, grid)])[1]:
            job = replace(
                fit.job(request.splits, seed),
                graph_name=f"m{indices[0]}" if request.with_graphs else None,
                with_internals=request.with_internals,
            )
            yield [indices[at] for at in fit.candidates], job


def fit_all(
    context: SearchContext,
    candidates: Sequence[Candidate],
    requests: Sequence[FitRequest],
    deadline: float = math.inf,
) -> list[Fits]:
    """The requests run together, which keeps the workers busy."""
    planned = [list(_jobs(request, candidates, context.seed)) for request in requests]
    results = iter(context.gather([job for own in planned for _, job in own], deadline))
    answers = []
    for own in planned:
        ended = [(indices, next(results)) for indices, _ in own]
        answers.append(
            Fits(
                {index: result for indices, result in ended for index in indices},
                {index: at for indices, _ in ended for at, index in enumerate(indices)},
            )
        )
    return answers
