"""What a saved model says of itself."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import msgspec

from tepal.data.schema import Schema
from tepal.metrics import Estimates
from tepal.model import sets
from tepal.model.profile import Profile, fits
from tepal.model.reference import Reference
from tepal.operating_point import OperatingPoint
from tepal.options import Metric
from tepal.version import __version__
from tepal.wording import listed

BLANK_DRAWS = 16  # for a row with a blank; more are steadier, and each costs a prediction


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """Only the schema is needed to predict."""

    tepal: str = __version__  # that wrote it
    schema: Schema
    winner: str | None = None
    metric: Metric | None = None
    positive: str | None = None
    rule: list[float] | None = None  # the predicted class maximises probability × this
    expected: Estimates | None = None
    expected_for: Literal["new rows", "later rows", "new groups"] = "new rows"
    guessing: float | None = None  # the accuracy of always answering the commonest class
    rows: int | None = None
    profile: Profile | None = None
    drawn_inputs: list[int] | None = None  # a blank in these is averaged over likely values
    holds_rows: list[str] | None = None  # the members that do; None if the file does not say
    decision: OperatingPoint | None = None  # in place of `rule`
    class_scores: list[sets.ClassScores] | None = None  # for prediction sets
    reference: Reference | None = None  # to tell a shift by
    warnings: list[str] | None = None  # why not to trust it, in words that quote no row

    @property
    def positive_code(self) -> int | None:
        return None if self.positive is None else self.schema.classes.index(self.positive)

    def to_json(self) -> dict[str, Any]:
        entries = {each.name: getattr(self, each.name) for each in fields(self)}
        return dict(msgspec.to_builtins(entries | {"schema": self.schema.to_json()}))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Manifest:
        """Raises KeyError, TypeError or ValueError if `saved` is no manifest."""
        manifest = msgspec.convert(saved | {"schema": {"format": 1} | saved["schema"]}, cls)
        if fault := manifest._fault():
            raise ValueError(fault)
        return manifest

    def _fault(self) -> str | None:
        columns, classes = self.schema.columns, self.schema.classes
        if len({it.name for it in columns}) != max(len(columns), 1):
            return "its inputs lack different names"
        if any(bool(it.levels) != (it.kind in ("category", "list")) for it in columns):
            return "its levels do not fit its inputs' kinds"
        if not all(it.is_sound for it in columns):
            return "an input's range, mark or zone is not one"
        if not set(self.drawn_inputs or ()) <= set(range(len(columns))):
            return "it names inputs that it lacks"
        if self.positive not in (None, *classes) or len(set(classes)) < len(classes):
            return "its classes disagree"
        if self.schema.layout and not {it.name for it in columns} <= set(self.schema.layout):
            return "its inputs are not among its table's columns"
        fitting = (
            not self.profile or fits(self.profile, self.schema),
            not self.decision or self.decision.fits(len(classes)),
            not self.class_scores or sets.fits(self.class_scores, len(classes)),
            not self.reference
            or (self.reference.fits(self.schema) and "accuracy" in (self.expected or {})),
        )
        return None if all(fitting) else "its summaries do not fit its inputs"


def rows_warning(holders: list[str]) -> str:
    return (
        f"The model holds training rows, in {listed(holders)}, and anyone with its file can read "
        "them back. Share it only where you would share the table."
    )
