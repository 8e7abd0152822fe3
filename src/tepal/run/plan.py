"""Settle everything about a run before any training: rows, folds, models and aim."""

import re
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.errors import InputError, unknown
from tepal.families.base import Shape
from tepal.families.preparation import encoded_width
from tepal.judge.choice import Aim
from tepal.search import folds as folding
from tepal.search.folds import Folds
from tepal.search.jobs import Material
from tepal.studies.models import Field, field_of
from tepal.studies.spec import RunSpec
from tepal.table.dataset import Dataset
from tepal.table.matching import LevelMatcher

_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Plan:
    """Rows are indices into the dataset."""

    spec: RunSpec
    seed: int
    used: Ints  # all but those of `--outliers drop-everywhere`
    train: Ints  # cross-validated, and trained on for the saved model
    holdout: Ints
    folds: Folds
    shape: Shape
    field: Field
    aim: Aim


def weights_of(dataset: Dataset, spec: RunSpec) -> Floats:
    if spec.weight == "balanced":
        weights: Floats = 1 / np.bincount(dataset.labels)[dataset.labels]
    else:
        weights = np.ones(len(dataset.labels)) if dataset.weights is None else dataset.weights
    return weights / weights.mean()  # type: ignore[no-any-return]


def material_of(dataset: Dataset, spec: RunSpec) -> Material:
    schema, weights = dataset.schema, weights_of(dataset, spec)
    drop = spec.outliers == "drop"
    return Material(
        dataset.values, dataset.labels, weights, schema.columns, len(schema.classes), drop
    )


def used_rows(dataset: Dataset, spec: RunSpec) -> Ints:
    dropped = dataset.outliers.any(1) & (spec.outliers == "drop-everywhere")
    return np.flatnonzero(~dropped)


def _positive(dataset: Dataset, spec: RunSpec) -> int | None:
    classes = dataset.schema.classes
    if spec.positive is not None:
        found = LevelMatcher(classes).find(spec.positive)
        if found is None:
            raise unknown("--positive class", spec.positive, classes)
        return found
    if len(classes) != 2:
        return None
    affirming = [name.casefold() in ("1", "true", "yes", "y", "positive") for name in classes]
    counts = np.bincount(dataset.labels, minlength=2)
    return affirming.index(True) if any(affirming) else int(counts[1] <= counts[0])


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


def _folds(dataset: Dataset, spec: RunSpec, rows: Ints, seed: int) -> Folds:
    if isinstance(spec.folds, list | str):
        if dataset.times is not None:
            raise InputError("--time makes its own folds. Give --folds a number, or leave one out.")
        own = isinstance(spec.folds, list)
        numbers = _listed_folds(dataset, spec.folds, rows) if own else dataset.given_folds  # type: ignore[arg-type]
        assert numbers is not None
        folds = folding.given(rows, numbers)
        if dataset.group and spec.group and dataset.units is not None and folds.part(dataset.units):
            raise InputError(
                f"The given folds put rows of one {dataset.group!r}, or repeats of one row, on "
                "both sides. Leave out --folds to keep them together, or --group to allow it."
            )
        return folds
    if spec.folds is not None and not 2 <= spec.folds <= 1000:
        raise InputError(f"--folds cannot be {spec.folds}. Give 2 to 1000, or a column's name.")
    if dataset.times is not None:
        groups = dataset.units if dataset.group else None
        return folding.in_time_order(rows, dataset.times, groups, count=spec.folds or 5)
    units = len(rows) if dataset.units is None else len(np.unique(dataset.units[rows]))
    usual = 3 if len(rows) > 10_000 or (spec.effort == "quick" and len(rows) > 500) else 5
    count = spec.folds or max(2, min(usual, units, len(rows) // 2))
    repeats = 3 if len(rows) < 250 else 2 if len(rows) < 750 else 1
    repeats = {"quick": 1, "normal": repeats, "thorough": repeats + (len(rows) < 2000)}[spec.effort]
    repeats = spec.repeats or max(1, min(repeats, 20 // count))
    return folding.stratified(
        rows, dataset.labels, dataset.units, count=count, repeats=repeats, seed=seed
    )


def make_plan(dataset: Dataset, spec: RunSpec, seed: int) -> Plan:
    used = train = used_rows(dataset, spec)
    holdout = used[:0]
    if spec.holdout and len(used):
        facts = (dataset.labels, dataset.units, dataset.times)
        train, holdout = folding.hold_out(
            used, *facts, share=spec.holdout, stratify=spec.stratify, seed=seed
        )
    if len(train) < _FEWEST_ROWS or len(np.unique(dataset.labels[train])) < 2:
        raise InputError(
            f"Only {len(train)} rows are left to train on, and at least {_FEWEST_ROWS} rows of two "
            "classes are needed. Add rows, or set fewer aside with --holdout or --outliers."
        )
    schema = dataset.schema
    shape = Shape(len(train), encoded_width(schema.columns), len(schema.classes), spec.effort)
    aim = Aim(spec.metric, _positive(dataset, spec), spec.calibrate)
    folds = _folds(dataset, spec, train, seed)
    return Plan(spec, seed, used, train, holdout, folds, shape, field_of(spec, shape), aim)
