"""Columns of numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from tepal.arrays import Bools
from tepal.data.kinds.gap_codes import without_gap_codes
from tepal.data.kinds.scales import likelier, on_scale, with_scale
from tepal.data.kinds.typed import (
    Oddity,
    RawColumn,
    Reading,
    TypedColumn,
    is_whole,
    with_range,
    with_strays,
)
from tepal.data.schema import Column
from tepal.findings import Finding
from tepal.io.cells import Cells, holds_durations, holds_numbers, sample, select
from tepal.io.dates import date_of_number, date_text
from tepal.io.numbers import (
    LIMIT,
    blank_marked,
    decimal_mark,
    first_doubtful,
    limit_text,
    parse_number,
    read_numbers,
    usual_unit,
)
from tepal.io.table import Table
from tepal.mentions import option
from tepal.wording import counted, named, quoted

_MOST_LIMITS = 4
_SERIALS = (36_500, 50_000)  # about the years 2000 to 2036


def infer(raw: RawColumn) -> TypedColumn | None:
    typed = _read(raw)
    if typed and not raw.stated_kind:
        typed = replace(typed, findings=(*typed.findings, *_serial_findings(typed)))
    return without_gap_codes(typed) if typed and raw.own_marks is None else typed


def _serial_findings(typed: TypedColumn) -> list[Finding]:
    low, high = typed.column.low or 0, typed.column.high or 0
    if not _SERIALS[0] < low < high < _SERIALS[1] or not is_whole(typed.values):
        return []
    message = (
        f"{quoted(typed.name)} was read as numbers, but could be a spreadsheet's dates from "
        f"{date_text(date_of_number(low))} on. If so, use {option('type', 'COLUMN=date')}."
    )
    return [Finding("date_spelling", message)]


def _read(raw: RawColumn) -> TypedColumn | None:
    table = raw.table
    may_have_commas = table.marks == {","} or table.separator == ";" or table.stated_decimal == ","
    is_plain = holds_numbers(raw.cells) or not may_have_commas
    if is_plain and (values := raw.plain) is not None:
        blank_marked(values, raw.missing)
        return with_range(TypedColumn(Column(raw.name, "number"), values))
    if not (raw.is_text or raw.stated_kind or holds_durations(raw.cells)):
        return None
    unit = usual_unit(raw.few_texts)
    unread = sum(math.isnan(parse_number(text, unit=unit)) for text in raw.few_texts)
    return _from_text(raw, unit) if raw.stated_kind or unread <= 0.8 * len(raw.few_texts) else None


def _from_text(raw: RawColumn, unit: str) -> TypedColumn | None:
    name, texts, table = raw.name, raw.texts, raw.table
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
                "decimal or stand between thousands. That one was read as "
                f"{parse_number(doubtful, decimal, unit):g}. Settle it with "
                f"{option('decimal', 'point')} or {option('decimal', 'comma')}, or with "
                f"{option('type')} if it is a list."
            )
            findings.append(Finding("number_spelling", message, serious=True))
    is_spelled = "," in (table.stated_decimal, decimal) or any("," in text for text in texts)
    numbers = read_numbers(raw.cells, decimal, unit)
    blank_marked(numbers.values, raw.missing)
    mark: Literal[".", ","] = "," if decimal == "," else "."
    column = Column(name, "number", decimal=mark if is_spelled else "", unit=unit)
    values = numbers.values
    if numbers.forms is not None:
        column = with_scale(column, numbers)
        values = on_scale(column, numbers)[0]
    typed = with_strays(TypedColumn(column, values, findings=tuple(findings)), raw)
    return typed and _with_limits(typed, numbers.having(LIMIT), raw)


def _with_limits(typed: TypedColumn, is_limit: Bools, raw: RawColumn) -> TypedColumn | None:
    """Limits with no exact number beside them are the names of ranges."""
    if not is_limit.any():
        return typed
    if np.isnan(typed.values[~is_limit]).all() and not raw.stated_kind:
        return None
    values, counts = np.unique(
        typed.values[is_limit & np.isfinite(typed.values)], return_counts=True
    )
    limits = tuple(
        map(limit_text, values[np.argsort(-counts, kind="stable")[:_MOST_LIMITS]].tolist())
    )
    message = (
        f"{quoted(typed.name)} has a limit, such as {named(limits)}, in "
        f"{counted(int(counts.sum()), 'row')}. Each was read as that number, with its side. "
        f"{option('missing', 'COLUMN=MARK')} makes one a gap."
    )
    column = replace(typed.column, limits=limits)
    return replace(typed, column=column, findings=(*typed.findings, Finding("limits", message)))


def encode(column: Column, cells: Cells, table: Table, missing: Sequence[str] | None) -> Reading:
    """Training's spelling settles `1,234`. Only where it had none do the other cells."""
    texts, odd = sample(cells), dict[Oddity, Bools]()
    doubtful = first_doubtful(texts) if texts else None
    theirs = decimal_mark(texts, None) if texts else None
    if doubtful and not theirs:
        theirs = table.decimal or ("," if table.separator == ";" and "," in doubtful else None)
    decimal = column.decimal or theirs or "."
    numbers = read_numbers(cells, decimal, column.unit)
    if doubtful:
        # `1.234` is not 1234 where only the first could have come from this column.
        values, (floor, ceiling) = numbers.values, column.usual_range
        is_contradicted = theirs not in (None, decimal)
        rows = ((values < floor) | (values > ceiling) | is_contradicted) & ~np.isnan(values)
        ours = values[rows]
        other = read_numbers(
            select(cells, rows), "." if decimal == "," else ",", column.unit
        ).values
        chosen = likelier(column, ours, other)
        values[rows] = np.where(is_contradicted | (np.abs(other) < np.abs(ours)), chosen, ours)
        if is_contradicted:
            odd["decimal"] = rows.copy()
            odd["decimal"][rows] = likelier(column, other, ours) != chosen
    blank_marked(numbers.values, missing)
    values, unsure = on_scale(column, numbers)
    return Reading(values, odd if unsure is None else odd | {"percent": unsure})
