"""Rows that must share a fold: those of one subject, and repeats of one row."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.kinds.typed import TypedColumn
from tepal.data.screen import SUBJECT_WORDS, has_identifier_name, is_whole
from tepal.findings import Finding
from tepal.io.words import name_words
from tepal.wording import counted

_FEWEST_GROUPS = 20


def group_codes(values: Floats) -> Ints:
    """Codes from 0. A row with a gap is a group of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def looks_like_group(typed: TypedColumn, labels: Ints) -> bool:
    """Many levels, each almost purely one class, several to a class."""
    is_number = typed.column.kind == "number"
    if typed.column.kind == "date" or (is_number and not is_whole(typed.values)):
        return False
    if not is_number and len(typed.column.levels) < _FEWEST_GROUPS:
        return False
    known = ~np.isnan(typed.values)
    if known.mean() < 0.5:
        return False
    labels, classes = labels[known], int(labels.max()) + 1
    pairs, sizes = np.unique(
        group_codes(typed.values[known]) * classes + labels, return_counts=True
    )
    rows = np.bincount(pairs // classes, sizes)
    if len(rows) < max(_FEWEST_GROUPS, 2 * classes) or rows[rows > 1].sum() < 0.7 * len(labels):
        return False
    # The chance that another row of the same level has the same class, against plain chance.
    agreement = (sizes * (sizes - 1) / np.maximum(rows - 1, 1)[pairs // classes]).sum()
    agreement /= rows[rows > 1].sum()
    chance = float(((np.bincount(labels) / len(labels)) ** 2).sum())
    if agreement - chance <= 0.7 * (1 - chance):
        return False
    words = name_words(typed.name)
    if not is_number or has_identifier_name(typed.name) or " ".join(words) in SUBJECT_WORDS:
        return True
    # A good measurement has pure levels too, but there neighbouring levels share their class.
    usual_class = np.zeros(len(rows), np.intp)
    order = np.argsort(sizes)
    usual_class[pairs[order] // classes] = pairs[order] % classes
    changes = np.count_nonzero(np.diff(usual_class))
    return bool(changes > max(2 * classes, 0.6 * (1 - chance) * len(rows)))


def repeated_rows(columns: Sequence[Floats], labels: Ints) -> tuple[Ints | None, list[Finding]]:
    """Codes that join equal rows, if rows repeat more often than chance allows."""
    hashes = row_hashes(columns)
    repeats = _count_repeats(hashes)
    if not repeats:
        return None, []
    # Chance: the same columns, each shuffled on its own within each class.
    random = np.random.default_rng(0)
    members = [np.flatnonzero(labels == label) for label in range(int(labels.max()) + 1)]
    shuffled = (
        np.concatenate([random.permutation(values[rows]) for rows in members]) for values in columns
    )
    natural = _count_repeats(row_hashes(shuffled))
    seen = f"{counted(repeats, 'row')} with the same inputs as an earlier row"
    is_natural = repeats <= 1.25 * natural + 3 * math.sqrt(natural) + 1
    if is_natural or len(labels) - repeats < _FEWEST_GROUPS:
        message = f"Found {seen}, which chance can explain. They count as separate cases."
        return None, [Finding("repeats", message)]
    message = (
        f"Found {seen}, more than chance allows. Repeats were kept and share a fold, so that no "
        "row is scored by a model that learned its copy."
    )
    return np.unique(hashes, return_inverse=True)[1], [Finding("repeats", message)]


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


def merged(groups: Ints | None, repeats: Ints | None) -> Ints | None:
    """Codes that keep together whatever either of the two does."""
    if groups is None or repeats is None:
        return repeats if groups is None else groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_repeat = int(groups.max()) + 1
    size = first_repeat + int(repeats.max()) + 1
    links = coo_array((np.ones(len(groups)), (groups, repeats + first_repeat)), (size, size))
    parts: Ints = connected_components(links, directed=False)[1]
    return parts[groups].astype(np.intp)
