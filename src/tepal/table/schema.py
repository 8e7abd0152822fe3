"""What a model knows of its table. Saved in the manifest, so every field is plain JSON."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "category", "date"]

UNSEEN = -1.0  # the typed value of a category that training never met


@dataclass(frozen=True)
class Column:
    """One input.

    Its typed value is a float: the number itself, days since 1970 for a date, or the index into
    `levels` for a category. A gap is NaN.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    low: float | None = None  # the training range of a number or date
    high: float | None = None


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
