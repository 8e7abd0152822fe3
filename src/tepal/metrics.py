"""The metrics, on weighted rows. NumPy only, since `tepal evaluate` uses them too."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.mentions import Style, spell
from tepal.options import Metric

METRICS: tuple[Metric, ...] = get_args(Metric)
RULE_METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "f1", "mcc")
TITLES: dict[Metric, str] = {
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "mcc": "Matthews correlation",
}
DOMINANT_SHARE = 0.75  # of the rows: above it, accuracy says little
LEAST_PROBABILITY = 1e-15
Z = 1.959964  # standard errors on each side of a 95% interval
_FURTHER_FIGURES = ("recall", "precision", "calibration", "cost")
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


Metrics = dict[Metric, float | None]  # None where the rows do not allow one
Estimates = dict[Metric, Interval]


@dataclass(frozen=True)
class Evaluation:
    """A saved model's metrics on labelled rows."""

    metrics: Metrics
    rows: int
    classes: list[str]
    confusion: list[list[int]]  # true × predicted, without the rows of unknown classes
    is_weighted: bool  # the metrics are; the counts never are
    unknown_classes: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    intervals: dict[str, Interval] = field(default_factory=dict)  # those that the rows allow

    @property
    def accuracy(self) -> float:
        return self.metrics["accuracy"] or 0.0

    def to_json(self, style: Style | None = None) -> dict[str, Any]:
        facts = asdict(self)
        del facts["is_weighted"]
        return {
            **facts.pop("metrics"),
            **{it: facts["intervals"].get(it, {}).get("value") for it in _FURTHER_FIGURES},
            **facts,
            "warnings": [spell(it, style) for it in self.warnings],
        }


def gain(metric: Metric, value: Any) -> Any:
    """The value with its sign set so that more is better."""
    return -value if metric == "log_loss" else value


def confusion(labels: Ints, predicted: Ints, weights: Floats, classes: int) -> Floats:
    """True × predicted class, for each leading index of `predicted` (whose last axis is rows)."""
    leading = predicted.shape[:-1]
    tables = np.arange(int(np.prod(leading))).reshape(*leading, 1)
    cells = (tables * classes + labels) * classes + predicted
    spread = np.broadcast_to(weights, cells.shape)
    counts: Any = np.bincount(cells.ravel(), spread.ravel(), tables.size * classes**2)
    return np.reshape(counts, (*leading, classes, classes))


def confusion_counts(labels: Ints, predicted: Ints, classes: int) -> Ints:
    return confusion(labels, predicted, np.ones(len(labels)), classes).astype(int)


def _ratio(above: Any, below: Any) -> Any:
    return above / np.where(below > 0, below, 1)


def from_confusion(metric: Metric, table: Floats, positive: int | None) -> Floats:
    """Without a positive class, F1 is the mean over the classes that occur."""
    right, true, said = np.einsum("...ii->...i", table), table.sum(-1), table.sum(-2)
    total = true.sum(-1)
    if metric == "accuracy":
        value = _ratio(right.sum(-1), total)
    elif metric == "balanced_accuracy":
        value = _ratio(_ratio(right, true).sum(-1), (true > 0).sum(-1))
    elif metric == "f1":
        each = _ratio(2 * right, true + said)
        mean = _ratio(each.sum(-1), (true + said > 0).sum(-1))
        value = mean if positive is None else each[..., positive]
    else:
        spreads = (total**2 - (true**2).sum(-1)) * (total**2 - (said**2).sum(-1))
        value = _ratio(right.sum(-1) * total - (true * said).sum(-1), np.sqrt(np.abs(spreads)))
    return np.asarray(value)


def placements(labels: Ints, probabilities: Floats, weights: Floats) -> Floats:
    """For each row, the share of other classes' rows that rank below it for its class.

    `probabilities` is class × row. A class's mean placement is its area under the ROC curve.
    """
    placed = np.full(len(labels), np.nan)
    for code in np.unique(labels[labels >= 0]):
        own = labels == code
        if not weights[~own].sum():
            continue
        order = np.argsort(probabilities[code, ~own])
        others = probabilities[code, ~own][order]
        below = np.cumulative_sum(weights[~own][order], dtype=float, include_initial=True)
        sides = (np.searchsorted(others, probabilities[code, own], side) for side in _SIDES)
        placed[own] = sum(below[side] for side in sides) / (2 * below[-1])
    return placed


def area_under_roc(labels: Ints, placed: Floats, weights: Floats, positive: int | None) -> float:
    """The positive class against the rest, or else the mean of each class against the rest."""
    known = ~np.isnan(placed) & (weights > 0) & (positive is None or labels == positive)
    totals = np.bincount(labels[known], weights[known])
    sums = np.bincount(labels[known], (weights * placed)[known])
    return float((sums[totals > 0] / totals[totals > 0]).mean()) if known.any() else np.nan


def compute_metrics(
    labels: Ints,
    predicted: Ints,
    probabilities: Floats,
    *,
    positive: int | None = None,
    weights: Floats | None = None,
) -> Metrics:
    """Every metric, or None where it cannot be computed. Label -1 is a class the model lacks."""
    weights = np.ones(len(labels)) if weights is None else weights
    classes = probabilities.shape[1]
    table = confusion(np.where(labels < 0, classes, labels), predicted, weights, classes + 1)
    given = np.where(labels < 0, 0, probabilities[np.arange(len(labels)), labels].astype(float))
    placed = placements(labels, probabilities.T, weights)
    values: dict[Metric, Any] = {
        **{metric: from_confusion(metric, table, positive) for metric in RULE_METRICS},
        "log_loss": np.average(-np.log(given.clip(LEAST_PROBABILITY)), weights=weights),
        "roc_auc": area_under_roc(labels, placed, weights, positive),
    }
    return {name: None if np.isnan(value) else float(value) for name, value in values.items()}


def best_guess(metric: Metric, shares: Floats, positive: int | None) -> float:
    """The most that answers which ignore the inputs can score, given the class shares."""
    present = shares[shares > 0]
    if metric == "f1" and positive is not None:
        return float(2 * shares[positive] / (1 + shares[positive]))  # by always answering it
    by_metric = {
        "accuracy": present.max(),
        "log_loss": -present @ np.log(present),
        "roc_auc": 0.5,
        "mcc": 0,
    }
    return float(by_metric.get(metric, 1 / len(present)))
