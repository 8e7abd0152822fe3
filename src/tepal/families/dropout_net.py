"""Dense layers with batch normalisation and dropout."""

from tepal.families.base import Shape
from tepal.families.bins import ABOUT_BINS, BINS
from tepal.families.network.family import (
    layer_sizes,
    leaves_bins_to_dropout,
    network_family,
    schedule,
)
from tepal.families.settings import Settings, choice, number


def _grid(shape: Shape) -> list[Settings]:
    size = 64 if shape.rows < 1000 else 128
    design = {"scale": "robust", "layers": [size, size], "learning_rate": 0.005}
    design |= {"bins": 4, "activation": "silu"} if leaves_bins_to_dropout(shape) else {}
    rates = shape.by_effort([0.15], [0.15], [0.1, 0.35])
    return [design | {"dropout": rate} | each for rate in rates for each in schedule(shape, 400)]


FAMILY = network_family(
    "dropout_net",
    "Dropout network",
    "A neural network whose `layers` are each followed by batch normalisation, which steadies "
    "training, and by `dropout`, which silences that share of units at random so that the network "
    "cannot lean on any one." + ABOUT_BINS,
    {
        "layers": layer_sizes(64, 128, 64),
        "dropout": number(0.5, 0, 0.95),
        "batch_norm": choice(True, False),
        "bins": BINS,
    },
    _grid,
    lambda shape: None,
    first_in_a_hurry=True,
)
