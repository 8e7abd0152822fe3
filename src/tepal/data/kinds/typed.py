"""A column before and after it is typed, and what numbers and dates share."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Literal

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import Bags
from tepal.data.schema import FEWEST_ROWS, Column, joined_marks
from tepal.findings import Finding
from tepal.io.cells import (
    Cells,
    distinct,
    holds_categories,
    holds_text,
    sample,
    select,
)
from tepal.io.dates import parse_date
from tepal.io.numbers import (
    parse_number,
    plain_numbers,
)
from tepal.io.table import Table
from tepal.io.words import clean, is_gap
from tepal.mentions import option
from tepal.options import Kind
from tepal.wording import counted, named, quoted

_TRIED_CELLS = 24
_LETTERED_CODE = re.compile(r"[A-Z]{1,2}\d{2,}(\.\d+)?")  # as `V27` among diagnoses


@dataclass(frozen=True)
class TypedColumn:
    """A column with its typed values."""

    column: Column
    values: Floats
    gap_marks: dict[str, int] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    bags: Bags | None = None

    @property
    def name(self) -> str:
        return self.column.name


def bags_of(columns: Sequence[TypedColumn]) -> dict[int, Bags]:
    return {at: typed.bags for at, typed in enumerate(columns) if typed.bags}


Oddity = Literal[
    "gap", "unseen", "infinite", "unreadable", "far", "no_word", "date_order", "decimal", "percent"
]


@dataclass(frozen=True)
class Reading:
    """A column of new rows as typed values."""

    values: Floats
    odd: dict[Oddity, Bools] = field(default_factory=dict)  # what the values alone do not show
    bags: Bags | None = None


@dataclass(frozen=True)
class RawColumn:
    """A column whose kind is not yet decided."""

    name: str
    cells: Cells
    table: Table  # asked only how it spells numbers and dates
    table_marks: tuple[str, ...] | None = None  # for a gap, as the user gives them
    own_marks: tuple[str, ...] | None = None
    stated_kind: Kind | None = None

    @property
    def missing(self) -> tuple[str, ...] | None:
        return joined_marks(self.table_marks, self.own_marks)

    @property
    def is_text(self) -> bool:
        return holds_text(self.cells) and not holds_categories(self.cells)

    @cached_property
    def plain(self) -> Floats | None:
        """The numbers, if all are written as a program would. That rules out most kinds at once."""
        return plain_numbers(self.cells)

    @cached_property
    def texts(self) -> list[str]:
        return sample(self.cells)

    @cached_property
    def few_texts(self) -> list[str]:
        """A few filled cells from all over, to try a kind on before the whole column is read."""
        spread = chain.from_iterable(self.texts[start::17] for start in range(17))
        return list(islice((it for it in spread if not is_gap(it, self.missing)), _TRIED_CELLS))


def filled_cells(cells: Cells, missing: Sequence[str] | None) -> tuple[list[str], Floats]:
    """The different texts that are no gaps, and each cell's index among them.

    They are sorted, so that an index tells nothing of the file's order.
    """
    texts, codes = distinct(cells)
    filled = sorted({text for text in texts if not is_gap(text, missing)})
    index = {text: float(at) for at, text in enumerate(filled)}
    return filled, np.array([index.get(text, math.nan) for text in texts])[codes]


def is_whole(values: Floats) -> bool:
    return not any((np.modf(part)[0] % 1 > 0).any() for part in (values[:100], values))


def rows_by_code(values: Floats, count: int) -> Ints:
    return np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=count)


def is_gap_or_mark(text: str, missing: Sequence[str] | None) -> bool:
    """Also for a marked number or date that is spelled another way."""
    return is_gap(text, missing) or any(
        parse_number(text) == parse_number(mark) or parse_date(text) == parse_date(mark)
        for mark in missing or ()
    )


def with_strays(typed: TypedColumn, raw: RawColumn) -> TypedColumn | None:
    """Account for the cells that could not be read, or give None if they are too many."""
    cells, missing, unread = raw.cells, raw.missing, np.isnan(typed.values)
    if unread.sum() == cells.null_count:
        return with_range(typed)
    texts, codes = distinct(select(cells, unread))
    marks: Counter[str] = Counter()
    strays: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        (marks if is_gap_or_mark(text, missing) else strays)[clean(text)] += count
    del marks[""]
    findings = typed.findings
    if unread.all() and (marks or strays):
        return None
    if strays:
        if not (raw.stated_kind or _are_few(strays, typed.values[~unread])):
            return None
        # A word that training often read as a gap is one in new rows too.
        usual = tuple(word for word, count in strays.most_common(10) if count >= FEWEST_ROWS)
        typed = replace(typed, column=replace(typed.column, missing=usual or None))
        message = (
            f"{quoted(typed.name)} holds {typed.column.kind}s, except for "
            f"{counted(strays.total(), 'cell')} ({named(strays, 4)}), read as missing. Correct "
            f"them in the file, or use {option('missing')} or {option('type')}."
        )
        findings += (Finding("stray_words", message, serious=strays.total() > len(cells) / 20),)
    return with_range(replace(typed, gap_marks=dict(marks), findings=findings))


def _are_few(strays: Counter[str], values: Floats) -> bool:
    count = strays.total()
    if sum(bool(_LETTERED_CODE.fullmatch(text)) for text in strays.elements()) > max(1, count / 2):
        return False
    share = count / (count + len(values))
    if len(np.unique(values[:10_000])) > 12:  # as categories, these would be of no use
        return share <= 0.2 or (share <= 0.6 and len(strays) <= 10)
    is_level = max(strays.values()) >= 5 and share > 0.03  # as in 1, 2, 3, more
    return not is_level and (share <= 0.1 or (count <= 2 and share <= 0.25))


def with_range(typed: TypedColumn) -> TypedColumn:
    values, findings = typed.values, typed.findings
    if count := int((infinite := np.isinf(values)).sum()):
        values[infinite] = np.nan
        message = f"{quoted(typed.name)} has {counted(count, 'infinite value')}, read as missing."
        findings += (Finding("infinite", message),)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    column = typed.column if math.isnan(low) else replace(typed.column, low=low, high=high)
    return replace(typed, column=column, findings=findings)
