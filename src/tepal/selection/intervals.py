"""95% intervals, and the test for a tie."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import Interval, Z
from tepal.options import Metric

_UNSEEN_LOSS = 8.0  # nats: room for two confident mistakes of a kind that the rows never showed


def wilson(share: float, count: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    spread = np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2))
    half = Z * spread / (1 + Z**2 / count)
    return centre - half, centre + half


def t_quantile(degrees: float) -> float:
    """Student's 97.5% point (Abramowitz and Stegun, 26.7.5). SciPy's takes 0.13 s to import."""
    if degrees < 3:
        return 12.7062 if degrees < 2 else 4.3027
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return Z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def _effective(weights: Floats, groups: Ints) -> float:
    """How many equal, independent rows these are worth (Kish). A group counts as one."""
    totals = np.bincount(groups, weights)
    return float(totals.sum() ** 2 / (totals**2).sum())


def sample_size(metric: Metric, labels: Ints, weights: Floats, groups: Ints) -> float:
    if metric in ("accuracy", "log_loss"):
        return _effective(weights, groups)
    members = (labels == code for code in np.unique(labels))
    sizes = np.array([_effective(weights[own], groups[own]) for own in members])
    return min(float(len(sizes) ** 2 / (1 / sizes).sum()), _effective(weights, groups))


def interval(metric: Metric, value: float, resampled: Floats, size: float) -> Interval:
    """From the spread over resamples, and never narrower than Wilson's."""
    known = resampled[~np.isnan(resampled)]
    half = Z * float(known.std(ddof=1)) if len(known) > 1 else 0.0
    if metric == "log_loss":
        return Interval(value, max(value - half, 0.0), value + max(half, _UNSEEN_LOSS / size))
    least = -1.0 if metric == "mcc" else 0.0
    value = min(max(value, least), 1.0)
    low, high = (least + (1 - least) * b for b in wilson((value - least) / (1 - least), size))
    return Interval(
        value, float(max(min(low, value - half), least)), float(min(max(high, value + half), 1))
    )


def is_tie(shortfalls: Floats, folds: int) -> bool:
    """The corrected t-test of Nadeau and Bengio (2003), on per-fold gaps to the best model."""
    gaps = shortfalls[~np.isnan(shortfalls)]
    if len(gaps) < 2:
        return True
    error = np.sqrt(gaps.var(ddof=1) * (1 / len(gaps) + 1 / max(folds - 1, 1)))
    return bool(gaps.mean() <= t_quantile(len(gaps) - 1) * error + 1e-9)
