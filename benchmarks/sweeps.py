"""tepal's cross-validation beside scikit-learn's, on the same grids, folds and cores.

python benchmarks/sweeps.py [classical] [networks]
"""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from harness import print_table
from lightgbm import LGBMClassifier
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from tables import generated

from tepal.data.load import load_dataset
from tepal.execution import processes
from tepal.execution.context import SearchContext, open_workers
from tepal.options import ModelOptions, RunOptions
from tepal.search.search import search
from tepal.training.plan import make_plan

FOREST = {"n_estimators": [50, 100], "min_samples_split": [2, 6, 20]}
# A family, its grid, and the matching estimator.
CLASSICAL = [
    (
        "logistic",
        {"C": [0.003, 0.03, 0.2, 1, 10, 100]},
        linear_model.LogisticRegression(max_iter=200),
    ),
    (
        "lda",
        {"shrinkage": [1e-4, 0.03, 0.3, 0.8]},
        discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr"),
    ),
    (
        "qda",
        {"reg_param": [1e-3, 0.01, 0.1, 0.5]},
        discriminant_analysis.QuadraticDiscriminantAnalysis(),
    ),
    ("naive_bayes", {"var_smoothing": [1e-3, 0.03, 0.3]}, naive_bayes.GaussianNB()),
    (
        "knn",
        {"k": [3, 5, 9, 15, 25, 45], "weights": ["uniform", "distance"]},
        neighbors.KNeighborsClassifier(),
    ),
    ("svm", {"gamma": [0.01, 0.04, 0.15, 0.5], "C": [1, 5, 40]}, svm.SVC()),
    (
        "tree",
        {"max_depth": [2, 3, 5, 8, 20], "min_samples_leaf": [1, 5]},
        tree.DecisionTreeClassifier(),
    ),
    ("forest", FOREST, ensemble.RandomForestClassifier()),
    ("extra_trees", FOREST, ensemble.ExtraTreesClassifier()),
    ("adaboost", {"n_estimators": [10, 25]}, ensemble.AdaBoostClassifier()),
    ("bagging", {"n_estimators": [6, 12]}, ensemble.BaggingClassifier()),
    (
        "lightgbm",
        {"n_estimators": [20, 40, 80, 160]},
        LGBMClassifier(reg_lambda=0.3, n_jobs=1, verbose=-1),
    ),
]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Contest:
    def __init__(self, table: str | pd.DataFrame, repeats: int | None = None) -> None:
        self.dataset, self.repeats = load_dataset(table), repeats

    def _plan(self, models: list[ModelOptions]) -> Any:
        return make_plan(self.dataset, RunOptions(models=models, folds=5, repeats=self.repeats), 0)

    def ours(self, models: list[ModelOptions], halving: bool = False) -> None:
        plan = self._plan(models)
        configs = [
            replace(each, named=not halving, exhaustive=not halving) for each in plan.models.singles
        ]
        with open_workers(None, None) as workers:
            context = SearchContext(workers, plan.data, 0)
            found = search(context, configs, plan.folds, plan.shape)
        assert halving or not found.stopped

    def theirs(self, searches: list[tuple[Any, dict[str, Any]]]) -> None:
        folds = [(fold.train, fold.held_out) for fold in self._plan([]).folds.each]
        pipeline = Pipeline([("scale", StandardScaler()), ("model", searches[0][0])])
        grids = [
            {"model": [model]}
            | {
                f"model__{'n_neighbors' if key == 'k' else key}": values
                for key, values in grid.items()
            }
            for model, grid in searches
        ]
        grid_search = GridSearchCV(
            pipeline,
            grids,
            cv=folds,
            n_jobs=processes.core_count(),
            refit=False,
            error_score="raise",
        )
        grid_search.fit(self.dataset.values, self.dataset.labels)


def classical() -> None:
    """Both sides have warm workers."""
    models = [ModelOptions(family=family, grid=grid) for family, grid, _ in CLASSICAL]
    searches = [
        (estimator, {"alpha": [1 / it for it in grid["C"]]} if family == "logistic" else grid)
        for family, grid, estimator in CLASSICAL
    ]
    contests = {
        "Iris": Contest("iris"),
        "600 × 20": Contest(generated(600, 20)),
        "4,000 × 20": Contest(generated(4000, 20)),
    }
    contests["Iris"].ours(models)
    contests["Iris"].theirs(searches[:2])
    rows = []
    for name, contest in contests.items():
        own, other = (
            seconds(partial(contest.ours, models)),
            seconds(partial(contest.theirs, searches)),
        )
        halved = seconds(partial(contest.ours, models, halving=True))
        times = [f"{each:.2f}" for each in (own, halved, other)]
        rows.append([name, *times, f"{other / own:.1f}× / {other / halved:.1f}×"])
    print_table(
        ["Classical sweep", "Every fold, s", "With halving, s", "GridSearchCV, s", "Times faster"],
        rows,
    )


def networks() -> None:
    """Both sides have warm workers and libraries loaded. tepal's first pass must compile."""
    rows = []
    for name, table, epochs, batch in [
        ("Iris", "iris", 200, 32),
        ("50,000 × 20", generated(50_000, 20), 10, 128),
    ]:
        contest = Contest(table)
        settings = {"layers": [64, 64], "epochs": epochs, "batch_size": batch}
        # The rates differ, or a worker would recall the first pass's networks.
        models = [
            ModelOptions(family="mlp", settings=settings | {"learning_rate": rate})
            for rate in (0.001, 0.0011)
        ]
        peer = MLPClassifier(
            (64, 64), batch_size=batch, max_iter=epochs, n_iter_no_change=epochs, alpha=0
        )
        contest.theirs([(peer, {"max_iter": [1]})])
        with tempfile.TemporaryDirectory() as empty:
            os.environ["JAX_COMPILATION_CACHE_DIR"] = empty
            processes.stop_idle()
            contest.ours([ModelOptions(family="mlp", settings={"layers": [2], "epochs": 1})])
            first, again = (seconds(partial(contest.ours, [it])) for it in models)
        other = seconds(partial(contest.theirs, [(peer, {})]))
        rows.append(
            [
                name,
                f"{first:.2f}",
                f"{again:.2f}",
                f"{other:.2f}",
                f"{other / first:.1f}× / {other / again:.1f}×",
            ]
        )
    print_table(
        ["Network folds", "With compiling, s", "Without, s", "MLPClassifier, s", "Times faster"],
        rows,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    for part in (classical, networks):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
