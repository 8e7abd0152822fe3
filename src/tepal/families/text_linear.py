"""Logistic regression on every term of each text, beside the other inputs.

The matrix is a product of sparse factors, which scikit-learn cannot take, so SciPy fits it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, softmax
from tepal.data.bags import cells_of
from tepal.errors import InputError
from tepal.families.base import Family, PreparedRows, Shape, combinations, one_by_one
from tepal.families.settings import Settings, choice, number
from tepal.mentions import option
from tepal.model.graph import Graph
from tepal.preprocessing.text import WeightedText, lengths_of, log_ratios, projected
from tepal.startup import load

_DENSE_WEIGHT = 0.2  # a standardised column then counts like a common word, under one penalty
_BIAS_WEIGHT = 0.5
_MOST_STEPS = 12
_TOLERANCE = 0.01  # of the gradient, as a share of where it starts


@dataclass(frozen=True)
class _TextLinear:
    texts: Sequence[WeightedText]
    maps: list[tuple[Floats, list[Floats]]]  # by setting: dense weights with a bias, and tables
    classes: int

    def _all_classes(self, scores: Floats) -> Floats:
        return np.pad(scores, ((0, 0), (self.classes - scores.shape[1], 0)))

    def log_proba(self, x: Floats) -> list[Floats]:
        dense, cells = np.hsplit(x, [x.shape[1] - len(self.texts)])
        counts = [
            text.counts.at(cells_of(own)) for text, own in zip(self.texts, cells.T, strict=True)
        ]
        return [
            self._all_classes(
                dense @ weights[:-1]
                + weights[-1]
                + sum(map(projected, counts, tables, strict=True))
            )
            for weights, tables in self.maps
        ]

    def graph(self, graph: Graph, x: str) -> str:
        weights, tables = self.maps[0]
        width = len(weights) - 1
        parts = [
            text.projected_graph(graph, graph.columns(x, [width + at]), table)
            for at, (text, table) in enumerate(zip(self.texts, tables, strict=True))
        ]
        if width:
            parts.append(graph.op("MatMul", graph.columns(x, np.arange(width)), weights[:-1]))
        scores = graph.op("Sum", *parts, weights[-1])
        return graph.op("MatMul", scores, self._all_classes(np.eye(weights.shape[1])))


class _Design:
    """The training rows as a matrix: the dense columns, a bias, and each text's known terms."""

    def __init__(self, training: PreparedRows, texts: Sequence[WeightedText]) -> None:
        dense, cells = np.hsplit(training.x, [training.x.shape[1] - len(texts)])
        self._scales = np.append(np.full(dense.shape[1], _DENSE_WEIGHT), _BIAS_WEIGHT)
        self._dense = (np.column_stack([dense, np.ones(len(dense))]) * self._scales).astype(
            np.float32
        )
        self._texts, self._known = texts, [np.flatnonzero(text.weights) for text in texts]
        self._blocks = []
        for text, known, own in zip(texts, self._known, cells.T, strict=True):
            counts = text.counts.at(cells_of(own)).of_terms(known)
            weights = text.weights[known, None].astype(np.float32)
            self._blocks.append((counts, weights, 1 / lengths_of(counts.sums(weights**2))))
        *self._cuts, self.width = np.cumsum([len(self._scales), *map(len, self._known)]).tolist()

    def times(self, coefficients: Floats) -> Floats:
        dense, *sparse = np.split(coefficients.astype(np.float32), self._cuts)
        scores: Floats = self._dense @ dense
        for (counts, weights, inverse_lengths), own in zip(self._blocks, sparse, strict=True):
            scores += counts.sums(own * weights) * inverse_lengths
        return scores

    def transposed_times(self, by_row: Floats) -> Floats:
        by_row = by_row.astype(np.float32)
        sparse = [
            counts.totals(by_row * inverse) * weights for counts, weights, inverse in self._blocks
        ]
        return np.vstack([self._dense.T @ by_row, *sparse])

    def map_of(self, coefficients: Floats) -> tuple[Floats, list[Floats]]:
        dense, *sparse = np.split(coefficients, self._cuts)
        tables = []
        for text, known, own in zip(self._texts, self._known, sparse, strict=True):
            every = np.zeros((len(text.weights), coefficients.shape[1]))
            every[known] = own
            tables.append(text.table(every))
        return dense * self._scales[:, None], tables


def _solve(design: _Design, training: PreparedRows, penalty: float, start: Floats) -> Floats:
    """By Newton steps in a trust region. Two classes need only the second one's scores."""
    absent, shape = training.classes - start.shape[1], start.shape
    truth, weights = np.eye(training.classes)[training.y], training.weights[:, None]
    latest: dict[str, Floats] = {}

    def chances(flat: Floats) -> Floats:
        if not np.array_equal(flat, latest.get("at", ())):
            scores = np.pad(design.times(flat.reshape(shape)), ((0, 0), (absent, 0)))
            latest.update(at=flat.copy(), chances=softmax(scores.astype(np.float64)))
        return latest["chances"]

    def loss(flat: Floats) -> tuple[float, Floats]:
        own = chances(flat)
        value = -(weights * truth * np.log(own + 1e-300)).sum() + penalty / 2 * flat @ flat
        return value, design.transposed_times(
            (weights * (own - truth))[:, absent:]
        ).ravel() + penalty * flat

    def curvature(flat: Floats, direction: Floats) -> Floats:
        own = chances(flat)[:, absent:]
        moves = own * design.times(direction.reshape(shape))
        moves -= own * (moves @ np.ones((shape[1], 1)))
        return design.transposed_times(weights * moves).ravel() + penalty * direction

    slope = np.linalg.norm(loss(start.ravel())[1])
    options = {"maxiter": _MOST_STEPS, "gtol": _TOLERANCE * slope, "initial_trust_radius": 100.0}
    minimize = load("scipy.optimize").minimize
    found = minimize(
        loss, start.ravel(), method="trust-ncg", jac=True, hessp=curvature, options=options
    )
    return np.asarray(found.x.reshape(shape))


def _by_evidence(text: WeightedText, cells: Floats, training: PreparedRows) -> WeightedText:
    """Terms weighted by how far they lean to a class, after Wang and Manning (2012)."""
    members = np.eye(training.classes, dtype=np.float32)[training.y]
    by_class = text.counts.at(cells_of(cells)).totals(members) * (text.weights > 0)[:, None]
    return replace(text, weights=text.weights * np.sqrt(np.abs(log_ratios(by_class)).max(1)))


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _TextLinear:
    texts = training.texts
    if group[0]["weighting"] == "evidence":
        cells = training.x[:, training.x.shape[1] - len(texts) :].T
        texts = [_by_evidence(it, own, training) for it, own in zip(texts, cells, strict=True)]
    design, maps = _Design(training, texts), {}
    coefficients = np.zeros((design.width, 1 if training.classes == 2 else training.classes))
    for strength in sorted({settings["C"] for settings in group}):
        coefficients = _solve(design, training, 1 / strength, coefficients)
        maps[strength] = design.map_of(coefficients)
    return _TextLinear(texts, [maps[settings["C"]] for settings in group], training.classes)


def _grid(shape: Shape) -> list[Settings]:
    return combinations(
        weighting=["rarity", "evidence"], C=shape.by_effort([3], [1, 5, 25], [0.2, 1, 5, 25, 100])
    )


def _check(settings: Settings, shape: Shape) -> None:
    if not shape.has_text:
        raise InputError(f"It needs a column of text. {option('type', 'COLUMN=text')} makes one.")


FAMILY = Family(
    name="text_linear",
    title="Logistic regression on words",
    description=(
        "Gives a weight to every word, pair of words and run of letters in a text, and to the "
        "other inputs. Rare terms count for more, and with `weighting` set to `evidence` so do "
        "those that lean to one class. A small `C` holds the weights near zero."
    ),
    settings={"C": number(5.0, 1e-9, 1e9), "weighting": choice("rarity", "evidence")},
    shared=("C",),
    grid=_grid,
    fit=one_by_one(_fit),
    check=_check,
    needs_many_rows=True,
    first_in_a_hurry=True,
    reads_text=True,
    applies=lambda shape: shape.has_text,
)
