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
from tepal.scoring.intervals import for_a_period, interval, sample_size
from tepal.scoring.resampling import CrossFitted
from tepal.selection.calibration import Calibration, of_label
from tepal.selection.ensemble import Ensemble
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
        self.weights = out_of_fold.spread_weights()
        self._steadying = (
            _STEADYING_GROUPS * len(out_of_fold.groups) / len(np.unique(out_of_fold.groups))
        )
        self.resamples = [
            self._try(out_of_fold.spread_weights(draws), np.tile(left, len(out_of_fold.folds)))
            for draws, left in out_of_fold.resamples(seed, out_of_fold.classes)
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

    def chosen(
        self, models: Sequence[int], saved: Ensemble
    ) -> tuple[list[ResampleScores], CrossFitted]:
        """`models` is each resample's choice. Gives their scores, with what ROC AUC needs.

        Also gives each row's mean probabilities from the resamples that left it out.
        """
        table, scores = self.out_of_fold, []
        totals, counts = np.zeros((len(self.weights), table.classes)), np.zeros(len(self.weights))
        for resample, model in zip(self.resamples, models, strict=True):
            own, rows = resample.scores.of(model), resample.scores.rows
            probabilities = self._probabilities(resample.ensembles[model], rows)
            totals[rows] += probabilities
            counts[rows] += 1
            if own.placements is None:
                placed = placements(self.tuner.labels[rows], probabilities.T, self.weights[rows])
                own = replace(own, placements=placed[None])
            scores.append(own)
        if len(unseen := np.flatnonzero(counts == 0)):
            totals[unseen] = self._probabilities(saved, unseen)
        means = (totals / counts.clip(1)[:, None]).astype(np.float32)
        return scores, CrossFitted(
            by_repeat=means.reshape(*table.folds.shape, -1),
            labels=table.labels,
            weights=table.weights,
            groups=table.groups,
            folds=table.folds,
            countable=counts[: len(table.labels)] > 0,
            in_time_order=table.in_time_order,
        )

    def _probabilities(self, ensemble: Ensemble, rows: Ints) -> Floats:
        log_proba, classes = self.out_of_fold.log_proba, self.out_of_fold.classes
        return ensemble.probabilities(
            {it: log_proba[it].reshape(-1, classes)[rows] for it in ensemble.candidates}
        )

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
            margins = self.out_of_fold.margin(self.resampled(metric, scores), noise=noise)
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
