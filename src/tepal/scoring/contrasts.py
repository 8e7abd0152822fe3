"""Whether two sets of rows differ by more than chance, when many such questions are asked."""

from statistics import NormalDist

import numpy as np

from tepal.arrays import Floats, Ints


def contrast(scores: Floats, own: Floats, other: Floats) -> tuple[Floats, Floats]:
    """How far `own` rows score above the `other`: as a z-score, and in standard deviations.

    `scores` is test × bin, and the rest count rows by bin. The z-score is that of a permutation
    test, lowered for skew as in Bernstein's inequality, so that a rare value raises no alarm.
    """
    counts, size = own + other, own.sum()
    total = counts.sum()
    if not 0 < size < total:
        return np.zeros(len(scores)), np.zeros(len(scores))
    centred, share = scores - (scores @ counts / total)[:, None], size / total
    excess, second = centred @ own, (centred**2 @ counts / total).clip(1e-18)
    skew = centred**3 @ counts / total / second * (1 - 2 * share)
    variance = second * size * (total - size) / max(total - 1, 1)
    z_scores = excess / np.sqrt(variance + (excess * skew / 3).clip(0))
    return z_scores, excess / (size * (1 - share)) / np.sqrt(second)


def critical_z(tests: int, false_alarms: float) -> float:
    """For that many one-sided tests, by Bonferroni's rule."""
    return -NormalDist().inv_cdf(false_alarms / max(tests, 1))


def design_effect(values: Floats, groups: Ints | None) -> float:
    """How many times the variance of a mean grows, because the rows of a group are alike."""
    if groups is None or not len(values) or not np.ptp(values):
        return 1.0
    centred, sizes = values - values.mean(), np.bincount(groups)
    spread = (np.bincount(groups, centred) ** 2).sum() / (centred**2).sum()
    count = int(np.count_nonzero(sizes))
    return max(1.0, float(spread * count / max(count - 1, 1)))


def quarters(values: Floats) -> tuple[Ints, list[tuple[float, float]]]:
    """Each value's quarter, or -1 for a gap, and the least and most of each. Ties stay together."""
    is_known, codes = ~np.isnan(values), np.full(len(values), -1)
    if not len(known := values[is_known]):
        return codes, []
    cuts = np.quantile(known, [0.25, 0.5, 0.75], method="lower")
    codes[is_known] = np.unique(np.searchsorted(cuts, known), return_inverse=True)[1]
    parts = (values[codes == code] for code in range(codes.max() + 1))
    return codes, [(float(part.min()), float(part.max())) for part in parts]
