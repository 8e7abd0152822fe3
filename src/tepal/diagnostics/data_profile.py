"""The data profile: summaries, distributions and a few rows of the table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import Column
from tepal.diagnostics.distributions import box, distribution
from tepal.diagnostics.sample import DataSample, cross_table, scatter_of, shown_row
from tepal.diagnostics.words import Words
from tepal.record.profile import (
    FEW_CLASSES,
    MOST_BOXES,
    BoxPlot,
    CategoryCounts,
    CategorySummary,
    Correlations,
    DataProfile,
    InputSummary,
    NumberSummary,
    Outliers,
    RowOrder,
    Scatter,
    WordSummary,
)
from tepal.search.folds import sample

_FIRST_ROWS, _SHOWN_INPUTS = 5, 30
_MOST_PANELS = 12
_MOST_PAIRED = 4
_MOST_CORRELATED = 20
_MOST_LEVELS = 8
_PAIR_POINTS, _ORDER_POINTS = 500, 300


def _numbers(known: Floats) -> NumberSummary:
    size = np.abs(known).max() or 1.0  # so that squares cannot overflow
    deviation = size * (known / size).std(ddof=len(known) > 1)
    quartiles = 2 * np.quantile(known / 2, [0, 0.25, 0.5, 0.75, 1])
    return NumberSummary(float(size * (known / size).mean()), float(deviation), quartiles.tolist())


def _levels(column: Column, known: Floats, rows: int) -> CategorySummary:
    counts = np.bincount(known.astype(int), minlength=1)
    commonest = np.argsort(-counts, kind="stable")[: min(3, np.count_nonzero(counts))]
    shares = {column.levels[at]: float(counts[at] / rows) for at in commonest}
    return CategorySummary(int(np.count_nonzero(counts)), shares)


def _inputs(table: DataSample) -> Iterator[InputSummary]:
    for index, column in enumerate(table.dataset.schema.columns):
        values = np.ascontiguousarray(table.dataset.values[:, index])
        known = values[~np.isnan(values)]
        summary: NumberSummary | CategorySummary | WordSummary | None = None
        if column.kind == "category":
            summary = _levels(column, known, len(values))
        elif column.has_bags:
            summary = Words.of(
                column, table.dataset.bags[index], values, table.dataset.labels
            ).summary()
        elif len(known):
            summary = _numbers(known)
        gaps, separation = len(values) - len(known), float(table.separations[index])
        yield InputSummary(column.name, column.kind == "date", gaps, separation, summary)


def _outliers(table: DataSample, are_dropped: bool) -> Outliers:
    flags = table.dataset.outliers
    counts, kept = flags.sum(0), ~flags[table.rows].any(1)
    worst = sorted(table.measures, key=lambda measure: -counts[measure.index])[:_MOST_PANELS]
    stages: dict[str, Any] = (
        {"Before": slice(None), "After": kept} if are_dropped else {"All rows": slice(None)}
    )
    plots = []
    for measure in sorted(worst, key=lambda measure: measure.index):
        boxes = (box(name, table.values[rows, measure.index]) for name, rows in stages.items())
        plots.append(BoxPlot(measure, list(filter(None, boxes))))
    return Outliers(int(flags.any(1).sum()), counts, plots, are_dropped)


def _class_boxes(table: DataSample) -> Iterator[BoxPlot]:
    classes = table.dataset.schema.classes
    codes = np.sort(np.argsort(-np.bincount(table.labels), kind="stable")[:MOST_BOXES]).tolist()
    for measure in table.leading(_MOST_PANELS if len(codes) <= FEW_CLASSES else 4):
        values = table.values[:, measure.index]
        boxes = (box(classes[code], values[table.labels == code], code) for code in codes)
        yield BoxPlot(measure, list(filter(None, boxes)))


def _category(table: DataSample, index: int) -> CategoryCounts:
    schema = table.dataset.schema
    names = [*schema.columns[index].levels, "(missing)"]
    codes = np.nan_to_num(table.values[:, index], nan=len(names) - 1).astype(int)
    counts: Ints = cross_table(codes, table.labels, len(schema.classes))
    order = np.argsort(-counts.sum(1), kind="stable")[: np.count_nonzero(counts.sum(1))]
    common, rest = np.sort(order[:_MOST_LEVELS]), order[_MOST_LEVELS:]
    shown = np.vstack([counts[common], counts[rest].sum(0)]) if len(rest) else counts[common]
    return CategoryCounts(index, [names[code] for code in common], shown, len(rest))


def _scatter(table: DataSample, measures: int, points: int) -> Scatter:
    places = sample(np.arange(len(table.rows)), table.labels, points, 0)
    return scatter_of(table.dataset, table.leading(measures), table.rows[places])


def profile_table(table: DataSample, *, drops_outliers: bool) -> DataProfile:
    dataset, columns = table.dataset, table.dataset.schema.columns
    shown, correlated = range(min(len(columns), _SHOWN_INPUTS)), table.leading(_MOST_CORRELATED)
    categories = [index for index in table.ranking if columns[index].kind == "category"]
    return DataProfile(
        class_counts=np.bincount(dataset.labels),
        sampled_rows=len(table.rows),
        inputs=list(_inputs(table)),
        first_rows=[
            shown_row(dataset, row, shown) for row in range(len(dataset.labels))[:_FIRST_ROWS]
        ],
        measures=len(table.measures),
        distributions=[distribution(table, each) for each in table.measures[:_MOST_PANELS]],
        class_boxes=list(_class_boxes(table)),
        outliers=_outliers(table, drops_outliers),
        categories=[_category(table, index) for index in categories[:_MOST_PANELS]],
        pairs=_scatter(table, _MOST_PAIRED, _PAIR_POINTS) if len(correlated) > 1 else None,
        correlations=Correlations(correlated, table.correlations(correlated))
        if correlated[1:]
        else None,
        row_order=RowOrder(
            _scatter(table, _MOST_PANELS, _ORDER_POINTS),
            int(dataset.row_numbers[-1]),
            int(np.count_nonzero(np.diff(dataset.labels))),
        ),
    )
