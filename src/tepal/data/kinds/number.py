"""Columns of numbers."""

import math
from collections.abc import Sequence

import numpy as np

from tepal.arrays import Floats
from tepal.data.kinds.typed import RawColumn, TypedColumn, with_range, with_strays
from tepal.data.schema import Column
from tepal.findings import Finding
from tepal.io.cells import Cells, holds_numbers, sample
from tepal.io.numbers import (
    blank_marked,
    decimal_mark,
    first_doubtful,
    parse_number,
    plain_numbers,
    read_numbers,
    usual_unit,
)
from tepal.io.table import Table
from tepal.mentions import option
from tepal.wording import quoted


def infer(raw: RawColumn) -> TypedColumn | None:
    table = raw.table
    may_have_commas = table.marks == {","} or table.separator == ";" or table.stated_decimal == ","
    is_plain = holds_numbers(raw.cells) or not may_have_commas
    if is_plain and (values := plain_numbers(raw.cells)) is not None:
        return with_range(TypedColumn(Column(raw.name, "number"), values), raw.missing)
    if not raw.is_text:
        return None
    unit = usual_unit(raw.few_texts)
    unread = sum(math.isnan(parse_number(text, unit=unit)) for text in raw.few_texts)
    return _from_text(raw, unit) if unread <= 0.8 * len(raw.few_texts) else None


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
                f"{option('decimal', 'point')} or {option('decimal', 'comma')}."
            )
            findings.append(Finding("number_spelling", message, serious=True))
    column = Column(name, "number", decimal=decimal, unit=unit)
    typed = TypedColumn(column, read_numbers(raw.cells, decimal, unit), findings=tuple(findings))
    return with_strays(typed, raw.cells, raw.missing)


def encode(column: Column, cells: Cells, table: Table, missing: Sequence[str] | None) -> Floats:
    texts = sample(cells)
    proven = decimal_mark(texts, None) if texts else "."
    doubtful = proven is None and first_doubtful(texts)
    decimal = proven or (doubtful and table.decimal) or column.decimal
    values = read_numbers(cells, decimal, column.unit)
    if doubtful:
        # `1.234` is not 1234 where only the first could have come from this column.
        floor, ceiling = column.usual_range
        other = read_numbers(cells, "." if decimal == "," else ",", column.unit)
        fits, is_far = (other >= floor) & (other <= ceiling), (values < floor) | (values > ceiling)
        values = np.where(is_far & fits & (np.abs(other) < np.abs(values)), other, values)
    blank_marked(values, missing)
    return values
