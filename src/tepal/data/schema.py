"""What a model knows of its table. Saved in the manifest, so every field is plain JSON."""

import sys
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args

from tepal.io.table import ExpectedColumns, LabelType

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
    decimal: str = "."  # the decimal mark in training, which settles `1,234`
    unit: str = ""  # written after the numbers in training, as in `5 kg`
    day_first: bool | None = None  # settles `01/02/2024`; None if training gave no sign

    @property
    def usual_range(self) -> tuple[float, float]:
        """Outside it a value is worth a note: it may be in other units."""
        largest = sys.float_info.max
        if self.kind == "category":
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
    layout: tuple[str, ...] = ()  # every column of the training table, in order
    has_header: bool = True

    @cached_property
    def expected_columns(self) -> ExpectedColumns:
        return ExpectedColumns(tuple(column.name for column in self.columns), self.has_header)

    def to_json(self) -> dict[str, Any]:
        return _as_lists(asdict(self)) | {
            "columns": [_as_lists(asdict(column)) for column in self.columns]
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Schema":
        """Raises KeyError, TypeError or ValueError if `saved` is not a schema."""
        columns = tuple(Column(**_fields_of(Column, column)) for column in saved["columns"])
        schema = replace(cls(**_fields_of(cls, saved)), columns=columns)
        if not columns or any(column.kind not in get_args(Kind) for column in columns):
            raise ValueError("its inputs are not of the known kinds")
        if schema.label_type not in get_args(LabelType):
            raise ValueError("its classes are not of a known type")
        return schema


def _as_lists(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: list(it) if isinstance(it, tuple) else it for key, it in entries.items()}


def _fields_of(kind: type[Column | Schema], saved: dict[str, Any]) -> dict[str, Any]:
    known = {field.name: saved[field.name] for field in fields(kind) if field.name in saved}
    return {key: tuple(it) if isinstance(it, list) else it for key, it in known.items()}
