"""What is inside a fitted tree, linear model or network."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Question:
    """A tree's split, in terms of the user's own column."""

    column: str
    test: Literal["at_most", "level", "has", "gap"]
    level: str = ""
    threshold: float = 0.0
    part: str = ""  # what is derived from the column, such as a date's day of the week
    is_date: bool = False


@dataclass(frozen=True)
class TreeNode:
    rows: int
    shares: dict[int, float]  # by class
    question: Question | None = None  # None at a leaf
    yes: int = -1
    no: int = -1


@dataclass(frozen=True)
class Tree:
    nodes: dict[int, TreeNode]  # the root is 0


@dataclass(frozen=True)
class Term:
    """Something that a linear model weighs: a column, or a `part` of one such as a level."""

    column: str
    part: str = ""
    is_level: bool = False  # of a category whose every level is a term


@dataclass(frozen=True)
class Coefficients:
    """Log-odds in the user's own units, up to a constant for all classes."""

    terms: list[Term]
    weights: list[list[float]]  # term × class
    intercepts: list[float]


@dataclass(frozen=True)
class LayerSummary:
    kind: str
    weights: list[int]  # the shape of its matrix
    output: list[int]
    parameters: int


@dataclass(frozen=True)
class ValidationScore:
    epoch: int
    loss: float
    accuracy: float


@dataclass(frozen=True)
class NetworkSummary:
    layers: list[LayerSummary]
    losses: list[float]  # on the training rows, by epoch
    validation: list[ValidationScore]

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)


Internals = Tree | NetworkSummary | Coefficients
