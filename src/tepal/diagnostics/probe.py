"""A diagnostic that needs further fits. All are fitted together, and then each reads its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from tepal.execution.context import SearchContext
from tepal.execution.jobs import JobResult, Split, TrainingData
from tepal.reasons import NotRequested, OutOfTime
from tepal.search.candidates import Candidate
from tepal.search.fits import FitRequest, Fits, fit_all

_SHORTEST_WORTHWHILE = 0.3  # seconds


@dataclass(frozen=True)
class Probe[Answer]:
    requests: list[FitRequest]
    read: Callable[[Fits], Answer]


def _only_used_rows(
    data: TrainingData, requests: Sequence[FitRequest]
) -> tuple[TrainingData, list[FitRequest]]:
    """So that a large table is not held by each worker for the sake of a few rows."""
    used = np.zeros(len(data.labels), bool)
    for split in (split for request in requests for split in request.splits):
        for rows in (split.train, split.query, split.monitor):
            if rows is not None and rows.ndim == 1:
                used[rows.astype(int)] = True
    places = np.cumsum(used) - 1

    def moved(rows: Any) -> Any:
        return places[rows] if rows is not None and rows.ndim == 1 else rows

    def renumbered(request: FitRequest) -> FitRequest:
        splits = [
            Split(moved(it.train), moved(it.query), moved(it.monitor), it.most_inputs)
            for it in request.splits
        ]
        return replace(request, splits=splits)

    by_row = {it: getattr(data, it) for it in ("values", "labels", "weights", "fold_groups")}
    kept = {name: own[used] for name, own in by_row.items() if own is not None}
    return replace(data, **kept, cache={}), list(map(renumbered, requests))


def fit_probes(
    context: SearchContext,
    candidates: Sequence[Candidate],
    probes: Sequence[Probe[Any]],
    deadline: float | None,
) -> list[Fits]:
    """With no deadline at all, nothing is fitted."""
    if deadline is None or deadline - time.monotonic() < _SHORTEST_WORTHWHILE:
        skipped = JobResult(failure=NotRequested() if deadline is None else OutOfTime())
        return [Fits(dict.fromkeys(range(len(candidates)), skipped), {})] * len(probes)
    data, requests = _only_used_rows(context.data, [it for each in probes for it in each.requests])
    fits = iter(fit_all(replace(context, data=data), candidates, requests, deadline))
    return [reduce(or_, (next(fits) for _ in each.requests), Fits({}, {})) for each in probes]
