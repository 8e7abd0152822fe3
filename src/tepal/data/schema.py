"""What a model knows of its table. Saved in the manifest, so every field is plain JSON."""

import math
import re
import sys
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from tepal.arrays import Bools
from tepal.data.tokens import is_gram
from tepal.options import Kind, LabelType

if TYPE_CHECKING:  # workers hold columns too, and need not load Arrow
    from tepal.io.table import ExpectedColumns

FORMAT = 2
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_897  # of the years 1 to 9999
UNSEEN = -1.0  # the typed value of a category that training never met
FEWEST_ROWS = 5  # a saved word or summary from fewer would give the rows themselves away


@dataclass(frozen=True)
class Column:
    """One input.

    Its typed value is a float: the number itself, days since 1970 for a date, the index into
    `levels` for a category, or the index into its `Bags` for a text or list. A gap is NaN.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # of a category, or the options of a list
    terms: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of a text
    low: float | None = None  # the training range of a number or date
    high: float | None = None
    missing: tuple[str, ...] | None = None  # marks for a gap in this column only
    decimal: Literal["", ".", ","] = ""  # settles `1,234`; empty if training had no comma
    unit: str = ""  # written after the numbers in training, as in `5 kg` or `5%`
    short_clock: Literal["", "h:mm", "m:ss"] = ""  # what `12:30` is, among durations
    limits: tuple[str, ...] = ()  # the commonest cells such as `<0.5`
    day_first: bool | None = None  # settles `01/02/2024`; None if training gave no sign
    zone: str = ""  # whose clock a date is on: a name, or such as `+02:00`
    offsets: tuple[float, ...] = ()  # from UTC in minutes, if training wrote several

    @property
    def is_measured(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def has_bags(self) -> bool:
        return self.kind in ("text", "list")

    def could_hold(self, value: float | None) -> bool:
        return self.kind != "date" or _FIRST_DAY <= (value or 0) <= _LAST_DAY

    @property
    def is_sound(self) -> bool:
        """For a column from a file."""
        from tepal.io.numbers import parse_number

        has_limits = all(math.isfinite(parse_number(it)) for it in self.limits)
        return (
            _is_zone(self.zone)
            and has_limits
            and self.could_hold(self.low)
            and self.could_hold(self.high)
        )

    @cached_property
    def grams(self) -> Bools:
        """Which terms are runs of characters."""
        return np.array([is_gram(term) for term in self.terms], bool)

    @cached_property
    def words(self) -> Bools:
        """Which terms are single words."""
        return np.array([" " not in term and not is_gram(term) for term in self.terms], bool)

    @property
    def usual_range(self) -> tuple[float, float]:
        """Outside it a value is worth a note: it may be in other units."""
        largest = sys.float_info.max
        if not self.is_measured:
            return 0, largest
        if self.low is None or self.high is None:
            return -largest, largest
        span = self.high - self.low
        floor = self.low - span
        if self.kind == "number" and self.low > span / 10:
            floor = max(floor, self.low / 4)
        return max(floor, -largest), min(self.high + span, largest)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    label_type: LabelType = "str"  # of the class column, if training was on a frame
    missing: tuple[str, ...] | None = None  # the user's own marks for a gap
    target_missing: tuple[str, ...] | None = None
    layout: tuple[str, ...] = ()  # every column of the training table, in order
    has_header: bool = True
    is_header_stated: bool = False
    format: int = FORMAT  # the model format by whose rules cells are read

    def marks_of(self, column: Column) -> tuple[str, ...] | None:
        return joined_marks(self.missing, column.missing)

    @cached_property
    def expected_columns(self) -> ExpectedColumns:
        from tepal.io.table import ExpectedColumns

        names = tuple(column.name for column in self.columns)
        return ExpectedColumns(names, self.has_header, self.is_header_stated)

    def to_json(self) -> dict[str, Any]:
        return _as_lists(self) | {"columns": list(map(_as_lists, self.columns))}


def _is_zone(zone: str) -> bool:
    try:
        return bool(re.fullmatch(r"|[+-]\d\d:\d\d", zone) or ZoneInfo(zone))
    except KeyError, ValueError, OSError:
        return False


def joined_marks(*marks: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """None leaves the marks for a gap to be guessed."""
    given = [each for each in marks if each is not None]
    return tuple(mark for each in given for mark in each) if given else None


def _as_lists(described: Column | Schema) -> dict[str, Any]:
    entries = ((each.name, getattr(described, each.name)) for each in fields(described))
    return {key: list(it) if isinstance(it, tuple) else it for key, it in entries}
