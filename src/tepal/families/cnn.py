"""A one-dimensional convolution along the columns."""

from tepal.families.base import Shape
from tepal.families.network.family import layer_sizes, network_family, schedule
from tepal.families.settings import Settings, whole


def _grid(shape: Shape) -> list[Settings]:
    design = {"filters": shape.by_effort(8, 8, 16), "learning_rate": 0.005, "weight_decay": 0.1}
    return [design | each for each in schedule(shape, 300)]


def _too_large(shape: Shape) -> str | None:
    if shape.width > 200:
        return "too slow on over 200 columns"
    if shape.rows * shape.width > shape.by_effort(0, 800, 1_000_000):
        return "mlp does as well far quicker on a table this large"
    return None


FAMILY = network_family(
    "cnn",
    "Convolutional network",
    "Slides `filters` small patterns, each `kernel_size` columns wide, along the row and feeds "
    "what they find to dense `layers`. It suits tables whose neighbouring columns belong together, "
    "such as spectra.",
    {"filters": whole(16, 1, 512), "kernel_size": whole(3, 1, 64), "layers": layer_sizes(32)},
    _grid,
    _too_large,
)
