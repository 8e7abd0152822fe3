"""A single decision tree. One deep tree serves every depth and every smallest split."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tepal.families.base import Family, Shape, Training, combinations, with_scikit_learn
from tepal.families.settings import Settings, choice, whole
from tepal.families.trees import Grove, loosest_cut

GROWTH = {
    "criterion": choice("gini", "entropy"),
    "max_depth": whole(0, 0, 1000),
    "min_samples_leaf": whole(1, 1, 10**6),
    "min_samples_split": whole(2, 2, 10**6),
}


class _Tree(Grove):
    def details(self) -> dict[str, Any]:
        nodes, kept = self.cut()
        return {
            "tree": [
                {"id": node, "rows": int(self.sizes[node]), "shares": nodes.value[node].tolist()}
                | (self._question(node) if nodes.left[node] >= 0 else {})
                for node in np.flatnonzero(kept).tolist()
            ]
        }

    def _question(self, node: int) -> dict[str, Any]:
        names = ("left", "right", "feature", "threshold")
        return {name: getattr(self.nodes, name)[node].item() for name in names}


def _fit(training: Training, group: Sequence[Settings]) -> _Tree:
    from sklearn.tree import DecisionTreeClassifier

    fixed = {name: group[0][name] for name in ("criterion", "splitter", "min_samples_leaf")}
    model = DecisionTreeClassifier(random_state=training.seed, **fixed, **loosest_cut(group))
    model.fit(training.x.astype(np.float32), training.y, training.weights, check_input=False)
    return _Tree([model.tree_], group)


def _grid(shape: Shape) -> list[Settings]:
    return combinations(
        criterion=shape.by_effort(["entropy"], ["entropy"], ["gini", "entropy"]),
        min_samples_leaf=shape.by_effort([3], [1, 5], [1, 3, 10]),
        max_depth=[2, 3, 5, 8, 20],
    )


FAMILY = Family(
    name="tree",
    title="Decision tree",
    description=(
        "Asks a series of yes-or-no questions about one input at a time, so you can read its "
        "reasons. `max_depth` (0 for no limit), `min_samples_leaf` and `min_samples_split` stop it "
        "from memorising rows. `criterion` is how it scores a question, and "
        '`splitter = "random"` tries one random threshold for each input.'
    ),
    settings=GROWTH | {"splitter": choice("best", "random")},
    shared=("max_depth", "min_samples_split"),
    grid=_grid,
    fit=with_scikit_learn(_fit),
)
