"""A plain stack of dense layers."""

from tepal.families.base import Shape
from tepal.families.network.family import layer_sizes, network_family, schedule
from tepal.families.settings import Settings


def _grid(shape: Shape) -> list[Settings]:
    size = 64 if shape.rows < 1000 else 128 if shape.rows < 5000 else 256
    designs: list[Settings] = [{"layers": [size, size], "activation": "silu", "weight_decay": 0.1}]
    if shape.effort == "thorough":
        designs += [
            designs[0] | {"scale": "robust"},
            designs[0] | {"weight_decay": 1.0},
            {"layers": [size] * 3, "activation": "relu", "weight_decay": 0.1},
        ]
    lengths = schedule(shape, 600)
    return [design | {"learning_rate": 0.005} | each for design in designs for each in lengths]


FAMILY = network_family(
    "mlp",
    "Neural network",
    "Passes the inputs through dense `layers`, each a set of weighted sums bent by an "
    "`activation`, so it can learn smooth boundaries of any shape.",
    {"layers": layer_sizes(64, 64)},
    _grid,
    lambda shape: None,
)
