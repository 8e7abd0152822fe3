"""How a model of format 1 reads numbers and dates, so that it predicts exactly as it always did.

`95%` is 95, `12:30` is 12.5, a frame's duration is in seconds, limits and whole days cannot be
read, a time is in UTC, and a file's own spelling comes before that of training.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tepal.data.kinds.date import file_order, with_serials
from tepal.data.kinds.scales import likelier
from tepal.data.kinds.typed import Reading
from tepal.data.schema import Column
from tepal.io.cells import Cells, as_texts, holds_text, sample, text_array, to_numpy, undeclared
from tepal.io.dates import read_dates, shifted
from tepal.io.numbers import blank_marked, decimal_mark, first_doubtful, read_numbers
from tepal.io.table import Table

_UNREAD = r"[<>≤≥]|\+\s*$|d.*:|\d{4}:|^[^:]*:\d\d[.,]|:\d\d,|\d ?d(ays?)?$"


def cells_at(table: Table, at: int) -> Cells:
    """Durations, periods and intervals of a frame in the form that Arrow stores them."""
    stored = (table.stored or table.columns)[at]
    if isinstance(getattr(stored.type, "value_type", stored.type), pa.BaseExtensionType):
        return text_array(as_texts(stored))
    if pa.types.is_duration(stored.type):
        return stored.cast(pa.duration("s"), safe=False).cast(pa.int64())
    return table.columns[at]


def encode_number(
    column: Column, cells: Cells, table: Table, missing: Sequence[str] | None
) -> Reading:
    texts = sample(cells)
    proven = decimal_mark(texts, None) if texts else "."
    doubtful = proven is None and first_doubtful(texts)
    decimal = proven or (doubtful and table.decimal) or column.decimal or "."
    numbers = read_numbers(cells, decimal, column.unit)
    values = numbers.values
    if doubtful:
        other = read_numbers(cells, "." if decimal == "," else ",", column.unit).values
        values = np.where(np.abs(other) < np.abs(values), likelier(column, values, other), values)
    if numbers.forms is not None and holds_text(cells := undeclared(cells)):
        is_unread = to_numpy(pc.match_substring_regex(cells, _UNREAD), np.bool_)
        values[is_unread & (numbers.forms > 0)] = np.nan
    blank_marked(values, missing)
    return Reading(values)


def encode_date(column: Column, cells: Cells, known_orders: dict[str, bool]) -> Reading:
    dates = read_dates(cells)
    values = dates.values(file_order(column, dates, known_orders))
    in_utc = values if dates.offsets is None else shifted(values, -dates.offsets)
    return Reading(with_serials(in_utc, cells))
