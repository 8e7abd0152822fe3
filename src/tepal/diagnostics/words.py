"""Which words of a text, or options of a list, go with each class."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import Bags, cells_of
from tepal.data.schema import Column
from tepal.preprocessing.category import encoding_parts
from tepal.preprocessing.terms import TermCounts
from tepal.preprocessing.text import log_ratios
from tepal.record.diagnostics import shown_classes
from tepal.record.profile import TellingWord, WordSummary

_MOST_WORDS = 7  # for a class
_BY_CHANCE = 0.05  # that any word is listed for a class that it has nothing to do with
_UNSPACED = re.compile(r"(?<=[\u2e80-\ud7ff]) (?=[\u2e80-\ud7ff])")


@dataclass(frozen=True)
class Words:
    """A column's terms without the runs of characters, which mean little to a reader."""

    column: Column
    names: list[str]
    counts: TermCounts
    labels: Ints

    @classmethod
    def of(cls, column: Column, bags: Bags, codes: Floats, labels: Ints) -> Words:
        names = column.terms or column.levels
        whole = np.flatnonzero(~column.grams) if column.terms else np.arange(len(names))
        counts = TermCounts.of(bags, len(names)).at(cells_of(codes)).of_terms(whole)
        return cls(column, [names[at] for at in whole.tolist()], counts, labels)

    def likeliest_classes(self) -> Floats:
        """Each row's class by naive Bayes on other rows: a category that stands for the column."""
        members = self.labels[:, None] == shown_classes(np.bincount(self.labels))
        likeliest = np.zeros(len(members))
        for own in encoding_parts(len(members), None):
            table = log_ratios(self.counts.totals((members & ~own[:, None]).astype(np.float32)))
            likeliest[own] = self.counts.sums(table)[own].argmax(1)
        return likeliest

    def _telling(self, code: int) -> Iterator[TellingWord]:
        """Those that pass a G-test, by the least that their odds ratio could be."""
        from scipy.special import chdtri, xlogy

        sides = np.column_stack([self.labels == code, self.labels != code])
        sizes, having = sides.sum(0), self.counts.totals(sides.astype(np.float32))
        seen = np.stack([having, sizes - having])  # with or without × word × side
        expected = (seen.sum(2, keepdims=True) * sizes / sizes.sum()).clip(1e-9)
        statistics = 2 * xlogy(seen, seen / expected).sum((0, 2))
        odds = np.log(seen[0] + 1) - np.log(seen[1] + 1)
        least = odds[:, 0] - odds[:, 1] - 3 * np.sqrt((1 / (seen + 1)).sum((0, 2)))
        is_clear = statistics > chdtri(1, 2 * _BY_CHANCE / max(len(having), 1))
        clear = np.flatnonzero(is_clear & (having[:, 0] > expected[0, :, 0]))
        listed: set[str] = set()
        for at in clear[np.argsort(-least[clear], kind="stable")].tolist():
            name = self.names[at]
            parts = name.split(" ") if self.column.terms else [name]
            if listed.isdisjoint(parts) and (len(parts) == 1 or all(map(str.isalnum, parts))):
                listed.update(parts)
                yield TellingWord(_UNSPACED.sub("", name), *(having[at] / sizes).tolist())

    def summary(self) -> WordSummary:
        codes = shown_classes(np.bincount(self.labels)).tolist()
        telling = {code: list(islice(self._telling(code), _MOST_WORDS)) for code in codes}
        known = len(self.column.levels) or int(self.column.words.sum())
        return WordSummary(self.column.kind == "list", known, telling)
