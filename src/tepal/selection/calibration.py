"""Temperature scaling. Arrays here end in class × row, which NumPy reduces far quicker."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.metrics import LEAST_PROBABILITY
from tepal.model.graph import Graph

_INVERSE_TEMPERATURES = (1.3 ** np.arange(-13, 8)).astype(np.float32)
_CELLS_AT_ONCE = 20_000
_SMOOTHING_ROWS = 0.5  # after n rows, no class is ruled out beyond about this chance in n
_PULL_TO_ONE = 0.5  # in nats, for each squared unit of log temperature


@dataclass(frozen=True)
class Calibration:
    """An inverse temperature below 1 fades towards the class shares, not to uniform."""

    log_shares: Floats
    smoothing: float
    inverse_temperatures: Floats

    @classmethod
    def of(cls, labels: Ints, weights: Floats, classes: int, tuned: bool = True) -> Calibration:
        shares = np.bincount(labels, weights / weights.mean(), classes) + 0.5
        log_shares = np.log(shares / shares.sum(), dtype=np.float32)
        if not tuned:
            return cls(log_shares, LEAST_PROBABILITY * classes, np.ones(1, np.float32))
        return cls(log_shares, _SMOOTHING_ROWS / len(labels), _INVERSE_TEMPERATURES)

    @property
    def penalties(self) -> Floats:
        """Keeps a few separable rows from driving the temperature to an extreme."""
        penalties: Floats = _PULL_TO_ONE * np.log(self.inverse_temperatures) ** 2
        return penalties

    def temper(self, log_proba: Floats, inverse_temperature: float | Floats) -> Floats:
        factor = np.asarray(inverse_temperature, log_proba.dtype)[..., None, None]
        logits = log_proba * factor + np.maximum(1 - factor, 0) * self.log_shares[:, None]
        probabilities = softmax(logits, axis=-2)
        probabilities *= 1 - self.smoothing
        probabilities += self.smoothing / len(self.log_shares)
        return probabilities

    def graph(self, graph: Graph, log_proba: str, inverse_temperature: float) -> str:
        fade = max(1 - inverse_temperature, 0) * self.log_shares.astype(float)
        logits = graph.op("Add", graph.op("Mul", log_proba, float(inverse_temperature)), fade)
        kept = graph.op("Mul", graph.op("Softmax", logits), 1 - self.smoothing)
        return graph.op("Add", kept, self.smoothing / len(self.log_shares))

    def losses(
        self, log_proba: Floats, labels: Ints, inverse_temperatures: Floats | None = None
    ) -> Floats:
        """Candidate × temperature × row log losses, from candidate × class × row `log_proba`."""
        tried = self.inverse_temperatures if inverse_temperatures is None else inverse_temperatures
        blocks = np.array_split(tried, len(tried) if log_proba[0].size > _CELLS_AT_ONCE else 1)
        given = [
            np.vstack([of_label(self.temper(own, block), labels) for block in blocks])
            for own in map(np.ascontiguousarray, log_proba)
        ]
        return np.asarray(-np.log(given))


def of_label(probabilities: Floats, labels: Ints) -> Floats:
    """What each row's true class was given."""
    return probabilities[..., labels, np.arange(len(labels))]
