"""Numbers in every usual spelling."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tepal.arrays import Floats
from tepal.io.cells import (
    Cells,
    cell_text,
    distinct,
    holds_numbers,
    holds_text,
    select,
    to_numpy,
    translated,
    undeclared,
)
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
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?", re.ASCII)
_OTHER_MARK = {".": ",", ",": "."}


def _line_of(digits: str) -> re.Pattern[str]:
    """Finds a number on a line of its own, whatever sign or unit surrounds it."""
    return re.compile(rf"^[-+−($€£¥₹ ]*(?:{digits})(?:[eE][+-]?\d+)?[^\d.,\n]{{0,7}}$", re.M)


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


def parse_number(text: str, decimal: str = ".", unit: str = "") -> float:
    """The number, or NaN. `decimal` matters only where the text could be read two ways."""
    text = _normal(text).removeprefix("'")
    if unit:
        text = text.removesuffix(unit).rstrip()
    sign = 1.0
    if text.startswith("(") and text.endswith(")"):
        sign, text = -1.0, text[1:-1]
    text = _SYMBOL.sub(r"\1", text)
    if text.startswith(("-", "+")):
        sign, text = -1.0 if text[0] == "-" else 1.0, text[1:]
    elif text.endswith("-"):
        sign, text = -1.0, text[:-1]
    if clock := _CLOCK.fullmatch(text):
        return sign * (int(clock[1]) + int(clock[2]) / 60 + float(clock[3] or 0) / 3600)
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


def read_numbers(cells: Cells, decimal: str = ".", unit: str = "") -> Floats:
    """`parse_number` for a whole column."""
    if isinstance(cells, list):
        return np.array([_number_of(cell, decimal, unit) for cell in cells], np.float64)
    cells = undeclared(cells)
    if (plain := plain_numbers(cells, decimal)) is not None:
        return plain
    values = _regular_numbers(cells, decimal) if holds_text(cells) else np.full(len(cells), np.nan)
    if (rest := np.isnan(values)).any():
        texts, codes = distinct(select(cells, rest))
        values[rest] = np.array([parse_number(text, decimal, unit) for text in texts])[codes]
    return values


def _number_of(cell: object, decimal: str, unit: str) -> float:
    return cell if isinstance(cell, float) else parse_number(cell_text(cell), decimal, unit)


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
