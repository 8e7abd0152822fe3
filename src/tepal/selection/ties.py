"""Which models these rows cannot tell from the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats
from tepal.data.structure.evidence import group_codes
from tepal.metrics import Estimates
from tepal.scoring.intervals import t_quantile
from tepal.selection.bootstrap import Bootstrap

_DRAWS = 40


def _paired_margins(bootstrap: Bootstrap) -> Floats:
    """Both models of a pair are scored on the same rows or groups of each resample."""
    metric, table = bootstrap.objective.metric, bootstrap.out_of_fold
    if not table.in_time_order:
        scores = bootstrap.resampled(metric, bootstrap.scores)
        return table.margin(scores[:, :, None] - scores[:, None])
    # A handful of blocks could tell no two models apart, so their rows or runs are drawn instead.
    codes, random = group_codes(table.groups), np.random.default_rng(0)
    last = int(codes.max())
    draws = (random.exponential(size=last + 1)[codes] for _ in range(_DRAWS))
    scores = np.array([bootstrap.out_of_bag.score(metric, bootstrap.weights * it) for it in draws])
    spread = np.nan_to_num(scores[:, :, None] - scores[:, None]).std(axis=0)
    return np.asarray(t_quantile(last) * spread)


@dataclass(frozen=True)
class Ties:
    margins: Floats  # model × model: the difference that chance can explain
    are_apart: Bools  # model × model: their intervals do not meet

    @classmethod
    def of(cls, bootstrap: Bootstrap, estimates: Sequence[Estimates]) -> Ties:
        metric = bootstrap.objective.metric
        apart = np.zeros((len(estimates),) * 2, bool)
        for name in {metric, "accuracy" if metric == "log_loss" else metric} & estimates[0].keys():
            lows, highs = np.array([(each[name].low, each[name].high) for each in estimates]).T
            apart |= lows[:, None] > highs
        return cls(_paired_margins(bootstrap), apart | apart.T)

    def with_best(self, gains: Floats, among: Sequence[int]) -> list[int]:
        """The best of `among`, then those that tie with it, in order.

        A model that is steadily a little behind must not look worse than an erratic one far
        behind, so all that rank above a tie are ties too.
        """
        order = sorted(among, key=lambda model: -gains[model])
        best, count = order[0], 1
        for place, model in enumerate(order, 1):
            if self.are_apart[best, model]:
                break
            if gains[best] - gains[model] <= self.margins[best, model] + 1e-9:
                count = place
        return order[:count]
