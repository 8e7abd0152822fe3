"""Columns that would be useless or misleading as inputs."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.kinds.typed import TypedColumn, is_whole
from tepal.data.schema import FEWEST_ROWS
from tepal.io import limits
from tepal.io.words import can_mean_gap, name_words

EMPTY = "is empty"
CONSTANT = "has one value"
ROW_NUMBER = "numbers the rows"
IDENTIFIER = "looks like an identifier"
FREE_TEXT = f"is text with no word that occurs in {FEWEST_ROWS} rows"
INDEX = "is the index of a frame"
TOO_MANY_LEVELS = f"has more than {limits.MOST_LEVELS:,} categories"
CLASS_COPY = "is the class under other names"
CLASS_FLAG = "spells out the class, together with other flags"
CLASS_COPIES = (CLASS_COPY, CLASS_FLAG)
SUBJECT = "names a subject or batch"
TIME = "orders the rows in time"

_NUMBERED_THINGS = frozenset(
    {"subject", "patient", "participant", "person", "individual", "animal", "specimen", "sample"}
    | {"batch", "lot", "plate", "session", "user", "customer", "client", "account", "speaker"}
    | {"row", "record", "case", "serial", "order", "invoice", "ticket"}
)
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_NUMBER_WORDS = {"number", "no", "nr", "num", "code", "key", "index", "#"}
_COUNTER_NAMES = {"index", "idx", "row", "rownames", "rowid", "no", "nr", "#", "unnamed 0", "obs"}


def has_identifier_name(name: str) -> bool:
    words = name_words(name)
    if _ID_WORDS.intersection(words[:1] + words[-1:]) or " ".join(words) in _COUNTER_NAMES:
        return True
    if len(words) == 1 and words[0].removesuffix("id") in _NUMBERED_THINGS:
        return words[0].endswith("id")
    return len(words) > 1 and words[-1] in _NUMBER_WORDS and words[-2] in _NUMBERED_THINGS


def reason_to_drop(typed: TypedColumn, labels: Ints, *, is_unnamed_first: bool) -> str | None:
    gaps = np.isnan(typed.values)
    values = typed.values[~gaps] if gaps.any() else typed.values
    if not len(values):
        return EMPTY
    if values.min() == values.max():
        # A tick or a blank is a yes or a no, but a constant with a few holes is a constant.
        return CONSTANT if gaps.mean() < 0.05 else None
    if typed.column.kind == "category":
        reason = _category_reason(typed, values)
    elif typed.column.kind == "text" and typed.column.grams.all():
        reason = FREE_TEXT
    elif typed.column.kind == "number" and is_whole(values):
        reason = _number_reason(typed.name, values, is_unnamed_first)
    else:
        reason = None
    return reason or (CLASS_COPY if is_class_copy(typed.values, labels) else None)


def _category_reason(typed: TypedColumn, codes: Floats) -> str | None:
    levels = typed.column.levels
    counts = np.bincount(codes.astype(np.intp), minlength=len(levels))
    real = [at for at, level in enumerate(levels[:2_000]) if not can_mean_gap(level)]
    if not real:
        return None
    rows = len(codes) - sum(counts[:2_000]) + sum(counts[real])
    variety = len(levels) / rows
    is_named = has_identifier_name(typed.name)
    if (variety >= 0.9 and rows >= 8) or (variety > (0.3 if is_named else 0.6) and rows >= 30):
        return IDENTIFIER
    return TOO_MANY_LEVELS if len(levels) > limits.MOST_LEVELS else None


def _number_reason(name: str, values: Floats, is_unnamed_first: bool) -> str | None:
    rows, span = len(values), float(values.max()) - float(values.min())
    is_named = has_identifier_name(name)
    if rows < 5 or span > 1e19 or (span + 1 < 0.9 * rows and not (is_named or is_unnamed_first)):
        return None
    size = len(np.unique(values))
    steps = np.diff(values)
    if (np.abs(steps) == 1).mean() >= 0.9 and (size == rows or (is_named and size >= 20)):
        return ROW_NUMBER
    # Measurements packed this closely would coincide now and then.
    if size == rows and rows**2 / (2 * span) >= 10:
        return ROW_NUMBER if (steps > 0).all() else IDENTIFIER
    if is_named and (size == rows or (size >= 20 and size > 0.3 * rows)):
        return IDENTIFIER
    is_issued_in_turn = size > 0.8 * rows and (steps > 0).mean() > 0.7 and rows >= 20
    if is_unnamed_first and is_issued_in_turn and np.median(values) >= 100_000:
        return IDENTIFIER
    return None


def is_class_copy(values: Floats, labels: Ints) -> bool:
    """Whether values and classes pair off exactly."""
    classes = int(labels.max()) + 1
    if len(np.unique(values[: 4 * classes + 20])) > classes + 1:
        return False
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    value_of = np.full(classes, np.nan)
    value_of[labels] = values
    is_paired = not np.isnan(value_of).any() and len(np.unique(value_of)) == classes
    return bool(is_paired and known.mean() > 0.5 and (value_of[labels] == values).all())
