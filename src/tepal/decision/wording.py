"""An operating point in the user's terms."""

from collections.abc import Sequence

import numpy as np

from tepal.metrics import Interval
from tepal.operating_point import OperatingPoint
from tepal.wording import quoted

_FEWEST_COUNTED = 10  # of the positive class, so that rounding hides little


def amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def probability(value: float) -> str:
    """With digits enough to tell it from 1."""
    return f"{value:.3g}" if value < 0.99 else f"{value:.6g}"


def scale_of(point: OperatingPoint) -> int:
    return scale_for(1 if point.positive is None else point.shares[point.positive])


def scale_for(share: float) -> int:
    """The round number of rows to count in, if the positive class has that share."""
    return next((10**it for it in range(3, 7) if share * 10**it >= _FEWEST_COUNTED), 10**6)


def span_of(figure: Interval) -> str:
    return f"{figure.low:.0%} to {figure.high:.0%}"


def counts_clause(point: OperatingPoint, classes: Sequence[str], *, would: bool = False) -> str:
    """Such as "flags about 50, and finds 10 of the 52 that are 'bad'"."""
    own, scale, expected = point.positive or 0, scale_of(point), point.expected
    flags, finds = ("would flag", "find") if would else ("flags", "finds")
    flagged, present = scale * expected["flagged"].value, scale * point.shares[own]
    found = present * expected["recall"].value if "recall" in expected else 0
    return (
        f"{flags} about {flagged:,.0f}, and {finds} {found:,.0f} of the {present:,.0f} that are "
        f"{quoted(classes[own])}"
    )


def rule_sentence(point: OperatingPoint, classes: Sequence[str]) -> str:
    if point.threshold is None:
        return (
            "It gives each row the answer of least expected cost, which may not be the likeliest."
        )
    name = quoted(classes[point.positive or 0])
    return f"It answers {name} from a probability of {probability(point.threshold)} up."


def shares_sentence(point: OperatingPoint) -> str:
    names = {"recall": "Its recall", "precision": "precision"}
    parts = [
        f"{title} is {figure.value:.0%} ({'95% interval ' * (name == 'recall')}{span_of(figure)})"
        for name, title in names.items()
        if (figure := point.expected.get(name))  # type: ignore[call-overload]
    ]
    return " and its ".join(parts) + "." if "recall" in point.expected else ""


def cost_clause(point: OperatingPoint, classes: Sequence[str]) -> str:
    """Of `scale_of` rows."""
    scale, cost = scale_of(point), point.expected["cost"]
    constant = scale * np.array(point.shares) @ np.array(point.costs)
    value, low, high = (amount(scale * it) for it in (cost.value, cost.low, cost.high))
    return (
        f"about {value} (95% interval {low} to {high}), against {amount(constant.min())} for "
        f"always answering {quoted(classes[constant.argmin()])}"
    )


def in_words(point: OperatingPoint, classes: Sequence[str], rows: str = "new rows") -> list[str]:
    """The first sentence can stand alone."""
    many, sentences = f"{scale_of(point):,} {rows}", []
    if point.positive is not None:
        sentences += [
            f"Of {many}, the model {counts_clause(point, classes)}.",
            shares_sentence(point),
        ]
    if point.costs:
        whose = "Those rows cost" if sentences else f"The model's answers to {many} should cost"
        sentences.append(f"{whose} {cost_clause(point, classes)}.")
    return [*filter(None, sentences), rule_sentence(point, classes)]
