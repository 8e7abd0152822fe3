"""Support vector machines. One kernel matrix serves every C."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families.base import Family, PreparedRows, Shape, combinations, with_scikit_learn
from tepal.families.bins import ABOUT_BINS, BINS, Bins, fit_bins
from tepal.families.covariance import LEAST_VARIANCE, class_means, spectrum
from tepal.families.distances import blocks, squared_distances, squared_distances_graph
from tepal.families.settings import Settings, choice, number, whole
from tepal.model.graph import Graph
from tepal.startup import SCIKIT_LEARN

_MOST_PRECOMPUTED_ROWS = 4000
_LOG_ODDS_AT_MARGIN = 3.0  # a starting scale; calibration corrects it
_SUREST = 60.0
_WHITENING_SHRINKAGE = 0.1


@dataclass(frozen=True)
class _Kernel:
    name: str
    gamma: float
    degree: int
    coef0: float

    def __call__(self, x: Floats, stored: Floats) -> Floats:
        if self.name == "rbf":
            exponents = squared_distances(x, stored)
            exponents *= -self.gamma
            return np.exp(exponents, out=exponents)
        if self.name == "linear":
            return np.asarray(x @ stored.T)
        inner: Floats = x @ (self.gamma * stored.T) + self.coef0
        return np.tanh(inner) if self.name == "sigmoid" else inner**self.degree

    def graph(self, graph: Graph, x: str, stored: Floats) -> str:
        if self.name == "rbf":
            return graph.op("Exp", squared_distances_graph(graph, x, stored, -self.gamma))
        if self.name == "linear":
            return graph.op("MatMul", x, stored.T)
        inner = graph.affine(x, self.gamma * stored.T, self.coef0)
        if self.name == "sigmoid":
            return graph.op("Tanh", inner)
        return graph.op("Pow", inner, float(self.degree))


@dataclass(frozen=True)
class _Machine:
    """One-against-one classifiers, in libsvm's layout. A class's probability is
    1 / (1 + the sum of the odds against it in its pairs) (Price and others, 1995)."""

    supports: list[Ints]  # for each class, its support rows
    coefficients: list[Floats]  # for each class, support row × rival
    biases: Floats  # for each (class, rival)
    mirror: Ints  # the place of (rival, class)
    signs: Floats  # turns a pair's margin into the log odds against the class

    def log_proba(self, kernel: Floats, place: Ints) -> Floats:
        parts = zip(self.supports, self.coefficients, strict=True)
        halves = np.hstack([kernel[:, place[rows]] @ weights for rows, weights in parts])
        against = (halves + halves[:, self.mirror] + self.biases) * self.signs
        odds = np.exp(against.clip(-_SUREST, _SUREST)).reshape(len(kernel), len(self.supports), -1)
        log_proba: Floats = -np.log(1 + odds.sum(2))
        return log_proba


@dataclass(frozen=True)
class _Machines:
    kernel: _Kernel
    rows: Floats
    machines: list[_Machine]
    bins: Bins
    whitening: Floats | None

    def log_proba(self, x: Floats) -> list[Floats]:
        x = self.bins.apply(x)
        x = x if self.whitening is None else x @ self.whitening
        used = np.unique(np.concatenate([rows for each in self.machines for rows in each.supports]))
        place, stored = np.searchsorted(used, np.arange(len(self.rows))), self.rows[used]
        kernels = (self.kernel(block, stored) for block in blocks(x, len(used)))
        parts = [[each.log_proba(kernel, place) for each in self.machines] for kernel in kernels]
        return list(np.concatenate(parts, axis=1))

    def graph(self, graph: Graph, x: str) -> str:
        machine, x = self.machines[0], self.bins.graph(graph, x)
        x = x if self.whitening is None else graph.op("MatMul", x, self.whitening)
        parts = [
            graph.op("MatMul", self.kernel.graph(graph, x, self.rows[rows]), weights)
            for rows, weights in zip(machine.supports, machine.coefficients, strict=True)
        ]
        halves = graph.op("Concat", *parts, axis=1)
        margins = graph.op("Add", halves, graph.columns(halves, machine.mirror))
        against = graph.op("Mul", graph.op("Add", margins, machine.biases), machine.signs)
        odds = graph.op("Exp", graph.op("Clip", against, -_SUREST, _SUREST))
        by_class = graph.op("Reshape", odds, [-1, len(parts), len(parts) - 1])
        total = graph.op("ReduceSum", by_class, [2], keepdims=0)
        return graph.op("Neg", graph.op("Log", graph.op("Add", total, 1.0)))


def _machine(support: Ints, counts: Ints, dual: Floats, intercepts: Floats) -> _Machine:
    classes, ends = len(counts), np.cumsum(counts)[:-1]
    own, rival = np.nonzero(~np.eye(classes, dtype=bool))
    biases = np.zeros((classes, classes))
    biases[np.triu_indices(classes, 1)] = intercepts
    # scikit-learn reverses libsvm's sign when there are two classes.
    scale = _LOG_ODDS_AT_MARGIN * (-1 if classes == 2 else 1)
    return _Machine(
        supports=np.split(support, ends),
        coefficients=np.split(dual.T, ends),
        biases=(biases + biases.T)[own, rival],
        mirror=rival * (classes - 1) + own - (own > rival),
        signs=np.where(own < rival, -scale, scale),
    )


def _kernel(x: Floats, settings: Settings) -> _Kernel:
    named = {"auto": 1 / x.shape[1], "scale": 1 / (x.shape[1] * (x.var() or 1.0))}
    gamma = named.get(settings["gamma"], settings["gamma"]) * settings["gamma_factor"]
    return _Kernel(settings["kernel"], float(gamma), settings["degree"], float(settings["coef0"]))


def _whitening(training: PreparedRows) -> Floats:
    """The linear map that makes the typical class a round cloud."""
    pooled = spectrum(training.x - class_means(training)[training.y], training.weights)
    width = training.x.shape[1]
    floor = _WHITENING_SHRINKAGE * pooled.variances.sum() / width + LEAST_VARIANCE
    factors = ((1 - _WHITENING_SHRINKAGE) * pooled.variances + floor) ** -0.5 - floor**-0.5
    return (pooled.axes * factors) @ pooled.axes.T + np.eye(width) * floor**-0.5  # type: ignore[no-any-return]


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _Machines:
    from sklearn.svm import SVC

    bins = fit_bins(training.x, group[0]["bins"])
    training = replace(training, x=bins.apply(training.x))
    whitening = _whitening(training) if group[0]["whiten"] else None
    x = rows = training.x if whitening is None else training.x @ whitening
    kernel = _kernel(x, group[0])
    # Without a bound on iterations, a large C on overlapping classes can run for hours.
    model = SVC(gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0, kernel=kernel.name)
    model.max_iter = 20_000 + 20 * len(x)
    if len(x) <= _MOST_PRECOMPUTED_ROWS:
        x, model.kernel = kernel(x, x), "precomputed"
    machines, binds = {}, True
    for penalty in sorted({settings["C"] for settings in group}):
        if binds:  # once C limits no row's pull, a larger one has the same solution
            model.C = penalty
            model.fit(x, training.y, sample_weight=training.weights)
            fitted = _machine(model.support_, model.n_support_, model.dual_coef_, model.intercept_)
            limits = 0.999 * penalty * training.weights[model.support_]
            binds = model.fit_status_ or (np.abs(model.dual_coef_) >= limits).any()
        machines[penalty] = fitted
    return _Machines(kernel, rows, [machines[each["C"]] for each in group], bins, whitening)


def _grid(shape: Shape) -> list[Settings]:
    if shape.effort == "quick":
        return combinations(kernel=["rbf"], gamma_factor=[0.3, 1.5], C=[1, 10])
    penalties = shape.by_effort(None, [1, 5, 40], [0.3, 1, 3, 10, 30, 200])
    factors = shape.by_effort(None, [0.1, 0.4, 1.5, 5], [0.03, 0.1, 0.3, 0.7, 1.5, 3, 6, 15])
    scales = shape.by_effort(None, [True], [True, "robust", False])
    whitened = shape.by_effort(None, [0.2, 1], [0.1, 0.3, 1, 3]) if shape.width <= 200 else []
    grid = [
        *combinations(kernel=["rbf"], scale=scales, gamma_factor=factors, C=penalties),
        *combinations(
            kernel=["rbf"], scale=["robust"], bins=[8], gamma_factor=[0.15, 0.6], C=[1, 8]
        ),
        *combinations(kernel=["rbf"], whiten=[True], gamma_factor=whitened, C=[1, 8]),
    ]
    if shape.rows > 3000 and shape.effort == "normal":
        return grid  # the other kernels are the slowest to fit, and seldom win
    return [
        *grid,
        *combinations(kernel=["linear"], C=[0.03, 0.5]),
        *combinations(kernel=["poly"], coef0=[1], C=[0.3, 3]),
        *combinations(kernel=["sigmoid"], gamma_factor=[0.1], C=[3]),
    ]


def _left_out(shape: Shape) -> str | None:
    if shape.classes > 100:
        return "too many pairs among over 100 classes"
    return "too slow to train on over 25,000 rows" if shape.rows > 25_000 else None


FAMILY = Family(
    name="svm",
    title="Support vector machine",
    description=(
        "Draws the boundary that leaves the widest margin between each pair of classes. The "
        "`kernel` decides how it may bend: `linear`, `poly` (of some `degree`, offset by `coef0`), "
        "`rbf` or `sigmoid`. A large `C` punishes training errors harder. A large `gamma` makes "
        "each row's influence more local, and `gamma_factor` multiplies it. `whiten` first "
        f"removes the correlations within classes.{ABOUT_BINS} The saved model "
        "contains the training rows that lie near a boundary."
    ),
    settings={
        "kernel": choice("rbf", "linear", "poly", "sigmoid"),
        "C": number(1.0, 1e-9, 1e9),
        "gamma": number("scale", 1e-12, 1e6, "scale", "auto"),
        "gamma_factor": number(1.0, 1e-6, 1e6),
        "degree": whole(3, 1, 10),
        "coef0": number(0.0, -1e3, 1e3),
        "whiten": choice(False, True),
        "bins": BINS,
    },
    shared=("C",),
    grid=_grid,
    fit=with_scikit_learn(_fit),
    library=SCIKIT_LEARN,
    left_out=_left_out,
    cost=2,
    stores_rows=lambda settings: True,
    work=lambda settings, rows: rows**2,
)
