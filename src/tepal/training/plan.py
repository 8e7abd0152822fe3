"""Settle everything about a run before any training: rows, folds, models and objective."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import without_texts
from tepal.data.dataset import Dataset
from tepal.decision.aim import aim_of, positive_of
from tepal.errors import InputError
from tepal.execution.jobs import TrainingData
from tepal.families.base import MOST_JUDGED_ROWS, Shape
from tepal.mentions import option
from tepal.options import RunOptions
from tepal.preprocessing.curve import curve_in
from tepal.preprocessing.preprocessor import encoded_width
from tepal.search import folds as folding
from tepal.search.folds import Folds
from tepal.selection.tuning import Objective
from tepal.training.model_set import ModelSet, model_set_of

_FEWEST_ROWS = 4
_FIVE_FOLDS_UP_TO = {"quick": 500, "normal": 2000, "thorough": 10_000}  # rows
_ONE_MORE_REPEAT_BELOW = {"quick": (), "normal": (200,), "thorough": (250, 750, 2000)}
_MOST_REPEATED_CELLS = 5000  # at normal effort
_CELLS_A_SECOND = 20_000  # that a full search gets through, roughly
_JUDGED_A_SECOND, _FEWEST_JUDGED = 1000, 5000  # rows, so that judging leaves time to train
# With this many rows, groups and rows of each class, one split says as much as several folds.
_MANY_ROWS, _MANY_GROUPS, _MANY_OF_A_CLASS = 300_000, 10_000, 1000
_MOST_SPLIT_ROWS = 400_000


@dataclass(frozen=True)
class Plan:
    """Rows are indices into the dataset."""

    dataset: Dataset
    options: RunOptions
    seed: int
    used: Ints  # all but those of `--outliers drop-everywhere`
    train: Ints  # cross-validated, and trained on for the saved model
    holdout: Ints
    folds: Folds
    shape: Shape
    models: ModelSet
    objective: Objective
    curve: tuple[int, ...] = ()

    @cached_property
    def data(self) -> TrainingData:
        dataset, schema = self.dataset, self.dataset.schema
        return TrainingData(
            dataset.values,
            dataset.labels,
            _weights(dataset, self.options),
            schema.columns,
            len(schema.classes),
            dataset.fold_groups,
            bags=without_texts(dataset.bags),
            drop_outliers=self.options.outliers == "drop",
            most_inputs=self.most_inputs,
            curve=self.curve,
        )

    @property
    def most_inputs(self) -> int | None:
        """None unless the limit leaves some out."""
        most = self.options.max_inputs
        return most if most and most < len(self.dataset.schema.columns) else None

    def class_counts(self, rows: Ints) -> list[int]:
        return list(np.bincount(self.dataset.labels[rows], minlength=self.shape.classes).tolist())


def _weights(dataset: Dataset, options: RunOptions) -> Floats:
    if options.weight == "balanced":
        weights: Floats = 1 / np.bincount(dataset.labels)[dataset.labels]
    else:
        weights = np.ones(len(dataset.labels)) if dataset.weights is None else dataset.weights
    return weights / weights.mean()


def used_rows(dataset: Dataset, options: RunOptions) -> Ints:
    dropped = dataset.outliers.any(1) & (options.outliers == "drop-everywhere")
    return np.flatnonzero(~dropped)


def _listed_folds(dataset: Dataset, listed: list[list[int | str]], rows: Ints) -> Ints:
    numbers = np.full(len(dataset.labels), -1)
    for fold, items in enumerate(listed):
        for item in items:
            if not (
                span := re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", str(item).replace(" ", ""))
            ):
                raise InputError(
                    f'`folds` cannot hold {item!r}. Give row numbers or spans like "1-17".'
                )
            start, end = np.searchsorted(
                dataset.row_numbers, [int(span[1]), int(span[2] or span[1]) + 1]
            )
            if (numbers[start:end] >= 0).any():
                raise InputError(
                    f"`folds` gives a row of {item!r} twice. Put each row in one fold."
                )
            numbers[start:end] = fold
    if len(absent := dataset.row_numbers[rows[numbers[rows] < 0]]):
        raise InputError(f"`folds` leaves out row {absent[0]}. Put each row in one fold.")
    return numbers


def _folds(dataset: Dataset, options: RunOptions, rows: Ints, seed: int) -> Folds:
    if isinstance(options.folds, list | str):
        if dataset.times is not None:
            raise InputError(
                f"{option('time')} makes its own folds. Give {option('folds')} a number, or leave "
                "one out."
            )
        own = isinstance(options.folds, list)
        numbers = _listed_folds(dataset, options.folds, rows) if own else dataset.given_folds  # type: ignore[arg-type]
        assert numbers is not None
        folds = folding.given(rows, numbers)
        if (
            dataset.group
            and options.group
            and dataset.fold_groups is not None
            and folds.splits_a_group(dataset.fold_groups)
        ):
            raise InputError(
                f"The given folds put rows of one {dataset.group!r}, or repeats of one row, on "
                f"both sides. Leave out {option('folds')} to keep them together, or "
                f"{option('group')} to allow it."
            )
        return folds
    if options.folds is not None and not 2 <= options.folds <= 1000:
        raise InputError(
            f"{option('folds')} cannot be {options.folds}. Give 2 to 1000, or a column's name."
        )
    if dataset.times is not None:
        groups = dataset.fold_groups if dataset.group else None
        return folding.in_time_order(rows, dataset.times, groups, count=options.folds or 5)
    units = len(rows) if dataset.fold_groups is None else len(np.unique(dataset.fold_groups[rows]))
    counts = np.bincount(dataset.labels[rows])
    is_vast = len(rows) >= _MANY_ROWS and units >= _MANY_GROUPS and counts.min() >= _MANY_OF_A_CLASS
    if is_vast and not (options.folds or options.repeats or options.effort == "thorough"):
        return folding.one_split(rows, dataset.labels, dataset.fold_groups, _MOST_SPLIT_ROWS, seed)
    usual = 5 if len(rows) <= _FIVE_FOLDS_UP_TO[options.effort] else 3
    count = options.folds or max(2, min(usual, units, len(rows) // 2))
    count = min(count, units) if dataset.is_detected else count
    repeats = 1 + sum(len(rows) < most for most in _ONE_MORE_REPEAT_BELOW[options.effort])
    if options.effort == "normal" and len(rows) * dataset.values.shape[1] > _MOST_REPEATED_CELLS:
        repeats = 1
    repeats = options.repeats or max(1, min(repeats, 20 // count))
    return folding.stratified(
        rows, dataset.labels, dataset.fold_groups, count=count, repeats=repeats, seed=seed
    )


def make_plan(dataset: Dataset, options: RunOptions, seed: int) -> Plan:
    used = train = used_rows(dataset, options)
    holdout = used[:0]
    if options.holdout and len(used):
        facts = (dataset.labels, dataset.fold_groups, dataset.times)
        train, holdout = folding.hold_out(
            used, *facts, share=options.holdout, stratify=options.stratify, seed=seed
        )
    if len(train) < _FEWEST_ROWS or len(np.unique(dataset.labels[train])) < 2:
        raise InputError(
            f"Only {len(train)} rows are left to train on, and at least {_FEWEST_ROWS} rows of two "
            f"classes are needed. Add rows, or set fewer aside with {option('holdout')} or "
            f"{option('outliers')}."
        )
    schema = dataset.schema
    classes, has_text = len(schema.classes), any(it.kind == "text" for it in schema.columns)
    curve = () if options.max_inputs else curve_in(dataset.values, schema.columns)
    width = encoded_width(schema.columns, classes)
    seconds = options.time_limit or np.inf
    shape = Shape(
        len(train),
        width,
        classes,
        options.effort,
        has_text,
        has_curve=bool(curve),
        is_hurried=len(train) * width > _CELLS_A_SECOND * seconds,
        judged_rows=int(np.clip(_JUDGED_A_SECOND * seconds, _FEWEST_JUDGED, MOST_JUDGED_ROWS)),
    )
    counts = np.bincount(dataset.labels[used], minlength=classes).tolist()
    aim_of(options, schema.classes, counts)  # so that a wrong one costs no training
    positive = positive_of(options.positive, schema.classes, counts)
    objective = Objective(options.metric, positive, options.calibrate)
    kept_share = min((options.max_inputs or np.inf) / len(schema.columns), 1)
    fitted_shape = replace(shape, width=max(round(shape.width * kept_share), 1))
    folds, models = _folds(dataset, options, train, seed), model_set_of(options, fitted_shape)
    return Plan(
        dataset, options, seed, used, train, holdout, folds, shape, models, objective, curve
    )
