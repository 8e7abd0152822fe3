"""Cells that hold several answers, as in `Bus;Car` or `2,4`."""

import re
from collections.abc import Collection, Sequence

from tepal.io.words import can_mean_gap, clean, fold

MOST_OPTIONS = 100
_SEPARATORS = (";", "|", "\n", ",", "/", "+")
_FEWEST_COMBINATIONS = 2.0  # that an option is part of, on average
_AS_CODE = re.compile(r"[\[{](.*)[\]}]", re.DOTALL)  # as Python or JSON writes a list
_DIGITS = re.compile(r"\d+")


def split(text: str, separators: Collection[str]) -> list[str]:
    inside = _AS_CODE.fullmatch(text.strip())
    parts = [inside[1] if inside else text]
    for separator in separators:
        parts = [piece for part in parts for piece in part.split(separator)]
    options = (clean(part).strip("'\"" if inside else "") for part in parts)
    return [option for option in options if option]


def separators_among(options: Collection[str]) -> list[str]:
    """New rows may use any separator that is not part of an option."""
    together = "".join(options)
    spaces = [" "] if together.isdecimal() else []
    return [each for each in _SEPARATORS if each not in together] + spaces


def likeliest_separator(texts: Sequence[str]) -> str:
    return next((it for it in _SEPARATORS if any(it in text for text in texts)), " ")


def _are_codes(cells: list[list[str]], separator: str) -> bool:
    """Whether whole numbers are answers, and not the parts of `2,4`, `1,234`, `1/2` or `1 234`."""
    several = [list(map(int, cell)) for cell in cells if len(cell) > 1]
    if separator in "/+" or any(it != str(int(it)) for cell in cells for it in cell):
        return False
    if separator not in ", ":
        return True
    if max(map(max, several)) >= 100:
        return False
    if sum(len(cell) > 2 for cell in several) > 1:
        return True
    firsts, lasts = ({cell[at] for cell in several} for at in (0, -1))
    is_ascending = all(cell == sorted(cell) for cell in several)
    return is_ascending and len(several) >= 6 and min(len(firsts), len(lasts)) >= 3


def _are_lists(texts: Collection[str], separator: str) -> bool:
    cells = [cell for text in texts if (cell := list(map(fold, split(text, separator))))]
    options, several = {it for cell in cells for it in cell}, [it for it in cells if it[1:]]
    if len(several) < 3:
        return False
    uses = sum(len(set(cell)) for cell in cells)
    if len(options) > MOST_OPTIONS or uses < _FEWEST_COMBINATIONS * len(options):
        return False
    if sum(len(set(cell)) < len(cell) for cell in several) > 0.03 * len(several):
        return False
    # In `Paris, France` each word keeps to its place, and an answer does not.
    firsts, later = {cell[0] for cell in cells}, {it for cell in several for it in cell[1:]}
    if len(firsts & later) < len(options) / 3:
        return False
    if all(_DIGITS.fullmatch(it) for it in options):
        return _are_codes([split(text, separator) for text in texts], separator)
    is_numeric = all(re.fullmatch(r"[^\w]*\d[\d.]*\D{0,6}", it) for it in options)
    return separator != " " and not (is_numeric and separator in ",/+")


def list_separator(texts: Sequence[str]) -> str | None:
    """What stands between the answers, if these cells are lists."""
    together = "".join(texts)
    present = [each for each in (*_SEPARATORS, " ") if each in together]
    different = {text for text in set(texts) if not can_mean_gap(text)} if present else ()
    return next((each for each in present if _are_lists(different, each)), None)
