"""Texts: weighted terms for the sparse model, and a dense summary for every other family.

The summary is a cross-fitted naive Bayes score for each class, the text's length, flags for a few
telling words, and a flag for a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import Bags, cells_of
from tepal.data.schema import FEWEST_ROWS, Column
from tepal.model.graph import DOUBLE, Graph
from tepal.preprocessing.category import MOST_INDICATORS, encoding_parts
from tepal.preprocessing.terms import TermCounts, as_saved, sums_graph
from tepal.record.internals import Question

FLAGS = 6
_FLAGGED_AMONG = 2000  # of the commonest terms
_MOST_WEIGHTS = 8_000_000  # terms × classes
GRAM_WEIGHT = 0.4  # a word has many runs of characters, which together should count about as much
_LEAST_SQUARE = 1e-12
_PRIOR_ROWS = 3.0


@dataclass(frozen=True)
class WeightedText:
    """One text input under TF-IDF."""

    source: int
    counts: TermCounts
    weights: Floats  # by term; 0 for one that the training rows have too seldom

    def table(self, coefficients: Floats) -> Floats:
        """What `projected` sums, for term × output coefficients."""
        return as_saved(np.column_stack([coefficients * self.weights[:, None], self.weights**2]))

    def projected_graph(self, graph: Graph, codes: str, table: Floats) -> str:
        sums, last = sums_graph(graph, self.source, codes, table), table.shape[1] - 1
        length = graph.op("Sqrt", graph.op("Max", graph.columns(sums, [last]), _LEAST_SQUARE))
        return graph.op("Div", graph.columns(sums, np.arange(last)), length)


def lengths_of(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares.clip(_LEAST_SQUARE)))


def projected(counts: TermCounts, table: Floats) -> Floats:
    """Each cell's TF-IDF vector, of length 1, times the coefficients in `table`."""
    sums = counts.sums(table)
    return sums[:, :-1] / lengths_of(sums[:, -1:])


def weigh_text(
    values: Floats, classes: int, source: int, column: Column, bags: Bags
) -> WeightedText:
    counts = TermCounts.of(bags, len(column.terms))
    rows = np.bincount(
        cells_of(values[:, source]) % (len(bags.sizes) + 1), minlength=len(bags.sizes) + 1
    )
    frequencies = counts.totals(rows.astype(np.float32))
    rarity = 1 + np.log((1 + len(values)) / (1 + frequencies.clip(max=len(values))))
    weights = rarity * (frequencies >= FEWEST_ROWS) * np.where(column.grams, GRAM_WEIGHT, 1)
    weights[_MOST_WEIGHTS // classes :] = 0
    return WeightedText(source, counts, weights.astype(np.float64))


def log_ratios(by_class: Floats) -> Floats:
    """Term × class: the log of how much likelier a term is in a class than in the others."""
    shares = (by_class.sum(0) + 1e-9) / (by_class.sum() + 1e-9 * by_class.shape[1])
    own = (by_class + _PRIOR_ROWS * shares) / (by_class.sum(1, keepdims=True) + _PRIOR_ROWS)
    return np.asarray(np.log(own / shares) - np.log((1 - own).clip(1e-9) / (1 - shares).clip(1e-9)))


@dataclass(frozen=True)
class TextSummary:
    text: WeightedText
    scores: Floats  # a table for `projected`
    words: Floats  # term × (is a word, then each flag)
    flagged: Ints
    low: Floats  # this and the rest are of the scores and the length in training
    high: Floats
    mean: Floats
    spread: Floats

    def apply(self, values: Floats) -> Floats:
        codes = values[:, self.text.source]
        counts = self.text.counts.at(cells_of(codes))
        return self.joined(
            projected(counts, self.scores),
            counts.sums(self.words).astype(np.float64),
            np.isnan(codes),
        )

    def joined(self, scores: Floats, words: Floats, gaps: Bools) -> Floats:
        raw = np.hstack([scores, np.log(words[:, :1] + 1)])
        scaled = (raw.clip(self.low, self.high) - self.mean) / self.spread
        scaled[gaps] = 0  # a blank is not the shortest text, but an unknown one
        return np.column_stack([scaled, words[:, 1:], gaps])

    def graph(self, graph: Graph, values: str) -> str:
        op, codes = graph.op, graph.columns(values, [self.text.source])
        scores = self.text.projected_graph(graph, codes, self.scores)
        count = sums_graph(graph, self.text.source, codes, self.words[:, :1])
        raw = op("Concat", scores, op("Log", op("Add", count, 1.0)), axis=1)
        raw, gaps = op("Min", op("Max", raw, self.low), self.high), op("IsNaN", codes)
        parts = [op("Where", gaps, 0.0, op("Div", op("Sub", raw, self.mean), self.spread))]
        if len(self.flagged):
            parts.append(sums_graph(graph, self.text.source, codes, self.words[:, 1:]))
        return op("Concat", *parts, graph.cast(gaps, DOUBLE), axis=1)

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        column, flag = columns[self.text.source], index - len(self.mean)
        if flag >= len(self.flagged):
            return Question(column.name, "gap")
        if flag >= 0:
            return Question(column.name, "has", level=column.terms[self.flagged[flag]])
        if flag < -1:
            return Question(column.name, "at_most", threshold=value, part="score of its words")
        words = float(np.expm1(value * self.spread[index] + self.mean[index]))
        return Question(column.name, "at_most", threshold=words, part="known words")


def _telling(by_class: Floats, is_word: Bools) -> Ints:
    """By chi-square."""
    seen = by_class[:_FLAGGED_AMONG] * is_word[:_FLAGGED_AMONG, None]
    expected = np.outer(seen.sum(1), seen.sum(0)) / max(seen.sum(), 1)
    statistics = ((seen - expected) ** 2 / expected.clip(1e-9)).sum(1)
    best = np.argsort(-statistics, kind="stable")[:FLAGS]
    return np.asarray(best[statistics[best] > 0])


def summarise_text(
    text: WeightedText, column: Column, values: Floats, labels: Ints, groups: Ints | None
) -> tuple[TextSummary, Floats]:
    codes, sizes = values[:, text.source], np.bincount(labels)
    counts, order = text.counts.at(cells_of(codes)), np.argsort(-sizes, kind="stable")
    count = min(int(np.count_nonzero(sizes)), MOST_INDICATORS + 1)
    # With very many classes, the last column stands for all the small ones.
    members = np.argsort(order)[labels].clip(max=count - 1)[:, None] == np.arange(max(count, 2))
    shown = 1 if count <= 2 else min(count, MOST_INDICATORS)
    is_known = text.weights > 0

    def totals(rows: Bools) -> Floats:
        return counts.totals(rows.astype(np.float32)) * is_known[:, None]

    by_class, crossed = totals(members), np.empty((len(labels), shown))
    for own in encoding_parts(len(labels), groups):
        others = by_class - totals(members & own[:, None])
        crossed[own] = projected(counts, text.table(log_ratios(others)[:, :shown]))[own]
    is_word = is_known & column.words
    flagged = _telling(by_class, is_word)
    words = np.column_stack([is_word, np.arange(len(is_word))[:, None] == flagged]).astype(
        np.float32
    )
    found, gaps = counts.sums(words).astype(np.float64), np.isnan(codes)
    filled = np.hstack([crossed, np.log(found[:, :1] + 1)])[~gaps if not gaps.all() else gaps]
    scores, spread = text.table(log_ratios(by_class)[:, :shown]), filled.std(0)
    summary = TextSummary(
        text,
        scores,
        words,
        flagged,
        filled.min(0),
        filled.max(0),
        filled.mean(0),
        np.where(spread > 1e-6, spread, 1),
    )
    return summary, summary.joined(crossed, found, gaps)
