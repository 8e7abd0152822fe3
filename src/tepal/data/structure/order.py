"""Whether the file's order alone hints at subjects or time."""

from collections.abc import Iterator

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.structure.evidence import Probe, Rows, crossed, windows

BLOCKS = 5
_NEIGHBOURS = 4
_FEWEST_ROWS = 40
_SMALLEST_STRATUM = 10  # on average; with fewer, the sort keys explain the whole order
_LEAST_GAP = (0.09, 3.0)  # the size, and in standard errors


def _places(strata: Ints) -> tuple[Ints, Floats]:
    """Each row's place within its stratum, as a count and as a share."""
    sizes, places = np.bincount(strata), np.empty(len(strata), int)
    places[np.argsort(strata, kind="stable")] = np.arange(len(strata)) - np.repeat(
        np.cumsum(sizes) - sizes, sizes
    )
    return places, (places + 0.5) / sizes[strata]


def _levels(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _sort_keys(rows: Rows, strata: Ints) -> Iterator[int]:
    """The inputs by which each stratum is sorted. A category may have its levels in any order."""
    order = np.argsort(strata, kind="stable")
    steps = np.diff(rows.ranks[order], axis=0)[np.diff(strata[order]) == 0]
    rises, falls = (steps > 0).sum(0), (steps < 0).sum(0)
    for at in np.flatnonzero(rises + falls).tolist():
        changes, has_levels = rises[at] + falls[at], rows.inputs[at].column.kind == "category"
        least = (
            crossed(strata, _levels(rows.values[:, at])).max() - strata.max() if has_levels else 0
        )
        if max(rises[at], falls[at]) >= 0.95 * changes or changes <= 1.05 * least:
            yield at


def find_blocks(table: Rows, probe: Probe) -> Floats | None:
    """Each row's place from 0 to 1 among those of its class, if blocks of them score lower.

    Sorting by class or by inputs makes neighbours alike too, so blocks are cut within those keys.
    """
    rows = table.at(windows(table.indices)).without_copies()
    strata, keys = rows.labels, list[int]()
    while True:
        if len(strata) < max(_FEWEST_ROWS, _SMALLEST_STRATUM * (strata.max() + 1) * bool(keys)):
            return None
        if not rows.has_alike_inputs(_places(strata)[0] // _NEIGHBOURS, strata):
            return None
        if (key := next(_sort_keys(rows, strata), None)) is None:
            break
        strata, keys = crossed(strata, _levels(rows.values[:, key])), [*keys, key]
    blocks = (_places(strata)[1] * BLOCKS).astype(int)
    if not probe(rows.question("group", blocks)).exceeds(*_LEAST_GAP):
        return None
    strata = table.all_labels
    for key in keys:
        strata = crossed(strata, _levels(table.inputs[key].values))
    return _places(strata)[1]
