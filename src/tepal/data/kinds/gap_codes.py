"""Numbers such as 99 or -999 that stand for a gap, where they lie far off their column's scale."""

import re
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.data.kinds.typed import TypedColumn, with_range
from tepal.data.schema import joined_marks
from tepal.findings import Finding
from tepal.io.cells import cell_text
from tepal.mentions import option
from tepal.wording import counted, listed, quoted

_CODE = re.compile(r"-?(9+[6-9]|88+|77+|666+)(\.9)?|-[789]")
_SPANS = 2  # how far from the other values a code lies, in their range
_MOST_CODES = 8  # at each end


def _is_code_like(value: float) -> bool:
    return bool(_CODE.fullmatch(cell_text(float(value))))


def _codes_among(values: Floats) -> list[float]:
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends = [
        next(
            (at for at, it in enumerate(side[:_MOST_CODES].tolist()) if not _is_code_like(it)),
            _MOST_CODES,
        )
        for side in (levels, levels[::-1])
    ]
    first, after = ends[0], len(levels) - ends[1]
    rest = levels[first:after]
    if len(rest) < 2:
        return []
    reach = _SPANS * (rest[-1] - rest[0])
    is_scale = len(rest) <= 11 and reach <= 10 * _SPANS
    are_prices = (rest % 10 >= 8.9).mean() > 0.5
    sure, far = list[float](), list[float]()
    for at in [*range(first), *range(after, len(levels))]:
        level, is_repeated = float(levels[at]), counts[at] > 1
        if level < 0 <= rest[0] and (is_repeated or level <= -99):
            sure.append(level)
        elif level < rest[0] - reach or (level > rest[-1] + reach and not are_prices):
            (sure if is_repeated or is_scale or abs(level) > 100 else far).append(level)
    return sorted(sure + far) if sure else []  # a lone 98 is an outlier, but beside 99s a code


def without_gap_codes(typed: TypedColumn) -> TypedColumn:
    column = typed.column
    ends = [end for end in (column.low, column.high) if end is not None]
    if not any(map(_is_code_like, ends)) or not (codes := _codes_among(typed.values)):
        return typed
    marks, is_code = tuple(map(cell_text, codes)), np.isin(typed.values, codes)
    column = replace(column, missing=joined_marks(column.missing, marks))
    typed = with_range(
        replace(typed, column=column, values=np.where(is_code, np.nan, typed.values))
    )
    message = (
        f"In {quoted(column.name)}, whose other values run from {typed.column.low:g} to "
        f"{typed.column.high:g}, {listed(marks)} {'was' if len(marks) == 1 else 'were'} read as "
        f"missing ({counted(int(is_code.sum()), 'row')}). "
        f"{option('missing', 'COLUMN=')} keeps every number."
    )
    return replace(typed, findings=(*typed.findings, Finding("placeholder", message)))
