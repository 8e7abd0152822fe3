"""Names for the array types, and softmax."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def softmax(scores: Floats, axis: int = -1) -> Floats:
    """As SciPy's, which would add a tenth of a second to every command's start."""
    powers: Floats = np.exp(scores - scores.max(axis=axis, keepdims=True))
    powers /= powers.sum(axis=axis, keepdims=True)
    return powers
