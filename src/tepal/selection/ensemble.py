"""A calibrated ensemble of candidates with its decision rule. A single model has one member."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.model.graph import DOUBLE, FLOAT, Graph
from tepal.record.comparison import Pooling
from tepal.selection.calibration import Calibration

_VOTE_FLOOR = 0.01


@dataclass(frozen=True)
class Member:
    candidate: int
    inverse_temperature: float
    weight: float


def pooled(pooling: Pooling, probabilities: Floats, weights: Floats) -> Floats:
    """Class × row log-scores, from member × class × row probabilities."""
    if pooling == "product":
        return np.tensordot(weights, np.log(probabilities), 1)
    if pooling == "vote":
        votes = probabilities.argmax(1)[:, None] == np.arange(probabilities.shape[1])[:, None]
        # Rounded, so that equal votes tie exactly and the first class wins.
        return np.asarray(np.log(np.tensordot(weights, votes, 1).round(5) + _VOTE_FLOOR))
    return np.asarray(np.log(np.tensordot(weights, probabilities, 1)))


@dataclass(frozen=True)
class Ensemble:
    members: tuple[Member, ...]
    calibration: Calibration
    pooling: Pooling = "single"
    inverse_temperature: float = 1.0  # applied after pooling
    rule: tuple[float, ...] | None = None  # the predicted class maximises probability × this

    @classmethod
    def single(
        cls, candidate: int, calibration: Calibration, inverse_temperature: float = 1.0
    ) -> Ensemble:
        return cls((Member(candidate, inverse_temperature, 1.0),), calibration)

    @property
    def candidates(self) -> list[int]:
        return [member.candidate for member in self.members]

    @property
    def _multipliers(self) -> Floats:
        return np.array(self.rule or 1, np.float32)

    def probabilities(self, log_proba: Mapping[int, Floats]) -> Floats:
        """From each member's `log_proba`. Both have the classes as their last axis."""
        shape = log_proba[self.members[0].candidate].shape
        stacked = np.array(
            [log_proba[m.candidate].reshape(-1, shape[-1]).T for m in self.members], float
        )
        tempered = self.calibration.temper(
            stacked, np.array([m.inverse_temperature for m in self.members])
        )
        if self.pooling == "single":
            return np.reshape(tempered[0].T, shape)
        logs = pooled(self.pooling, tempered, np.array([member.weight for member in self.members]))
        return self.calibration.temper(logs, self.inverse_temperature).T.reshape(shape)

    def predict(self, probabilities: Floats) -> Ints:
        single = probabilities.astype(np.float32)
        predicted: Ints = (single * self._multipliers).argmax(-1)
        return predicted

    def graph(self, graph: Graph, log_proba: Mapping[int, str]) -> str:
        """`probabilities`, as nodes."""
        tempered = [
            self.calibration.graph(graph, log_proba[each.candidate], each.inverse_temperature)
            for each in self.members
        ]
        if self.pooling == "single":
            return tempered[0]
        logs = self._pool_graph(graph, tempered)
        return self.calibration.graph(graph, logs, self.inverse_temperature)

    def outputs(self, graph: Graph, probabilities: str) -> tuple[str, str]:
        """The probabilities in single precision, and `predict` as nodes."""
        single = graph.cast(probabilities, FLOAT)
        return single, graph.op(
            "ArgMax", graph.op("Mul", single, self._multipliers), axis=1, keepdims=0
        )

    def _pool_graph(self, graph: Graph, tempered: list[str]) -> str:
        if self.pooling == "product":
            tempered = [graph.op("Log", each) for each in tempered]
        elif self.pooling == "vote":
            classes = np.arange(len(self.calibration.log_shares))
            votes = (graph.op("Equal", graph.op("ArgMax", p, axis=1), classes) for p in tempered)
            tempered = [graph.cast(vote, DOUBLE) for vote in votes]
        pairs = zip(tempered, self.members, strict=True)
        total = graph.op("Sum", *(graph.op("Mul", each, member.weight) for each, member in pairs))
        if self.pooling == "product":
            return total
        return graph.op(
            "Log", graph.op("Add", total, _VOTE_FLOOR if self.pooling == "vote" else 0.0)
        )
