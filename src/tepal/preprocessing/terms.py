"""Sums over the terms of a cell, in NumPy and in the graph. Texts and lists are built on these."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import Bags, Ragged
from tepal.model.graph import DOUBLE, INT64, Graph, terms_input


@dataclass(frozen=True)
class TermCounts:
    """A cell × term matrix, held as two sparse factors."""

    units: Any
    terms: Any

    @classmethod
    def of(cls, bags: Bags, width: int) -> TermCounts:
        """With an empty cell at the end."""
        units = Ragged(np.append(bags.units.sizes, [0]), bags.units.items)
        return cls(units.matrix(len(bags.terms.sizes)), bags.terms.matrix(width))

    def at(self, cells: Ints) -> TermCounts:
        units = self.units[cells]
        used = np.flatnonzero(np.bincount(units.indices, minlength=1))
        return TermCounts(units[:, used], self.terms[used])

    def of_terms(self, chosen: Ints) -> TermCounts:
        return TermCounts(self.units, self.terms[:, chosen])

    def sums(self, table: Floats) -> Floats:
        """For each cell, the sum of its terms' entries."""
        return np.asarray(self.units @ (self.terms @ table))

    def totals(self, by_cell: Floats) -> Floats:
        """For each term, the sum of its cells' entries."""
        return np.asarray(self.terms.T @ (self.units.T @ by_cell))


def as_saved(table: Floats) -> Floats:
    """Rounded as the graph stores it, which halves the file."""
    return table.astype(np.float32).astype(np.float64)


def sums_graph(graph: Graph, source: int, codes: str, table: Floats) -> str:
    """`TermCounts.sums` for each row. `codes` is the row × 1 typed values of that input."""
    # Terms come commonest first, so a table often ends in zeros, which one row can stand for.
    size = int(np.flatnonzero(table.any(axis=1)).max(initial=-1)) + 1
    stored = np.pad(table[:size], ((1, 1), (0, 0))).astype(np.float32)
    entries = graph.op("Gather", stored, graph.op("Min", terms_input(source), np.int64(size + 1)))
    by_cell = graph.op("ReduceSum", graph.cast(entries, DOUBLE), [1], keepdims=0)
    gaps = graph.op("IsNaN", codes)
    cells = graph.cast(graph.op("Where", gaps, 0.0, codes), INT64)
    return graph.op("Where", gaps, 0.0, graph.op("GatherND", by_cell, cells))
