"""Columns that steer the validation: groups, times, weights and the user's own folds."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.kinds.typed import TypedColumn
from tepal.data.structure.evidence import group_codes
from tepal.data.structure.subjects import Subjects, stems_of
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.mentions import option
from tepal.wording import counted, quoted


def _complete(typed: TypedColumn, role: str, row_numbers: Ints) -> Floats:
    if len(gaps := row_numbers[np.isnan(typed.values)]):
        raise InputError(
            f"The {option(role)} column {quoted(typed.name)} has no usable value in "
            f"{counted(len(gaps), 'row')}, first in row {gaps[0]:,}. Fill or remove those rows."
        )
    return typed.values


def _varied(typed: TypedColumn, role: str, row_numbers: Ints) -> Floats:
    values = _complete(typed, role, row_numbers)
    if values.min() == values.max():
        raise InputError(
            f"The {option(role)} column {quoted(typed.name)} has only one value, so it cannot "
            "split the rows. Name another column."
        )
    return values


def read_groups(typed: TypedColumn) -> tuple[Subjects, list[Finding]]:
    """A column with a different name in every row groups them by how the names start."""
    if len(typed.column.levels) < 2:
        raise InputError(
            f"The {option('group')} column {quoted(typed.name)} has fewer than 2 values, so it "
            "cannot split the rows. Name another column."
        )
    subjects = Subjects(typed.name, group_codes(typed.values), "named")
    if not subjects.repeated_share and (stems := next(stems_of(typed), None)):
        message = (
            f"Every row has its own {quoted(typed.name)}, so the groups are the {stems.count:,} "
            f"starts of those names, such as {quoted(stems.example_stem or '')}."
        )
        return stems, [Finding("group", message)]
    if not (gaps := int(np.isnan(typed.values).sum())):
        return subjects, []
    message = (
        f"{quoted(typed.name)} is missing in {counted(gaps, 'row')}. Each counts as a group of its "
        "own, which flatters the score if some belong together."
    )
    return subjects, [Finding("no_group", message, serious=gaps > len(typed.values) / 10)]


def read_times(typed: TypedColumn, row_numbers: Ints) -> Floats:
    if not typed.column.is_measured:
        texts = typed.bags.texts if typed.bags else typed.column.levels
        raise InputError(
            f"The {option('time')} column {quoted(typed.name)} holds text, such as "
            f"{quoted(texts[0])}. Give dates such as 2024-01-31, or numbers."
        )
    return _varied(typed, "time", row_numbers)


def read_weights(typed: TypedColumn, row_numbers: Ints) -> Floats:
    if typed.column.kind != "number":
        raise InputError(
            f"The {option('weight')} column {quoted(typed.name)} does not hold numbers. Name one "
            f"that does, or use {option('weight', 'balanced')}."
        )
    weights = _complete(typed, "weight", row_numbers)
    if len(negative := row_numbers[weights < 0]) or not weights.any():
        found = f"is negative in row {negative[0]:,}" if len(negative) else "is 0 in every row"
        raise InputError(
            f"The {option('weight')} column {quoted(typed.name)} {found}. Give weights above 0."
        )
    return weights


def read_folds(typed: TypedColumn, row_numbers: Ints) -> Ints:
    return np.unique(_varied(typed, "folds", row_numbers), return_inverse=True)[1]
