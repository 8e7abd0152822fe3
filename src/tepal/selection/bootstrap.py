"""The bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis, 2018).

The whole tuning is redone on each resample and scored on the rows that it left out.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.families import BASELINE
from tepal.metrics import LEAST_PROBABILITY, Estimates, gain, placements
from tepal.options import Metric
from tepal.selection.calibration import Calibration, of_label
from tepal.selection.ensemble import Ensemble
from tepal.selection.intervals import interval, is_tie, sample_size
from tepal.selection.out_of_bag import OutOfBagScores, ResampleScores
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.tuning import EnsembleConfig, Objective, Tuner, apply_rules

_TINY_ROWS = 120
_STEADYING_ROWS = 4  # or the shares of small classes would swing enough to swamp real signal


def make_tuner(
    out_of_fold: OutOfFold,
    models: Mapping[str, Sequence[int]],
    ensembles: Sequence[EnsembleConfig],
    objective: Objective,
) -> Tuner:
    candidates = [index for own in models.values() for index in own]
    classes, place = out_of_fold.classes, {index: at for at, index in enumerate(candidates)}
    return Tuner(
        np.array([out_of_fold.log_proba[index].reshape(-1, classes).T for index in candidates]),
        np.tile(out_of_fold.labels, len(out_of_fold.folds)),
        out_of_fold.class_seen.ravel(),
        candidates,
        {name: np.array([place[index] for index in own]) for name, own in models.items()},
        ensembles,
        Calibration.of(out_of_fold.labels, out_of_fold.weights, classes, objective.calibrate),
        objective,
    )


def spread_weights(out_of_fold: OutOfFold, draws: Floats | float = 1.0) -> Floats:
    """For rows laid end to end by repeat, such that a row counts once in all."""
    repeats, weights = len(out_of_fold.folds), out_of_fold.weights
    return np.tile(draws * weights / (weights.mean() * repeats), repeats).astype(np.float32)


def _missed_optimism(rows: int) -> float:
    """How much optimism the bootstrap misses, as a share of what it finds.

    Rows left out of a resample still trained the models that scored the rest. The honesty benchmark
    shows that this matters on tiny tables only.
    """
    return max(0.0, 0.5 * (1 - rows / _TINY_ROWS))


class Bootstrap:
    """The choice, redone on every resample."""

    def __init__(self, out_of_fold: OutOfFold, tuner: Tuner, seed: int) -> None:
        self.out_of_fold, self.tuner, self.objective = out_of_fold, tuner, tuner.objective
        self.weights = spread_weights(out_of_fold)
        self.draws: list[Floats] = []
        self.resample_scores: list[ResampleScores] = []
        for draws, left in out_of_fold.resamples(seed):
            self._try(spread_weights(out_of_fold, draws), np.tile(left, len(out_of_fold.folds)))
        self.out_of_bag = self.averaged(self.resample_scores)
        self.metrics: list[Metric] = ["accuracy", "balanced_accuracy", "log_loss", "f1", "mcc"]
        self.metrics += ["roc_auc"] if self.objective.metric == "roc_auc" else []

    def _try(self, draws: Floats, left: Bools) -> None:
        ensembles, probabilities = self.tuner.tune(draws)
        rows, classes = np.flatnonzero(left), self.out_of_fold.classes
        probabilities = probabilities[..., rows]
        if not self.out_of_fold.in_time_order:
            # Stratified folds tell every model the class shares of its held-out rows. Swapping in
            # the resample's shares takes that knowledge back, which matters when signal is weak.
            drawn, whole = (
                np.bincount(self.tuner.labels, w, classes) for w in (draws, self.weights)
            )
            chosen = np.array(self.tuner.names) != BASELINE
            ratios = (drawn + _STEADYING_ROWS) / (whole + _STEADYING_ROWS)
            probabilities[chosen] *= ratios.astype(np.float32)[:, None]
            probabilities /= probabilities.sum(1, keepdims=True)
        self.draws.append(draws)
        self.resample_scores.append(self.score_rows(ensembles, probabilities, rows))

    def score_rows(
        self, ensembles: list[Ensemble], probabilities: Floats, rows: Ints
    ) -> ResampleScores:
        labels, classes = self.tuner.labels[rows], self.out_of_fold.classes
        rules = np.array([ensemble.rule or np.ones(classes) for ensemble in ensembles], np.float32)
        placed = None
        if self.objective.metric == "roc_auc":
            placed = np.array([placements(labels, p, self.weights[rows]) for p in probabilities])
        losses = -np.log(of_label(probabilities, labels).clip(LEAST_PROBABILITY))
        return ResampleScores(
            rows, apply_rules(probabilities, rules).astype(np.int16), losses, placed
        )

    def averaged(self, resample_scores: list[ResampleScores]) -> OutOfBagScores:
        return OutOfBagScores(
            resample_scores, self.tuner.labels, self.out_of_fold.classes, self.objective.positive
        )

    def resampled(self, metric: Metric, resample_scores: list[ResampleScores]) -> Floats:
        """Resample × model."""
        facts = (self.tuner.labels, self.weights, self.out_of_fold.classes, self.objective.positive)
        return np.array([each.score(metric, *facts) for each in resample_scores])

    def intervals(
        self,
        resample_scores: list[ResampleScores],
        out_of_bag: OutOfBagScores,
        apparent: ResampleScores | None = None,
    ) -> list[Estimates]:
        """`apparent` is how the choice made on all rows does on those same rows."""
        out_of_fold, seen = self.out_of_fold, out_of_bag.seen[: len(self.out_of_fold.labels)]
        results: list[Estimates] = [{} for _ in resample_scores[0].losses]
        for metric in self.metrics:
            size = sample_size(
                metric,
                out_of_fold.labels[seen],
                out_of_fold.weights[seen],
                out_of_fold.groups[seen],
            )
            values, resampled = (
                out_of_bag.score(metric, self.weights),
                self.resampled(metric, resample_scores),
            )
            if apparent and (missed := _missed_optimism(len(out_of_fold.labels))):
                optimism = gain(metric, self.resampled(metric, [apparent])[0] - values)
                values = values - gain(metric, missed * optimism.clip(0))
            for result, value, own in zip(results, values, resampled.T, strict=True):
                if not np.isnan(value):
                    result[metric] = interval(metric, float(value), own, size)
        return results

    def gains(self, weights: Floats) -> Floats:
        """More is better, and log loss breaks ties."""
        gains = gain(self.objective.metric, self.out_of_bag.score(self.objective.metric, weights))
        losses = self.out_of_bag.score("log_loss", weights)
        return np.asarray(np.nan_to_num(gains) - 1e-6 * np.nan_to_num(losses))

    def ties(self, best: int, weights: Floats, rivals: Sequence[int]) -> list[bool]:
        if all(rival == best for rival in rivals):
            return [True] * len(rivals)
        out_of_fold = self.out_of_fold
        count = int(out_of_fold.folds.max()) + 1
        places = (out_of_fold.folds + count * np.arange(len(out_of_fold.folds))[:, None]).ravel()
        by_fold = np.array(
            [
                self.out_of_bag.score(self.objective.metric, weights * (places == p))
                for p in np.unique(places)
            ]
        )
        gaps = gain(self.objective.metric, by_fold[:, [best]] - by_fold)
        return [is_tie(own, count) for own in gaps.T[list(rivals)]]
