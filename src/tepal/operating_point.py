"""The rule that turns probabilities into answers at the user's aim, and what to expect of it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import Interval

Outcome = Literal["flagged", "precision", "recall", "cost"]
OUTCOMES: tuple[Outcome, ...] = ("flagged", "precision", "recall", "cost")


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    """With a `threshold`, the positive class is named from that probability up, and otherwise the
    likeliest of the rest. Without one, the answer is the class of least expected cost.
    """

    positive: int | None
    threshold: float | None
    costs: list[list[float]] | None = None  # true × predicted class
    shares: list[float]  # of the classes
    tilt: list[float] | None = None  # undoes the weights of a model trained on balanced classes
    expected: dict[Outcome, Interval] = field(default_factory=dict)  # for each new row

    @property
    def risks(self) -> Floats:
        """Probabilities times this matrix rank the answers by expected cost."""
        return np.array(self.costs, np.float32) * np.array(self.tilt or [1], np.float32)[:, None]

    def predict(self, probabilities: Floats) -> Ints:
        single = probabilities.astype(np.float32)
        if self.threshold is None:
            return np.asarray((single @ self.risks).argmin(-1))
        is_flagged = single[..., self.positive] >= np.float32(self.threshold)
        single[..., self.positive] = np.where(is_flagged, 2, -1)
        return np.asarray(single.argmax(-1))

    def fits(self, classes: int) -> bool:
        """For one from a file."""
        has_costs = np.shape(self.costs or ()) == (classes, classes)
        is_named = self.positive in range(classes)
        if self.threshold is None:
            return has_costs and (is_named or self.positive is None)
        return is_named and (has_costs or self.costs is None)

    def to_json(self) -> dict[str, Any]:
        figures = {name: self.expected.get(name) for name in OUTCOMES}
        return {"threshold": self.threshold} | {
            name: figure and asdict(figure) for name, figure in figures.items()
        }
