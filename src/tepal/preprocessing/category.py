"""Categories: one-hot indicators and, with many levels, cross-fitted target encoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.schema import Column
from tepal.model.graph import INT64, Graph
from tepal.record.internals import Question

MOST_INDICATORS = 24  # a category with more levels also gets its levels' class shares
_ENCODING_FOLDS = 5
_PRIOR_ROWS = 5


@dataclass(frozen=True)
class CategoryTransform:
    """A row of numbers for each level, after one for an unseen level and one for a gap."""

    source: int
    table: Floats
    flagged: Ints  # the table's row that each indicator column stands for

    def apply(self, values: Floats) -> Floats:
        return self.table[_slots(values[:, self.source])]

    def graph(self, graph: Graph, values: str) -> str:
        codes = graph.columns(values, self.source)
        slots = graph.op("Add", graph.op("Where", graph.op("IsNaN", codes), -2.0, codes), 2.0)
        return graph.op("Gather", self.table, graph.cast(slots, INT64))

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        column = columns[self.source]
        if index >= len(self.flagged):
            return Question(
                column.name, "at_most", threshold=value, part="class share of its level"
            )
        if slot := self.flagged[index]:
            return Question(column.name, "level", level=column.levels[slot - 2])
        return Question(column.name, "gap")


def _slots(codes: Floats) -> Ints:
    return np.nan_to_num(codes, nan=-2).astype(np.int64) + 2


def encoding_parts(rows: int, groups: Ints | None) -> Bools:
    """Part × row. What encodes a training row must see neither its own class nor its group's."""
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    parts = np.random.default_rng(0).permutation(units.max() + 1)[units] % _ENCODING_FOLDS
    return np.asarray(parts == np.arange(_ENCODING_FOLDS)[:, None])


def fit_category(
    values: Floats, labels: Ints, groups: Ints | None, source: int, levels: int
) -> tuple[CategoryTransform, Floats]:
    slots, size = _slots(values[:, source]), levels + 2
    counts = np.bincount(slots, minlength=size)
    flagged = np.sort(
        np.argsort(-counts, kind="stable")[: min(MOST_INDICATORS, (counts > 0).sum())]
    )
    table = (np.arange(size)[:, None] == flagged).astype(float)
    if (counts > 0).sum() <= MOST_INDICATORS:
        return CategoryTransform(source, table, flagged), table[slots]
    shares = np.bincount(labels) / len(labels)
    shown = np.argsort(-shares, kind="stable")[: min(len(shares) - 1, MOST_INDICATORS) or 1]
    hits, prior = labels[:, None] == shown, shares[shown]
    unit = np.sqrt(prior * (1 - prior)) / 3 + 1e-9

    def level_shares(rows: Any) -> Floats:
        sums = np.stack([np.bincount(slots[rows], hit[rows], size) for hit in hits.T], axis=1)
        seen = np.bincount(slots[rows], minlength=size)[:, None]
        excess: Floats = (sums - seen * prior) / (seen + _PRIOR_ROWS) / unit
        return excess

    crossed = np.empty(hits.shape)
    for own in encoding_parts(len(slots), groups):
        crossed[own] = level_shares(~own)[slots[own]]
    category = CategoryTransform(source, np.hstack([table, level_shares(slice(None))]), flagged)
    return category, np.hstack([table[slots], crossed])
