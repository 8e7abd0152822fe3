"""Gradient boosting with LightGBM. One run serves every number of rounds."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.errors import LibraryError
from tepal.families.base import Family, PreparedRows, Shape, combinations, one_by_one
from tepal.families.settings import Settings, choice, number, whole
from tepal.families.tree_arrays import Nodes
from tepal.model.graph import Graph
from tepal.startup import LIGHTGBM, load

_OPENMP_REMEDIES = {
    "darwin": "with `brew install libomp`",
    "linux": "from the system's package `libgomp1` or `libgomp`",
    "win32": "with Microsoft's Visual C++ Redistributable",
}


def _nodes(model_text: str, classes: int) -> Nodes:
    """Read LightGBM's text format, which is many times quicker than its JSON."""
    parts, start = [], 0
    for index, block in enumerate(model_text.split("end of trees")[0].split("\nTree=")[1:]):
        fields = dict(line.split("=") for line in block.splitlines()[1:] if line)
        feature, threshold, left, right, outputs = (
            np.array(fields[name].split(), dtype=float)
            for name in ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
        )
        branches, at_leaves = len(feature), np.full(len(outputs), -1.0)
        # A negative child -n is leaf n - 1. The leaves follow the branches here.
        left, right = (start + np.where(c < 0, branches - c - 1, c) for c in (left, right))
        value = np.zeros((branches + len(outputs), classes), np.float32)
        value[branches:, 1 if classes == 2 else index % classes] = outputs
        columns = [np.append(each, at_leaves) for each in (left, right, feature, threshold)]
        parts.append([np.full(len(value), index), *columns, value])
        start += len(value)
    *indices, threshold, value = map(np.concatenate, zip(*parts, strict=True))
    tree, left, right, feature = (each.astype(np.int64) for each in indices)
    return Nodes(tree, left, right, feature, threshold, value)


@dataclass(frozen=True)
class _Boosted:
    booster: Any
    counts: list[int]
    classes: int

    def log_proba(self, x: Floats) -> list[Floats]:
        single, done = x.astype(np.float32), 0
        by_count = {0: np.zeros((len(x), self.classes))}
        for count in sorted(set(self.counts)):
            by_count[count] = by_count[done].copy()
            if done < self.booster.current_iteration():  # it stops when nothing is left to split
                added = self.booster.predict(single, done, count - done, True, num_threads=1)
                by_count[count][:, self.classes == 2 :] += added.reshape(len(x), -1)
            done = count
        return [by_count[count] for count in self.counts]

    def graph(self, graph: Graph, x: str) -> str:
        text = self.booster.model_to_string(num_iteration=self.counts[0])
        return _nodes(text, self.classes).graph(graph, x)


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _Boosted:
    try:
        lightgbm = load(LIGHTGBM)
    except OSError as error:
        raise LibraryError(
            "LightGBM could not be loaded, usually for want of the OpenMP library. Install that "
            f"{_OPENMP_REMEDIES.get(sys.platform, _OPENMP_REMEDIES['linux'])}"
        ) from error
    options = {name: group[0][name] for name in FAMILY.settings if name != "n_estimators"} | {
        "objective": "binary" if training.classes == 2 else "multiclass",
        "num_class": 1 if training.classes == 2 else training.classes,
        "min_data_in_bin": 1,
        "max_delta_step": 5.0,  # a rare class can otherwise throw one leaf to infinity
        "feature_pre_filter": False,
        "seed": training.seed,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    counts = [settings["n_estimators"] for settings in group]
    rows = lightgbm.Dataset(training.x.astype(np.float32), training.y, weight=training.weights)
    booster = lightgbm.train(options, rows, max(counts), keep_training_booster=True)
    return _Boosted(booster, counts, training.classes)


def _grid(shape: Shape) -> list[Settings]:
    rounds = shape.by_effort(60, 160, 480) * (2 if shape.rows > 20_000 else 1)
    rounds //= 2 if shape.classes > 5 else 1  # a round grows a tree for every class
    pace = 2 if shape.is_brief else 1
    rounds //= pace
    leaves = int(np.clip(np.sqrt(shape.rows) / 2, 8, 127))
    common: dict[str, list[Any]] = {
        "n_estimators": [rounds // 8, rounds // 4, rounds // 2, rounds],
        "learning_rate": [pace * shape.by_effort(0.2, 0.1, 0.05)],
        "min_child_samples": [int(np.clip(shape.rows // 60, 2, 20))],
        "colsample_bytree": [0.7 if shape.width <= 100 else 0.25],
        "max_bin": [63 if shape.rows < 5000 or shape.width > 150 else 255],
    }
    grid = combinations(num_leaves=[leaves], extra_trees=[False], **common)
    if shape.is_one_of_many and shape.effort == "normal" and shape.rows > 100_000:
        return grid  # the other designs guard against few rows
    is_wide_search = shape.effort != "quick" and not shape.is_brief
    if is_wide_search:
        # Random thresholds guard against noise, so these trees can be less restrained.
        loose = {"min_child_samples": [2 if shape.rows < 180 else 3], "reg_lambda": [1]}
        loose |= {"colsample_bytree": [1]} if shape.width <= 100 else {}
        grid += combinations(num_leaves=[leaves], extra_trees=[True], **common | loose)
    # On a small table boosting seldom wins, and each further design costs a tree for every class.
    if is_wide_search or (shape.is_brief and shape.rows >= 750):
        few = {"min_child_samples": [int(np.clip(shape.rows // 60, 2, 5))]}
        grid += combinations(num_leaves=[max(3, leaves // 5)], extra_trees=[False], **common | few)
    if shape.effort == "thorough":
        grid += combinations(num_leaves=[3 * leaves], extra_trees=[False, True], **common)
    return grid


def _work(settings: Settings, rows: int) -> float:
    """Searching a leaf's histograms costs the same however few rows it has."""
    leaves = min(settings["num_leaves"], rows / settings["min_child_samples"])
    return float(settings["n_estimators"] * (rows + 200 * leaves))


def _left_out(shape: Shape) -> str | None:
    return "too slow with over 200 classes" if shape.classes > 200 else None


FAMILY = Family(
    name="lightgbm",
    title="Gradient boosting (LightGBM)",
    description=(
        "Adds small trees one after another, each correcting the errors that remain. "
        "`n_estimators` is the number of rounds and `learning_rate` the size of each correction. "
        "`num_leaves`, `min_child_samples` and `reg_lambda` limit each tree, `colsample_bytree` is "
        "the share of inputs it sees, and `max_bin` the thresholds it may try. `extra_trees` picks "
        "those at random."
    ),
    settings={
        "n_estimators": whole(100, 1, 10_000),
        "learning_rate": number(0.1, 1e-4, 1),
        "num_leaves": whole(31, 2, 4096),
        "min_child_samples": whole(20, 1, 10**6),
        "colsample_bytree": number(1.0, 0.001, 1),
        "reg_lambda": number(0.3, 0, 1e6),
        "max_bin": whole(255, 2, 4096),
        "extra_trees": choice(False, True),
    },
    shared=("n_estimators",),
    grid=_grid,
    fit=one_by_one(_fit),
    left_out=_left_out,
    cost=2,
    library=LIGHTGBM,
    work=_work,
    needs_many_rows=True,
    first_in_a_hurry=True,
)
