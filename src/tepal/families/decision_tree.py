"""A single decision tree. One deep tree serves every depth and every smallest split."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tepal.arrays import Ints
from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.settings import Settings, choice, whole
from tepal.families.tree_arrays import Forest, loosest_cut
from tepal.record.internals import Question, Tree, TreeNode
from tepal.startup import SCIKIT_LEARN

GROWTH = {
    "criterion": choice("gini", "entropy"),
    "max_depth": whole(0, 0, 1000),
    "min_samples_leaf": whole(1, 1, 10**6),
    "min_samples_split": whole(2, 2, 10**6),
}


class _DecisionTree(Forest):
    def internals(self, question: Callable[[int, float], Question], classes: Ints) -> Tree:
        arrays, kept = self.cut()
        nodes = {}
        for at in np.flatnonzero(kept).tolist():
            shares = zip(classes.tolist(), arrays.value[at].tolist(), strict=True)
            nodes[at] = TreeNode(int(self.sizes[at]), {code: it for code, it in shares if it})
            if arrays.left[at] >= 0:
                asked = question(int(arrays.feature[at]), float(arrays.threshold[at]))
                sides = int(arrays.left[at]), int(arrays.right[at])
                # The left branch of an indicator is its absence.
                yes, no = sides if asked.test == "at_most" else sides[::-1]
                nodes[at] = replace(nodes[at], question=asked, yes=yes, no=no)
        return Tree(nodes)


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _DecisionTree:
    from sklearn.tree import DecisionTreeClassifier

    fixed = {name: group[0][name] for name in ("criterion", "splitter", "min_samples_leaf")}
    model = DecisionTreeClassifier(random_state=training.seed, **fixed, **loosest_cut(group))
    model.fit(training.x.astype(np.float32), training.y, training.weights, check_input=False)
    return _DecisionTree([model.tree_], group)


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
    library=SCIKIT_LEARN,
    has_internals=True,
)
