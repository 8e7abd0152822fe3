"""Lists of answers: a flag for each option, how many were chosen, and a flag for a gap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.data.bags import Bags, cells_of
from tepal.data.schema import Column
from tepal.model.graph import DOUBLE, Graph
from tepal.preprocessing.terms import TermCounts, sums_graph
from tepal.record.internals import Question

_PER_OPTION = 0.25  # keeps the count on the scale of the flags


@dataclass(frozen=True)
class ListTransform:
    source: int
    counts: TermCounts
    table: Floats

    def apply(self, values: Floats) -> Floats:
        codes = values[:, self.source]
        return np.column_stack([self.counts.at(cells_of(codes)).sums(self.table), np.isnan(codes)])

    def graph(self, graph: Graph, values: str) -> str:
        codes = graph.columns(values, [self.source])
        gaps = graph.cast(graph.op("IsNaN", codes), DOUBLE)
        return graph.op("Concat", sums_graph(graph, self.source, codes, self.table), gaps, axis=1)

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        column = columns[self.source]
        if index < len(column.levels):
            return Question(column.name, "has", level=column.levels[index])
        if index > len(column.levels):
            return Question(column.name, "gap")
        return Question(column.name, "at_most", threshold=value / _PER_OPTION, part="answers")


def fit_list(source: int, column: Column, bags: Bags) -> ListTransform:
    size = len(column.levels)
    table = np.column_stack([np.eye(size), np.full(size, _PER_OPTION)])
    return ListTransform(source, TermCounts.of(bags, size), table)
