"""Copies of one row, which must share a fold."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.findings import Finding
from tepal.wording import counted

_FEWEST_GROUPS = 20
_NATURAL_MULTIPLE = 8  # resampling with replacement seldom copies a row this much more than others


def _is_natural(patterns: Ints, labels: Ints) -> Bools:
    """By row: its pattern is far commoner than others of its class, as a row of zeros may be."""
    counts = np.bincount(patterns)
    classes = np.empty(len(counts), labels.dtype)
    classes[patterns] = labels
    usual = np.ones(int(labels.max()) + 1)
    for label in np.unique(classes[counts >= _NATURAL_MULTIPLE]):
        usual[label] = np.median(counts[classes == label])
    is_common = (counts >= _NATURAL_MULTIPLE * usual[classes]) | (counts > len(labels) / 5)
    return np.asarray(is_common[patterns])


def _repeated_rows(columns: Sequence[Floats], labels: Ints) -> tuple[Ints | None, list[Finding]]:
    """Codes that join copies of a row, if rows repeat more often than chance allows."""
    hashes = row_hashes(columns)
    if not (every := _count_repeats(hashes)):
        return None, []
    patterns = np.unique(hashes, return_inverse=True)[1]
    is_natural = _is_natural(patterns, labels)
    rest = np.flatnonzero(~is_natural)
    repeats = _count_repeats(hashes[rest])
    # Chance: the same columns, each shuffled on its own within each class.
    random = np.random.default_rng(0)
    members = [rest[labels[rest] == label] for label in range(int(labels.max()) + 1)]
    shuffled = (
        np.concatenate([random.permutation(values[rows]) for rows in members]) for values in columns
    )
    by_chance = _count_repeats(row_hashes(shuffled)) if repeats else 0
    if (
        repeats <= 1.25 * by_chance + 3 * math.sqrt(by_chance) + 1
        or len(rest) - repeats < _FEWEST_GROUPS
    ):
        why = (
            "in patterns too common to be copies"
            if every > 2 * repeats
            else "which chance can explain"
        )
        message = f"Found {_equal_rows(every)}, {why}. They count as separate cases."
        return None, [Finding("repeats", message)]
    message = (
        f"Found {_equal_rows(repeats)}, more than chance allows. Repeats were kept and share a "
        "fold, so that no row is scored by a model that learned its copy."
    )
    if every > repeats:
        message += (
            f" Another {every - repeats:,} are in patterns too common to be copies, and count as "
            "separate cases."
        )
    patterns[is_natural] = -1 - np.arange(is_natural.sum())
    return np.unique(patterns, return_inverse=True)[1], [Finding("repeats", message)]


def _equal_rows(count: int) -> str:
    return f"{counted(count, 'row')} with the same inputs as an earlier row"


def row_hashes(columns: Iterable[Floats]) -> Ints:
    hashes: Any = np.uint64(0)
    for values in columns:
        bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        hashes = (hashes ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.asarray(hashes)


def _count_repeats(hashes: Ints) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _merged(groups: Ints | None, repeats: Ints | None) -> Ints | None:
    """Codes that keep together whatever either of the two does, unless that chains the groups."""
    if groups is None or repeats is None:
        return repeats if groups is None else groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_repeat = int(groups.max()) + 1
    size = first_repeat + int(repeats.max()) + 1
    links = coo_array((np.ones(len(groups)), (groups, repeats + first_repeat)), (size, size))
    parts: Ints = connected_components(links, directed=False)[1][groups].astype(np.intp)
    largest = max(2 * int(np.bincount(groups).max()), len(groups) / 5)
    return parts if np.bincount(parts).max() <= largest and parts.max() >= 2 else groups


def with_repeats(
    groups: Ints | None, columns: Sequence[Floats], labels: Ints
) -> tuple[Ints | None, list[Finding]]:
    """The groups for the folds, once copies are kept together too."""
    repeats, findings = _repeated_rows(columns, labels)
    joined = _merged(groups, repeats)
    if groups is not None and joined is groups:  # so equal rows of two subjects may be apart
        findings = [it for it in findings if it.kind != "repeats"]
    return joined, findings
