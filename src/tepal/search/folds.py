"""Which rows train and which are held out. All indices are rows of the dataset."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.errors import InputError
from tepal.mentions import option

_MOST_PLACED_GROUPS = 3000


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    train: Ints
    held_out: Ints


@dataclass(frozen=True)
class Folds:
    each: tuple[Fold, ...]
    in_time_order: bool = False

    @property
    def repeats(self) -> int:
        return self.each[-1].repeat + 1

    @property
    def halving_fold(self) -> int:
        """In time order the first fold has the fewest rows to train on, and the last the most."""
        return len(self.each) - 1 if self.in_time_order else 0

    @cached_property
    def rows(self) -> Ints:
        """The rows held out once in every repeat, in order. With time, all but the earliest."""
        return np.sort(np.concatenate([fold.held_out for fold in self.each if fold.repeat == 0]))

    @cached_property
    def numbers(self) -> Ints:
        """Repeat × position in `rows`: the fold that holds it out."""
        numbers = np.empty((self.repeats, len(self.rows)), np.int32)
        for fold in self.each:
            numbers[fold.repeat, np.searchsorted(self.rows, fold.held_out)] = fold.number
        return numbers

    def class_seen(self, labels: Ints) -> Bools:
        """Repeat × position in `rows`: whether the fold trained on any row of that class."""
        class_seen = np.empty(self.numbers.shape, bool)
        for fold in self.each:
            known = np.bincount(labels[fold.train], minlength=labels.max() + 1) > 0
            class_seen[fold.repeat, np.searchsorted(self.rows, fold.held_out)] = known[
                labels[fold.held_out]
            ]
        return class_seen

    def splits_a_group(self, groups: Ints) -> bool:
        """Whether some group has rows on both sides of a fold."""
        return any(np.isin(groups[fold.held_out], groups[fold.train]).any() for fold in self.each)


def _shuffled_groups(
    labels: Ints, groups: Ints | None, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each row's group, coded from 0, and the groups in a random order within each class."""
    codes = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    typical = np.empty(codes.max() + 1, labels.dtype)
    typical[codes] = labels
    shuffled = random.permutation(len(typical))
    return codes, shuffled[np.argsort(typical[shuffled], kind="stable")]


def _deal(labels: Ints, groups: Ints | None, count: int, random: np.random.Generator) -> Ints:
    """Deal groups out class by class. The large ones go first, each where it evens things most."""
    codes, order = _shuffled_groups(labels, groups, random)
    sizes, totals = np.bincount(codes), np.bincount(labels)
    by_size = order[np.argsort(-sizes[order], kind="stable")]
    large = by_size[: min(_MOST_PLACED_GROUPS, (sizes > 1).sum())]
    homes, filled = np.full(len(sizes), -1), np.zeros((count, len(totals)))
    if len(large):
        grouped, ends = labels[np.argsort(codes)], np.cumsum(sizes)
        for group in large:
            counts = np.bincount(
                grouped[ends[group] - sizes[group] : ends[group]], None, len(totals)
            )
            shares = counts / totals.clip(1)
            homes[group] = np.argmin(filled @ shares + 1e-6 * filled.sum(1))
            filled[homes[group]] += shares
    small = order[homes[order] < 0]
    homes[small] = np.argsort(filled.sum(1), kind="stable")[np.arange(len(small)) % count]
    return np.asarray(homes[codes])


def _cut(rows: Ints, numbers: Ints, repeat: int) -> list[Fold]:
    return [
        Fold(repeat, index, rows[numbers != number], rows[numbers == number])
        for index, number in enumerate(np.unique(numbers))
    ]


def stratified(
    rows: Ints, labels: Ints, groups: Ints | None, *, count: int, repeats: int, seed: int
) -> Folds:
    """`labels` and `groups` cover the whole dataset."""
    own_groups = None if groups is None else groups[rows]
    available = len(rows) if own_groups is None else len(np.unique(own_groups))
    if available < count:
        what = "rows" if own_groups is None else "groups"
        raise InputError(
            f"{count} folds need at least {count} {what}, and there are {available}. "
            f"Give more {what} or fewer {option('folds')}."
        )
    random = np.random.default_rng(seed)
    dealt = (_deal(labels[rows], own_groups, count, random) for _ in range(repeats))
    return Folds(
        tuple(f for repeat, numbers in enumerate(dealt) for f in _cut(rows, numbers, repeat))
    )


def one_split(rows: Ints, labels: Ints, groups: Ints | None, most_rows: int, seed: int) -> Folds:
    """A fifth of the rows held out, and at most `most_rows` of the rest to train on."""
    first = stratified(rows, labels, groups, count=5, repeats=1, seed=seed).each[0]
    return Folds((replace(first, train=sample(first.train, labels, most_rows, seed)),))


def given(rows: Ints, numbers: Ints) -> Folds:
    folds = _cut(rows, numbers[rows], 0)
    if not 2 <= len(folds) <= 100:
        raise InputError(f"The given folds number {len(folds)}. Give from 2 to 100.")
    return Folds(tuple(folds))


def in_time_order(rows: Ints, times: Floats, groups: Ints | None, *, count: int) -> Folds:
    """Each block is scored by a model of the blocks before it. Equal times share a block."""
    ordered = np.sort(times[rows])
    moments = np.unique(ordered)
    starts = np.unique(ordered[len(rows) * np.arange(1, count + 1) // (count + 1)])
    starts = starts[starts > moments[0]]
    if len(starts) < 2:  # most rows share a time, so cut the distinct times evenly instead
        starts = np.unique(moments[len(moments) * np.arange(1, count + 1) // (count + 1)])
        starts = starts[starts > moments[0]]
    if len(starts) < 2:
        raise InputError(
            f"{option('time')} needs the rows spread over at least three different times: one to "
            "train on, one to choose by and one to score. Give a finer column, or leave "
            f"{option('time')} out."
        )
    blocks, folds = np.searchsorted(starts, times[rows], side="right"), []
    for number in range(len(starts)):
        train, held_out = rows[blocks <= number], rows[blocks == number + 1]
        if groups is not None:
            train = train[~np.isin(groups[train], groups[held_out])]
        if not len(train):
            raise InputError(
                f"With both {option('time')} and {option('group')}, a block has no earlier rows "
                f"from other groups to train on. Leave out {option('group')} if new rows will come "
                "from the same groups."
            )
        folds.append(Fold(0, number, train, held_out))
    return Folds(tuple(folds), in_time_order=True)


def hold_out(
    rows: Ints,
    labels: Ints,
    groups: Ints | None,
    times: Floats | None,
    *,
    share: float,
    stratify: bool,
    seed: int,
) -> tuple[Ints, Ints]:
    """The rows to train on and the rows to set aside."""
    if times is not None:
        moments, counts = np.unique(times[rows], return_counts=True)
        later = np.cumsum(counts[::-1])[::-1]
        aside = times[rows] >= moments[np.abs(later - share * len(rows)).argmin()]
        shared = aside if groups is None else np.isin(groups[rows], groups[rows[aside]])
        return rows[~shared], rows[aside]
    if not stratify and groups is None:
        # The rows, in the order, that scikit-learn's `train_test_split` gives with this seed.
        shuffled = rows[np.random.RandomState(seed).permutation(len(rows))]
        return shuffled[ceil(share * len(rows)) :], shuffled[: ceil(share * len(rows))]
    classes = labels[rows] if stratify else np.zeros_like(rows)
    own_groups = None if groups is None else groups[rows]
    codes, order = _shuffled_groups(classes, own_groups, np.random.default_rng([seed, 1]))
    count = ceil(share * len(order))
    aside = np.isin(codes, order[((np.arange(count) + 0.5) * len(order) / count).astype(int)])
    return rows[~aside], rows[aside]


def sample(rows: Ints, labels: Ints, size: int | None, seed: int) -> Ints:
    """About `size` of the rows, with the classes in proportion and none lost."""
    if size is None or size >= len(rows):
        return rows
    _, order = _shuffled_groups(labels[rows], None, np.random.default_rng([seed, 2]))
    firsts = np.flatnonzero(np.diff(labels[rows[order]], prepend=-1))
    picks = np.union1d(np.linspace(0, len(rows) - 1, size).astype(int), firsts)
    return rows[np.sort(order[picks])]
