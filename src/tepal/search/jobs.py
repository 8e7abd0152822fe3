"""The one task that workers run: fit a group of settings on some rows and score others."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families import ALL_FAMILIES
from tepal.families.base import Fitted, Training
from tepal.families.preparation import Preparation, prepare
from tepal.families.settings import Settings
from tepal.model.graph import INPUT, Graph
from tepal.startup import clock
from tepal.table.schema import Column

_LEAST_SCORE = -60.0
_ABSENT_SCORE = -12.0  # for a class that the training rows lack
_BLOCK_ROWS = 50_000
_CACHED_CELLS = 4_000_000


@dataclass(frozen=True)
class Material:
    """The table as workers hold it. It is sent to each of them once."""

    values: Floats
    labels: Ints
    weights: Floats
    columns: tuple[Column, ...]
    classes: int
    drop_outliers: bool = False
    prepared: dict[tuple[bytes, bool | str], Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Split:
    train: Ints
    query: Ints | Floats  # rows of the table, or a matrix of typed values
    watch: Ints | None = None  # rows for a network's training curve


@dataclass(frozen=True)
class Job:
    family: str
    group: tuple[Settings, ...]  # they differ only in the family's shared settings
    splits: tuple[Split, ...]
    seed: int
    # These two describe the first setting as fitted on the last split.
    graph_name: str | None = None
    details: bool = False


@dataclass(frozen=True)
class Outcome:
    scores: list[Floats] = field(default_factory=list)  # by split: setting × row × class, as logs
    seconds: float = 0.0
    scoring_seconds: float = 0.0  # the part of `seconds` spent on the query rows
    graph: tuple[Graph, str] | None = None
    details: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class _Prepared:
    preparation: Preparation
    x: Floats
    rows: Ints
    present: Ints  # the classes among the rows

    def training(self, material: Material, seed: int, watch: Ints | None) -> Training:
        watched = None
        if watch is not None:
            watch = watch[np.isin(material.labels[watch], self.present)]
            codes = np.searchsorted(self.present, material.labels[watch])
            watched = (
                (self.preparation.apply(material.values[watch]), codes) if len(watch) else None
            )
        y, weights = (
            np.searchsorted(self.present, material.labels[self.rows]),
            material.weights[self.rows],
        )
        return Training(self.x, y, weights / weights.mean(), len(self.present), seed, watched)

    def scores(self, fitted: Fitted, values: Floats, classes: int) -> Floats:
        raw = np.array(fitted.scores(self.preparation.apply(values)))
        if not np.isfinite(raw).all():
            raise FloatingPointError("its scores were not finite")
        scores = np.full((*raw.shape[:2], classes), _ABSENT_SCORE, np.float32)
        raw -= raw.max(2, keepdims=True)
        raw -= np.log(np.exp(raw).sum(2, keepdims=True))
        scores[..., self.present] = raw.clip(_LEAST_SCORE)
        return scores

    def graph(self, fitted: Fitted, name: str, classes: int) -> tuple[Graph, str]:
        graph = Graph(name)
        raw = fitted.graph(graph, self.preparation.graph(graph, INPUT))
        scores = graph.op("Max", graph.op("LogSoftmax", raw), _LEAST_SCORE)
        if len(self.present) < classes:
            places = np.eye(classes)[self.present]
            scores = graph.affine(scores, places, _ABSENT_SCORE * (1 - places.sum(0)))
        return graph, scores

    def details(self, fitted: Fitted, columns: Sequence[Column]) -> dict[str, Any]:
        details: dict[str, Any] = getattr(fitted, "details", dict)()
        for node in details.get("tree", ()):
            node["shares"] = dict(zip(self.present.tolist(), node["shares"], strict=True))
            if "feature" in node:
                node |= self.preparation.meaning(
                    columns, node.pop("feature"), node.pop("threshold")
                )
        return details


def _without_outliers(material: Material, rows: Ints) -> Ints:
    """The fences come from these rows alone. A class is never emptied."""
    from tepal.table.screen import outliers_in

    labels, kept = material.labels[rows], np.ones(len(rows), bool)
    for index, column in enumerate(material.columns):
        if column.kind == "number":
            kept &= ~outliers_in(material.values[rows, index])
    return rows[kept | ~np.isin(labels, labels[kept])]


def _prepared(material: Material, train: Ints, scale: bool | str) -> _Prepared:
    key, cache = (train.tobytes(), scale), material.prepared
    if (known := cache.get(key)) is not None:
        return known  # type: ignore[no-any-return]
    rows = _without_outliers(material, train) if material.drop_outliers else train
    labels = material.labels[rows]
    preparation, x = prepare(material.values[rows], labels, material.columns, scale)
    prepared = _Prepared(preparation, x, rows, np.flatnonzero(np.bincount(labels)))
    if x.size < _CACHED_CELLS:
        if (len(cache) + 1) * x.size > _CACHED_CELLS:
            cache.clear()
        cache[key] = prepared
    return prepared


def _run(material: Material, job: Job) -> Outcome:
    family = ALL_FAMILIES[job.family]
    group = [family.complete(settings) for settings in job.group]
    start, scoring = clock(), 0.0
    parts = [_prepared(material, split.train, group[0]["scale"]) for split in job.splits]
    trainings = [
        part.training(material, job.seed, split.watch)
        for part, split in zip(parts, job.splits, strict=True)
    ]
    fits = iter(family.fit([each for each in trainings if each.classes > 1], group))
    scores = []
    for part, split, training in zip(parts, job.splits, trainings, strict=True):
        # With a single class to learn from, every family can only guess it.
        source = fits if training.classes > 1 else ALL_FAMILIES["baseline"].fit([training], group)
        fitted = next(iter(source))
        fit_ended = clock()
        blocks: list[Any] = np.array_split(split.query, 1 + len(split.query) // _BLOCK_ROWS)
        values = (material.values[block] if block.ndim == 1 else block for block in blocks)
        scores.append(np.hstack([part.scores(fitted, each, material.classes) for each in values]))
        scoring += clock() - fit_ended
    return Outcome(
        scores=scores,
        seconds=clock() - start,
        scoring_seconds=scoring,
        graph=part.graph(fitted, job.graph_name, material.classes) if job.graph_name else None,
        details=part.details(fitted, material.columns) if job.details else {},
    )


def run_job(material: Material, job: Job) -> Outcome:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _run(material, job)
    except Exception as error:  # one family's failure is reported, and must not end the run
        return Outcome(error=" ".join(str(error).split())[:300] or type(error).__name__)
