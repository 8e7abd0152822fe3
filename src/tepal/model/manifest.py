"""What a saved model says of itself."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from tepal.data.schema import Schema
from tepal.metrics import Estimates, Interval
from tepal.model.profile import Profile
from tepal.options import Metric
from tepal.version import __version__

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

    def to_json(self) -> dict[str, Any]:
        expected = {name: asdict(it) for name, it in (self.expected or {}).items()} or None
        return vars(self) | {"schema": self.schema.to_json(), "expected": expected}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Manifest":
        """Raises AttributeError, KeyError, TypeError or ValueError if `saved` is no manifest."""
        known = {each.name: saved[each.name] for each in fields(cls) if each.name in saved}
        if expected := known.get("expected"):
            known["expected"] = {name: Interval(**it) for name, it in expected.items()}
        known["schema"] = Schema.from_json(saved["schema"])
        return cls(**known)
