"""Find the column that names a case, such as a patient or a device, or the stem of a row's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import numpy as np

from tepal.arrays import Ints
from tepal.data.bags import cells_of
from tepal.data.kinds.typed import TypedColumn, is_whole
from tepal.data.structure.evidence import (
    MOST_ROWS,
    Gap,
    Probe,
    Rows,
    centred,
    class_agreement,
    crossed,
    group_codes,
    means_by,
)
from tepal.data.structure.names import Naming, naming_of

# How far the name and the values alone suggest a subject. The less they do, the more a probe must.
Prior = Literal["named", "likely", "coded", "unknown"]

_FEWEST_LEVELS: dict[Prior, int] = {"named": 4, "likely": 5, "coded": 5, "unknown": 12}
_LEAST_GAPS: dict[Prior, tuple[float, float]] = {  # the size, and in standard errors
    "likely": (0.05, 1.0),
    "coded": (0.1, 3.0),
    "unknown": (0.25, 3.0),
}
_PRIOR_BY_NAME: dict[Naming, Prior | None] = {
    "case": "named",
    "identifier": "likely",
    "ordinary": None,
}
_MOST_TESTED, _MOST_PROBED = 30, 4
_PURE, _FEWEST_PURE_LEVELS = 0.7, 20
_CODE = re.compile(r"[^\W\d]\D*\d.*|\d+_\d+|[\da-f-]{8,}")  # not `20-29` or `3 rooms`
_TOKEN = re.compile(r"[\W_]*(?:[^\W\d_]+|\d+)")
_MOST_TOKENS, _SAMPLED_NAMES = 10, 1000


@dataclass(frozen=True)
class Subjects:
    column: str
    codes: Ints
    prior: Prior
    example_stem: str | None = None  # if they are the stems of the column's values

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def repeated_share(self) -> float:
        """Of the rows, those that are not alone in their group."""
        sizes = np.bincount(self.codes)
        return float(sizes[sizes > 1].sum() / len(self.codes))


def _stems(name: str) -> list[str]:
    """`S01_2` gives `S`, `S01` and then itself."""
    stems = list(accumulate(_TOKEN.findall(name)[:_MOST_TOKENS]))
    return stems + [name] * (_MOST_TOKENS - len(stems))


def stems_of(typed: TypedColumn) -> Iterator[Subjects]:
    """The ways to group a column of row names by how they start, coarsest first."""
    names = typed.column.levels
    # The names are sorted, so a run of them shows repeats, and an even spread shows variety.
    run = [_stems(name) for name in names[:_SAMPLED_NAMES]]
    spread = [_stems(name) for name in names[:: 1 + len(names) // _SAMPLED_NAMES]]
    counts = [
        (len({it[at] for it in run}), len({it[at] for it in spread})) for at in range(_MOST_TOKENS)
    ]
    usable = {
        pair: at
        for at, pair in reversed(list(enumerate(counts)))
        if pair[0] <= 0.6 * len(run) and pair[1] >= _FEWEST_LEVELS["likely"]
    }
    every = [_stems(name) for name in names] if usable else []
    for at in sorted(usable.values()):
        index: dict[str, int] = {}
        by_name = np.array([*(index.setdefault(it[at], len(index)) for it in every), np.nan])
        codes = group_codes(by_name[cells_of(typed.values)])
        yield Subjects(typed.name, codes, "likely", example_stem=every[0][at])


def _is_numbered_in_turn(typed: TypedColumn) -> bool:
    """From 0, 1 or such as 101, with about as many rows each, which a count or a score is not."""
    low, high = typed.column.low or 0, typed.column.high or 0
    if low % 100 > 1 or not _FEWEST_LEVELS["unknown"] - 1 <= high - low < len(typed.values) / 2:
        return False
    sizes = np.bincount((typed.values[~np.isnan(typed.values)] - low).astype(int))
    return bool(sizes.std() < 0.6 * sizes.mean())


def _prior(typed: TypedColumn) -> Prior | None:
    levels = typed.column.levels[:200]
    has_codes = 2 * sum(bool(_CODE.fullmatch(it)) for it in levels) >= len(levels)
    naming = naming_of(typed.name, has_codes=has_codes)
    if naming != "unknown":
        return _PRIOR_BY_NAME[naming]
    if levels:
        return "coded" if has_codes else "unknown"
    return "unknown" if _is_numbered_in_turn(typed) else None


def _candidates(typed: TypedColumn) -> Iterator[Subjects]:
    kind = typed.column.kind
    if kind in ("date", "list") or (kind == "number" and not is_whole(typed.values)):
        return
    if kind == "text" and naming_of(typed.name, has_codes=False) != "case":
        return
    if len(typed.column.levels) > 0.9 * len(typed.values):
        yield from stems_of(typed)
    elif (prior := _prior(typed)) and np.isnan(typed.values).mean() < 0.5:
        yield Subjects(typed.name, group_codes(typed.values), prior)


def _can_split(subjects: Subjects, labels: Ints) -> bool:
    """Enough groups that repeat, and classes that are not each confined to one."""
    least_share = 0.25 if subjects.prior == "named" else 0.6
    sizes = np.bincount(subjects.codes)
    if (sizes > 1).sum() < _FEWEST_LEVELS[subjects.prior] or subjects.repeated_share < least_share:
        return False
    if subjects.prior != "named" and sizes.max() > 0.3 * len(labels):
        return False
    cells = crossed(subjects.codes, labels)
    is_confined = np.bincount(cells)[cells] == np.bincount(labels)[labels]
    return bool(is_confined.mean() < 0.25)


def _sample(subjects: Subjects) -> Ints:
    """Whole groups, or as much of each as leaves room for 40 of them."""
    codes, random = subjects.codes, np.random.default_rng(0)
    if len(codes) <= MOST_ROWS:
        return np.arange(len(codes))
    sizes, most = np.bincount(codes), MOST_ROWS / min(subjects.count, 40)
    order = random.permutation(subjects.count)
    chosen = order[np.cumsum(sizes[order].clip(max=most)) <= MOST_ROWS + 1]
    rows = np.flatnonzero(np.isin(codes, chosen))
    return rows[random.random(len(rows)) < most / sizes[codes[rows]]]


def _is_measurement(codes: Ints, rows: Rows) -> bool:
    """Rows with neighbouring values of a measurement are alike; subjects 7 and 8 are not."""
    means = means_by(centred(rows.ranks, rows.labels), codes)
    means = (means - means.mean(0)) * np.sqrt(np.bincount(codes))[:, None]
    return bool((np.diff(means, axis=0) ** 2).sum() < 1.2 * (means**2).sum())


def _is_pure(subjects: Subjects, labels: Ints) -> bool:
    """Many codes, each almost purely one class and several to a class, are subjects in any case."""
    is_many = subjects.count >= max(_FEWEST_PURE_LEVELS, 2 * (int(labels.max()) + 1))
    return (
        subjects.prior != "unknown" and is_many and class_agreement(subjects.codes, labels) > _PURE
    )


@dataclass(frozen=True)
class SubjectSearch:
    found: Subjects | None
    gap: Gap  # of `found`, if it was probed
    names: list[str]  # every column that names a case, so that none may be an input


def find_subjects(
    columns: Sequence[TypedColumn], table: Rows, probe: Probe, *, needs_gap: bool = False
) -> SubjectSearch:
    """Of several, the one that shuffled folds flatter most. `needs_gap` probes even a sure one."""
    order = list(_FEWEST_LEVELS)
    numbers = {typed.name for typed in columns if typed.column.kind == "number"}
    every = (each for typed in columns for each in _candidates(typed))
    able = [each for each in every if _can_split(each, table.all_labels)]
    able.sort(key=lambda each: (order.index(each.prior), each.count))
    dependent = []
    for subjects in able[:_MOST_TESTED]:
        rows = table.without(subjects.column).at(_sample(subjects))
        if not rows.inputs:
            continue
        rows = rows if subjects.prior == "named" else rows.without_copies()
        codes = group_codes(subjects.codes[rows.indices])
        is_sure = subjects.prior == "named" or _is_pure(subjects, table.all_labels)
        if not is_sure and subjects.column in numbers and _is_measurement(codes, rows):
            continue
        # On a dozen rows even perfect agreement cannot pass the permutation test.
        is_plain = is_sure and class_agreement(codes, rows.labels) > _PURE
        if is_plain or (is_sure and rows.has_alike_classes(codes)) or rows.has_alike_inputs(codes):
            dependent.append((subjects, is_sure, rows.question("group", codes)))
    accepted = []
    for subjects, is_sure, question in dependent[:_MOST_PROBED]:
        gap = probe(question) if needs_gap or not is_sure or len(dependent) > 1 else Gap()
        if is_sure or gap.exceeds(*_LEAST_GAPS[subjects.prior]):
            accepted.append((subjects, gap))
    # A name outweighs a small difference in the gaps.
    found, gap = max(
        accepted, key=lambda it: it[1].size - 0.1 * order.index(it[0].prior), default=(None, Gap())
    )
    names = [each.column for each in able if each.prior == "named"]
    return SubjectSearch(found, gap, [*names, *([found.column] if found else [])])
