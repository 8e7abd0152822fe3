"""A fitted model whose scores are linear in the inputs."""

from dataclasses import dataclass

from tepal.arrays import Floats
from tepal.model.graph import Graph


@dataclass(frozen=True)
class Linear:
    maps: list[tuple[Floats, Floats]]  # for each setting: input × class weights, and class biases

    def log_proba(self, x: Floats) -> list[Floats]:
        return [x @ weights + bias for weights, bias in self.maps]

    def graph(self, graph: Graph, x: str) -> str:
        return graph.affine(x, *self.maps[0])
