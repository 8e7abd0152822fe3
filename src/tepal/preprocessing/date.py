"""Dates: beside the number of days, their place in the day, the week and the year."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import Column
from tepal.model.graph import Graph

CYCLES = {"time of day": 1.0, "day of the week": 7.0, "day of the year": 365.25}
_TO_MONDAY = 3.0  # 1 January 1970 was a Thursday


@dataclass(frozen=True)
class Cycles:
    """Appends a column for each cycle of each date."""

    dates: Ints
    periods: Floats  # one for each entry of `dates`

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Cycles:
        dates = np.repeat(np.flatnonzero([it.kind == "date" for it in columns]), len(CYCLES))
        return cls(dates, np.resize(list(CYCLES.values()), len(dates)))

    @property
    def meanings(self) -> list[tuple[int, str]]:
        """For each appended column, its date and the name of its cycle."""
        return list(zip(self.dates.tolist(), cycle(CYCLES)))

    def apply(self, x: Floats) -> Floats:
        if not len(self.dates):
            return x
        days = x[:, self.dates] + _TO_MONDAY
        return np.hstack([x, days - np.floor(days / self.periods) * self.periods])

    def graph(self, graph: Graph, x: str) -> str:
        if not len(self.dates):
            return x
        days = graph.op("Add", graph.columns(x, self.dates), _TO_MONDAY)
        whole = graph.op("Floor", graph.op("Div", days, self.periods))
        phases = graph.op("Sub", days, graph.op("Mul", whole, self.periods))
        return graph.op("Concat", x, phases, axis=1)
