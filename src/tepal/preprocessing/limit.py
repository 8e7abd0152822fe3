"""Limits such as `<0.5`: beside the number, a flag for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.data.schema import Column
from tepal.model.graph import DOUBLE, Graph
from tepal.record.internals import Question


@dataclass(frozen=True)
class LimitFlags:
    source: int
    values: Floats  # as the limits are typed
    tolerances: Floats

    @classmethod
    def of(cls, source: int, column: Column) -> LimitFlags:
        from tepal.io.numbers import limit_margin, parse_number  # which loads Arrow

        values = [parse_number(text) for text in column.limits]
        return cls(source, np.array(values), np.array([limit_margin(it) / 2 for it in values]))

    def apply(self, values: Floats) -> Floats:
        return (np.abs(values[:, [self.source]] - self.values) < self.tolerances).astype(float)

    def graph(self, graph: Graph, values: str) -> str:
        distances = graph.op(
            "Abs", graph.op("Sub", graph.columns(values, [self.source]), self.values)
        )
        return graph.cast(graph.op("Less", distances, self.tolerances), DOUBLE)

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        return Question(
            columns[self.source].name, "level", level=columns[self.source].limits[index]
        )
