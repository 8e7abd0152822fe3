"""What a family is. Family files import their libraries inside functions, so listing is instant."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Protocol

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.errors import InputError, unknown
from tepal.families.settings import Setting, Settings, choice
from tepal.model.graph import Graph
from tepal.options import Effort
from tepal.preprocessing.curve import CURVE_FORMS
from tepal.preprocessing.text import WeightedText
from tepal.record.internals import Internals, Question
from tepal.startup import NETWORKS, SCIKIT_LEARN, load

# The settings that every family has, as they concern its inputs.
PREPARATION = {"scale": choice(True, False, "robust"), "curve": choice(False, *CURVE_FORMS)}
MOST_JUDGED_ROWS = 50_000
_VOTE_FLOOR = 2e-3  # no votes for a class does not make it impossible


@dataclass(frozen=True)
class Shape:
    """What a default grid may depend on."""

    rows: int
    width: int  # columns after encoding
    classes: int
    effort: Effort = "normal"
    has_text: bool = False
    has_curve: bool = False
    is_hurried: bool = False  # the time limit is short for so many cells
    judged_rows: int = MOST_JUDGED_ROWS  # of the held-out ones, to compare and chart models on
    is_one_of_many: bool = False  # the family was not asked for, so it gets only what pays

    @property
    def is_brief(self) -> bool:
        """More trees and rounds would add little to a stack here, or there is no time for them."""
        is_usual = self.is_one_of_many and self.effort == "normal"
        return is_usual and (self.rows < 5000 or self.is_hurried)

    def by_effort(self, quick: Any, normal: Any, thorough: Any) -> Any:
        return {"quick": quick, "normal": normal, "thorough": thorough}[self.effort]


@dataclass(frozen=True)
class PreparedRows:
    """Preprocessed training rows. Every class from 0 to `classes - 1` occurs."""

    x: Floats
    y: Ints
    weights: Floats  # mean 1
    classes: int
    seed: int
    monitored: tuple[Floats, Ints] | None = None  # only ever scored, for a training curve
    texts: Sequence[WeightedText] = ()  # for a family that `reads_text`: the last columns of `x`

    def class_shares(self) -> Floats:
        return np.asarray(np.bincount(self.y, self.weights, self.classes) / self.weights.sum())


class Fitted(Protocol):
    """One fit that serves a group of settings."""

    def log_proba(self, x: Floats) -> Sequence[Floats]:
        """For each setting, row × class log-probabilities, up to a constant in each row."""

    def graph(self, graph: Graph, x: str) -> str:
        """Add the first setting's `log_proba` to a graph, from doubles to doubles."""


class Inspectable(Protocol):
    """The fit of a family that `has_internals`."""

    def internals(self, question: Callable[[int, float], Question], classes: Ints) -> Internals:
        """`question` words a threshold on a column, and `classes` gives each class's code."""


Fit = Callable[[Sequence[PreparedRows], Sequence[Settings]], Iterable[Fitted]]


def _never_left_out(shape: Shape) -> str | None:
    return None


def _no_objection(settings: Settings, shape: Shape) -> None:
    pass


def _slightly_superlinear(settings: Settings, rows: int) -> float:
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
    applies: Callable[[Shape], bool] = field(default=lambda shape: True)  # or it goes unmentioned
    left_out: Callable[[Shape], str | None] = field(default=_never_left_out)
    check: Callable[[Settings, Shape], None] = field(default=_no_objection)  # raises InputError
    # What the scheduler needs to know.
    cost: int = 1  # from 0 (instant) to 3; cheap families run first under a time limit
    work: Callable[[Settings, int], float] = field(
        default=_slightly_superlinear
    )  # of a fit, by rows
    library: str = ""  # that its fits load, so that they can go to a worker that has it
    needs_many_rows: bool = False  # a small sample underrates it, so only the last rung may drop it
    first_in_a_hurry: bool = False  # likeliest to pay off on a large table under a time limit
    is_local: bool = False  # answers from similar rows, so it gains most when those are in training
    tries_curve_forms: bool = False  # where the columns are one curve
    has_internals: bool = False
    stores_rows: Callable[[Settings], bool] = field(default=lambda settings: False)  # in its graph
    reads_text: bool = False  # sees whole texts
    is_users_own: bool = False  # its settings are not ours to check, and it may not convert to ONNX

    @property
    def network(self) -> bool:
        return self.library == NETWORKS

    def complete(self, settings: Settings) -> Settings:
        known = {**PREPARATION, **self.settings}
        return {name: setting.default for name, setting in known.items()} | settings

    def validate(self, settings: Settings, shape: Shape) -> None:
        known = {**PREPARATION, **self.settings}
        for name, value in settings.items():
            if name not in known:
                raise unknown("setting", name, known)
            if not known[name].accepts(value):
                raise InputError(f"`{name}` cannot be {value!r}. It must be {known[name].wanted}.")
        self.check(self.complete(settings), shape)


def one_by_one(fit: Callable[[PreparedRows, Sequence[Settings]], Fitted]) -> Fit:
    """For a family that gains nothing from seeing all folds together."""
    return lambda trainings, group: (fit(training, group) for training in trainings)


def with_scikit_learn(fit: Callable[[PreparedRows, Sequence[Settings]], Fitted]) -> Fit:
    """Settings and values are checked already, and checking again dominates a small fit."""

    def unchecked(training: PreparedRows, group: Sequence[Settings]) -> Fitted:
        load(SCIKIT_LEARN)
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
