"""Inputs that give the class away, alone or together."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.kinds.typed import TypedColumn
from tepal.findings import Finding
from tepal.mentions import option
from tepal.wording import listed, named, quoted

_SAMPLED_ROWS = 20_000
_FEWEST_ROWS = 20
_SCREENED_ROWS, _MOST_PAIRED, _MOST_PAIRS_CHECKED = 150, 60, 10
_MOST_JOINT_LEVELS = 36
_PAIR_MIXING = 0.07  # about 2 rows in 100 on the wrong side
_BY_CHANCE = 1e-6  # the most, for rows to fall in one class
_ADVICE = (
    "If a column is only known once the class is, the score flatters: leave it out with "
    f"{option('drop')}."
)


def _shuffled_sample(rows: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLED_ROWS]


def _class_changes(values: Floats, labels: Ints) -> Ints:
    """How often the class changes from one row to the next, in order of value (the last axis)."""
    return np.asarray(np.count_nonzero(np.diff(labels[np.argsort(values, kind="stable")]), axis=-1))


def _mixing(values: Floats, labels: Ints) -> float:
    """How often neighbours in value differ in class, as a share of what chance would give."""
    shares = np.bincount(labels) / len(labels)
    changes = _class_changes(values, labels)
    by_chance = len(labels) * float(1 - shares @ shares)
    return float(changes - (np.count_nonzero(shares) - 1)) / max(by_chance, 1e-9)


def _predicts_alone(values: Floats, labels: Ints) -> bool:
    """Whether one column gives the class almost perfectly. The rows must be in random order."""
    if len(labels) < _FEWEST_ROWS or (mixing := _mixing(values, labels)) > 0.3:
        return False
    if mixing <= 0.03:
        return True
    shares, order = np.bincount(labels) / len(labels), np.argsort(values, kind="stable")
    values, labels = values[order], labels[order]
    # Each row is guessed by a vote among the rows of its value, and at least its 8 neighbours.
    rows = np.arange(len(labels))
    first, after = np.searchsorted(values, values), np.searchsorted(values, values, "right")
    is_rare = after - first < 5
    first = np.where(is_rare, np.maximum(rows - 4, 0), first)
    after = np.where(is_rare, np.minimum(rows + 5, len(rows)), after)
    so_far = np.zeros((len(rows) + 1, len(shares)), np.int16)
    so_far[rows + 1, labels] = 1
    np.cumsum(so_far, axis=0, out=so_far)
    error = ((so_far[after] - so_far[first]).argmax(axis=1) != labels).mean()
    return bool(error <= min(0.03, 0.1 * (1 - shares.max())))


def _flag_by_class(typed: TypedColumn, labels: Ints) -> Bools | None:
    """Its value in each class, if it has two values and the class decides which. A gap is one."""
    if len(np.unique(typed.values[:_SCREENED_ROWS])) > 2:
        return None
    values, flags = np.unique(typed.values, return_inverse=True)
    by_class = np.zeros(int(labels.max()) + 1, bool)
    by_class[labels] = flags
    return by_class if len(values) == 2 and (by_class[labels] == flags).all() else None


def class_flags(columns: Sequence[TypedColumn], labels: Ints) -> tuple[list[str], bool]:
    """The flags that the class decides, and whether together they tell every class apart."""
    is_enough = len(labels) >= max(_FEWEST_ROWS, 3 * (int(labels.max()) + 1))
    found = {it.name: _flag_by_class(it, labels) for it in columns if is_enough}
    flags = {name: own for name, own in found.items() if own is not None}
    codes = np.array(list(flags.values())).T
    return list(flags), bool(flags) and len(np.unique(codes, axis=0)) == len(codes)


def _one_class_mark(typed: TypedColumn, labels: Ints) -> tuple[str, int] | None:
    """What it is in one class only, such as filled, and that class."""
    gaps, counts = np.isnan(typed.values), np.bincount(labels)
    # A filled cell tells however few there are; a gap or a zero only if it marks most of a class.
    marks = [("filled", ~gaps, 0.0), ("empty", gaps, 0.8)] if gaps.any() else []
    if typed.column.kind == "number" and typed.column.low == 0:
        marks.append(("above 0", typed.values > 0, 0.8))
    for what, rows, least_share in marks:
        own = np.bincount(labels[rows], minlength=len(counts))
        label = int(own.argmax())
        is_one_class = own[label] >= max(0.98 * own.sum(), least_share * counts[label])
        share = counts[label] / len(labels)
        if is_one_class and share <= 0.9 and share ** own[label] < _BY_CHANCE:
            return f"{what} {'only' if own[label] == own.sum() else 'almost only'}", label
    return None


def _joint_levels(first: Ints, second: Ints, labels: Ints) -> Floats:
    """Pair × row: the commonest class among the rows that have both levels."""
    pairs = np.arange(len(first))[:, None]
    joint = first * (second.max(axis=1, keepdims=True) + 1) + second
    counts = np.zeros((len(first), _MOST_JOINT_LEVELS, int(labels.max()) + 1), np.int32)
    np.add.at(counts, (pairs, joint, labels), 1)
    return np.asarray(counts.argmax(axis=2)[pairs, joint], float)


def _combinations(
    columns: Sequence[TypedColumn], rows: Ints, labels: Ints
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The places of pairs of columns, and pair × row differences, ratios or joint levels."""
    values = np.array([each.values[rows] for each in columns])
    is_measured = np.array([each.column.is_measured for each in columns])
    levels = np.array([np.unique(own, return_inverse=True)[1] for own in values])
    first, second = np.triu_indices(len(columns), 1)
    both = is_measured[first] & is_measured[second]
    few = (levels.max(1)[first] + 1) * (levels.max(1)[second] + 1) <= min(
        _MOST_JOINT_LEVELS, len(rows) / 8
    )
    with np.errstate(all="ignore"):
        for combine in (np.subtract, np.divide):
            yield first[both], second[both], combine(values[first[both]], values[second[both]])
    yield first[few], second[few], _joint_levels(levels[first[few]], levels[second[few]], labels)


def _telling_pair(columns: Sequence[TypedColumn], labels: Ints, rows: Ints) -> list[str]:
    """Two columns that give the class all but exactly, as `paid` and `due` give `in arrears`."""
    columns, shares = columns[:_MOST_PAIRED], np.bincount(labels) / len(labels)
    if len(columns) < 2 or len(labels) < 2 * _FEWEST_ROWS:
        return []
    # Every pair is screened on a few rows, with as many of each class as there are.
    places = np.empty(len(rows), int)
    for label in range(len(shares)):
        places[labels[rows] == label] = np.arange((labels[rows] == label).sum())
    few = rows[np.sort(np.argsort(places, kind="stable")[:_SCREENED_ROWS])]
    screened: list[tuple[int, int, int, int]] = []
    for way, (first, second, values) in enumerate(_combinations(columns, few, labels[few])):
        changes = _class_changes(values, labels[few])
        screened += zip(
            changes.tolist(), first.tolist(), second.tolist(), [way] * len(first), strict=True
        )
    for count, one, other, way in sorted(screened)[:_MOST_PAIRS_CHECKED]:
        if count <= len(shares) + 0.15 * len(few):
            pair = [columns[one], columns[other]]
            combined = list(_combinations(pair, rows, labels[rows]))[way][2]
            if len(combined) and _mixing(combined[0], labels[rows]) <= _PAIR_MIXING:
                return [each.name for each in pair]
    return []


def leak_findings(
    inputs: Sequence[TypedColumn], labels: Ints, classes: Sequence[str]
) -> Iterator[Finding]:
    rows = _shuffled_sample(len(labels))
    telling = [it.name for it in inputs if _predicts_alone(it.values[rows], labels[rows])]
    if telling:
        subject = "alone predicts" if len(telling) == 1 else "each predict"
        message = f"{named(telling)} {subject} the class almost perfectly, and stayed in."
        yield Finding("near_perfect", f"{message} {_ADVICE}", serious=True)
    rest = [each for each in inputs if each.name not in telling]
    marks = {it.name: mark for it in rest if (mark := _one_class_mark(it, labels))}
    parts = [
        f"{quoted(name)} is {what} for {quoted(classes[at])}" for name, (what, at) in marks.items()
    ]
    if flags := [it for it in class_flags(rest, labels)[0] if it not in marks]:
        parts.append(f"{named(flags)} {'follows' if len(flags) == 1 else 'follow'} from the class")
    if parts:
        stayed = "It stayed in." if len(marks) + len(flags) == 1 else "They stayed in."
        yield Finding("marks_class", f"{listed(parts)}. {stayed} {_ADVICE}", serious=True)
    if not telling and (pair := _telling_pair(rest, labels, rows)):
        message = f"{named(pair)} together give the class almost perfectly, and stayed in."
        yield Finding("near_perfect", f"{message} {_ADVICE}", serious=True)
