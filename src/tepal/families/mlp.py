"""A plain stack of dense layers."""

from tepal.families.base import Shape
from tepal.families.bins import ABOUT_BINS, BINS
from tepal.families.network.family import (
    layer_sizes,
    leaves_bins_to_dropout,
    network_family,
    schedule,
)
from tepal.families.settings import Settings


def _grid(shape: Shape) -> list[Settings]:
    layers = [64] * 2 if shape.rows < 1000 else [128] * 2 if shape.rows < 5000 else [192] * 3
    decay = round(0.1 * min(1, 50_000 / shape.rows) ** 0.5, 3)  # many rows need little restraint
    plain: Settings = {"layers": layers, "activation": "silu", "weight_decay": decay}
    binned = plain | {"scale": "robust", "bins": 4 if shape.rows < 1000 else 8}
    designs = [plain if leaves_bins_to_dropout(shape) else binned]
    if shape.effort == "thorough":
        designs += [plain, binned | {"weight_decay": 1.0}, plain | {"weight_decay": 1.0}]
    lengths = schedule(shape, 600)
    return [design | {"learning_rate": 0.005} | each for design in designs for each in lengths]


FAMILY = network_family(
    "mlp",
    "Neural network",
    "Passes the inputs through dense `layers`, each a set of weighted sums bent by an "
    "`activation`, so it can learn smooth boundaries of any shape." + ABOUT_BINS,
    {"layers": layer_sizes(64, 64), "bins": BINS},
    _grid,
    lambda shape: None,
    needs_many_rows=True,
    tries_curve_forms=True,
    first_in_a_hurry=True,
)
