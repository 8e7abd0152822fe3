"""A column before and after it is typed, and what numbers and dates share."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from tepal.arrays import Floats
from tepal.data.schema import Column
from tepal.findings import Finding
from tepal.io.cells import (
    Cells,
    distinct,
    holds_categories,
    holds_text,
    sample,
    select,
)
from tepal.io.numbers import (
    blank_marked,
)
from tepal.io.table import Table
from tepal.io.words import clean, is_gap
from tepal.mentions import option
from tepal.wording import counted, named, quoted

_TRIED_CELLS = 24


@dataclass(frozen=True)
class TypedColumn:
    """A column with its typed values."""

    column: Column
    values: Floats
    gap_marks: dict[str, int] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def name(self) -> str:
        return self.column.name


@dataclass(frozen=True)
class RawColumn:
    """A column whose kind is not yet decided."""

    name: str
    cells: Cells
    table: Table  # asked only how it spells numbers and dates
    missing: Sequence[str] | None

    @property
    def is_text(self) -> bool:
        return holds_text(self.cells) and not holds_categories(self.cells)

    @cached_property
    def texts(self) -> list[str]:
        return sample(self.cells)

    @cached_property
    def few_texts(self) -> list[str]:
        """A few filled cells from all over, to try a kind on before the whole column is read."""
        spread = chain.from_iterable(self.texts[start::17] for start in range(17))
        return list(islice((it for it in spread if not is_gap(it, self.missing)), _TRIED_CELLS))


def with_strays(
    typed: TypedColumn, cells: Cells, missing: Sequence[str] | None
) -> TypedColumn | None:
    """Account for the cells that could not be read, or give None if they are too many."""
    unread = np.isnan(typed.values)
    if unread.sum() == cells.null_count:
        return with_range(typed, missing)
    texts, codes = distinct(select(cells, unread))
    marks: Counter[str] = Counter()
    strays: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        (marks if is_gap(text, missing) else strays)[clean(text)] += count
    del marks[""]
    findings = typed.findings
    if unread.all() and marks:
        return None
    if strays:
        if not _are_few(strays, typed.values[~unread]):
            return None
        message = (
            f"{quoted(typed.name)} holds {typed.column.kind}s, except for "
            f"{counted(strays.total(), 'cell')} ({named(strays, 4)}), read as missing. Correct "
            f"them in the file, or name marks for a gap with {option('missing')}."
        )
        findings += (Finding("stray_words", message, serious=strays.total() > len(cells) / 20),)
    return with_range(replace(typed, gap_marks=dict(marks), findings=findings), missing)


def _are_few(strays: Counter[str], values: Floats) -> bool:
    count = strays.total()
    share = count / (count + len(values))
    if len(np.unique(values[:10_000])) > 12:  # as categories, these would be of no use
        return share <= 0.2 or (share <= 0.6 and len(strays) <= 10)
    is_level = max(strays.values()) >= 5 and share > 0.03  # as in 1, 2, 3, more
    return not is_level and (share <= 0.1 or (count <= 2 and share <= 0.25))


def with_range(typed: TypedColumn, missing: Sequence[str] | None) -> TypedColumn:
    values, findings = typed.values, typed.findings
    blank_marked(values, missing)
    if count := int((infinite := np.isinf(values)).sum()):
        values[infinite] = np.nan
        message = f"{quoted(typed.name)} has {counted(count, 'infinite value')}, read as missing."
        findings += (Finding("infinite", message),)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    column = typed.column if math.isnan(low) else replace(typed.column, low=low, high=high)
    return replace(typed, column=column, findings=findings)
