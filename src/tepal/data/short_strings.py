"""Tell short strings with structure, such as the cabin `C85`, from pure identifiers."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.kinds.text import as_text
from tepal.data.kinds.typed import TypedColumn
from tepal.data.schema import FEWEST_ROWS
from tepal.data.screen import has_identifier_name
from tepal.data.tokens import tokens_of
from tepal.io.words import name_words

_SAMPLED_ROWS = 5_000
_MOST_WORDS = 200
_PROSE_WORDS = 20  # so many different words that recur are language, whatever they tell
_BY_CHANCE = 1e-3


def _flags(typed: TypedColumn, rows: Ints) -> tuple[Floats, float]:
    """Word × row, for the words of letters that recur. Also the share of filled cells with one."""
    holders: dict[str, list[int]] = {}
    codes = typed.values[rows]
    for place in np.flatnonzero(~np.isnan(codes)).tolist():
        for word in dict.fromkeys(tokens_of(typed.column.levels[int(codes[place])])):
            if word[0].isalpha():
                holders.setdefault(word, []).append(place)
    common = sorted((it for it in holders.values() if len(it) >= FEWEST_ROWS), key=len)[
        -_MOST_WORDS:
    ]
    flags = np.zeros((len(common), len(rows)))
    for own, places in zip(flags, common, strict=True):
        own[places] = 1
    return flags, float(flags.any(0).sum() / max(int(np.isfinite(codes).sum()), 1))


def _tells_of_class(flags: Floats, labels: Ints) -> bool:
    """A G-test of each flag, allowing for how many there are."""
    from scipy.special import chdtrc, xlogy

    members = labels[:, None] == np.unique(labels)
    within = flags @ members
    seen = np.stack([within, members.sum(0) - within])
    expected = seen.sum(2, keepdims=True) * members.mean(0)
    statistics = 2 * xlogy(seen, seen / expected.clip(1e-12)).sum((0, 2))
    return bool(chdtrc(max(members.shape[1] - 1, 1), statistics.max()) * len(flags) < _BY_CHANCE)


def _spells_the_class(flags: Floats, labels: Ints) -> bool:
    """As in `cat_001.jpg`: nearly every row has a word that only its own class has."""
    within = flags @ (labels[:, None] == np.unique(labels))
    return bool(flags[within.max(1) >= 0.98 * within.sum(1)].any(0).mean() >= 0.95)


def as_structured(typed: TypedColumn, labels: Ints) -> TypedColumn | None:
    """A column of mostly different strings as text, if its parts or its gaps mean something."""
    levels = typed.column.levels
    if typed.column.kind != "category" or has_identifier_name(typed.name):
        return None
    rows = np.random.default_rng(0).permutation(len(labels))[:_SAMPLED_ROWS]
    (flags, covered), gaps = _flags(typed, rows), np.isnan(typed.values[rows])
    is_phrases = 2 * sum(" " in it or not it.isascii() for it in levels[:1000]) > len(levels[:1000])
    if len(levels) == len(labels) and not is_phrases and _spells_the_class(flags, labels[rows]):
        return None
    is_prose = is_phrases and len(flags) >= _PROSE_WORDS and "name" not in name_words(typed.name)
    tested = np.vstack([flags, gaps]) if covered >= 0.5 else gaps[None] * 1.0
    varied = tested[np.ptp(tested, axis=1) > 0]
    if (is_prose and covered >= 0.5) or (len(varied) and _tells_of_class(varied, labels[rows])):
        return as_text(typed.name, levels, typed.values)
    return None
