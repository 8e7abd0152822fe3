"""Train a recipe's members on all rows, join their graphs, and check the result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import tepal
from tepal.arrays import Floats, Ints
from tepal.errors import InputError
from tepal.judge.recipe import Recipe
from tepal.model.archive import Archive
from tepal.model.graph import Graph
from tepal.model.graph_proto import to_proto
from tepal.model.predictor import Model
from tepal.search.contest import Arena, Candidate
from tepal.search.folds import sample
from tepal.search.jobs import Outcome, Split
from tepal.search.workers import gather
from tepal.table.schema import UNSEEN, Schema

_MOST_CHECKED_ROWS = 500
_TOLERANCE = 1e-3


class NotSaved(Exception):
    def __init__(self, candidates: Sequence[int], reason: str) -> None:
        super().__init__(reason)
        self.candidates = candidates


def _checked_values(arena: Arena, train: Ints) -> Floats:
    """Training rows, then one of gaps and one of unseen categories."""
    material = arena.material
    values = material.values[sample(train, material.labels, _MOST_CHECKED_ROWS, arena.seed)]
    categories = [column.kind == "category" for column in material.columns]
    return np.vstack(
        [values, np.full_like(values[0], np.nan), np.where(categories, UNSEEN, values[0])]
    )


def _assemble(
    recipe: Recipe, outcomes: Mapping[int, Outcome], schema: Schema, manifest: dict[str, Any]
) -> Model:
    graph, outputs = Graph("choice"), {}
    for index in (member.candidate for member in recipe.members):
        own = outcomes[index].graph
        assert own
        graph.join(own[0])
        outputs[index] = own[1]
    proto = to_proto(
        graph,
        *recipe.graph(graph, outputs),
        inputs=len(schema.columns),
        classes=len(schema.classes),
    )
    manifest = {"format": 1, "tepal": tepal.__version__, "schema": schema.to_json()} | manifest
    return Model(Archive(manifest, proto.SerializeToString()))


def refit(
    arena: Arena,
    recipe: Recipe,
    candidates: Sequence[Candidate],
    train: Ints,
    schema: Schema,
    manifest: dict[str, Any],
) -> Model:
    """Raises `NotSaved` if a member fails, or if the graph and the trained model disagree."""
    members = sorted(
        (member.candidate for member in recipe.members), reverse=True
    )  # slow ones first
    values = _checked_values(arena, train)
    jobs = [candidates[i].job([Split(train, values)], arena.seed, f"m{i}") for i in members]
    outcomes = dict(zip(members, gather(arena.workers, arena.material, jobs), strict=True))
    for index, outcome in outcomes.items():
        if outcome.error:
            raise NotSaved([index], outcome.error)
    try:
        model = _assemble(recipe, outcomes, schema, manifest)
    except InputError as error:
        raise NotSaved(members, "onnxruntime cannot run its graph") from error
    trained = recipe.probabilities({i: outcome.scores[0][0] for i, outcome in outcomes.items()})
    gap = np.abs(model.run(values)[0] - trained).max()
    if not gap <= _TOLERANCE:
        raise NotSaved(members, f"its ONNX graph differs from the trained model by {gap:.2g}")
    return model
