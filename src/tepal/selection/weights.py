"""Fit the weights of an ensemble to held-out predictions, on weighted rows."""

import numpy as np

from tepal.arrays import Floats, Ints, softmax
from tepal.selection.calibration import of_label

_BLEND_ROUNDS = 30
_LEAST_WEIGHT = 0.04
_STACKING_ROUNDS = 4
_STACKING_PULL = 10.0  # towards equal weights


def blend_weights(likelihoods: Floats, weights: Floats) -> Floats:
    """Mixture weights by expectation-maximisation, from member × row true-class probabilities.

    It starts from equal weights and stops early, which spreads the weight over near-equals.
    """
    blend = np.full(len(likelihoods), 1 / len(likelihoods), likelihoods.dtype)
    shares = (weights / weights.sum()).astype(likelihoods.dtype)
    for _ in range(_BLEND_ROUNDS):
        blend *= likelihoods @ (shares / (blend @ likelihoods))
    return blend


def pruned(blend: Floats) -> Floats:
    """Without the members too slight to be worth training and saving."""
    kept = np.where(blend >= min(_LEAST_WEIGHT, float(blend.max())), blend, 0)
    return kept / kept.sum()


def stacking_weights(logs: Floats, labels: Ints, weights: Floats) -> Floats:
    """Slight and negative weights are dropped: a member's errors in the folds are no signal."""
    stack = _pool_weights(logs, labels, weights)
    kept = (stack >= _LEAST_WEIGHT) | (stack == stack.max())
    if not kept.all():
        stack[~kept], stack[kept] = 0, _pool_weights(logs[kept], labels, weights)
    return np.where(kept, stack.clip(_LEAST_WEIGHT), 0).astype(logs.dtype)


def _pool_weights(logs: Floats, labels: Ints, weights: Floats) -> Floats:
    """A logistic regression on the members' log-probabilities, by Newton's method.

    scikit-learn has no regression whose weights are shared between the classes.
    """
    equal = np.full(len(logs), 1 / len(logs), logs.dtype)
    stack, observed = equal, of_label(logs, labels) @ weights
    flat = logs.reshape(len(logs), -1)
    for _ in range(_STACKING_ROUNDS):
        predicted = softmax((stack @ flat).reshape(logs.shape[1:]), axis=0)
        expected = np.einsum("mkn,kn->mn", logs, predicted)
        slope = expected @ weights - observed + _STACKING_PULL * (stack - equal)
        second = (flat * (predicted * weights).ravel()) @ flat.T
        curvature = second - (expected * weights) @ expected.T + _STACKING_PULL * np.eye(len(logs))
        step = np.linalg.solve(curvature, slope)
        stack = (stack - step / max(1, 2 * np.abs(step).max())).astype(logs.dtype)
    return stack
