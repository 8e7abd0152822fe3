"""The terms in each cell of a text or list column, kept beside the matrix of typed values.

A cell has units (words, pairs of words, options), and a unit has terms (itself, and its runs of
characters). Holding the two steps apart takes a tenth of the memory and time of their product.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Ragged:
    """Rows of indices, of any lengths."""

    sizes: Ints
    items: Ints

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> Ragged:
        sizes: list[int] = []
        items: list[int] = []
        for row in rows:
            sizes.append(len(row))
            items += row
        return cls(np.array(sizes, np.int64), np.array(items, np.int32))

    @cached_property
    def starts(self) -> Ints:
        """With the end of the last row."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def totals(self, values: Ints | Bools) -> Ints:
        """For each row, the sum of one value for each of its items."""
        return np.asarray(np.diff(np.concatenate([[0], np.cumsum(values)])[self.starts]))

    def take(self, rows: Ints) -> Ragged:
        sizes = self.sizes[rows]
        shifts = np.repeat(self.starts[rows] - (np.cumsum(sizes) - sizes), sizes)
        return Ragged(sizes, self.items[shifts + np.arange(len(shifts))])

    def renumbered(self, numbers: Ints) -> Ragged:
        """Without the items whose new number is negative."""
        items = numbers[self.items].astype(np.int32)
        return Ragged(self.totals(items >= 0), items[items >= 0])

    def matrix(self, width: int) -> Any:
        from scipy.sparse import csr_array

        parts = (np.ones(len(self.items), np.float32), self.items, self.starts.astype(np.int32))
        return csr_array(parts, shape=(len(self.sizes), width))


@dataclass(frozen=True)
class Bags:
    """A column's typed value is the index of its cell here."""

    units: Ragged  # of each cell
    terms: Ragged  # of each unit: indices into the column's vocabulary
    texts: Sequence[str] = field(default=(), repr=False)  # the cells; workers do without

    @cached_property
    def sizes(self) -> Ints:
        """The number of terms in each cell."""
        return self.units.totals(self.terms.sizes[self.units.items])

    def padded(self, cells: Ints) -> Ints:
        """Cell × place: each term's index plus 1, then zeros. This is what a graph takes."""
        sizes = self.sizes[cells]
        matrix = np.zeros((max(len(cells), 1), sizes.max(initial=1)), np.int64)
        is_filled = np.arange(matrix.shape[1]) < sizes[:, None]
        matrix[: len(cells)][is_filled] = self.terms.take(self.units.take(cells).items).items + 1
        return matrix


BagsByInput = Mapping[int, Bags]


def cells_of(codes: Floats) -> Ints:
    """Typed values as indices. A gap is -1, for an entry that the caller adds at the end."""
    return np.nan_to_num(codes, nan=-1).astype(np.int64)


def bags_among(bags: BagsByInput, kept: Ints) -> BagsByInput:
    """For a table of only those inputs."""
    return {place: bags[at] for place, at in enumerate(kept.tolist()) if at in bags}


def without_texts(bags: BagsByInput) -> BagsByInput:
    return {at: Bags(own.units, own.terms) for at, own in bags.items()}


def comparable(values: Floats, bags: BagsByInput) -> Floats:
    """Typed values in which equal texts are equal numbers, whichever table they are from."""
    values = values.copy() if bags else values
    for at, own in bags.items():
        hashes = np.array([*(hash(text) % 2**52 for text in own.texts), np.nan])
        values[:, at] = hashes[cells_of(values[:, at])]
    return values
