"""A fitted model whose scores are linear in the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.model.graph import Graph
from tepal.preprocessing.number import ScaledTerm
from tepal.record.internals import Coefficients


@dataclass(frozen=True)
class Linear:
    maps: Sequence[tuple[Floats, Floats]]  # by setting: input × class weights, and class biases

    def log_proba(self, x: Floats) -> list[Floats]:
        return [x @ weights + bias for weights, bias in self.maps]

    def graph(self, graph: Graph, x: str) -> str:
        return graph.affine(x, *self.maps[0])

    def coefficients(self, terms: Sequence[ScaledTerm], means: Floats) -> Coefficients:
        """Of the first setting. A category's commonest level becomes the one to compare with."""
        weights, bias = self.maps[0]
        origins, steps = np.array([each[1:] for each in terms]).T
        weights = weights / steps[:, None]
        bias, named = bias - origins @ weights, [each[0] for each in terms]
        for column in dict.fromkeys(term.column for term in named if term.is_level):
            own = np.flatnonzero([it.column == column and it.is_level for it in named])
            usual = weights[own[means[own].argmax()]].copy()
            weights[own] -= usual
            bias = bias + usual
        return Coefficients(named, weights.tolist(), bias.tolist())
