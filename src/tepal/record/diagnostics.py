"""Model diagnostics: how each model errs, and what the chosen one depends on."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import Interval
from tepal.operating_point import OperatingPoint
from tepal.options import Metric
from tepal.reasons import Reason
from tepal.record.internals import Internals
from tepal.record.profile import Measure, Scatter, ShownRow

MOST_CLASSES = 50

# The rows behind a network's validation curve.
Monitored = Literal["validation", "unseen", "training", "fold"]


def shown_classes(counts: Ints) -> Ints:
    """The codes of the largest classes, in order."""
    return np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])


@dataclass(frozen=True)
class Curve:
    """Enough points to keep its shape, and the area under all of them."""

    x: list[float]
    y: list[float]
    area: float


@dataclass(frozen=True)
class ClassCurves:
    """One class against the rest."""

    roc: Curve
    precision_recall: Curve


@dataclass(frozen=True)
class Reliability:
    """Rows binned by the probability stated for an answer."""

    stated: list[float]
    observed: list[float]
    rows: list[int]


@dataclass(frozen=True)
class Performance:
    """From one model's out-of-fold predictions in the first repeat."""

    confusion: Ints
    curves: dict[int, ClassCurves]  # for the shown classes that the rows hold
    reliability: Reliability
    in_planes: list[list[int]]  # its prediction for each point of each plane


@dataclass(frozen=True)
class Holdout:
    accuracy: float
    confusion: Ints


@dataclass(frozen=True)
class Example:
    row_number: int
    label: int
    predicted: int
    probabilities: list[float]


@dataclass(frozen=True)
class Refit:
    """From fitting one model once more."""

    rows: int
    is_sample: bool
    training_accuracy: float
    held_out_accuracy: float  # cross-validated; for a sample, of this same fit
    holdout: Holdout | None  # only from a fit on all the training rows
    regions: list[Ints]  # for each plane, up × across classes
    examples: list[Example]  # the first and the last row
    internals: Internals | None
    monitored: Monitored | None


@dataclass(frozen=True)
class PermutationImportance:
    scored_rows: int
    sampled_rows: int | None  # that the model trained on, if they were a sample
    inputs: list[str]
    rises: Floats  # in log loss, when each input is shuffled
    errors: Floats  # standard errors


@dataclass(frozen=True)
class LearningCurve:
    metric: Metric
    scored_rows: int
    sizes: list[int]
    scores: Floats
    bounds: Floats  # size × the ends of a 95% interval
    last_gain_error: float
    stand_ins: list[str]  # the members that stood for an ensemble, if not all did


@dataclass(frozen=True)
class HardRow:
    row: ShownRow
    taken_for: int
    models_wrong: int
    probability: float  # that the chosen model gave to its class


@dataclass(frozen=True)
class HardRows:
    """Rows that most models get wrong, and whose class the chosen one finds unlikely."""

    count: int
    missed_classes: list[int]  # most of whose rows are wrong, which says nothing of any one
    models: int
    inputs: list[int]  # whose values are shown
    worst: list[HardRow]


@dataclass(frozen=True)
class InputEffect:
    """Partial dependence: the mean probabilities, when every row is given each value in turn."""

    name: str
    measure: Measure | None  # None for a category
    values: list[float] | list[str]
    probabilities: Floats  # value × class


@dataclass(frozen=True)
class Subgroup:
    column: str
    values: str | list[float] | None  # a level, the ends of a range, or None for a gap
    is_date: bool
    rows: int
    score: Interval
    elsewhere: float


@dataclass(frozen=True)
class Subgroups:
    """Those in which the chosen model does clearly worse: by accuracy, or by a class's recall."""

    examined: int
    recall_of: int | None
    point: OperatingPoint | None  # that gave the answers
    worse: list[Subgroup]


@dataclass(frozen=True)
class InputSelection:
    """The chosen model on more and on fewer inputs, and the folds' choices."""

    scored_rows: int
    sizes: list[int]
    losses: Floats
    errors: Floats  # standard errors
    folds: int
    times_chosen: dict[str, int]


@dataclass(frozen=True)
class ChosenModelDiagnostics:
    importance: PermutationImportance | Reason
    learning_curve: LearningCurve | Reason
    hard_rows: HardRows
    effects: list[InputEffect] = field(default_factory=list)
    subgroups: Subgroups | None = None
    input_selection: InputSelection | Reason | None = None


@dataclass(frozen=True)
class Diagnostics:
    scored_rows: int  # behind each `Performance`
    inputs: int
    planes: list[Scatter]
    performance: dict[str, Performance]  # by model
    refits: dict[str, Refit | Reason]
    chosen: ChosenModelDiagnostics | None  # only for the run whose model is saved
