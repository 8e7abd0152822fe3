"""Random forests and extra trees. One run serves every size, depth and smallest split."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.decision_tree import GROWTH
from tepal.families.settings import Settings, number, whole
from tepal.families.tree_arrays import Forest, loosest_cut
from tepal.startup import SCIKIT_LEARN

_SMALL_CELLS = 3000


def _fit(training: PreparedRows, group: Sequence[Settings], *, extra: bool) -> Forest:
    """scikit-learn's forests spend most of a small table's time on checks, once for each tree."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    settings, rows = group[0], len(training.y)
    random = np.random.RandomState(training.seed)
    options: Settings = loosest_cut(group) | {
        "splitter": "random" if extra else "best",
        "max_features": settings["max_features"],
        "min_samples_leaf": settings["min_samples_leaf"],
        "random_state": random,
    }
    if not isinstance(options["max_features"], str):
        options["max_features"] = float(options["max_features"])
    y: Floats | Ints
    if settings["criterion"] == "gini" and rows * training.classes < _SMALL_CELLS:
        # Squared error on class indicators is the Gini index, with fewer checks still.
        model, y = DecisionTreeRegressor(**options), np.eye(training.classes)[training.y]
    else:
        model, y = DecisionTreeClassifier(criterion=settings["criterion"], **options), training.y
    x, trees = np.asfortranarray(training.x, np.float32), []
    for _ in range(max(each["n_estimators"] for each in group)):
        draws = 1 if extra else np.bincount(random.randint(rows, size=rows), minlength=rows)
        trees.append(model.fit(x, y, training.weights * draws, check_input=False).tree_)
    return Forest(trees, group)


def _grid(shape: Shape, *, extra: bool) -> list[Settings]:
    is_narrow = 4 < shape.width <= (40 if shape.is_brief else 100) and not shape.has_curve
    shares = ["sqrt", 0.7] if extra and is_narrow else ["sqrt"]
    usual = 100 if shape.rows * shape.width < 500_000 else 50
    return combinations(
        n_estimators=[(40 if extra else 30) if shape.is_brief else shape.by_effort(40, usual, 300)],
        max_features=shape.by_effort(["sqrt"], shares, shares if extra else ["sqrt", 0.4]),
        # Every node holds a share for every class, so larger leaves keep memory in bounds.
        min_samples_leaf=[1 + shape.rows * max(shape.classes, 25) // 500_000],
        min_samples_split=[2, 6, 20],
    )


def _left_out(shape: Shape) -> str | None:
    return "boosting is far quicker on over 200,000 rows" if shape.rows > 200_000 else None


def _family(name: str, title: str, how: str, *, extra: bool) -> Family:
    return Family(
        name=name,
        title=title,
        description=(
            f"{how} `n_estimators` is the number of trees, and `max_features` the share of inputs "
            "that each question may choose from. The other settings limit each tree as in `tree`."
        ),
        settings=GROWTH
        | {
            "n_estimators": whole(100, 1, 5000),
            "max_features": number("sqrt", 0.001, 1, "sqrt", "log2"),
        },
        shared=("n_estimators", "max_depth", "min_samples_split"),
        grid=partial(_grid, extra=extra),
        fit=with_scikit_learn(partial(_fit, extra=extra)),
        library=SCIKIT_LEARN,
        left_out=_left_out,
        cost=2,
        is_local=extra,
        tries_curve_forms=extra,
    )


FOREST = _family(
    "forest",
    "Random forest",
    "Grows many trees, each on a random resample of the rows, and averages them.",
    extra=False,
)
EXTRA_TREES = _family(
    "extra_trees",
    "Extra trees",
    "Grows many trees with random thresholds and averages them, which gives smooth boundaries.",
    extra=True,
)
