"""A network's layers. The same forward pass runs under JAX to train and NumPy to predict."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.model.graph import DOUBLE, FLOAT, Graph
from tepal.record.internals import LayerSummary

Layer = dict[str, Any]  # "weights" and "bias"; with batch normalisation also "gain" and "shift"
Moments = list[tuple[Any, Any]]  # the mean and variance of each normalised layer

NORM_EPSILON = 1e-5
_FARTHEST_INPUT = 1e6  # keeps single precision finite on unscaled values


def as_inputs(x: Floats) -> Floats:
    return x.clip(-_FARTHEST_INPUT, _FARTHEST_INPUT).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Architecture:
    layers: tuple[int, ...]
    activation: str = "relu"
    filters: int = 0  # of a first, convolutional layer
    kernel_size: int = 0
    batch_norm: bool = False
    dropout: float = 0.0
    output_relu: bool = False

    def weight_shapes(self, width: int, classes: int) -> list[tuple[int, int]]:
        sizes = [width * (self.filters or 1), *self.layers, classes]
        convolution = [(self.kernel_size, self.filters)] if self.filters else []
        return convolution + list(pairwise(sizes))

    def initial(self, width: int, classes: int, random: np.random.Generator) -> list[Layer]:
        """Glorot's uniform weights and zero biases."""
        shapes, layers = self.weight_shapes(width, classes), []
        for index, shape in enumerate(shapes):
            bound = np.sqrt(6 / sum(shape))
            layer = {"weights": random.uniform(-bound, bound, shape), "bias": np.zeros(shape[1])}
            if self.batch_norm and index < len(shapes) - 1:
                layer |= {"gain": np.ones(shape[1]), "shift": np.zeros(shape[1])}
            layers.append({name: value.astype(np.float32) for name, value in layer.items()})
        return layers

    def forward(self, xp: Any, layers: list[Layer], x: Any, mode: Any) -> Any:
        """Logits. `mode` supplies what differs between training and predicting."""
        hidden = layers[:-1]
        if self.filters:
            (convolution, *hidden), width = hidden, x.shape[1]
            padded = xp.pad(x, ((0, 0), self._margins))
            windows = xp.stack([padded[:, i : i + width] for i in range(self.kernel_size)], axis=2)
            x = self._activate(xp, windows @ convolution["weights"] + convolution["bias"])
            x = mode.real_columns(x).reshape(len(x), -1)
        for index, layer in enumerate(hidden):
            x = x @ layer["weights"] + layer["bias"]
            if self.batch_norm:
                mean, variance = mode.moments(index, x)
                x = (x - mean) * (layer["gain"] / xp.sqrt(variance + NORM_EPSILON)) + layer["shift"]
            x = mode.drop(self._activate(xp, x))
        logits = x @ layers[-1]["weights"] + layers[-1]["bias"]
        return xp.where(logits > 0, logits, 0) if self.output_relu else logits

    def graph(self, graph: Graph, layers: list[Layer], moments: Moments, x: str) -> str:
        x = graph.cast(graph.op("Clip", x, -_FARTHEST_INPUT, _FARTHEST_INPUT), FLOAT)
        hidden = layers[:-1]
        if self.filters:
            convolution, *hidden = hidden
            kernels, bias = convolution["weights"].T[:, None], convolution["bias"]
            x = graph.op("Unsqueeze", x, [1])
            x = graph.op("Conv", x, kernels, bias, pads=list(self._margins))
            x = graph.op("Transpose", self._activate_graph(graph, x), perm=[0, 2, 1])
            x = graph.op("Flatten", x)
        for index, layer in enumerate(hidden):
            x = graph.affine(x, layer["weights"], layer["bias"])
            if self.batch_norm:
                terms = (layer["gain"], layer["shift"], *moments[index])
                x = graph.op("BatchNormalization", x, *terms, epsilon=NORM_EPSILON)
            x = self._activate_graph(graph, x)
        logits = graph.affine(x, layers[-1]["weights"], layers[-1]["bias"])
        return graph.cast(graph.op("Relu", logits) if self.output_relu else logits, DOUBLE)

    def summary(self, layers: list[Layer], width: int) -> list[LayerSummary]:
        rows = []
        for index, layer in enumerate(layers):
            shape, last = layer["weights"].shape, index == len(layers) - 1
            convolves = bool(self.filters) and index == 0
            output = [width, shape[1]] if convolves else [shape[1]]
            steps = [("convolution" if convolves else "dense", shape, (shape[0] + 1) * shape[1])]
            if "gain" in layer:
                steps.append(("batch normalisation", (2, shape[1]), 2 * shape[1]))
            if not last or self.output_relu:
                steps.append(("relu" if last else self.activation, (), 0))
            if self.dropout and not last and not convolves:
                steps.append((f"dropout {self.dropout:g}", (), 0))
            rows += [LayerSummary(kind, list(size), output, count) for kind, size, count in steps]
        return rows

    @property
    def _margins(self) -> tuple[int, int]:
        return (self.kernel_size - 1) // 2, self.kernel_size // 2

    def _activate(self, xp: Any, x: Any) -> Any:
        if self.activation == "relu":
            return xp.where(x > 0, x, 0) if xp is not np else np.maximum(x, 0)
        return xp.tanh(x) if self.activation == "tanh" else x * (1 + xp.tanh(x / 2)) / 2

    def _activate_graph(self, graph: Graph, x: str) -> str:
        if self.activation == "silu":
            return graph.op("Mul", x, graph.op("Sigmoid", x))
        return graph.op(self.activation.capitalize(), x)


@dataclass(frozen=True)
class Weights:
    """A network at one moment of its training."""

    architecture: Architecture
    layers: list[Layer]
    running: Moments

    def logits(self, inputs: Floats) -> Floats:
        return np.asarray(self.architecture.forward(np, self.layers, inputs, self))

    def moments(self, index: int, x: Floats) -> tuple[Floats, Floats]:
        return self.running[index]

    def drop(self, x: Floats) -> Floats:
        return x

    def real_columns(self, x: Floats) -> Floats:
        return x
