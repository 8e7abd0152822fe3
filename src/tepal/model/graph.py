"""An ONNX graph as plain data, so that a worker can describe a model without importing onnx."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FLOAT, INT64, DOUBLE = 1, 7, 11  # onnx.TensorProto's codes
INPUT = "values"
MEMBER_INPUT = "filled"  # what an ensemble's members read: the input, and draws for its blanks
OPSETS = {"": 18, "ai.onnx.ml": 3}


def terms_input(source: int) -> str:
    """The name of the input that holds a text's or a list's terms; see `Bags.padded`."""
    return f"terms_{source}"


@dataclass(frozen=True)
class Node:
    kind: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    domain: str = ""


@dataclass(frozen=True)
class Branch:
    """One side of an `If`. Its outputs are doubles."""

    nodes: list[Node]
    outputs: list[str]


@dataclass
class Graph:
    """Every name starts with `prefix`, so graphs built apart can be joined."""

    prefix: str
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)

    def op(self, kind: str, *inputs: str | ArrayLike, domain: str = "", **attributes: Any) -> str:
        """Add a node and name its output. An input that is not a name becomes a constant."""
        return self.ops(1, kind, *inputs, domain=domain, **attributes)[0]

    def ops(
        self, count: int, kind: str, *inputs: str | ArrayLike, domain: str = "", **attributes: Any
    ) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{self.prefix}/{len(self.nodes)}.{index}" for index in range(count)]
        self.nodes.append(Node(kind, names, outputs, attributes, domain))
        return outputs

    def affine(self, x: str, weights: ArrayLike, bias: ArrayLike) -> str:
        return self.op("Add", self.op("MatMul", x, weights), bias)

    def cast(self, x: str, to: int) -> str:
        return self.op("Cast", x, to=to)

    def columns(self, x: str, indices: ArrayLike) -> str:
        return self.op("Gather", x, np.asarray(indices, dtype=np.int64), axis=1)

    def row_sums(self, x: str) -> str:
        return self.op("ReduceSum", x, [1])

    def alias(self, x: str, name: str) -> None:
        self.nodes.append(Node("Identity", [x], [name], {}))

    def branch(
        self,
        condition: str,
        then: Callable[[Graph], list[str]],
        otherwise: Sequence[str | ArrayLike],
    ) -> list[str]:
        """The nodes that `then` adds run only if `condition` holds."""
        yes, no = (Graph(f"{self.prefix}/{len(self.nodes)}{side}") for side in ("yes", "no"))
        then_branch = Branch(yes.nodes, then(yes))
        else_branch = Branch(no.nodes, [no.op("Identity", each) for each in otherwise])
        self.constants |= yes.constants | no.constants
        return self.ops(
            len(otherwise), "If", condition, then_branch=then_branch, else_branch=else_branch
        )

    def join(self, other: Graph) -> None:
        self.nodes += other.nodes
        self.constants |= other.constants

    def _constant(self, value: ArrayLike) -> str:
        name = f"{self.prefix}/c{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name
