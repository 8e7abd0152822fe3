"""Score a model's answers against the classes that a table gives."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.levels import LevelMatcher
from tepal.data.matching import target_position
from tepal.data.schema import Schema, joined_marks
from tepal.errors import InputError
from tepal.io.cells import distinct
from tepal.io.numbers import read_numbers
from tepal.io.table import Table
from tepal.io.words import clean, is_gap
from tepal.metrics import Evaluation, evaluation_of
from tepal.wording import counted, named, quoted

_UNKNOWN, _NO_CLASS = -1, -2


def _weights(table: Table, column: str | None) -> Floats:
    at = table.find(column) if column else None
    if at is None:
        return np.full(len(table), np.nan)
    values = read_numbers(table.columns[at], table.decimal or ".").values
    return np.where(np.isfinite(values), values, np.nan)


def evaluate_parts(
    parts: Iterable[tuple[Table, Floats, Ints]],
    schema: Schema,
    positive: str | None,
    weight: str | None = None,
) -> Evaluation:
    """Each part is a table with the probabilities and the labels predicted for it.

    `weight` is "balanced", or a column, which the table may lack.
    """
    matcher = LevelMatcher(schema.classes)
    marks = joined_marks(schema.missing, schema.target_missing)
    strangers: Counter[str] = Counter()
    pieces = []
    for table, probabilities, predicted in parts:
        texts, codes = distinct(table.columns[target_position(table, schema)])
        found = []
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            label = matcher.find(text)
            if label is None:
                label = _NO_CLASS if is_gap(text, marks) else _UNKNOWN
            if label == _UNKNOWN:
                strangers[clean(text)] += count
            found.append(label)
        pieces.append(
            (np.array(found, np.intp)[codes], predicted, probabilities, _weights(table, weight))
        )
    labels, predicted, probabilities, weights = (
        np.concatenate(it) for it in zip(*pieces, strict=True)
    )
    scored = labels != _NO_CLASS
    if not scored.any():
        raise InputError(
            f"No row has a class in {quoted(schema.target)}, so there is nothing to score. "
            "Fill it in, or use `tepal predict`."
        )
    warnings = []
    if blank := int((~scored).sum()):
        warnings.append(f"Left out {counted(blank, 'row')} with no class.")
    if strangers:
        warnings.append(
            f"The model does not know the class of {counted(strangers.total(), 'row')} "
            f"({named(strangers)}). Each counts as an error."
        )
    if weight == "balanced":
        weights = 1 / np.bincount(labels - _NO_CLASS)[labels - _NO_CLASS]
    is_weighted = bool(weight and (weights[scored] >= 0).all() and weights[scored].any())
    if weight and not is_weighted:
        warnings.append(
            f"It has no {quoted(weight)} of 0 or more for each row, so rows count equally."
        )
    evaluation = evaluation_of(
        labels[scored],
        predicted[scored],
        probabilities[scored],
        schema.classes,
        positive=None if positive is None else matcher.find(positive),
        weights=weights[scored] if is_weighted else None,
    )
    return replace(evaluation, unknown_classes=dict(strangers), warnings=warnings)
