"""One colour for each class, readable on both themes."""

from colorsys import hls_to_rgb

# Okabe and Ito's colour-blind-safe set, with olive and grey for its yellow and black.
_SAFE = ("#1f7fc1", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#a3a03a", "#8c8c99")
DISTINCT = len(_SAFE)  # beyond this, the legend's highlighting must tell classes apart
_GOLDEN_TURN = 0.381966


def class_colour(code: int) -> str:
    if code < DISTINCT:
        return _SAFE[code]
    channels = hls_to_rgb((code * _GOLDEN_TURN + 0.68) % 1, (0.42, 0.68, 0.55)[code % 3], 0.52)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
