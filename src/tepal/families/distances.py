"""Squared distances to stored rows, in NumPy and in ONNX."""

from collections.abc import Iterator

import numpy as np

from tepal.arrays import Floats
from tepal.model.graph import Graph

_BLOCK_CELLS = 2_000_000


def blocks(x: Floats, stored_rows: int) -> Iterator[Floats]:
    """Slices of `x` whose matrix against the stored rows stays small."""
    step = max(1, _BLOCK_CELLS // stored_rows)
    return (x[start : start + step] for start in range(0, len(x), step))


def squared_distances(x: Floats, stored: Floats) -> Floats:
    distances: Floats = x @ (-2 * stored.T)
    distances += (stored**2).sum(1)
    distances += (x**2).sum(1, keepdims=True)
    return distances


def squared_distances_graph(graph: Graph, x: str, stored: Floats, factor: float = 1.0) -> str:
    """Times `factor`. All in one product, as each further pass over the matrix costs as much."""
    with_norm = graph.op("Concat", x, graph.row_sums(graph.op("Mul", x, x)), axis=1)
    terms = np.vstack([-2 * stored.T, np.ones(len(stored)), (stored**2).sum(1)])
    return graph.op("MatMul", graph.op("Pad", with_norm, [0, 0, 0, 1], 1.0), factor * terms)
