"""From out-of-fold predictions: confusion matrices, curves, reliability and the hard rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.diagnostics.sample import DataSample, shown_row
from tepal.metrics import area_under_roc, confusion_counts, placements
from tepal.record.comparison import OutOfFoldPredictions
from tepal.record.diagnostics import (
    ClassCurves,
    Curve,
    HardRow,
    HardRows,
    Performance,
    Reliability,
    shown_classes,
)
from tepal.selection.ensemble import Ensemble
from tepal.training.final import FinalModel

_MOST_CELLS = 1_000_000
_BLOCK_ROWS = 4000
_FINEST_POINTS = 400
_POINTS_IN_A_CHART, _POINTS_IN_A_CURVE = 700, 90
_MOST_HARD_ROWS, _SHOWN_INPUTS = 15, 4


@dataclass(frozen=True)
class Predictions:
    """From the first repeat, so that each row counts once."""

    rows: Ints
    labels: Ints
    predicted: Ints
    probabilities: Floats


def scored_places(final: FinalModel) -> Ints:
    shape = final.plan.shape
    return final.places(min(shape.judged_rows, _MOST_CELLS // shape.classes))


def predictions_of(final: FinalModel, ensemble: Ensemble, places: Ints) -> Predictions:
    blocks = np.array_split(places, 1 + len(places) // _BLOCK_ROWS)
    probabilities = np.vstack([final.out_of_fold(ensemble, block)[0] for block in blocks])
    rows = final.plan.folds.rows[places]
    labels = final.plan.dataset.labels[rows]
    return Predictions(rows, labels, ensemble.predict(probabilities), probabilities)


def _curve(x: Floats, y: Floats, area: float, points: int) -> Curve:
    """With at most that many points, which keep its shape (after Visvalingam)."""
    way = np.append([0], np.cumsum(np.hypot(np.diff(x), np.diff(y))))
    evenly = np.searchsorted(way, np.linspace(0, way[-1], _FINEST_POINTS)).clip(0, len(way) - 1)
    kept = np.union1d(evenly, [len(way) - 1])
    while (excess := len(kept) - points) > 0:
        dx, dy = np.diff(x[kept]), np.diff(y[kept])
        bends = np.abs(dx[:-1] * dy[1:] - dy[:-1] * dx[1:])[::2]  # never two neighbours at once
        kept = np.delete(kept, 1 + 2 * np.argsort(bends)[: min(excess, 1 + len(bends) * 2 // 3)])
    return Curve(x[kept].round(3).tolist(), y[kept].round(3).tolist(), area)


def _class_curves(held_out: Predictions, code: int, roc_area: float, points: int) -> ClassCurves:
    order = np.argsort(-held_out.probabilities[:, code])
    ends = np.flatnonzero(np.diff(held_out.probabilities[order, code], append=-1))
    hits = np.cumsum(held_out.labels[order] == code)[ends]
    precision = hits / (ends + 1)
    false_rate, recall = (np.append([0], each / each[-1]) for each in (ends + 1 - hits, hits))
    average_precision = float(np.diff(recall) @ precision)
    return ClassCurves(
        _curve(false_rate, recall, roc_area, points),
        _curve(recall, np.append(precision[0], precision), average_precision, points),
    )


def _curves(held_out: Predictions, counts: Ints) -> dict[int, ClassCurves]:
    codes = [code for code in shown_classes(counts).tolist() if 0 < counts[code] < counts.sum()]
    labels, ones = held_out.labels, np.ones(len(held_out.labels))
    placed = placements(labels, held_out.probabilities.T, ones)
    points = min(_POINTS_IN_A_CHART // max(len(codes), 1), _POINTS_IN_A_CURVE)
    return {
        code: _class_curves(held_out, code, area_under_roc(labels, placed, ones, code), points)
        for code in codes
    }


def _reliability(held_out: Predictions, positive: int | None) -> Reliability:
    """Of the positive class, or else of whichever class was predicted."""
    answers = held_out.predicted if positive is None else np.full(len(held_out.rows), positive)
    stated = held_out.probabilities[np.arange(len(answers)), answers]
    count = 5 if len(stated) < 400 else 10
    bins = np.unique((stated * count).astype(int).clip(0, count - 1), return_inverse=True)[1]
    rows = np.bincount(bins)
    means = [np.bincount(bins, each) / rows for each in (stated, answers == held_out.labels)]
    return Reliability(means[0].tolist(), means[1].tolist(), rows.tolist())


def performance_of(
    held_out: Predictions, positive: int | None, plane_points: Sequence[Ints]
) -> Performance:
    counts = confusion_counts(held_out.labels, held_out.predicted, held_out.probabilities.shape[1])
    return Performance(
        counts,
        _curves(held_out, counts.sum(1)),
        _reliability(held_out, positive),
        [held_out.predicted[places].tolist() for places in plane_points],
    )


def hard_rows(table: DataSample, rows: Ints, held_out: OutOfFoldPredictions) -> HardRows:
    """The worst few, with their cells. `rows` are those of `held_out`, in the table."""
    hard, inputs, worst = held_out.hard, table.ranking[:_SHOWN_INPUTS], []
    assert hard
    for at, place in enumerate(hard.places[:_MOST_HARD_ROWS].tolist()):
        row = shown_row(table.dataset, rows[place], inputs)
        belief = float(held_out.probabilities[0, place, row.label])
        worst.append(HardRow(row, int(hard.taken_for[at]), int(hard.models_wrong[at]), belief))
    return HardRows(len(hard.places), hard.missed_classes, hard.models, inputs, worst)
