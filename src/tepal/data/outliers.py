"""Tukey's fences. Apart from the audit, since workers need them and nothing else of it."""

import numpy as np

from tepal.arrays import Bools, Floats


def outliers_in(values: Floats) -> Bools:
    """Beyond 1.5 IQR. A column that is mostly one value has no spread to judge by."""
    known = values[~np.isnan(values)]
    first, third = np.quantile(known, [0.25, 0.75]) if len(known) else (0.0, 0.0)
    if first == third or ((known == known.min()) | (known == known.max())).all():
        return np.zeros(len(values), bool)
    with np.errstate(over="ignore"):
        reach = 1.5 * (third - first)
        return (values < first - reach) | (values > third + reach)
