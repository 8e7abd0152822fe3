"""What a family is. Family files import their libraries inside functions, so listing is instant."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, Protocol

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families.settings import Setting, Settings, choice
from tepal.model.graph import Graph
from tepal.startup import load

Effort = Literal["quick", "normal", "thorough"]

SCALE = choice(True, False, "robust")
_VOTE_FLOOR = 2e-3  # no votes for a class does not make it impossible


@dataclass(frozen=True)
class Shape:
    """What a default grid may depend on."""

    rows: int
    width: int  # columns after encoding
    classes: int
    effort: Effort = "normal"

    def by_effort(self, quick: Any, normal: Any, thorough: Any) -> Any:
        return {"quick": quick, "normal": normal, "thorough": thorough}[self.effort]


@dataclass(frozen=True)
class Training:
    """Prepared rows. Every class from 0 to `classes - 1` occurs."""

    x: Floats
    y: Ints
    weights: Floats  # mean 1
    classes: int
    seed: int
    watched: tuple[Floats, Ints] | None = None  # only ever scored, for a training curve

    def class_shares(self) -> Floats:
        return np.asarray(np.bincount(self.y, self.weights, self.classes) / self.weights.sum())


class Fitted(Protocol):
    """One fit that serves a group of settings."""

    def scores(self, x: Floats) -> Sequence[Floats]:
        """For each setting, row × class log-probabilities, up to a constant in each row."""

    def graph(self, graph: Graph, x: str) -> str:
        """Add the first setting's `scores` to a graph, from doubles to doubles."""


Fit = Callable[[Sequence[Training], Sequence[Settings]], Iterable[Fitted]]


def _never_left_out(shape: Shape) -> str | None:
    return None


def _in_proportion(settings: Settings, rows: int) -> float:
    return float(rows**1.1)


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    description: str
    settings: Mapping[str, Setting]
    grid: Callable[[Shape], list[Settings]]
    fit: Fit  # the settings that it is given differ only in those of `shared`
    shared: tuple[str, ...] = ()
    left_out: Callable[[Shape], str | None] = field(default=_never_left_out)
    cost: int = 1  # from 0 (instant) to 3; cheap families run first under a time limit
    network: bool = False
    work: Callable[[Settings, int], float] = field(default=_in_proportion)  # of a fit, by its rows

    def complete(self, settings: Settings) -> Settings:
        defaults = {name: setting.default for name, setting in self.settings.items()}
        return {"scale": SCALE.default} | defaults | settings


def one_by_one(fit: Callable[[Training, Sequence[Settings]], Fitted]) -> Fit:
    """For a family that gains nothing from seeing all folds together."""
    return lambda trainings, group: (fit(training, group) for training in trainings)


def with_scikit_learn(fit: Callable[[Training, Sequence[Settings]], Fitted]) -> Fit:
    """Settings and values are checked already, and checking again dominates a small fit."""

    def unchecked(training: Training, group: Sequence[Settings]) -> Fitted:
        load("sklearn.ensemble")  # which brings every other part that is used
        with load("sklearn").config_context(skip_parameter_validation=True, assume_finite=True):
            return fit(training, group)

    return one_by_one(unchecked)


def combinations(**choices: Sequence[Any]) -> list[Settings]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def log_votes(shares: Floats) -> Floats:
    logs: Floats = np.log(shares + _VOTE_FLOOR / shares.shape[1])
    return logs


def log_votes_graph(graph: Graph, shares: str, classes: int) -> str:
    return graph.op("Log", graph.op("Add", shares, _VOTE_FLOOR / classes))
