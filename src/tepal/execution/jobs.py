"""The one task that workers run: fit a group of settings on some rows and score others."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput, bags_among
from tepal.data.outliers import outliers_in
from tepal.data.schema import Column
from tepal.errors import LibraryError
from tepal.families import ALL_FAMILIES, BASELINE
from tepal.families.base import Fitted, Inspectable, PreparedRows
from tepal.families.linear import Linear
from tepal.families.settings import Settings
from tepal.model.graph import MEMBER_INPUT, Graph
from tepal.preprocessing.curve import Curve
from tepal.preprocessing.input_selection import select_inputs
from tepal.preprocessing.preprocessor import Preprocessor, fit_preprocessor
from tepal.reasons import Failed, Reason, Unavailable
from tepal.record.internals import Internals
from tepal.startup import clock

_LEAST_LOG_PROBA = -60.0
_ABSENT_LOG_PROBA = -12.0  # for a class that the training rows lack
_BLOCK_ROWS = 50_000
_CACHED_CELLS = 4_000_000


@dataclass(frozen=True)
class TrainingData:
    """The table as workers hold it. It is sent to each of them once."""

    values: Floats
    labels: Ints
    weights: Floats
    columns: tuple[Column, ...]
    classes: int
    fold_groups: Ints | None = None
    bags: BagsByInput = field(default_factory=dict)
    drop_outliers: bool = False
    most_inputs: int | None = None  # each fit chooses that many, on its own training rows
    curve: tuple[int, ...] = ()  # the columns that form one; never with `most_inputs`
    cache: dict[tuple[Any, ...], Any] = field(default_factory=dict, repr=False)

    def inputs_for(self, train: Ints, most: int) -> Ints:
        key = (train.tobytes(), most)
        if (kept := self.cache.get(key)) is None:
            facts = (self.values, self.labels, self.fold_groups, self.columns, self.bags)
            kept = self.cache[key] = select_inputs(*facts, train, most)
        return kept


@dataclass(frozen=True)
class Split:
    train: Ints
    query: Ints | Floats  # rows of the table, or a matrix of typed values
    monitor: Ints | None = None  # rows for a network's training curve
    most_inputs: int | None = None  # in place of the table's


@dataclass(frozen=True)
class Job:
    family: str
    settings: tuple[Settings, ...]  # they differ only in the family's shared settings
    splits: tuple[Split, ...]
    seed: int
    # These two describe the first setting as fitted on the last split.
    graph_name: str | None = None
    with_internals: bool = False


@dataclass(frozen=True)
class JobResult:
    log_proba: list[Floats] = field(default_factory=list)  # by split: setting × row × class
    seconds: float = 0.0
    scoring_seconds: float = 0.0  # the part of `seconds` spent on the query rows
    graph: tuple[Graph, str] | None = None
    internals: Internals | None = None
    failure: Reason | None = None


@dataclass(frozen=True)
class _Preprocessed:
    preprocessor: Preprocessor
    x: Floats
    rows: Ints
    present: Ints  # the classes among the rows
    inputs: Ints | slice

    def apply(self, values: Floats) -> Floats:
        return self.preprocessor.apply(values[:, self.inputs])

    def training(self, data: TrainingData, seed: int, monitor: Ints | None) -> PreparedRows:
        monitored = None
        if monitor is not None:
            monitor = monitor[np.isin(data.labels[monitor], self.present)]
            codes = np.searchsorted(self.present, data.labels[monitor])
            monitored = (self.apply(data.values[monitor]), codes) if len(monitor) else None
        y, weights = (
            np.searchsorted(self.present, data.labels[self.rows]),
            data.weights[self.rows],
        )
        return PreparedRows(
            self.x,
            y,
            weights / weights.mean(),
            len(self.present),
            seed,
            monitored,
            self.preprocessor.whole_texts,
        )

    def log_proba(self, fitted: Fitted, values: Floats, classes: int) -> Floats:
        raw = np.array(fitted.log_proba(self.apply(values)))
        if not np.isfinite(raw).all():
            raise FloatingPointError("its scores were not finite")
        log_proba = np.full((*raw.shape[:2], classes), _ABSENT_LOG_PROBA, np.float32)
        raw -= raw.max(2, keepdims=True)
        raw -= np.log(np.exp(raw).sum(2, keepdims=True))
        log_proba[..., self.present] = raw.clip(_LEAST_LOG_PROBA)
        return log_proba

    def graph(self, fitted: Fitted, name: str, classes: int) -> tuple[Graph, str]:
        graph = Graph(name)
        raw = fitted.graph(graph, self.preprocessor.graph(graph, MEMBER_INPUT))
        log_proba = graph.op("Max", graph.op("LogSoftmax", raw), _LEAST_LOG_PROBA)
        if len(self.present) < classes:
            places = np.eye(classes)[self.present]
            log_proba = graph.affine(log_proba, places, _ABSENT_LOG_PROBA * (1 - places.sum(0)))
        return graph, log_proba

    def internals(self, fitted: Fitted, columns: Sequence[Column]) -> Internals:
        if not isinstance(self.inputs, slice):
            columns = [columns[at] for at in self.inputs]
        if isinstance(fitted, Linear):
            return fitted.coefficients(self.preprocessor.terms(columns), self.x.mean(0))
        question = partial(self.preprocessor.question, columns)
        return cast(Inspectable, fitted).internals(question, self.present)


def _without_outliers(data: TrainingData, rows: Ints, inputs: Ints) -> Ints:
    """The fences come from these rows alone. A class is never emptied."""
    labels, kept = data.labels[rows], np.ones(len(rows), bool)
    for index in inputs.tolist():
        if data.columns[index].kind == "number":
            kept &= ~outliers_in(data.values[rows, index])
    return rows[kept | ~np.isin(labels, labels[kept])]


def _preprocessed(
    data: TrainingData, split: Split, settings: Settings, whole_text: bool
) -> _Preprocessed:
    train, most = split.train, split.most_inputs or data.most_inputs
    scale, form = settings["scale"], settings["curve"]
    key, cache = (train.tobytes(), scale, form, whole_text, most), data.cache
    if (known := cache.get(key)) is not None:
        return known  # type: ignore[no-any-return]
    kept = data.inputs_for(train, most) if most else np.arange(len(data.columns))
    inputs = kept if most else slice(None)
    rows = _without_outliers(data, train, kept) if data.drop_outliers else train
    labels, groups = data.labels[rows], None if data.fold_groups is None else data.fold_groups[rows]
    columns = [data.columns[at] for at in kept.tolist()]
    preprocessor, x = fit_preprocessor(
        data.values[rows][:, inputs],
        labels,
        groups,
        columns,
        bags_among(data.bags, kept),
        scale=scale,
        whole_text=whole_text,
        curve=Curve.of(form, data.curve, columns) if form else None,
    )
    prepared = _Preprocessed(preprocessor, x, rows, np.flatnonzero(np.bincount(labels)), inputs)
    size = x.size + sum(len(column.terms) for column in data.columns) * min(data.classes, 5)
    if size < _CACHED_CELLS:
        if (len(cache) + 1) * size > _CACHED_CELLS:
            cache.clear()
        cache[key] = prepared
    return prepared


def _run(data: TrainingData, job: Job) -> JobResult:
    family = ALL_FAMILIES[job.family]
    group = [family.complete(settings) for settings in job.settings]
    start, scoring = clock(), 0.0
    parts = [_preprocessed(data, split, group[0], family.reads_text) for split in job.splits]
    trainings = [
        part.training(data, job.seed, split.monitor)
        for part, split in zip(parts, job.splits, strict=True)
    ]
    fits = iter(family.fit([each for each in trainings if each.classes > 1], group))
    log_proba = []
    for part, split, training in zip(parts, job.splits, trainings, strict=True):
        # With a single class to learn from, every family can only guess it.
        source = fits if training.classes > 1 else ALL_FAMILIES[BASELINE].fit([training], group)
        fitted = next(iter(source))
        fit_ended = clock()
        blocks: list[Any] = np.array_split(split.query, 1 + len(split.query) // _BLOCK_ROWS)
        values = (data.values[block] if block.ndim == 1 else block for block in blocks)
        log_proba.append(np.hstack([part.log_proba(fitted, each, data.classes) for each in values]))
        scoring += clock() - fit_ended
    is_readable = family.has_internals or isinstance(fitted, Linear)
    inspected = job.with_internals and is_readable and training.classes > 1
    return JobResult(
        log_proba=log_proba,
        seconds=clock() - start,
        scoring_seconds=scoring,
        graph=part.graph(fitted, job.graph_name, data.classes) if job.graph_name else None,
        internals=part.internals(fitted, data.columns) if inspected else None,
    )


def run_job(data: TrainingData, job: Job) -> JobResult:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _run(data, job)
    except LibraryError as error:
        return JobResult(failure=Unavailable(str(error)))
    except Exception as error:  # one family's failure is reported, and must not end the run
        return JobResult(failure=Failed.of(error))
