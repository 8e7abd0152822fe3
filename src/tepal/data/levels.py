"""The levels of a column of words: its gaps, its slips of the keyboard, and their order."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Ints
from tepal.io.cells import Cells, distinct
from tepal.io.words import (
    EVERYDAY_WORDS,
    MAYBE_GAPS,
    TRUTH,
    WHOLE,
    can_mean_gap,
    clean,
    fold,
    is_marked,
)

_STATE = re.compile("[A-Z]{2}")
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def in_natural_order(texts: Sequence[str]) -> list[str]:
    if all(_PLAIN.fullmatch(text) for text in texts):
        return sorted(texts, key=lambda text: (float(text), text))
    return sorted(texts)


@dataclass(frozen=True)
class Levels:
    names: tuple[str, ...]
    codes: Ints  # index into `names` for each cell, or -1 for a gap
    gap_marks: dict[str, int]  # the words read as gaps, with their counts
    gap_like: tuple[str, ...]  # the words that could have been gaps, but are too common
    joined: dict[str, tuple[str, int]]  # slip: the level it joined, and its count


def read_levels(cells: Cells, missing: Sequence[str] | None, *, tidy: bool = True) -> Levels:
    """Read a column as categories."""
    texts, codes = distinct(cells)
    cleaned = [clean(text) for text in texts] if tidy else texts
    sizes = np.bincount(codes, minlength=len(texts)).tolist()
    counts: Counter[str] = Counter()
    for text, size in zip(cleaned, sizes, strict=True):
        counts[text] += size
    gaps = _gaps_among(counts, missing) if tidy else {""}
    values = {text: size for text, size in counts.items() if text not in gaps}
    slips = _slips_among(values) if tidy else {}
    names = in_natural_order([text for text in values if text not in slips])
    index = {name: code for code, name in enumerate(names)}
    homes = [slips.get(text, text) for text in cleaned]
    return Levels(
        tuple(names),
        np.array([index.get(home, -1) for home in homes], np.intp)[codes],
        {mark: counts[mark] for mark in sorted(gaps) if mark},
        tuple(filter(can_mean_gap, names)) if tidy and missing is None else (),
        {
            text: (home, size)
            for text, home, size in zip(texts, homes, sizes, strict=True)
            if text != home and home in index
        },
    )


def _gaps_among(counts: Counter[str], missing: Sequence[str] | None) -> set[str]:
    if missing is not None:
        return {text for text in counts if is_marked(text, missing)}
    gaps = {text for text in counts if can_mean_gap(text)}
    others = [text for text in counts if text not in gaps]
    if len(others) > 1 and all(_PLAIN.fullmatch(text) for text in others):
        return gaps
    usual = float(np.median([counts[text] for text in others] or [0]))

    def is_value(text: str) -> bool:
        if text == "-" and "+" in counts:
            return True
        if text == "ND" and len(others) >= 3 and all(map(_STATE.fullmatch, others)):
            return True
        share = 0.1 if text.lower() in EVERYDAY_WORDS else 0.5
        return text.lower() in MAYBE_GAPS and counts[text] >= max(2, share * usual)

    values = {text.lower() for text in gaps if is_value(text)}
    return {text for text in gaps if text.lower() not in values}


def _slips_among(counts: dict[str, int]) -> dict[str, str]:
    spellings = defaultdict(list)
    for text in counts:
        spellings[fold(text)].append(text)
    # Where several words come in more than one case, the case is the typist's habit.
    is_habit = sum(len(texts) > 1 and len(set(key)) > 2 for key, texts in spellings.items()) > 1
    is_pair = spellings.keys() in ({"y", "n"}, {"t", "f"}, {"m", "f"})
    slips = {}
    for key, texts in spellings.items():
        usual, *others = sorted(texts, key=lambda text: (-counts[text], len(text), text))
        for other in others:
            share = counts[other] / counts[usual]
            if is_pair or key in TRUTH or WHOLE.fullmatch(other):
                is_slip = True
            elif len(set(key)) <= 2:  # case often matters in a short code: AA, Aa and aa
                is_slip = len(others) == 1 and other.swapcase() == usual and share <= 0.1
            else:
                is_slip = is_habit or share <= 0.25 or (counts[other] == 1 and share < 1)
            if is_slip:
                slips[other] = usual
    return slips


def _without_zeros(key: str) -> str:
    """What a spreadsheet makes of `00501` or `038.90`, and pandas of the range `(0.0, 10.0]`."""
    if not re.fullmatch(r"\d+(\.\d+)?", key):
        return re.sub(r"\.0(?=[,\])])", "", key)
    return (key.rstrip("0").rstrip(".") if "." in key else key).lstrip("0")


class LevelMatcher:
    """Finds a level by its text, or by another spelling that fits no other level."""

    def __init__(self, levels: Sequence[str], *, ignores_zeros: bool = True) -> None:
        self._exact = {level: code for code, level in enumerate(levels)}
        keys = [fold(clean(level)) for level in levels]
        sizes = Counter(keys)
        self._loose = {key: code for code, key in enumerate(keys) if sizes[key] == 1}
        bare = Counter(map(_without_zeros, keys))
        self._bare = {
            short: code
            for code, short in enumerate(map(_without_zeros, keys))
            if ignores_zeros and bare[short] == 1
        }
        truth = {str(TRUTH.get(key, key)): code for key, code in self._loose.items()}
        if len(levels) == 2 and truth.keys() == {"0", "1"}:
            self._loose |= truth | {word: truth[str(value)] for word, value in TRUTH.items()}

    def find(self, text: str) -> int | None:
        if (code := self._exact.get(text)) is not None:
            return code
        text = clean(text)
        key = fold(text)
        return self._exact.get(text, self._loose.get(key, self._bare.get(_without_zeros(key))))
