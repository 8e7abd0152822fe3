"""Answer from what is known, when a row lacks an input that training always had.

A model learns what a gap means only in columns that had gaps. For any other blank the saved graph
draws likely values from `mixture.py`, given the rest of the row, and averages the model's answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.data.schema import Column
from tepal.model.graph import DOUBLE, INT64, Graph
from tepal.model.manifest import BLANK_DRAWS
from tepal.preprocessing.mixture import CategoryDensity, Mixture, NumberDensity

# Fewer gaps than both of these teach a model nothing.
_FEW_GAPS, _SMALL_SHARE = 10, 0.05
_TEMPERING = 0.7  # of the clusters' likelihoods, which a Gaussian makes too sure
_QUANTILES = (np.arange(BLANK_DRAWS) + 0.5) / BLANK_DRAWS


@dataclass(frozen=True)
class Blanks:
    drawn: Bools  # by input: its blanks are drawn, not passed on as gaps
    mixture: Mixture | None  # None if no input is drawn
    class_shares: Floats | None  # the answer to an empty row; None if training had many


def fit_blanks(
    mixture: Callable[[], Mixture], columns: Sequence[Column], gaps: Bools, class_shares: Floats
) -> Blanks:
    """`gaps` is training row × input. A blank text or list is never drawn: it has no terms."""
    few = min(_FEW_GAPS, _SMALL_SHARE * len(gaps))
    drawn, has_empty_rows = gaps.sum(0) < few, gaps.all(1).sum() >= few
    drawn &= [not column.has_bags for column in columns]
    return Blanks(
        drawn, mixture() if drawn.any() else None, None if has_empty_rows else class_shares
    )


def _noise(width: int, seed: int) -> Floats:
    """Draw × width, fixed so that a row has one answer, and in opposite pairs to steady it."""
    half = np.random.default_rng(seed).normal(size=(BLANK_DRAWS // 2, width))
    noise = np.stack([half, -half], axis=1).reshape(BLANK_DRAWS, width)
    return np.asarray(noise / noise.std(0))


def _inverse(graph: Graph, matrices: str, size: int) -> str:
    """Of row × size × size positive definite matrices, by Gauss-Jordan. ONNX has no inverse."""
    for at, unit in enumerate(np.eye(size)):
        row, column = (graph.op("Gather", matrices, [at], axis=axis) for axis in (1, 2))
        scaled = graph.op("Div", graph.op("Add", row, unit), graph.op("Gather", row, [at], axis=2))
        step = graph.op("Mul", graph.op("Sub", column, unit[:, None]), scaled)
        matrices = graph.op("Sub", matrices, step)
    return matrices


def _invert_shares(graph: Graph, cumulative: str, quantiles: Floats) -> str:
    """The index at which each quantile falls, along the last axis."""
    passed = graph.cast(graph.op("Less", cumulative, quantiles[..., None]), INT64)
    return graph.op("ReduceSum", passed, [-1], keepdims=0)


def _numbers(graph: Graph, rows: str, density: NumberDensity) -> tuple[str, Callable[[str], str]]:
    """Row × cluster log-likelihoods, and what draws row × draw × number given the clusters."""
    means, loadings, op = density.means, density.loadings, graph.op
    x = graph.columns(rows, density.sources)
    gaps = op("IsNaN", x)
    x = op("Min", op("Max", op("Where", gaps, density.centre, x), density.low), density.high)
    precision = op("Where", gaps, 0.0, 1 / density.variances)  # a blank carries no weight
    weighted = op("Mul", op("Div", op("Sub", x, density.centre), density.scale), precision)
    own_loadings = op("Mul", op("Unsqueeze", precision, [2]), loadings)
    information = op("Add", op("MatMul", loadings.T, own_loadings), np.eye(loadings.shape[1]))
    covariance = _inverse(graph, information, loadings.shape[1])
    projected = op("Unsqueeze", op("MatMul", weighted, loadings), [1])
    residuals = op("Sub", projected, op("MatMul", means, own_loadings))  # row × cluster × factor
    explained = op("Mul", residuals, op("MatMul", residuals, covariance))
    log_likelihoods = op(
        "Sum",
        op("MatMul", weighted, means.T),
        op("MatMul", precision, -0.5 * means.T**2),
        op("Mul", op("ReduceSum", explained, [2], keepdims=0), 0.5),
    )

    def draw(clusters: str) -> str:
        # Noise on the known numbers and on the prior gives the factors their posterior spread.
        deviations, width = np.sqrt(density.variances), len(density.sources)
        shaken = op("MatMul", _noise(width, 0) * deviations, own_loadings)
        own = op("GatherND", residuals, op("Unsqueeze", clusters, [2]), batch_dims=1)
        factors = op(
            "MatMul", op("Add", op("Add", own, shaken), _noise(loadings.shape[1], 1)), covariance
        )
        z = op(
            "Add",
            op("Gather", means, clusters),
            graph.affine(factors, loadings.T, _noise(width, 2) * deviations),
        )
        drawn = op("Add", op("Mul", z, density.scale), density.centre)
        drawn = op("Min", op("Max", drawn, density.low), density.high)
        return op("Where", density.is_whole, op("Round", drawn), drawn)

    return log_likelihoods, draw


def _categories(
    graph: Graph, rows: str, density: CategoryDensity
) -> tuple[str, Callable[[str], str]]:
    """As `_numbers`."""
    (count, clusters, size), op = density.shares.shape, graph.op
    # One table of all levels, after an entry for a blank or unseen one, which says nothing.
    slots = np.concatenate([[0], *(1 + at * size + own for at, own in enumerate(density.slots))])
    starts = np.cumsum([1.0, *map(len, density.slots)])[:-1]
    logs = np.vstack(
        [np.zeros(clusters), np.log(density.shares).swapaxes(1, 2).reshape(-1, clusters)]
    )
    codes = graph.columns(rows, density.sources)
    places = op("Where", op("Greater", codes, -0.5), op("Add", codes, starts), 0.0)
    own = op("Gather", logs, op("Gather", slots.astype(np.int64), graph.cast(places, INT64)))

    def draw(chosen: str) -> str:
        cumulative = density.shares.cumsum(2).swapaxes(0, 1)  # cluster × category × slot
        quantiles = np.random.default_rng(3).permuted(np.tile(_QUANTILES, (count, 1)), axis=1).T
        drawn = _invert_shares(graph, op("Gather", cumulative, chosen), quantiles)
        return op("Gather", density.codes.ravel(), op("Add", drawn, np.arange(count) * size))

    return op("ReduceSum", own, [1], keepdims=0), draw


def _draws(graph: Graph, rows: str, mixture: Mixture, width: int) -> tuple[str, str]:
    """Row × draw × input values, and row × draw weights."""
    op, parts, sources = graph.op, [], []
    if mixture.numbers:
        parts.append(_numbers(graph, rows, mixture.numbers))
        sources.append(mixture.numbers.sources)
    if mixture.categories:
        parts.append(_categories(graph, rows, mixture.categories))
        sources.append(mixture.categories.sources)
    evidence = op("Mul", op("Sum", *(own for own, _ in parts)), _TEMPERING)
    # Drawn by the root of the posterior and weighted by it again, so that rare clusters get a say.
    roots = op("Softmax", op("Mul", op("Add", evidence, np.log(mixture.shares)), 0.5))
    cumulative = op("Unsqueeze", op("CumSum", roots, np.array(1)), [1])
    clusters = _invert_shares(graph, cumulative, _QUANTILES)
    weights = op("GatherElements", roots, clusters, axis=1)
    drawn = op("Concat", *(draw(clusters) for _, draw in parts), axis=2)
    order, places = np.concatenate(sources), np.zeros(width, np.int64)
    places[order] = np.arange(len(order))
    in_order = op("Gather", drawn, places, axis=2)
    return in_order, op("Div", weights, graph.row_sums(weights))


def _averaged(
    graph: Graph, values: str, gaps: str, blanks: Blanks, model: Callable[[str], str]
) -> str:
    """The draws follow the given rows through the model. Without blanks, both branches are idle."""
    mixture, width = blanks.mixture, len(blanks.drawn)
    assert mixture
    wanted = graph.op("And", gaps, blanks.drawn)
    counts = graph.op("ReduceSum", graph.cast(wanted, DOUBLE), [1], keepdims=0)
    any_wanted = graph.op("Greater", graph.op("ReduceSum", counts, keepdims=0), 0.0)
    places = graph.op("Transpose", graph.op("NonZero", graph.op("Greater", counts, 0.0)))

    def extended(inner: Graph) -> list[str]:
        rows, mask = (inner.op("GatherND", each, places) for each in (values, wanted))
        drawn, weights = _draws(inner, rows, mixture, width)
        mask, rows = (inner.op("Unsqueeze", each, [1]) for each in (mask, rows))
        filled = inner.op("Reshape", inner.op("Where", mask, drawn, rows), [-1, width])
        return [inner.op("Concat", values, filled, axis=0), weights]

    batch, weights = graph.branch(any_wanted, extended, [values, np.zeros((0, BLANK_DRAWS))])
    answers = model(batch)

    def gathered(inner: Graph) -> list[str]:
        given = inner.op("Shape", values, end=1)
        own, drawn = (
            inner.op("Slice", answers, *ends) for ends in (([0], given), (given, [2**62]))
        )
        shape = inner.op("Concat", inner.op("Shape", weights), [-1], axis=0)
        means = inner.op(
            "MatMul", inner.op("Unsqueeze", weights, [1]), inner.op("Reshape", drawn, shape)
        )
        return [inner.op("ScatterND", own, places, inner.op("Squeeze", means, [1]))]

    return graph.branch(any_wanted, gathered, [answers])[0]


def around_model(graph: Graph, values: str, blanks: Blanks, model: Callable[[str], str]) -> str:
    """`model` adds the nodes from typed values to probabilities. Gives those for `values`."""
    gaps = graph.op("IsNaN", values)
    answers = _averaged(graph, values, gaps, blanks, model) if blanks.mixture else model(values)
    if blanks.class_shares is None:
        return answers
    is_empty = graph.op("Equal", graph.row_sums(graph.cast(gaps, DOUBLE)), float(len(blanks.drawn)))
    return graph.op("Where", is_empty, blanks.class_shares, answers)
