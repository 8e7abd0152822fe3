"""What the user wants of the answers, checked against the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.data.levels import LevelMatcher
from tepal.decision.costs import cost_matrix, is_by_class
from tepal.errors import InputError, unknown
from tepal.mentions import option
from tepal.options import AIMS, RunOptions
from tepal.wording import listed, named

_AFFIRMING = ("1", "true", "yes", "y", "positive")
_EVEN_SHARE = 0.4  # a class with more of the rows is not evidently the one to find


@dataclass(frozen=True)
class Aim:
    kind: str  # one of `AIMS`
    positive: int | None
    target: float = 0.0  # unless it is by costs
    costs: Floats | None = None  # true × predicted class
    has_threshold: bool = True  # not if more than two classes have costs of their own


def _affirming(classes: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(classes) if name.casefold() in _AFFIRMING), None)


def positive_of(stated: str | None, classes: Sequence[str], counts: Sequence[int]) -> int | None:
    """By default, of two classes, the one that affirms or else the rarer."""
    if stated is not None:
        if (found := LevelMatcher(classes).find(stated)) is None:
            raise unknown(f"{option('positive')} class", stated, classes)
        return found
    if len(classes) != 2:
        return None
    return int(counts[1] <= counts[0]) if (found := _affirming(classes)) is None else found


def aim_of(options: RunOptions, classes: Sequence[str], counts: Sequence[int]) -> Aim | None:
    kinds = [name for name in AIMS if getattr(options, name) is not None]
    if len(kinds) > 1:
        raise InputError(
            f"{listed(map(option, kinds))} each set the threshold, and a model has one. Give one "
            "of them."
        )
    if not kinds:
        return None
    kind, costs = kinds[0], options.cost
    assert not isinstance(costs, str), "`read_costs` comes first"
    positive = positive_of(options.positive, classes, counts)
    if costs and is_by_class(costs):
        matrix = cost_matrix(costs, classes, positive)
        is_ordinary = bool((np.diag(matrix) == matrix.min(1)).all())
        return Aim(kind, positive, costs=matrix, has_threshold=len(classes) == 2 and is_ordinary)
    is_arbitrary = _affirming(classes) is None and min(counts) >= _EVEN_SHARE * sum(counts)
    if positive is None or (options.positive is None and is_arbitrary):
        raise InputError(
            f"{option(kind)} needs to know which class to find. Give {option('positive')} one of "
            f"{named(classes, 12)}."
        )
    if costs:
        return Aim(kind, positive, costs=cost_matrix(costs, classes, positive))
    return Aim(kind, positive, getattr(options, kind))
