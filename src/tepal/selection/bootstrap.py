"""The bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis, 2018).

The whole tuning is redone on each resample and scored on the rows that it left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.structure.evidence import group_codes
from tepal.families import BASELINE
from tepal.metrics import LEAST_PROBABILITY, Estimates, gain, placements
from tepal.options import Metric
from tepal.selection.calibration import Calibration, of_label
from tepal.selection.ensemble import Ensemble
from tepal.selection.intervals import for_a_period, interval, sample_size, t_quantile
from tepal.selection.out_of_bag import OutOfBagScores, ResampleScores
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.tuning import EnsembleConfig, Objective, Tuner, apply_rules

_METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "log_loss", "f1", "mcc", "roc_auc")
_TINY_ROWS = 120
_STEADYING_GROUPS = 4  # or the shares of small classes would swing enough to swamp real signal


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


@dataclass(frozen=True)
class Resample:
    draws: Floats  # the weights to tune by
    ensembles: list[Ensemble]  # as tuned, by model
    scores: ResampleScores  # on the rows left out


class Bootstrap:
    """The tuning, redone on every resample."""

    def __init__(self, out_of_fold: OutOfFold, tuner: Tuner, seed: int) -> None:
        self.out_of_fold, self.tuner, self.objective = out_of_fold, tuner, tuner.objective
        self.weights = spread_weights(out_of_fold)
        self._steadying = (
            _STEADYING_GROUPS * len(out_of_fold.groups) / len(np.unique(out_of_fold.groups))
        )
        self.resamples = [
            self._try(spread_weights(out_of_fold, draws), np.tile(left, len(out_of_fold.folds)))
            for draws, left in out_of_fold.resamples(seed)
        ]
        self.scores = [each.scores for each in self.resamples]
        self.out_of_bag = self._averaged(self.scores)

    def _try(self, draws: Floats, left: Bools) -> Resample:
        ensembles, probabilities = self.tuner.tune(draws)
        rows, classes = np.flatnonzero(left), self.out_of_fold.classes
        probabilities = probabilities[..., rows]
        if not self.out_of_fold.in_time_order:
            # Stratified folds tell every model the class shares of its held-out rows. Swapping in
            # the resample's shares takes that knowledge back, which matters when signal is weak.
            drawn, whole = (
                np.bincount(self.tuner.labels, w, classes) for w in (draws, self.weights)
            )
            trained = np.array(self.tuner.names) != BASELINE
            ratios = (drawn + self._steadying) / (whole + self._steadying)
            probabilities[trained] *= ratios.astype(np.float32)[:, None]
            probabilities /= probabilities.sum(1, keepdims=True)
        ranked = self.objective.metric == "roc_auc"
        return Resample(draws, ensembles, self.score_rows(ensembles, probabilities, rows, ranked))

    def score_rows(
        self, ensembles: list[Ensemble], probabilities: Floats, rows: Ints, ranked: bool
    ) -> ResampleScores:
        """`ranked` adds what ROC AUC needs, which is slow."""
        labels, classes = self.tuner.labels[rows], self.out_of_fold.classes
        rules = np.array([each.rule or np.ones(classes) for each in ensembles], np.float32)
        placed = None
        if ranked:
            placed = np.array([placements(labels, p, self.weights[rows]) for p in probabilities])
        losses = -np.log(of_label(probabilities, labels).clip(LEAST_PROBABILITY))
        return ResampleScores(
            rows, apply_rules(probabilities, rules).astype(np.int16), losses, placed
        )

    def ranked_scores(self, resample: Resample, model: int) -> ResampleScores:
        """Of one model, with what ROC AUC needs."""
        scores, ensemble = resample.scores.of(model), resample.ensembles[model]
        if scores.placements is not None:
            return scores
        rows, log_proba = scores.rows, self.out_of_fold.log_proba
        own = {
            it: log_proba[it].reshape(-1, self.out_of_fold.classes)[rows]
            for it in ensemble.candidates
        }
        placed = placements(
            self.tuner.labels[rows], ensemble.probabilities(own).T, self.weights[rows]
        )
        return replace(scores, placements=placed[None])

    def _averaged(self, scores: list[ResampleScores]) -> OutOfBagScores:
        return OutOfBagScores(
            scores, self.tuner.labels, self.out_of_fold.classes, self.objective.positive
        )

    def resampled(self, metric: Metric, scores: list[ResampleScores]) -> Floats:
        """Resample × model."""
        facts = (self.tuner.labels, self.weights, self.out_of_fold.classes, self.objective.positive)
        return np.array([each.score(metric, *facts) for each in scores])

    @cached_property
    def _scored(self) -> tuple[Ints, Floats, Ints]:
        """The labels, weights and groups of the rows that some resample left out."""
        table = self.out_of_fold
        seen = self.out_of_bag.seen[: len(table.labels)]
        return table.labels[seen], table.weights[seen], group_codes(table.groups[seen])

    @property
    def class_shares(self) -> Floats:
        labels, weights, _ = self._scored
        return np.asarray(np.bincount(labels, weights, self.out_of_fold.classes) / weights.sum())

    def margin(self, resampled: Floats, *, noise: Floats | float = np.inf) -> Floats:
        """Half a 95% interval for the mean along the first axis, which may hold NaN.

        A resample leaves out only a third of the rows, so their spread is a third above the
        standard error. That is room for the luck of the training rows. Blocks of time are instead
        independent scores. What they vary beyond `noise`, the variance from their few rows, is
        the luck of a period, which the period to come will have too.
        """
        count = np.count_nonzero(~np.isnan(resampled), axis=0).clip(1)
        deviations = np.nan_to_num(resampled - np.nansum(resampled, axis=0) / count)
        spread, degrees = np.sqrt((deviations**2).sum(0) / (count - 1).clip(1)), len(resampled) - 1
        if self.out_of_fold.in_time_order:
            spread = np.sqrt(spread**2 / count + np.maximum(spread**2 - noise, 0))
        else:
            degrees = min(degrees, int(self._scored[2].max()))
        return np.asarray(t_quantile(degrees) * spread)

    def estimates(
        self, scores: list[ResampleScores], apparent: ResampleScores | None = None
    ) -> list[Estimates]:
        """By model. `apparent` is how the choice made on all rows does on those same rows."""
        out_of_bag = self.out_of_bag if scores is self.scores else self._averaged(scores)
        results: list[Estimates] = [{} for _ in scores[0].losses]
        for metric in _METRICS[: None if scores[0].placements is not None else -1]:
            values, size = (
                out_of_bag.score(metric, self.weights),
                sample_size(metric, *self._scored),
            )
            if apparent and (missed := _missed_optimism(len(self.out_of_fold.labels))):
                optimism = gain(metric, self.resampled(metric, [apparent])[0] - values)
                values = values - gain(metric, missed * optimism.clip(0))
            noise = (
                0.0
                if metric in ("log_loss", "mcc")
                else values * (1 - values) / len(scores[0].rows)
            )
            margins = self.margin(self.resampled(metric, scores), noise=noise)
            for result, value, margin in zip(
                results, values.tolist(), margins.tolist(), strict=True
            ):
                if not np.isnan(value):
                    result[metric] = interval(metric, value, margin, size)
                    if self.out_of_fold.in_time_order:
                        result[metric] = for_a_period(metric, result[metric], margin)
        return results

    def gains(self, weights: Floats) -> Floats:
        """By model. More is better, and log loss breaks ties."""
        gains = gain(self.objective.metric, self.out_of_bag.score(self.objective.metric, weights))
        losses = self.out_of_bag.score("log_loss", weights)
        return np.asarray(np.nan_to_num(gains) - 1e-6 * np.nan_to_num(losses))
