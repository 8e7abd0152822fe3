"""A quick model under cautious folds and under shuffled ones, for `data/structure/`."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from tepal.arrays import Floats, softmax
from tepal.data.bags import without_texts
from tepal.data.structure.evidence import Gap, Question
from tepal.errors import InputError
from tepal.events import Monitor
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Job, Split, TrainingData
from tepal.execution.workers import Workers
from tepal.families.forest import EXTRA_TREES
from tepal.search import folds as folding
from tepal.search.folds import Folds

_FOLDS = 4
_SETTINGS = {"n_estimators": 30, "min_samples_leaf": 2, "max_features": 0.35}


def _schemes(question: Question) -> list[Folds]:
    """The cautious folds, and shuffled ones that train on as many rows."""
    rows, labels, keys = np.arange(len(question.labels)), question.labels, question.keys
    if question.kind == "time":
        orders = (keys, np.random.default_rng(0).permutation(keys))
        return [folding.in_time_order(rows, it.astype(float), None, count=5) for it in orders]
    groups = np.unique(keys, return_inverse=True)[1]
    count = int(groups.max()) + 1 if groups.max() <= _FOLDS else _FOLDS
    return [
        folding.stratified(rows, labels, it, count=count, repeats=1, seed=0)
        for it in (groups, None)
    ]


def _brier_scores(data: TrainingData, folds: Folds, log_proba: list[Floats]) -> Floats:
    """By row; NaN for one that no fold scored."""
    scores = np.full(len(data.labels), np.nan)
    first = int(folds.in_time_order)  # the estimate does not count that block either
    for fold, own in zip(folds.each[first:], log_proba[first:], strict=True):
        errors = softmax(own[0]) - np.eye(data.classes)[data.labels[fold.held_out]]
        scores[fold.held_out] = (errors**2).sum(1)
    return scores


def measure_gap(
    open_workers: Callable[[], AbstractContextManager[Workers]],
    monitor: Monitor,
    question: Question,
) -> Gap:
    """No gap where the rows cannot be split that way. It does not depend on the run's seed."""
    labels = question.labels
    shares = np.bincount(labels) / len(labels)
    try:
        schemes = _schemes(question)
    except InputError:
        return Gap()
    data = TrainingData(
        question.values,
        labels,
        np.ones(len(labels)),
        question.columns,
        len(shares),
        bags=without_texts(question.bags),
    )
    jobs = [
        Job(
            EXTRA_TREES.name,
            (_SETTINGS,),
            tuple(Split(it.train, it.held_out) for it in folds.each),
            0,
        )
        for folds in schemes
    ]
    with open_workers() as workers:
        results = SearchContext(workers, data, 0, monitor=monitor).gather(jobs)
    if len(shares) < 2 or any(result.failure for result in results):
        return Gap()
    cautious, shuffled = (
        _brier_scores(data, folds, it.log_proba) for folds, it in zip(schemes, results, strict=True)
    )
    if not len(rises := (cautious - shuffled)[~np.isnan(cautious + shuffled)]):
        return Gap()
    figures = (rises.mean(), rises.std() / np.sqrt(len(rises)), np.nanmean(cautious))
    return Gap(*(float(each / (1 - shares @ shares)) for each in figures))
