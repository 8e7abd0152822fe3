"""From typed values to the numbers that a model sees. Fitted on training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import Column
from tepal.model.graph import Graph
from tepal.preprocessing.category import MOST_INDICATORS, CategoryTransform, fit_category
from tepal.preprocessing.date import CYCLES
from tepal.preprocessing.number import NumberTransform, fit_numbers
from tepal.record.internals import Question


def encoded_width(columns: Sequence[Column]) -> int:
    """Roughly how many numbers a row becomes."""
    widths = {"number": 1, "date": 1 + len(CYCLES)}
    return sum(widths.get(c.kind) or min(len(c.levels), MOST_INDICATORS) for c in columns)


@dataclass(frozen=True)
class Preprocessor:
    blocks: list[NumberTransform | CategoryTransform]
    widths: list[int]

    def apply(self, values: Floats) -> Floats:
        return _side_by_side([block.apply(values) for block in self.blocks])

    def graph(self, graph: Graph, values: str) -> str:
        return graph.op("Concat", *(block.graph(graph, values) for block in self.blocks), axis=1)

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        """What a threshold on one preprocessed column says about the user's own column."""
        block = int(np.searchsorted(np.cumsum(self.widths), index, side="right"))
        return self.blocks[block].question(columns, index - sum(self.widths[:block]), value)


def _side_by_side(parts: list[Floats]) -> Floats:
    return np.hstack(parts) if len(parts) > 1 else parts[0]


def fit_preprocessor(
    values: Floats, labels: Ints, groups: Ints | None, columns: Sequence[Column], scale: bool | str
) -> tuple[Preprocessor, Floats]:
    """Fit the preprocessor, and give the training rows as a model should see them."""
    fitted: list[tuple[NumberTransform | CategoryTransform, Floats]] = []
    if any(column.kind != "category" for column in columns):
        numbers = fit_numbers(values, columns, scale)
        fitted.append((numbers, numbers.apply(values)))
    for source, column in enumerate(columns):
        if column.kind == "category":
            fitted.append(fit_category(values, labels, groups, source, len(column.levels)))
    parts = [part for _, part in fitted]
    preprocessor = Preprocessor([block for block, _ in fitted], [part.shape[1] for part in parts])
    return preprocessor, _side_by_side(parts)
