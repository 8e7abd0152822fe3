"""A density model of the inputs, from which the saved model draws values for blank cells.

It is a mixture of small clusters within each class. Numbers are Gaussian, with one low-rank
covariance for all clusters (factor analysis), and categories are independent within a cluster.
The constants were set on the suite's 18 tables, with columns and random cells blanked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.schema import FEWEST_ROWS, Column

_ROWS_PER_CLUSTER, _MOST_CLUSTERS = 10, 128
_MOST_PARAMETERS = 400_000
_FACTORS = 8
_LEAST_VARIANCE = 0.02  # of a standardised number, given its cluster and the factors
_MOST_LEVELS = 16  # of a category; the rest share one more slot
_PRIOR_ROWS = 2  # pull a cluster's shares of levels towards the table's
_LARGEST = 1e300


@dataclass(frozen=True)
class NumberDensity:
    sources: Ints
    low: Floats
    high: Floats
    centre: Floats
    scale: Floats
    is_whole: Bools
    # These are of the standardised numbers.
    means: Floats  # cluster × number
    loadings: Floats  # number × factor
    variances: Floats


@dataclass(frozen=True)
class CategoryDensity:
    sources: Ints
    slots: list[Ints]  # for each category, each level's slot
    codes: Floats  # category × slot: the level that it stands for
    shares: Floats  # category × cluster × slot


@dataclass(frozen=True)
class Mixture:
    shares: Floats  # by cluster
    numbers: NumberDensity | None
    categories: CategoryDensity | None


def _k_means(points: Floats, count: int, random: np.random.Generator) -> Ints:
    """A few rounds are enough. No cluster is so small that its mean would give a row away."""
    centres = points[random.choice(len(points), count, replace=False)]

    def nearest() -> Ints:
        return np.asarray(((centres**2).sum(1) - 2 * points @ centres.T).argmin(1))

    for _ in range(5):
        members = nearest() == np.arange(len(centres))[:, None]
        sizes = members.sum(1)
        kept = sizes >= min(FEWEST_ROWS, sizes.max())
        centres = members[kept] @ points / sizes[kept, None]
    while (sizes := np.bincount(nearest(), minlength=len(centres))).min() < min(
        FEWEST_ROWS, len(points)
    ):
        centres = np.delete(centres, sizes.argmin(), axis=0)
    return nearest()


def _clusters(points: Floats, labels: Ints, most: int, random: np.random.Generator) -> Bools:
    """Cluster × row."""
    codes = np.zeros(len(labels), int)
    for label in np.unique(labels):
        own = labels == label
        count = max(1, min(int(own.sum()) // _ROWS_PER_CLUSTER, round(most * own.mean())))
        codes[own] = codes.max() + 1 + _k_means(points[own], count, random)
    return np.asarray(codes == np.unique(codes)[:, None])


def _means(members: Bools, values: Floats) -> Floats:
    """A class of very few rows gets the table's mean, which tells nothing of them."""
    sizes = members.sum(1, keepdims=True)
    return np.asarray(np.where(sizes >= FEWEST_ROWS, members @ values / sizes, values.mean(0)))


def _factor_analysis(residuals: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Loadings and unique variances, by expectation-maximisation."""
    rows, width = residuals.shape
    factors, total = min(_FACTORS, max(width - 1, 1)), (residuals**2).mean(0)
    loadings = residuals.T @ random.normal(size=(rows, factors)) / np.sqrt(rows * factors)
    variances = total / 2 + _LEAST_VARIANCE
    for _ in range(25):
        weighted = loadings / variances[:, None]
        covariance = np.linalg.inv(np.eye(factors) + loadings.T @ weighted)
        scores = residuals @ weighted @ covariance
        cross = residuals.T @ scores / rows
        loadings = cross @ np.linalg.inv(covariance + scores.T @ scores / rows)
        variances = (total - (loadings * cross).sum(1)).clip(_LEAST_VARIANCE)
    return loadings, variances


def _ranges(numbers: Floats) -> tuple[Floats, Floats]:
    """Without the farthest half per cent at each end, unless nothing else varies."""
    ordered, last = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(0).clip(1) - 1
    least, low, high, most = (
        np.nan_to_num(ordered[np.round(share * last).astype(int), np.arange(len(last))])
        for share in (0, 0.005, 0.995, 1)
    )
    return np.where(high > low, low, least), np.where(high > low, high, most)


def _slots(codes: Floats, column: Column) -> tuple[Ints, Floats]:
    """Each level's slot, and each slot's level. The rare levels' slot gives their commonest."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(column.levels))
    order = np.argsort(-counts, kind="stable")
    return np.argsort(order).clip(max=_MOST_LEVELS), order[: _MOST_LEVELS + 1].astype(float)


def fit_mixture(
    values: Floats, labels: Ints, weights: Floats, columns: Sequence[Column]
) -> Mixture:
    random = np.random.default_rng(0)
    numeric = np.flatnonzero([column.is_measured for column in columns])
    categorical = np.flatnonzero([column.kind == "category" for column in columns])

    raw = values[:, numeric].clip(-_LARGEST, _LARGEST)
    low, high = _ranges(raw)
    span = np.where(high > low, high - low, 1.0)
    units, known = (raw.clip(low, high) - low) / span, (~np.isnan(raw)).sum(0).clip(1)
    middle = np.nansum(units, axis=0) / known
    spread = np.sqrt(np.nansum((units - middle) ** 2, axis=0) / known).clip(1e-6)
    standard = np.nan_to_num((units - middle) / spread)

    slotted = [_slots(values[:, at], columns[at]) for at in categorical.tolist()]
    size = max((len(codes) for _, codes in slotted), default=0)
    one_hot = np.zeros((len(values), len(categorical), size))
    for place, (slots, _) in enumerate(slotted):
        filled = np.flatnonzero(~np.isnan(own := values[:, categorical[place]]))
        one_hot[filled, place, slots[own[filled].astype(int)]] = 1
    indicators = one_hot.reshape(len(values), -1)

    points = np.hstack([standard, indicators])
    most = min(_MOST_CLUSTERS, _MOST_PARAMETERS // points.shape[1])
    members, numbers, categories = _clusters(points, labels, most, random), None, None
    if len(numeric):
        means = _means(members, standard)
        unbias = np.sqrt(len(values) / max(len(values) - len(members), 1))
        factors = _factor_analysis((standard - means[members.argmax(0)]) * unbias, random)
        is_whole = ~(raw % 1 > 0).any(0)
        centre, scale = low + middle * span, spread * span
        numbers = NumberDensity(numeric, low, high, centre, scale, is_whole, means, *factors)
    if len(categorical):
        counts = _means(members, indicators) * members.sum(1, keepdims=True)
        counts = (counts + _PRIOR_ROWS * indicators.mean(0) + 1e-9).reshape(len(members), -1, size)
        categories = CategoryDensity(
            categorical,
            [slots for slots, _ in slotted],
            np.array([np.resize(codes, size) for _, codes in slotted]),
            (counts / counts.sum(2, keepdims=True)).swapaxes(0, 1),
        )
    return Mixture(members @ weights / weights.sum(), numbers, categories)
