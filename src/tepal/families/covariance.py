"""One decomposition of a covariance matrix, which serves every amount of shrinkage."""

from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import PreparedRows

LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class Spectrum:
    """With fewer rows than inputs there are fewer axes too; the variance off them is zero."""

    axes: Floats  # input × axis
    variances: Floats


def spectrum(centred: Floats, weights: Floats) -> Spectrum:
    scaled = centred * np.sqrt(weights / weights.sum())[:, None]
    if len(scaled) < scaled.shape[1]:
        _, singular, axes = np.linalg.svd(scaled, full_matrices=False)
        return Spectrum(axes.T, singular**2)
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    return Spectrum(axes, variances.clip(0))


def class_means(training: PreparedRows) -> Floats:
    members = (training.y == code for code in range(training.classes))
    return np.array([np.average(training.x[rows], 0, training.weights[rows]) for rows in members])
