"""The data profile: what the report shows of the table itself."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints

MARGIN = 0.05  # around a chart's rows, as a share of their range
MOST_BOXES = 26  # classes in a box plot
FEW_CLASSES = 8  # charts of more classes than this carry less detail


@dataclass(frozen=True)
class Measure:
    """A number or date column. `low` to `high` leaves out values that would flatten a chart.

    Its values are stored as units, from 0 at `low` to 1 at `high`.
    """

    index: int  # among the inputs
    name: str
    is_date: bool
    low: float
    high: float
    strays: int  # values beyond that range
    distinct: int
    is_coarse: bool  # it has so few values that rows would hide each other

    def unit(self, values: Floats) -> Floats:
        """Strays land on the edge, and gaps stay gaps."""
        return np.asarray((values.clip(self.low, self.high) - self.low) / (self.high - self.low))

    def at(self, units: Floats) -> Floats:
        return self.low + units * (self.high - self.low)


@dataclass(frozen=True)
class Scatter:
    """The rows that a chart draws as points."""

    measures: list[Measure]
    row_numbers: Ints
    labels: Ints
    units: Floats  # measure × row


@dataclass(frozen=True)
class ShownRow:
    number: int
    label: int
    values: list[float | str | None]  # a category is its level, and a gap is None
    name: str | None = None  # from the column that names the rows


@dataclass(frozen=True)
class NumberSummary:
    mean: float
    deviation: float
    quartiles: list[float]  # with the least and the most


@dataclass(frozen=True)
class CategorySummary:
    levels: int
    commonest: dict[str, float]  # level: its share of the rows


@dataclass(frozen=True)
class TellingWord:
    word: str
    share: float  # of the class's rows that have it
    elsewhere: float  # of the other rows


@dataclass(frozen=True)
class WordSummary:
    """Of a text or a list."""

    is_list: bool
    words: int  # or options
    telling: dict[int, list[TellingWord]]  # by class, the most telling first


@dataclass(frozen=True)
class InputSummary:
    name: str
    is_date: bool
    gaps: int
    separation: float  # how well it alone tells the classes apart, from 0 to 1
    values: NumberSummary | CategorySummary | WordSummary | None  # None if every cell is a gap


@dataclass(frozen=True)
class Histogram:
    lefts: Floats  # as units
    rights: Floats
    counts: Ints  # bar × class
    is_by_value: bool = False  # each bar is of the one value at its middle


@dataclass(frozen=True)
class Box:
    name: str
    class_code: int  # -1 for all classes together
    spread: list[float]  # the lower whisker, the quartiles, and the upper whisker
    outliers: list[float]  # a selection, if there are many


@dataclass(frozen=True)
class BoxPlot:
    measure: Measure
    boxes: list[Box]


@dataclass(frozen=True)
class Distribution:
    measure: Measure
    histogram: Histogram
    densities: Floats  # class × evenly spaced places, margins included; each has the same area
    skewness: float


@dataclass(frozen=True)
class Outliers:
    rows: int
    by_input: Ints
    plots: list[BoxPlot]
    are_dropped: bool  # so that the plots show before and after


@dataclass(frozen=True)
class CategoryCounts:
    index: int  # among the inputs
    levels: list[str]  # the commonest
    counts: Ints  # level × class, and a last row for the other levels, if there are any
    other_levels: int


@dataclass(frozen=True)
class Correlations:
    measures: list[Measure]
    matrix: Floats


@dataclass(frozen=True)
class RowOrder:
    scatter: Scatter
    last_row: int
    class_changes: int  # between neighbouring rows


@dataclass(frozen=True)
class DataProfile:
    """Distributions and categories come most telling first, and the rest in the table's order."""

    class_counts: Ints  # before any outliers are dropped
    sampled_rows: int  # behind the charts
    inputs: list[InputSummary]
    first_rows: list[ShownRow]
    measures: int  # numbers and dates that vary
    distributions: list[Distribution]
    class_boxes: list[BoxPlot]
    outliers: Outliers
    categories: list[CategoryCounts]
    pairs: Scatter | None
    correlations: Correlations | None
    row_order: RowOrder

    @property
    def rows(self) -> int:
        return int(self.class_counts.sum())
