"""Nearest neighbours. One query serves every k and both kinds of vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import (
    Family,
    PreparedRows,
    Shape,
    combinations,
    log_votes,
    log_votes_graph,
    one_by_one,
)
from tepal.families.distances import blocks, squared_distances, squared_distances_graph
from tepal.families.settings import Settings, choice, whole
from tepal.model.graph import DOUBLE, FLOAT, Graph


@dataclass(frozen=True)
class _Neighbours:
    """Distances are rounded to single precision and a tie goes to the earlier row, so that
    rounding noise never makes the graph choose other neighbours."""

    centre: Floats
    rows: Floats
    votes_by_class: Floats  # row × class: its weight, under its class
    group: Sequence[Settings]

    @property
    def _nearest_possible(self) -> float:
        return 1e-8 * float((self.rows**2).sum(1).mean()) + 1e-30

    def _count(self, settings: Settings) -> int:
        return int(min(settings["k"], len(self.rows)))

    def log_proba(self, x: Floats) -> list[Floats]:
        most, floor = max(map(self._count, self.group)), self._nearest_possible
        found = []
        for block in blocks(x - self.centre, len(self.rows)):
            squares = squared_distances(block, self.rows).clip(floor, 1e38).astype(np.float32)
            # Positive floats sort as their bits do, so one integer holds distance and row.
            keys = squares.view(np.int32).astype(np.int64) << 32 | np.arange(len(self.rows))
            keys.partition(most - 1)
            found.append(np.sort(keys[:, :most]))
        keys = np.concatenate(found)
        distances = np.sqrt((keys >> 32).astype(np.int32).view(np.float32).astype(float))
        votes_by_class = self.votes_by_class[keys & 0xFFFFFFFF]
        log_proba = []
        for settings in self.group:
            k = self._count(settings)
            weight = distances[:, :k] ** (-1 if settings["weights"] == "distance" else 0)
            votes = (weight[:, None] @ votes_by_class[:, :k])[:, 0]
            log_proba.append(log_votes(votes / votes.sum(1, keepdims=True)))
        return log_proba

    def graph(self, graph: Graph, x: str) -> str:
        squares = squared_distances_graph(graph, graph.op("Sub", x, self.centre), self.rows)
        bounds = np.float32(self._nearest_possible), np.float32(1e38)
        rounded = graph.op("Clip", graph.cast(squares, FLOAT), *bounds)
        nearest, rows = graph.ops(2, "TopK", rounded, [self._count(self.group[0])], largest=0)
        votes_by_class = graph.op("Gather", self.votes_by_class, rows)
        if self.group[0]["weights"] == "distance":
            distances = graph.op("Sqrt", graph.cast(nearest, DOUBLE))
            votes_by_class = graph.op("Div", votes_by_class, graph.op("Unsqueeze", distances, [2]))
        votes = graph.op("ReduceSum", votes_by_class, [1], keepdims=0)
        shares = graph.op("Div", votes, graph.row_sums(votes))
        return log_votes_graph(graph, shares, self.votes_by_class.shape[1])


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _Neighbours:
    centre = training.x.mean(0)
    votes_by_class = np.eye(training.classes)[training.y] * training.weights[:, None]
    return _Neighbours(centre, training.x - centre, votes_by_class, group)


def _grid(shape: Shape) -> list[Settings]:
    counts = [k for k in (3, 5, 9, 15, 25, 45) if k <= max(3, shape.rows // 3)]
    return combinations(
        scale=shape.by_effort([True], [True, "robust"], [True, "robust", False]),
        weights=shape.by_effort(["distance"], ["distance"], ["distance", "uniform"]),
        k=counts,
    )


def _left_out(shape: Shape) -> str | None:
    return "too slow to predict with over 50,000 rows" if shape.rows > 50_000 else None


FAMILY = Family(
    name="knn",
    title="Nearest neighbours",
    description=(
        "Finds the `k` training rows most like the new one and lets them vote. A small `k` follows "
        'every detail and a large one smooths. With `weights = "distance"` closer rows count '
        "for more. The saved model contains the training rows."
    ),
    settings={"k": whole(5, 1, 1000), "weights": choice("uniform", "distance")},
    shared=("k", "weights"),
    grid=_grid,
    fit=one_by_one(_fit),
    left_out=_left_out,
    is_local=True,
    stores_rows=lambda settings: True,
)
