"""Decide, once, what each column of a training table is."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from tepal.arrays import Floats
from tepal.table.cells import (
    Cells,
    distinct,
    holds_categories,
    holds_dates,
    holds_numbers,
    holds_text,
    sample,
    select,
)
from tepal.table.dataset import Finding
from tepal.table.dates import is_date, read_dates
from tepal.table.numbers import (
    blank_marked,
    decimal_mark,
    first_doubtful,
    parse_number,
    plain_numbers,
    read_numbers,
    usual_unit,
)
from tepal.table.schema import Column
from tepal.table.table import Table
from tepal.table.wording import counted, listed, named, quoted
from tepal.table.words import Levels, can_mean_gap, clean, is_marked, read_levels

_TRIED_CELLS = 24  # before a whole column is read as numbers or dates


@dataclass(frozen=True)
class Typed:
    """A column with its typed values."""

    column: Column
    values: Floats
    gap_marks: dict[str, int] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def name(self) -> str:
        return self.column.name


def type_column(name: str, cells: Cells, table: Table, missing: Sequence[str] | None) -> Typed:
    """`table` is asked only how it spells numbers and dates."""
    may_have_commas = table.marks == {","} or table.separator == ";" or table.stated_decimal == ","
    is_plain = holds_numbers(cells) or not may_have_commas
    if is_plain and (values := plain_numbers(cells)) is not None:
        return _finished(Typed(Column(name, "number"), values), missing)
    if holds_dates(cells):
        return _finished(Typed(Column(name, "date"), read_dates(cells).values(True)), None)
    typed = None
    if holds_text(cells) and not holds_categories(cells):
        texts = sample(cells)
        spread = chain.from_iterable(texts[start::17] for start in range(17))
        some = list(islice((text for text in spread if not _is_gap(text, missing)), _TRIED_CELLS))
        unit = usual_unit(some)
        if sum(math.isnan(parse_number(text, unit=unit)) for text in some) <= 0.8 * len(some):
            typed = _as_numbers(Column(name, "number", unit=unit), cells, texts, table, missing)
        if typed is None and sum(map(is_date, some)) * 2 > len(some):
            typed = _as_dates(name, cells, texts, table.stated_day_first, missing)
    return typed or as_categories(name, read_levels(cells, missing))


def as_categories(name: str, levels: Levels) -> Typed:
    values = np.where(levels.codes < 0, np.nan, levels.codes)
    column = Column(name, "category" if levels.names else "number", levels.names)
    return Typed(column, values, levels.gap_marks, level_findings(name, levels))


def level_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    return (*_tidying_findings(name, levels), *_gap_word_findings(name, levels))


def _gap_word_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    if not levels.gap_like:
        return ()
    message = (
        f"{named(levels.gap_like)} in {quoted(name)} is common, so it was read as a value and not "
        "as a gap. If it marks a gap, name it in --missing."
    )
    return (Finding("gap_word_kept", message),)


def _tidying_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    # Padding round every cell of a level is the file's style, not a slip.
    sizes = dict(zip(levels.names, np.bincount(levels.codes + 1)[1:].tolist(), strict=True))
    slips = [
        f"{quoted(slip)} as {quoted(home)} ({counted(count, 'row')})"
        for slip, (home, count) in levels.joined.items()
        if count < sizes[home]
    ]
    if not slips:
        return ()
    message = (
        f"In {quoted(name)}, slips of case or spacing were tidied: read {listed(slips)}. "
        "If they are different things, give them clearly different names."
    )
    return (Finding("tidied", message),)


def _is_gap(text: str, missing: Sequence[str] | None) -> bool:
    return can_mean_gap(text) or is_marked(clean(text), missing or ())


def _as_numbers(
    column: Column, cells: Cells, texts: list[str], table: Table, missing: Sequence[str] | None
) -> Typed | None:
    name, unit = column.name, column.unit
    findings = []
    decimal = decimal_mark(texts, table.stated_decimal or table.decimal)
    if decimal is None:
        doubtful = first_doubtful(texts)
        has_comma = doubtful is not None and "," in doubtful
        expects_comma = table.separator == ";" or table.marks == {","}
        decimal = "," if has_comma and expects_comma else "."
        if doubtful and (has_comma or expects_comma):
            message = (
                f"{quoted(name)} has numbers such as {quoted(doubtful)}, whose mark could be "
                f"decimal or stand between thousands. That one was read as "
                f"{parse_number(doubtful, decimal, unit):g}. Settle it with --decimal point "
                "or --decimal comma."
            )
            findings.append(Finding("number_spelling", message, serious=True))
    column = replace(column, decimal=decimal)
    typed = Typed(column, read_numbers(cells, decimal, unit), findings=tuple(findings))
    return _with_strays(typed, cells, missing)


def _as_dates(
    name: str, cells: Cells, texts: list[str], stated: bool | None, missing: Sequence[str] | None
) -> Typed | None:
    dates = read_dates(cells)
    day_first, findings = dates.proven, []
    if day_first is None and stated is not None:
        day_first = stated
    elif dates.doubtful:
        # The wrong order scatters a run of days over the year.
        spans = [np.nanmax(days) - np.nanmin(days) for days in (dates.day_first, dates.month_first)]
        monthly = all(re.match(r" *0?1\D", text) for text in texts if is_date(text))
        day_first = monthly or bool(spans[0] <= spans[1])
        message = (
            f"{quoted(name)} has dates such as {quoted(dates.doubtful)}, where the day or the "
            f"month could come first. They were read {'day' if day_first else 'month'} first. "
            "Settle it with --dates day-first or --dates month-first."
        )
        findings.append(Finding("date_spelling", message, serious=True))
    column = Column(name, "date", day_first=day_first)
    typed = Typed(column, dates.values(bool(day_first)), findings=tuple(findings))
    return _with_strays(typed, cells, missing)


def _with_strays(typed: Typed, cells: Cells, missing: Sequence[str] | None) -> Typed | None:
    """Account for the cells that could not be read, or give None if they are too many."""
    unread = np.isnan(typed.values)
    if unread.sum() == cells.null_count:
        return _finished(typed, missing)
    texts, codes = distinct(select(cells, unread))
    marks: Counter[str] = Counter()
    strays: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        (marks if _is_gap(text, missing) else strays)[clean(text)] += count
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
            "them in the file, or name marks for a gap with --missing."
        )
        findings += (Finding("stray_words", message, serious=strays.total() > len(cells) / 20),)
    return _finished(replace(typed, gap_marks=dict(marks), findings=findings), missing)


def _are_few(strays: Counter[str], values: Floats) -> bool:
    count = strays.total()
    share = count / (count + len(values))
    if len(np.unique(values[:10_000])) > 12:  # as categories, these would be of no use
        return share <= 0.2 or (share <= 0.6 and len(strays) <= 10)
    is_level = max(strays.values()) >= 5 and share > 0.03  # as in 1, 2, 3, more
    return not is_level and (share <= 0.1 or (count <= 2 and share <= 0.25))


def _finished(typed: Typed, missing: Sequence[str] | None) -> Typed:
    values, findings = typed.values, typed.findings
    blank_marked(values, missing)
    if count := int((infinite := np.isinf(values)).sum()):
        values[infinite] = np.nan
        message = f"{quoted(typed.name)} has {counted(count, 'infinite value')}, read as missing."
        findings += (Finding("infinite", message),)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    column = typed.column if math.isnan(low) else replace(typed.column, low=low, high=high)
    return replace(typed, column=column, findings=findings)
