"""Rank the models, choose one, and estimate how it will do on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats
from tepal.families import BASELINE
from tepal.metrics import Estimates, Z
from tepal.selection.bootstrap import Bootstrap, make_tuner
from tepal.selection.ensemble import Ensemble
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.tuning import EnsembleConfig, Objective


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
    beats_guessing: bool
    singles: dict[int, Ensemble]  # every candidate on its own, calibrated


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

    The winner is the first of `favoured` that ties with the best of `eligible`, or else that best.
    """
    out_of_fold = out_of_fold.subsampled(seed)
    tuner = make_tuner(out_of_fold, models, configs, objective)
    bootstrap, names = Bootstrap(out_of_fold, tuner, seed), tuner.names
    weights, resamples = bootstrap.weights, bootstrap.resample_scores
    able = np.array([names.index(name) for name in eligible])
    preferred = [names.index(name) for name in favoured]

    def winner_by(weights: Floats) -> int:
        is_first_block = not (weights * bootstrap.out_of_bag.seen).any()  # in time order
        if len(able) == 1 or is_first_block:
            return [*preferred, int(able[-1])][0]
        best = int(able[bootstrap.gains(weights)[able].argmax()])
        ties = bootstrap.ties(best, weights, preferred)
        return next((each for each, tied in zip(preferred, ties, strict=True) if tied), best)

    ensembles, probabilities = tuner.tune(weights)
    order = np.argsort(-bootstrap.gains(weights), kind="stable")
    ties = bootstrap.ties(int(order[0]), weights, range(len(names)))
    estimates = bootstrap.intervals(resamples, bootstrap.out_of_bag)
    ranked = [RankedModel(*facts) for facts in zip(names, ensembles, estimates, ties, strict=True)]

    chosen = [it.of(winner_by(draws)) for it, draws in zip(resamples, bootstrap.draws, strict=True)]
    winner, baseline = winner_by(weights), names.index(BASELINE)
    apparent = bootstrap.score_rows(ensembles, probabilities, np.arange(len(weights))).of(winner)
    (expected,) = bootstrap.intervals(chosen, bootstrap.averaged(chosen), apparent)
    guessed = bootstrap.resampled("log_loss", [each.of(baseline) for each in resamples])
    savings = (guessed - bootstrap.resampled("log_loss", chosen))[:, 0]
    clear = expected["balanced_accuracy"].low > estimates[baseline]["balanced_accuracy"].value
    inverse_temperatures = tuner.inverse_temperatures(weights)[0].tolist()
    return Selection(
        ranking=[ranked[index] for index in order],
        winner=ranked[winner],
        expected=expected,
        beats_guessing=bool(clear or (len(savings) > 1 and savings.mean() > Z * savings.std())),
        singles={
            candidate: Ensemble.single(candidate, tuner.calibration, own)
            for candidate, own in zip(tuner.candidates, inverse_temperatures, strict=True)
        },
    )
