"""Temperature scaling. Arrays here end in class × row, which NumPy reduces far quicker."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.judge.metrics import LEAST_PROBABILITY
from tepal.model.graph import Graph

_SHARPNESSES = (1.3 ** np.arange(-13, 8)).astype(np.float32)
_CELLS_AT_ONCE = 20_000
_DOUBT = 0.5  # of a row: after n rows, no class is ruled out beyond about this chance in n
_PULL_TO_ONE = 0.5  # in nats, for each squared unit of log sharpness


@dataclass(frozen=True)
class Calibration:
    """Sharpness is 1 / temperature. Below 1 it fades towards the class shares, not to uniform."""

    log_shares: Floats
    doubt: float
    sharpnesses: Floats

    @classmethod
    def of(cls, labels: Ints, weights: Floats, classes: int, tuned: bool = True) -> "Calibration":
        shares = np.bincount(labels, weights / weights.mean(), classes) + 0.5
        log_shares = np.log(shares / shares.sum(), dtype=np.float32)
        if not tuned:
            return cls(log_shares, LEAST_PROBABILITY * classes, np.ones(1, np.float32))
        return cls(log_shares, _DOUBT / len(labels), _SHARPNESSES)

    @property
    def penalties(self) -> Floats:
        """Keeps a few separable rows from driving the sharpness to an extreme."""
        penalties: Floats = _PULL_TO_ONE * np.log(self.sharpnesses) ** 2
        return penalties

    def temper(self, scores: Floats, sharpness: float | Floats) -> Floats:
        factor = np.asarray(sharpness, scores.dtype)[..., None, None]
        logits = scores * factor + np.maximum(1 - factor, 0) * self.log_shares[:, None]
        probabilities = softmax(logits, axis=-2)
        probabilities *= 1 - self.doubt
        probabilities += self.doubt / len(self.log_shares)
        return probabilities

    def graph(self, graph: Graph, scores: str, sharpness: float) -> str:
        fade = max(1 - sharpness, 0) * self.log_shares.astype(float)
        logits = graph.op("Add", graph.op("Mul", scores, float(sharpness)), fade)
        kept = graph.op("Mul", graph.op("Softmax", logits), 1 - self.doubt)
        return graph.op("Add", kept, self.doubt / len(self.log_shares))

    def losses(self, scores: Floats, labels: Ints, sharpnesses: Floats | None = None) -> Floats:
        """Candidate × sharpness × row log losses, from candidate × class × row scores."""
        tried = self.sharpnesses if sharpnesses is None else sharpnesses
        blocks = np.array_split(tried, len(tried) if scores[0].size > _CELLS_AT_ONCE else 1)
        given = [
            np.vstack([of_label(self.temper(own, block), labels) for block in blocks])
            for own in map(np.ascontiguousarray, scores)
        ]
        return -np.log(given)


def of_label(probabilities: Floats, labels: Ints) -> Floats:
    """What each row's true class was given."""
    return probabilities[..., labels, np.arange(len(labels))]
