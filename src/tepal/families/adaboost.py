"""AdaBoost. One run serves every number of rounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.settings import Settings, number, whole
from tepal.families.tree_arrays import Nodes, flatten, leaves
from tepal.model.graph import Graph
from tepal.startup import SCIKIT_LEARN

_LOG_ODDS_IF_UNANIMOUS = 8.0  # a starting scale; calibration corrects it


@dataclass(frozen=True)
class _AdaBoost:
    trees: list[Any]
    tree_weights: Floats
    counts: list[int]

    def _nodes(self, count: int) -> Nodes:
        trees, tree_weights = self.trees[:count], self.tree_weights[:count]
        votes_by_class = (
            np.eye(trees[0].value.shape[2]) * _LOG_ODDS_IF_UNANIMOUS / tree_weights.sum()
        )
        votes = [votes_by_class[tree.value[:, 0].argmax(1)] for tree in trees]
        return flatten(
            trees, [weight * vote for weight, vote in zip(tree_weights, votes, strict=True)]
        )

    def log_proba(self, x: Floats) -> list[Floats]:
        reached = leaves(self.trees, x)
        return [self._nodes(n).value[reached[:n]].sum(0, dtype=float) for n in self.counts]

    def graph(self, graph: Graph, x: str) -> str:
        return self._nodes(self.counts[0]).graph(graph, x)


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _AdaBoost:
    """SAMME (Zhu and others, 2009). scikit-learn's own loop spends most of its time on checks."""
    from sklearn.tree import DecisionTreeClassifier

    counts = [settings["n_estimators"] for settings in group]
    random = np.random.RandomState(training.seed)
    model = DecisionTreeClassifier(max_depth=group[0]["max_depth"], random_state=random)
    x, row_weights = training.x.astype(np.float32, order="C"), training.weights.astype(float)
    trees, tree_weights = list[Any](), list[float]()
    for _ in range(max(counts)):
        row_weights = (row_weights / row_weights.sum()).clip(np.finfo(float).eps)
        tree = model.fit(x, training.y, row_weights, check_input=False).tree_
        wrong = tree.value[:, 0].argmax(1)[tree.apply(x)] != training.y
        error = np.average(wrong, weights=row_weights)
        if not 0 < error < 1 - 1 / training.classes:  # perfect, or no better than chance
            if not error or not trees:
                trees, tree_weights = [*trees, tree], [*tree_weights, 1.0]
            break
        weight = group[0]["learning_rate"] * np.log((1 - error) / error * (training.classes - 1))
        trees, tree_weights = [*trees, tree], [*tree_weights, weight]
        row_weights[wrong] *= np.exp(weight)
    return _AdaBoost(trees, np.array(tree_weights), counts)


def _grid(shape: Shape) -> list[Settings]:
    depth = 1 + int(np.log2(shape.classes))
    return combinations(
        max_depth=shape.by_effort([depth], [depth], [1, depth, depth + 2]),
        learning_rate=[0.7],
        n_estimators=shape.by_effort([10], [10, 25], [25, 50, 150]),
    )


def _left_out(shape: Shape) -> str | None:
    if shape.effort == "quick":
        return "rarely wins, so quick effort leaves it out"
    large = shape.rows * shape.width * np.log2(shape.classes) > shape.by_effort(0, 20_000, 800_000)
    return "lightgbm does the same job far quicker on a table this large" if large else None


FAMILY = Family(
    name="adaboost",
    title="AdaBoost",
    description=(
        "Grows small trees one after another, each paying most attention to the rows that the "
        "earlier ones got wrong, and lets them vote. `n_estimators` is the number of trees, "
        "`max_depth` their size, and `learning_rate` how sharply attention shifts."
    ),
    settings={
        "n_estimators": whole(50, 1, 5000),
        "max_depth": whole(1, 1, 20),
        "learning_rate": number(1.0, 1e-4, 2),
    },
    shared=("n_estimators",),
    grid=_grid,
    fit=with_scikit_learn(_fit),
    library=SCIKIT_LEARN,
    left_out=_left_out,
    cost=3,
)
