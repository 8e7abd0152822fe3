"""95% intervals."""

from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.structure.evidence import class_agreement
from tepal.metrics import Interval, Z
from tepal.options import Metric

_UNSEEN_LOSS = 8.0  # nats: room for two confident mistakes of a kind that the rows never showed
_LEAST_CORRELATION = 0.2  # assumed between the errors of one group
_MOST_LOG_RATIO = 3.0
_WILD_MARGIN = 0.25
_MOST_GAIN = 0.01


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """For numbers, or arrays of them."""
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


def _effective_rows(weights: Floats, groups: Ints, correlation: float) -> float:
    """How many equal, independent rows these are worth (Kish)."""
    alone, together = (weights**2).sum(), (np.bincount(groups, weights) ** 2).sum()
    return float(weights.sum() ** 2 / (correlation * together + (1 - correlation) * alone))


def sample_size(metric: Metric, labels: Ints, weights: Floats, groups: Ints) -> float:
    """A group of one class counts as one row, and no group as more than five."""
    correlation = max(class_agreement(groups, labels), _LEAST_CORRELATION)
    overall = _effective_rows(weights, groups, correlation)
    if metric in ("accuracy", "log_loss"):
        return overall
    members = (labels == code for code in np.unique(labels))
    sizes = np.array([_effective_rows(weights[own], groups[own], correlation) for own in members])
    return min(float(len(sizes) ** 2 / (1 / sizes).sum()), overall)


def for_a_period(metric: Metric, usual: Interval, margin: float) -> Interval:
    """Where blocks of time differ wildly, the next may be all right or all wrong.

    Wilson's interval is for a mean, and never reaches that far.
    """
    if metric == "log_loss" or margin < _WILD_MARGIN:
        return usual
    low = max(usual.value - margin, -1.0 if metric == "mcc" else 0.0)
    return Interval(usual.value, min(usual.low, low), max(usual.high, min(usual.value + margin, 1)))


def with_all_rows(metric: Metric, usual: Interval, held_out_share: float) -> Interval:
    """The saved model also trains on the rows that a fold holds out, and errors can fall in step.

    The estimate takes no credit for that, so only the upper end moves.
    """
    if metric == "log_loss":
        return usual
    gain = min(held_out_share * (1 - usual.value), _MOST_GAIN, (1 - usual.high) / 2)
    return Interval(usual.value, usual.low, usual.high + gain)


def interval(metric: Metric, value: float, margin: float, size: float) -> Interval:
    """`margin` is the half-width that a symmetric interval would have.

    A share gets Wilson's interval for as many rows as would give that margin (Korn and Graubard,
    1998), but no more than `size`. Log loss gets one that is symmetric in its logarithm.
    """
    if metric == "log_loss":
        factor = float(np.exp(min(margin / value, _MOST_LOG_RATIO))) if value > 0 else 1.0
        return Interval(value, value / factor, max(value * factor, value + _UNSEEN_LOSS / size))
    least = -1.0 if metric == "mcc" else 0.0
    share = min(max((value - least) / (1 - least), 0.0), 1.0)
    spread = share * (1 - share) * (Z * (1 - least)) ** 2
    if 0 < spread < size * margin**2:
        size = spread / margin**2
    low, high = wilson(share, size)
    ends = (share, min(max(low, 0.0), share), max(min(high, 1.0), share))
    return Interval(*(float(least + (1 - least) * each) for each in ends))


def share_interval(hits: Floats | Bools, weights: Floats) -> Interval | None:
    """The weighted mean of values from 0 to 1, on independent rows. None without rows."""
    if not weights.sum():
        return None
    share = float(np.average(hits, weights=weights))
    return interval("accuracy", share, 0.0, float(weights.sum() ** 2 / (weights**2).sum()))


def scaled(figure: Interval, factor: float) -> Interval:
    return Interval(figure.value * factor, figure.low * factor, figure.high * factor)
