"""Bagging of any other family. One run serves every number of members."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.errors import unknown
from tepal.families.base import (
    Family,
    Fitted,
    PreparedRows,
    Shape,
    log_votes,
    log_votes_graph,
    one_by_one,
)
from tepal.families.settings import Setting, Settings, choice, number, whole
from tepal.model.graph import Graph
from tepal.startup import SCIKIT_LEARN


@dataclass(frozen=True)
class _Bag:
    members: list[tuple[Fitted, Ints]]  # each with the columns that it sees
    counts: list[int]
    classes: int

    def log_proba(self, x: Floats) -> list[Floats]:
        votes = [softmax(member.log_proba(x[:, columns])[0]) for member, columns in self.members]
        return [log_votes(np.mean(votes[:count], axis=0)) for count in self.counts]

    def graph(self, graph: Graph, x: str) -> str:
        votes = [
            graph.op("Softmax", member.graph(graph, graph.columns(x, columns)))
            for member, columns in self.members[: self.counts[0]]
        ]
        shares = graph.op("Div", graph.op("Sum", *votes), float(len(votes)))
        return log_votes_graph(graph, shares, self.classes)


def _draw(training: PreparedRows, settings: Settings, member: int) -> tuple[PreparedRows, Ints]:
    random, width = np.random.default_rng([training.seed, member]), training.x.shape[1]
    # Drawn class by class, so that every member knows every class.
    classes = (np.flatnonzero(training.y == code) for code in range(training.classes))
    share, replace = settings["max_samples"], settings["bootstrap"]
    rows = np.concatenate(
        [random.choice(c, max(1, round(share * len(c))), replace) for c in classes]
    )
    random.shuffle(rows)
    columns = np.sort(random.permutation(width)[: max(1, round(settings["max_features"] * width))])
    x, seed = training.x[np.ix_(rows, columns)], int(random.integers(2**31))
    return PreparedRows(
        x, training.y[rows], training.weights[rows], training.classes, seed
    ), columns


def _base_of(settings: Settings) -> Family:
    from tepal.families import FAMILIES

    bases = {name: it for name, it in FAMILIES.items() if it is not FAMILY and not it.reads_text}
    if settings["base"] not in bases:
        raise unknown("base", settings["base"], bases)
    return bases[settings["base"]]


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _Bag:
    settings, counts = group[0], [each["n_estimators"] for each in group]
    base = _base_of(settings)
    members = []
    for member in range(max(counts)):
        drawn, columns = _draw(training, settings, member)
        (fitted,) = base.fit([drawn], [base.complete(settings["base_settings"])])
        members.append((fitted, columns))
    return _Bag(members, counts, training.classes)


def _grid(shape: Shape) -> list[Settings]:
    count = {"n_estimators": shape.by_effort(5, 12, 30)}
    trees = count | {"base": "tree", "base_settings": {"min_samples_leaf": 2}}
    neighbours = count | {
        "base": "knn",
        "base_settings": {"k": 3, "weights": "distance"},
        "bootstrap": False,
        "max_features": 0.6,
    }
    if shape.effort == "thorough":
        machines = {"base": "svm", "base_settings": {"C": 10}, "max_features": 0.7}
        return [neighbours, trees, machines]
    # Every copy of kNN searches all the rows, which would slow each later prediction.
    return [neighbours if shape.rows < 750 else trees]


def _left_out(shape: Shape) -> str | None:
    if shape.effort == "quick":
        return "rarely wins, so quick effort leaves it out"
    large = shape.rows >= shape.by_effort(0, 750, 5000)
    return "a forest does the same job better on this many rows" if large else None


FAMILY = Family(
    name="bagging",
    title="Bagging",
    description=(
        "Trains `n_estimators` copies of another family (`base`, with `base_settings`) and "
        "averages them. Each copy sees a random share of the rows (`max_samples`, drawn with "
        "replacement if `bootstrap`) and of the columns (`max_features`)."
    ),
    settings={
        "base": Setting("tree", lambda given: type(given) is str, "the name of another family"),
        "base_settings": Setting({}, lambda given: type(given) is dict, "a table of settings"),
        "n_estimators": whole(10, 1, 500),
        "max_samples": number(1.0, 0.001, 1),
        "max_features": number(1.0, 0.001, 1),
        "bootstrap": choice(True, False),
    },
    shared=("n_estimators",),
    grid=_grid,
    fit=one_by_one(_fit),
    library=SCIKIT_LEARN,
    left_out=_left_out,
    check=lambda settings, shape: _base_of(settings).validate(settings["base_settings"], shape),
    cost=3,
    stores_rows=lambda settings: _base_of(settings).stores_rows(settings["base_settings"]),
)
