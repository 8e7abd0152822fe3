"""Shapley values of a probability, as a reference row is turned into each given row."""

from collections.abc import Callable
from functools import cache
from math import comb

import numpy as np

from tepal.arrays import Bools, Floats, Ints

MOST_EXACT = 7  # inputs; every coalition of more would cost more than the samples do
_SURROGATE_PAIRS = 48
_EDGE = 1e-7

# Given row × coalition × player, whether each player has its own value: row × coalition.
Game = Callable[[Bools], Floats]


@cache
def _coalitions(players: int) -> tuple[Bools, Floats]:
    """Every coalition, and the weight that its worth has in each player's value."""
    members = (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
    weights = np.array([*(1 / (players * comb(players - 1, it)) for it in range(players)), 0])
    sizes = members.sum(1, keepdims=True)
    return members, np.where(members, weights[sizes - 1], -weights[sizes])


@cache
def _orders(players: int, pairs: int) -> Ints:
    """Order × turn. Each also runs backwards, which makes interactions of two inputs exact."""
    forwards = np.random.default_rng(pairs).random((pairs, players)).argsort(1)
    return np.vstack([forwards, forwards[:, ::-1]])


def _credits(worths: Floats, orders: Ints) -> Floats:
    """Row × player, from row × order × step: each player's mean rise as it joins."""
    turns = orders.argsort(1)[None]
    return np.asarray(np.take_along_axis(np.diff(worths), turns, axis=2).mean(1))


def _logistic_credits(start: Floats, slopes: Floats, orders: Ints) -> Floats:
    """`_credits` in the game whose log-odds are `start` plus the members' `slopes`."""
    steps = np.pad(slopes.astype(np.float32)[:, orders].cumsum(2), ((0, 0), (0, 0), (1, 0)))
    steps += start[:, None, None]
    return _credits(np.tanh(steps / 2) / 2, orders)


def shapley_values(game: Game, players: int, pairs: int) -> tuple[Floats, Floats]:
    """The worth of no player, and row × player values that add up to that of all, less it.

    Most of the error of a few orders comes from the logistic curve, not from the model. So a game
    that is additive in log-odds is played in the same orders and in many more, and the difference
    between those corrects the sample (a control variate).
    """
    if players <= MOST_EXACT:
        members, weights = _coalitions(players)
        worths = game(members[None])
        return worths[:, 0], (worths - worths[:, :1]) @ weights
    orders = _orders(players, pairs)
    members = orders.argsort(1)[:, None, :] < np.arange(players + 1)[:, None]
    worths = game(members.reshape(1, -1, players)).reshape(-1, len(orders), players + 1)
    clipped = worths.clip(_EDGE, 1 - _EDGE)
    logits = np.log(clipped / (1 - clipped))
    start, slopes = logits[:, 0, 0], _credits(logits, orders)
    many = _orders(players, _SURROGATE_PAIRS)
    correction = _logistic_credits(start, slopes, many) - _logistic_credits(start, slopes, orders)
    return worths[:, 0, 0], _credits(worths, orders) + correction
