"""Which words of a text, or options of a list, go with each class."""

from collections.abc import Iterator

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import Bags, cells_of
from tepal.data.schema import FEWEST_ROWS, Column
from tepal.preprocessing.category import encoding_parts
from tepal.preprocessing.terms import TermCounts
from tepal.preprocessing.text import log_ratios
from tepal.record.diagnostics import shown_classes
from tepal.record.profile import TellingWord, WordSummary

_MOST_WORDS = 8  # for a class
_BY_CHANCE = 0.05  # that any word is listed for a class that it has nothing to do with


def _whole_terms(column: Column, bags: Bags, codes: Floats) -> tuple[TermCounts, list[str]]:
    """Without the runs of characters, which mean little to a reader."""
    names = column.terms or column.levels
    whole = np.flatnonzero(~column.grams) if column.terms else np.arange(len(names))
    counts = TermCounts.of(bags, len(names)).at(cells_of(codes)).of_terms(whole)
    return counts, [names[at] for at in whole.tolist()]


def likeliest_classes(column: Column, bags: Bags, codes: Floats, labels: Ints) -> Floats:
    """Each row's class by naive Bayes on other rows, as a category that stands for the column."""
    counts, members = (
        _whole_terms(column, bags, codes)[0],
        labels[:, None] == shown_classes(np.bincount(labels)),
    )
    likeliest = np.zeros(len(labels))
    for own in encoding_parts(len(labels), None):
        table = log_ratios(counts.totals((members & ~own[:, None]).astype(np.float32)))
        likeliest[own] = counts.sums(table)[own].argmax(1)
    return np.where(np.isnan(codes), np.nan, likeliest)


def _telling(
    names: list[str], inside: Floats, every: Floats, size: int, rows: int, are_pairs: bool
) -> Iterator[TellingWord]:
    """By the z-score of the log odds ratio. A pair gives way to its words, and they to it."""
    from scipy.special import ndtri

    cells = np.array([inside, size - inside, every - inside, rows - size - every + inside]) + 0.5
    scores = ([1, -1, -1, 1] @ np.log(cells)) / np.sqrt((1 / cells).sum(0))
    least, listed = -ndtri(_BY_CHANCE / max(len(names), 1)), set[str]()
    for at in np.argsort(-scores, kind="stable")[: 10 * _MOST_WORDS].tolist():
        words = names[at].split(" ") if are_pairs else [names[at]]
        is_word = any(map(str.isalnum, names[at])) or len(words) == 1
        if (
            scores[at] > least
            and inside[at] >= FEWEST_ROWS
            and is_word
            and listed.isdisjoint(words)
        ):
            listed.update(words)
            yield TellingWord(
                names[at], float(inside[at] / size), float((every[at] - inside[at]) / (rows - size))
            )


def word_summary(column: Column, bags: Bags, codes: Floats, labels: Ints) -> WordSummary:
    (counts, names), sizes = _whole_terms(column, bags, codes), np.bincount(labels)
    every, telling = counts.totals(np.ones(len(labels), np.float32)), {}
    for code in shown_classes(sizes).tolist():
        inside = counts.totals((labels == code).astype(np.float32))
        telling[code] = list(
            _telling(names, inside, every, sizes[code], len(labels), bool(column.terms))
        )[:_MOST_WORDS]
    known = len(column.levels) or int(column.words.sum())
    return WordSummary(column.kind == "list", known, telling)
