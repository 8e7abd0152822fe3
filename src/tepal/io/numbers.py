"""Numbers in every usual spelling."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tepal.arrays import Bools, Floats, Ints
from tepal.io.cells import (
    Cells,
    distinct,
    holds_durations,
    holds_numbers,
    holds_text,
    select,
    to_numpy,
    translated,
    undeclared,
)
from tepal.io.durations import HOURS, parse_long, parse_short, stored_hours
from tepal.io.words import clean

UNITS = (
    "mm|cm|dm|km|nm|μm|m|mg|kg|μg|g|t|ml|mL|cl|dl|l|L|ms|s|sec|min|h|hr|hrs|days?|weeks?|months?"
    "|years?|yrs?|in|ft|lbs?|oz|°C|°F|°|Hz|kHz|V|mV|W|kW|kWh|kcal|bpm|mmHg|ppm|km/h|mph|m/s"
    "|m2|cm2|mm2|m3|cm3|mg/dL|mg/dl|mg/L|mmol/L|USD|EUR|GBP|CHF"
)
_UNIT = re.compile(rf"(?<=\d) ?({UNITS})$")
_SYMBOL = re.compile(r"^([+-]?) ?(?:US|R)?[$€£¥₹] ?| ?[$€£¥₹%]$")
_UNGROUPED = re.compile(r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(
    r"([1-9]\d{0,2}(?P<mark>[., '’])(?:\d{3}(?P=mark))*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d*))?",
    re.ASCII,
)
_LIMIT = re.compile(r"([<≤>≥])=? ?(?![<≤>≥])")
_OTHER_MARK = {".": ",", ",": "."}

# How a cell is written, as bits. What that means is for its column to say.
PERCENT, SHORT_CLOCK, LONG_CLOCK, LIMIT = 1, 2, 4, 8


@dataclass(frozen=True)
class Numbers:
    values: Floats
    forms: Ints | None = None  # None if every cell is plain

    def having(self, form: int) -> Bools:
        return np.zeros(len(self.values), bool) if self.forms is None else self.forms & form > 0


def _line_of(digits: str) -> re.Pattern[str]:
    """Finds a number on a line of its own, whatever sign or unit surrounds it."""
    return re.compile(rf"^[-+−($€£¥₹<>≤≥= ]*(?:{digits})(?:[eE][+-]?\d+)?[^\d.,\n]{{0,7}}$", re.M)


_DOUBTFUL = {mark: _line_of(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}(?![eE])") for mark in ".,"}
_PROOF = {
    mark: _line_of(
        rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\deE]))[\d{other} '’\xa0\u202f]*[{mark}]\d+"
        rf"|[1-9]\d{{0,2}}(?:[{other}]\d{{3}}){{2,}}"
    )
    for mark, other in _OTHER_MARK.items()
}


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that the texts leave no doubt about."""
    lines = "\n".join(texts)
    return {mark for mark, proof in _PROOF.items() if proof.search(lines)}


def first_doubtful(texts: Iterable[str]) -> str | None:
    """A text such as `1,234`, whose mark may be decimal or stand between thousands."""
    lines = "\n".join(texts)
    found = _DOUBTFUL[","].search(lines) or _DOUBTFUL["."].search(lines)
    return found[0].strip() if found else None


def decimal_mark(texts: Sequence[str], table_mark: str | None) -> str | None:
    """The mark that a column's own cells prove, or else the one that its table does."""
    marks = proven_marks(texts)
    if marks == {","}:  # one `3,5` typed among many like `2.125` proves nothing about those
        lines = "\n".join(texts)
        if len(_PROOF[","].findall(lines)) * 5 < len(_DOUBTFUL["."].findall(lines)):
            return table_mark
    return table_mark if not marks else "." if "." in marks else ","


def usual_unit(texts: Sequence[str]) -> str:
    units = Counter(unit[1] for text in texts if (unit := _UNIT.search(_normal(text))))
    return next((unit for unit, count in units.most_common(1) if count * 2 > len(texts)), "")


def _normal(text: str) -> str:
    if text.isascii():
        return text.strip(" \t\r\n\0")
    return unicodedata.normalize("NFKC", clean(text)).replace("−", "-").replace("–", "-")


def limit_margin(limit: float) -> float:
    """`<0.5` lies this much below 0.5: too little to matter, and enough for single precision."""
    return 1e-5 * max(abs(limit), 1e-6)


def limit_text(value: float) -> str:
    """How a limit is written, from the number that it was read as."""
    below, above = (f"{value + side * limit_margin(value):.8g}" for side in (1, -1))
    if abs(value) < 2 * limit_margin(0):
        return "<0" if value < 0 else ">0"
    return f"<{below}" if len(below) <= len(above) else f">{above}"


def parse_number(text: str, decimal: str = ".", unit: str = "") -> float:
    """The number, or NaN. `decimal` matters only where the text could be read two ways."""
    return _parse(text, decimal, unit)[0]


def _parse(text: str, decimal: str, unit: str) -> tuple[float, int]:
    text = _normal(text).removeprefix("'")
    if text.endswith("+") and text[:-1].isdecimal():
        text = f">{text[:-1]}"
    if side := _LIMIT.match(text):
        limit, form = _parse(text[side.end() :], decimal, unit)
        return limit + limit_margin(limit) * (-1 if side[1] in "<≤" else 1), form | LIMIT
    form = PERCENT if "%" in text else 0
    if unit:
        text = text.removesuffix(unit).rstrip()
    if ":" in text or unit == HOURS:
        sign = -1.0 if text.startswith("-") and "d" not in text else 1.0
        for parse, clock in ((parse_short, SHORT_CLOCK), (parse_long, LONG_CLOCK)):
            if (value := parse(text[1:] if sign < 0 else text)) is not None:
                return sign * value, clock
    return _parse_digits(text, decimal), form


def _parse_digits(text: str, decimal: str) -> float:
    sign = 1.0
    if text.startswith("(") and text.endswith(")"):
        sign, text = -1.0, text[1:-1]
    text = _SYMBOL.sub(r"\1", text)
    if text.startswith(("-", "+")):
        sign, text = -1.0 if text[0] == "-" else 1.0, text[1:]
    elif text.endswith("-"):
        sign, text = -1.0, text[:-1]
    grouped = _GROUPED.fullmatch(text)
    ungrouped = _UNGROUPED.fullmatch(text)
    if grouped and not (ungrouped and grouped["mark"] == decimal):
        whole = re.sub(r"\D", "", grouped[1])
        return sign * float(f"{whole}.{grouped['fraction'] or 0}")
    if ungrouped:
        return sign * float(text.replace(",", "."))
    return sign * math.inf if text.lower() in ("inf", "infinity", "∞") else math.nan


def is_number(text: str) -> bool:
    return not math.isnan(parse_number(text, unit=usual_unit([text])))


def as_plain(cells: Cells, decimal: str = ".") -> Cells | None:
    """The column as numbers, if it is stored so or written the way a program would write it."""
    if not holds_text(cells):
        return cells if holds_numbers(cells) else None
    if decimal == ",":
        cells = translated(cells, bytes.maketrans(b",.", b".,"))
    try:
        cells.slice(0, 50).cast(pa.float64())  # a whole column is slow to fail
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def plain_numbers(cells: Cells, decimal: str = ".") -> Floats | None:
    plain = as_plain(cells, decimal)
    values: Floats | None = None if plain is None else to_numpy(plain, np.float64, np.nan)
    return values


def read_numbers(cells: Cells, decimal: str = ".", unit: str = "") -> Numbers:
    """`parse_number` for a whole column."""
    cells = undeclared(cells)
    if (plain := plain_numbers(cells, decimal)) is not None:
        return Numbers(plain)
    if holds_durations(cells):
        return Numbers(stored_hours(cells), np.full(len(cells), LONG_CLOCK))
    values = _regular_numbers(cells, decimal) if holds_text(cells) else np.full(len(cells), np.nan)
    if not (rest := np.isnan(values)).any():
        return Numbers(values)
    texts, codes = distinct(select(cells, rest))
    parsed = np.array([_parse(text, decimal, unit) for text in texts])
    values[rest] = parsed[codes, 0]
    if not parsed[:, 1].any():
        return Numbers(values)
    forms = np.zeros(len(values), np.int8)
    forms[rest] = np.where(np.isnan(parsed[:, 0]), 0, parsed[:, 1])[codes]
    return Numbers(values, forms)


def _regular_numbers(cells: Cells, decimal: str) -> Floats:
    """Arrow reads the cells that are only digits and marks, some twenty times faster."""
    other = _OTHER_MARK[decimal]
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)"
    cells = pc.ascii_trim_whitespace(cells)
    regular = pc.match_substring_regex(cells, rf"^-?{whole}([{decimal}]\d+([eE][+-]?\d+)?)?$")
    digits = pc.replace_substring(cells.filter(regular), other, "")
    if decimal != ".":
        digits = pc.replace_substring(digits, decimal, ".")
    values = np.full(len(cells), np.nan)
    values[to_numpy(regular, np.bool_)] = to_numpy(digits, np.float64)
    return values


def blank_marked(values: Floats, missing: Sequence[str] | None) -> None:
    """Turn the user's numeric marks for a gap, such as -999, into gaps."""
    for mark in missing or ():
        values[values == parse_number(mark)] = np.nan
