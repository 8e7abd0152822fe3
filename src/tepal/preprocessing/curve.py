"""Columns that are one curve, such as a spectrum: a row's shape may say more than its level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import Column
from tepal.model.graph import DOUBLE, Graph

# With how each is named beside a column.
CURVE_FORMS = {
    "standardised": "standardised within the row's curve",
    "differenced": "less the curve's previous point",
}
_FEWEST_POINTS = 12
_MOST_ROWS = 500
_NEIGHBOURLY = 0.5  # the rank correlation of one point with the next
_LARGEST = 1e100  # squares must stay finite
_SMALLEST = 1e-30  # onnxruntime drops the addition of what single precision takes for zero
_FLAT = 1e-9  # a spread this small beside the row's level is rounding


def curve_in(values: Floats, columns: Sequence[Column]) -> tuple[int, ...]:
    """The longest run of numbers that each follow the last closely, if it is long enough."""
    numbers = np.flatnonzero([column.kind == "number" for column in columns])
    if len(numbers) < _FEWEST_POINTS:
        return ()
    sample = values[:: 1 + len(values) // _MOST_ROWS, numbers]
    ranks = np.zeros(sample.shape)
    for at, own in enumerate(sample.T):
        if (known := ~np.isnan(own)).any():
            places = np.searchsorted(np.sort(own[known]), own[known])
            ranks[known, at] = places - places.mean()
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
    is_break = (ranks[:, 1:] * ranks[:, :-1]).sum(0) < _NEIGHBOURLY
    # A curve may turn sharply here and there, so a lone break within it does not end it.
    padded = np.concatenate([[True], is_break, [True]])
    is_end = is_break & (padded[:-2] | padded[2:])
    longest = max(np.split(np.arange(len(numbers)), np.flatnonzero(is_end) + 1), key=len)
    is_curve = len(longest) >= _FEWEST_POINTS and is_break[longest[:-1]].mean() <= 0.1
    return tuple(numbers[longest].tolist()) if is_curve else ()


@dataclass(frozen=True)
class Curve:
    """Rewrites the curve's columns of a row from that row alone. Gaps stay gaps."""

    form: str
    sources: Ints
    width: int  # of the typed values

    @classmethod
    def of(cls, form: str, found: Sequence[int], columns: Sequence[Column]) -> Curve:
        """Where none was found, a form that was asked for applies to all the numbers."""
        sources = found or [at for at, column in enumerate(columns) if column.kind == "number"]
        if len(sources) < 2:
            raise ValueError("`curve` needs at least two columns of numbers")
        return cls(form, np.array(sources), len(columns))

    def part(self, source: int, part: str) -> str:
        """What a model sees of that column, for a coefficient's or a rule's name."""
        return ": ".join(filter(None, (CURVE_FORMS[self.form] * (source in self.sources), part)))

    @property
    def _previous(self) -> Ints:
        return np.arange(-1, len(self.sources) - 1).clip(0)

    def apply(self, values: Floats) -> Floats:
        x, values = values[:, self.sources].clip(-_LARGEST, _LARGEST), values.copy()
        if self.form == "differenced":
            values[:, self.sources] = x - x[:, self._previous]
            return values
        known = ~np.isnan(x)
        count = known.sum(1, keepdims=True).clip(1)
        level = np.nansum(x, 1, keepdims=True) / count
        spread = np.sqrt(np.nansum((x - level) ** 2, 1, keepdims=True) / count)
        values[:, self.sources] = (x - level) / (spread + _FLAT * np.abs(level) + _SMALLEST)
        return values

    def graph(self, graph: Graph, values: str) -> str:
        x = graph.columns(values, self.sources)
        gaps = graph.op("IsNaN", x)
        x = graph.op("Where", gaps, np.nan, graph.op("Clip", x, -_LARGEST, _LARGEST))
        if self.form == "differenced":
            shaped = graph.op("Sub", x, graph.columns(x, self._previous))
        else:
            count = graph.op("Max", graph.row_sums(graph.cast(graph.op("Not", gaps), DOUBLE)), 1.0)

            def mean(of: str) -> str:
                return graph.op("Div", graph.row_sums(graph.op("Where", gaps, 0.0, of)), count)

            centred = graph.op("Sub", x, level := mean(x))
            spread = graph.op("Sqrt", mean(graph.op("Mul", centred, centred)))
            least = graph.op("Add", graph.op("Mul", graph.op("Abs", level), _FLAT), _SMALLEST)
            shaped = graph.op("Div", centred, graph.op("Add", spread, least))
        order = np.arange(self.width)
        order[self.sources] = self.width + np.arange(len(self.sources))
        return graph.columns(graph.op("Concat", values, shaped, axis=1), order)
