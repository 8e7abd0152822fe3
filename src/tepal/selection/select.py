"""Rank the models, choose one, and estimate how it will do on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families import BASELINE
from tepal.metrics import METRICS, RULE_METRICS, Estimates, Interval, best_guess, gain
from tepal.options import Metric
from tepal.scoring.intervals import with_all_rows
from tepal.scoring.resampling import CrossFitted
from tepal.selection.bootstrap import Bootstrap, make_tuner
from tepal.selection.ensemble import Ensemble
from tepal.selection.out_of_bag import ResampleScores
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.ties import Ties
from tepal.selection.tuning import EnsembleConfig, Objective

_MOST_GIVEN_UP = 0.1  # by any metric: with few rows or groups, even a wide gap can be a tie


@dataclass(frozen=True)
class RankedModel:
    """A row of the leaderboard."""

    name: str
    ensemble: Ensemble
    estimates: Estimates
    tied_with_best: bool


@dataclass(frozen=True)
class Selection:
    ranking: list[RankedModel]  # best first
    winner: RankedModel
    expected: Estimates
    guessing: dict[Metric, float]  # the best that ignoring the inputs can do
    beats_guessing: bool
    singles: dict[int, Ensemble]  # every candidate on its own, calibrated
    cross_fitted: CrossFitted


def _beats_guessing(
    bootstrap: Bootstrap,
    chosen: list[ResampleScores],
    expected: Estimates,
    guessing: dict[Metric, float],
) -> bool:
    """By the interval of any metric, or by log loss on the same rows."""
    worst = {name: it.high if name == "log_loss" else it.low for name, it in expected.items()}
    if any(gain(name, end - guessing[name]) > 0 for name, end in worst.items()):
        return True
    baseline = bootstrap.tuner.names.index(BASELINE)
    guessed = bootstrap.resampled("log_loss", [each.of(baseline) for each in bootstrap.scores])
    savings = (guessed - bootstrap.resampled("log_loss", chosen))[:, 0]
    return bool(len(savings) > 1 and savings.mean() > bootstrap.out_of_fold.margin(savings))


def select(
    out_of_fold: OutOfFold,
    models: Mapping[str, Sequence[int]],
    configs: Sequence[EnsembleConfig],
    objective: Objective,
    *,
    eligible: Sequence[str],
    favoured: Sequence[str] = (),
    seed: int = 0,
) -> Selection:
    """`models` gives each model's candidates, and includes the baseline.

    The winner is the first of `favoured` that ties with the best of `eligible`, and is neither far
    behind that nor behind the baseline; or else that best.
    """
    tuner = make_tuner(out_of_fold, models, configs, objective)
    bootstrap, names = Bootstrap(out_of_fold, tuner, seed), tuner.names
    weights, estimates = bootstrap.weights, bootstrap.estimates(bootstrap.scores)
    ties, able = Ties.of(bootstrap, estimates), [names.index(name) for name in eligible]
    preferred, baseline = [names.index(name) for name in favoured], names.index(BASELINE)

    def winner_by(weights: Floats) -> int:
        is_first_block = not (weights * bootstrap.out_of_bag.seen).any()  # in time order
        if len(able) == 1 or is_first_block:
            return [*preferred, able[-1]][0]
        gains = bootstrap.gains(weights)
        tied = ties.with_best(gains, able)
        least = max(gains[baseline], gains[tied[0]] - _MOST_GIVEN_UP)
        return next((it for it in preferred if it in tied and gains[it] >= least), tied[0])

    ensembles, probabilities = tuner.tune(weights)
    winner, every = winner_by(weights), np.arange(len(weights))
    choices = [winner_by(each.draws) for each in bootstrap.resamples]
    chosen, cross_fitted = bootstrap.chosen(choices, ensembles[winner])
    apparent = bootstrap.score_rows(
        [ensembles[winner]], probabilities[[winner]], every, ranked=True
    )
    (expected,) = bootstrap.estimates(chosen, apparent)
    held_out = 1 / len(np.unique(out_of_fold.folds[0]))
    expected = {name: with_all_rows(name, own, held_out) for name, own in expected.items()}
    guessing = {it: best_guess(it, bootstrap.class_shares, objective.positive) for it in METRICS}
    beats_guessing = _beats_guessing(bootstrap, chosen, expected, guessing)

    gains = bootstrap.gains(weights)
    tied = ties.with_best(gains, range(len(names)))
    # The baseline has one decision rule, which cannot be the best guess by every metric.
    for metric in () if winner == baseline else set(RULE_METRICS) - {objective.metric}:
        estimates[baseline][metric] = Interval(*[guessing[metric]] * 3)
    ranked = [
        RankedModel(names[at], ensembles[at], estimates[at], at in tied) for at in range(len(names))
    ]
    inverse_temperatures = tuner.inverse_temperatures(weights)[0].tolist()
    return Selection(
        ranking=[ranked[index] for index in np.argsort(-gains, kind="stable")],
        winner=ranked[winner],
        expected=expected,
        guessing=guessing,
        beats_guessing=beats_guessing,
        singles={
            candidate: Ensemble.single(candidate, tuner.calibration, own)
            for candidate, own in zip(tuner.candidates, inverse_temperatures, strict=True)
        },
        cross_fitted=cross_fitted,
    )
