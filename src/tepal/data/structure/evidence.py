"""Two kinds of evidence: whether rows are dependent, and whether that flatters shuffled folds.

The first is a permutation test and costs milliseconds. The second trains, so it comes last.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.kinds.typed import TypedColumn, bags_of
from tepal.data.schema import Column
from tepal.data.structure.repeats import row_hashes

MOST_ROWS = 2000
_MOST_INPUTS = 100
_WINDOWS = 20
_PERMUTATIONS = 64
# In standard deviations of the permutations. Independent rows pass each about once in 100, or less.
_CLASS_DEPENDENCE, _INPUT_DEPENDENCE, _EFFECT_DEPENDENCE = 3.3, 4.0, 2.3


@dataclass(frozen=True)
class Question:
    """How much worse does a quick model do under these folds than under shuffled ones?"""

    kind: Literal["group", "time"]
    keys: Floats | Ints  # each row's group or time
    values: Floats
    labels: Ints
    columns: tuple[Column, ...]
    bags: BagsByInput


@dataclass(frozen=True)
class Gap:
    """The rise in the Brier score, as a share of that of guessing, with its standard error."""

    size: float = 0.0
    error: float = 0.0
    cautious: float = 0.0  # the score that it rose to

    def exceeds(self, size: float, errors: float) -> bool:
        return self.size > max(size, errors * self.error)


Probe = Callable[[Question], Gap]


def no_probe(question: Question) -> Gap:
    return Gap()


def group_codes(values: Floats | Ints) -> Ints:
    """Codes from 0. A row with a gap is a group of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def crossed(first: Ints, second: Ints) -> Ints:
    return group_codes(first * (int(second.max()) + 1) + second)


def class_agreement(groups: Ints, labels: Ints) -> float:
    """How much more often than chance two rows of a group share their class, from 0 to 1."""
    cells, sizes = crossed(groups, labels), np.bincount(groups)[groups]
    paired = sizes > 1
    chance = float(((np.bincount(labels) / len(labels)) ** 2).sum())
    if not paired.any() or chance == 1:
        return 0.0
    alike = (np.bincount(cells)[cells][paired] - 1) / (sizes[paired] - 1)
    return max(0.0, float(alike.mean() - chance) / (1 - chance))


def windows(order: Ints) -> Ints:
    """A sample of that order which keeps neighbours together, and spans the whole."""
    if len(order) <= MOST_ROWS:
        return order
    size = MOST_ROWS // _WINDOWS
    starts = np.linspace(0, len(order) - size, _WINDOWS).astype(int)
    return np.concatenate([order[start : start + size] for start in starts])


def centred(values: Floats, strata: Ints) -> Floats:
    """Less the mean of each row's stratum."""
    return np.asarray(values - means_by(values, strata)[strata])


def means_by(values: Floats, groups: Ints) -> Floats:
    """Group × column, for codes from 0 that all occur."""
    sizes = np.bincount(groups)
    sums = np.add.reduceat(values[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes)
    return np.asarray(sums / sizes[:, None])


def _excess_likeness(values: Floats, groups: Ints) -> float:
    """The variance between the groups, in standard deviations above that of shuffled groups."""
    sizes, random = np.bincount(groups), np.random.default_rng(0)
    values = (values / values.std(0).clip(1e-9)).astype(np.float32)
    orders = [np.argsort(groups), *(random.permutation(len(groups)) for _ in range(_PERMUTATIONS))]
    sums = (np.add.reduceat(values[order], np.cumsum(sizes) - sizes) for order in orders)
    # The cube root makes a sum of squares nearly normal (Wilson and Hilferty, 1931).
    seen, *shuffled = (np.cbrt((own**2).sum(1) @ (1 / sizes)) for own in sums)
    return float((seen - np.mean(shuffled)) / max(np.std(shuffled), 1e-4 * seen, 1e-9))


@dataclass(frozen=True)
class Rows:
    """Some of the table's rows, with the inputs that a model would see."""

    inputs: Sequence[TypedColumn]
    all_labels: Ints
    indices: Ints

    @classmethod
    def of(cls, inputs: Sequence[TypedColumn], labels: Ints) -> Rows:
        step = -(-len(inputs) // _MOST_INPUTS)
        return cls(inputs[::step], labels, np.arange(len(labels)))

    def at(self, indices: Ints) -> Rows:
        return replace(self, indices=indices)

    def without(self, name: str) -> Rows:
        return replace(self, inputs=[each for each in self.inputs if each.name != name])

    def without_copies(self) -> Rows:
        """A copy is like its original in every way, which is no sign of a subject or of time."""
        firsts = np.unique(row_hashes(self.values.T), return_index=True)[1]
        is_discrete = len(firsts) < len(self.indices) / 4
        return self if is_discrete else self.at(self.indices[np.sort(firsts)])

    @cached_property
    def labels(self) -> Ints:
        return group_codes(self.all_labels[self.indices])

    @cached_property
    def values(self) -> Floats:
        return np.column_stack([each.values[self.indices] for each in self.inputs])

    @cached_property
    def ranks(self) -> Floats:
        """From 0 to 1, so that neither units nor outliers count. Gaps rank last."""
        columns = (np.searchsorted(np.sort(own), own) for own in self.values.T)
        return np.asarray(np.column_stack(list(columns)) / len(self.indices))

    def has_alike_classes(self, groups: Ints) -> bool:
        indicators = self.labels[:, None] == np.argsort(-np.bincount(self.labels))[:_MOST_INPUTS]
        return (
            _excess_likeness(indicators - indicators.mean(0), group_codes(groups))
            > _CLASS_DEPENDENCE
        )

    def has_alike_inputs(self, groups: Ints, strata: Ints | None = None) -> bool:
        """Beyond what their stratum explains; by default that is their class."""
        strata = self.labels if strata is None else strata
        cells = crossed(group_codes(groups), strata)
        return _excess_likeness(centred(self.ranks, strata), cells) > _INPUT_DEPENDENCE

    def has_alike_effects(self, groupings: Sequence[Ints]) -> bool:
        """Whether the inputs bear on the commonest class in ways that vary between groups.

        That is faint in any one grouping, so the evidence of several is pooled.
        """
        is_common = self.labels == np.bincount(self.labels).argmax()
        effects = (self.ranks - self.ranks.mean(0)) * (is_common - is_common.mean())[:, None]
        excesses = [_excess_likeness(effects - effects.mean(0), each) for each in groupings]
        return bool(np.mean(excesses) > _EFFECT_DEPENDENCE)

    def question(self, kind: Literal["group", "time"], keys: Floats | Ints) -> Question:
        columns = tuple(it.column for it in self.inputs)
        return Question(kind, keys, self.values, self.labels, columns, bags_of(self.inputs))
