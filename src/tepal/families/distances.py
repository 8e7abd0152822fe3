"""Squared distances to stored rows, by the same arithmetic in NumPy and in ONNX."""

from collections.abc import Iterator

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


def squared_distances_graph(graph: Graph, x: str, stored: Floats) -> str:
    partial = graph.affine(x, -2 * stored.T, (stored**2).sum(1))
    return graph.op("Add", partial, graph.row_sums(graph.op("Mul", x, x)))
