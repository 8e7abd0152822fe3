"""What a choice comes to: which candidates, how they are calibrated and pooled, and the rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.judge.calibration import Calibration
from tepal.model.graph import DOUBLE, FLOAT, Graph

Pool = Literal["single", "mean", "product", "vote"]

_VOTE_FLOOR = 0.01


@dataclass(frozen=True)
class Member:
    candidate: int
    sharpness: float
    weight: float


def pooled(pool: Pool, probabilities: Floats, weights: Floats) -> Floats:
    """Class × row log-scores, from member × class × row probabilities."""
    if pool == "product":
        return np.tensordot(weights, np.log(probabilities), 1)
    if pool == "vote":
        votes = probabilities.argmax(1)[:, None] == np.arange(probabilities.shape[1])[:, None]
        # Rounded, so that equal votes tie exactly and the first class wins.
        return np.log(np.tensordot(weights, votes, 1).round(5) + _VOTE_FLOOR)
    return np.log(np.tensordot(weights, probabilities, 1))


@dataclass(frozen=True)
class Recipe:
    members: tuple[Member, ...]
    calibration: Calibration
    pool: Pool = "single"
    sharpness: float = 1.0  # applied after pooling
    rule: tuple[float, ...] | None = None  # the predicted class maximises probability × this

    @property
    def _multipliers(self) -> Floats:
        return np.array(self.rule or 1, np.float32)

    def probabilities(self, scores: Mapping[int, Floats]) -> Floats:
        """From each member's scores. Both have the classes as their last axis."""
        shape = scores[self.members[0].candidate].shape
        stacked = np.array(
            [scores[m.candidate].reshape(-1, shape[-1]).T for m in self.members], float
        )
        tempered = self.calibration.temper(stacked, np.array([m.sharpness for m in self.members]))
        if self.pool == "single":
            return np.reshape(tempered[0].T, shape)
        logs = pooled(self.pool, tempered, np.array([member.weight for member in self.members]))
        return self.calibration.temper(logs, self.sharpness).T.reshape(shape)

    def predict(self, probabilities: Floats) -> Ints:
        single = probabilities.astype(np.float32)
        predicted: Ints = (single * self._multipliers).argmax(-1)
        return predicted

    def graph(self, graph: Graph, scores: Mapping[int, str]) -> tuple[str, str]:
        """The names of the probabilities and of the predicted class."""
        tempered = [
            self.calibration.graph(graph, scores[m.candidate], m.sharpness) for m in self.members
        ]
        if self.pool != "single":
            logs = self._pool_graph(graph, tempered)
            tempered = [self.calibration.graph(graph, logs, self.sharpness)]
        probabilities = graph.cast(tempered[0], FLOAT)
        ruled = graph.op("Mul", probabilities, self._multipliers)
        return probabilities, graph.op("ArgMax", ruled, axis=1, keepdims=0)

    def _pool_graph(self, graph: Graph, tempered: list[str]) -> str:
        if self.pool == "product":
            tempered = [graph.op("Log", each) for each in tempered]
        elif self.pool == "vote":
            classes = np.arange(len(self.calibration.log_shares))
            votes = (graph.op("Equal", graph.op("ArgMax", p, axis=1), classes) for p in tempered)
            tempered = [graph.cast(vote, DOUBLE) for vote in votes]
        pairs = zip(tempered, self.members, strict=True)
        total = graph.op("Sum", *(graph.op("Mul", each, member.weight) for each, member in pairs))
        if self.pool == "product":
            return total
        return graph.op("Log", graph.op("Add", total, _VOTE_FLOOR if self.pool == "vote" else 0.0))
