"""Choose a few inputs by forward selection: each in turn explains most of what the rest have not.

It fits least squares to the class indicators, so it takes milliseconds and can be redone in every
fold. Squares and products count too, so that an input can be chosen for a curve or an interaction.
"""

from collections.abc import Sequence

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.schema import Column
from tepal.preprocessing.preprocessor import fit_preprocessor

_MOST_ROWS, _MOST_CELLS = 20_000, 8_000_000
_MOST_CLASSES = 12
_PAIRED_COLUMNS = 120
_PRODUCTS_IN_A_STEP = 4
_RIDGE = 0.02  # of a column's variance: what is left of a near copy is mostly noise


def _some_rows(labels: Ints, most: int) -> Ints:
    """Rare classes keep theirs."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    places = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(places, kind="stable")[:most]])


def _standardised(x: Floats) -> Floats:
    x = x - x.mean(0)
    return np.asarray(x / x.std(0).clip(1e-9), np.float32)


def _product_gains(x: Floats, residuals: Floats, degrees: int) -> Floats:
    """Column × column: the chi-square of each product, less what luck gives the best."""
    found = sum((x.T @ (x * own[:, None])) ** 2 for own in residuals.T)
    noise = (x**2).T @ (x**2 * (residuals**2).sum(1, keepdims=True)) / degrees
    luck = np.log(x.shape[1] ** 2 / 2 + 1)
    return np.asarray(found / noise.clip(1e-9) - degrees - 2 * np.sqrt(degrees * luck) - 2 * luck)


class _Forward:
    def __init__(self, x: Floats, owners: Ints, labels: Ints, inputs: int) -> None:
        common = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_CLASSES]
        targets = labels[:, None] == common[np.bincount(labels)[common] > 0]
        self._x, self._owners = _standardised(x), owners
        self._left, self._residuals = self._x.copy(), _standardised(targets * 1.0)
        self._degrees, self._bases = max(targets.shape[1] - 1, 1), list[Floats]()
        self.is_chosen: Bools = np.zeros(inputs, bool)

    def step(self, count: int, room: int) -> list[int]:
        variance = (self._residuals**2).sum() / len(self._x) / self._degrees + 1e-9
        sizes = (self._left**2).sum(0) + _RIDGE * len(self._x)
        alone = ((self._residuals.T @ self._left) ** 2).sum(0) / sizes / variance - self._degrees
        gains = np.bincount(self._owners, alone, len(self.is_chosen))
        is_in = self.is_chosen[self._owners]
        pool = np.argsort(-np.where(is_in, np.inf, alone), kind="stable")[:_PAIRED_COLUMNS]
        owners = self._owners[pool]
        products = _product_gains(self._x[:, pool], self._residuals, self._degrees).clip(0)
        # A product with an input that is not yet chosen uses up two places.
        shares = np.where(is_in[pool] | (owners[:, None] == owners), 1, 0.5 * (room > 1))
        extras = np.zeros(len(gains))
        np.maximum.at(extras, owners, (products * shares).max(1))
        ranked = np.where(self.is_chosen, -np.inf, gains + extras)
        chosen = np.argsort(-ranked, kind="stable")[:count]
        self.is_chosen[chosen] = True
        usable = np.triu(products) * np.outer(*[self.is_chosen[owners]] * 2)
        best = np.argsort(-usable, axis=None, kind="stable")[:_PRODUCTS_IN_A_STEP]
        first, second = np.unravel_index(best[usable.flat[best] > 0], usable.shape)
        added = _standardised(self._x[:, pool[first]] * self._x[:, pool[second]])
        self._project_out(np.hstack([self._x[:, np.isin(self._owners, chosen)], added]))
        return list(chosen.tolist())

    def _project_out(self, columns: Floats) -> None:
        for basis in self._bases:
            columns = columns - basis @ (basis.T @ columns)
        axes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        self._bases.append(basis := axes[:, sizes**2 > 1e-4 * len(columns)])
        self._left -= basis @ (basis.T @ self._left)
        self._residuals -= basis @ (basis.T @ self._residuals)


def select_inputs(
    values: Floats,
    labels: Ints,
    groups: Ints | None,
    columns: Sequence[Column],
    bags: BagsByInput,
    rows: Ints,
    most: int,
) -> Ints:
    """At most that many inputs, in the table's order, judged on `rows` alone."""
    if most >= len(columns):
        return np.arange(len(columns))
    rows = rows[_some_rows(labels[rows], min(_MOST_ROWS, max(_MOST_CELLS // len(columns), 500)))]
    facts = (values[rows], labels[rows], None if groups is None else groups[rows], columns, bags)
    preprocessor, x = fit_preprocessor(*facts, scale="robust")
    forward, chosen = _Forward(x, preprocessor.owners, labels[rows], len(columns)), list[int]()
    while room := most - len(chosen):
        chosen += forward.step(min(room, 1 + len(chosen) // 10), room)
    return np.sort(chosen)
