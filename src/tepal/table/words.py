"""Text cells: marks for a gap, slips of the keyboard, and the order of levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Ints
from tepal.table.cells import Cells, distinct

_ALWAYS_GAPS = frozenset(
    {"", "?", "??", "nan", "-nan", "nat", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
    | {"#ref!", "#name?", "#num!", "#null!", "#nv"}
)
_EVERYDAY_WORDS = frozenset({"none", "nil", "unknown", "missing"})
_MAYBE_GAPS = _EVERYDAY_WORDS | frozenset(
    {"na", "n/a", "n.a.", "n.a", "n.d.", "nd", "null", "(null)", "(blank)", "undefined"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "*"}
)
TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\x1a"))
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def clean(text: str) -> str:
    """Without the differences that a reader cannot see."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """What the spellings of one word share, whatever their case and spacing."""
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    key = unicodedata.normalize("NFKC", text).casefold().replace(" ", "").replace("−", "-")
    return key.removesuffix(".") if len(key) > 2 else key


def name_words(name: str) -> list[str]:
    """`PatientID` gives `patient` and `id`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def can_mean_gap(text: str) -> bool:
    key = text.strip().lower()
    return key in _ALWAYS_GAPS or key in _MAYBE_GAPS


def is_marked(text: str, missing: Sequence[str]) -> bool:
    """Whether a clean text is empty or one of the user's own marks for a gap."""
    return not text or any(fold(text) == fold(mark) for mark in missing)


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
        share = 0.1 if text.lower() in _EVERYDAY_WORDS else 0.5
        return text.lower() in _MAYBE_GAPS and counts[text] >= max(2, share * usual)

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
            if is_pair or key in TRUTH or _WHOLE.fullmatch(other):
                is_slip = True
            elif len(set(key)) <= 2:  # case often matters in a short code: AA, Aa and aa
                is_slip = len(others) == 1 and other.swapcase() == usual and share <= 0.1
            else:
                is_slip = is_habit or share <= 0.25 or (counts[other] == 1 and share < 1)
            if is_slip:
                slips[other] = usual
    return slips
