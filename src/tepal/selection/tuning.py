"""Calibration, tuning, ensembling and the decision rule, as a function of row weights.

So all of it can be redone on any bootstrap resample, without training.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.metrics import (
    RULE_METRICS,
    area_under_roc,
    confusion,
    from_confusion,
    placements,
)
from tepal.options import Metric
from tepal.record.comparison import Pooling
from tepal.selection.calibration import Calibration, of_label
from tepal.selection.ensemble import Ensemble, Member, pooled
from tepal.selection.weights import blend_weights, pruned, stacking_weights

_BEST_OF = {"voting": 3, "stacking": 5}
_POOLED_INVERSE_TEMPERATURES = (1.15 ** np.arange(-1, 6)).astype(np.float32)
_RIVALS_BY_AUC = 3  # of each model's settings, the best by log loss


@dataclass(frozen=True)
class EnsembleConfig:
    name: str
    kind: str
    members: tuple[str, ...]
    hard: bool = False
    named_members: bool = False  # all of them take part, not only the best


@dataclass(frozen=True)
class Objective:
    metric: Metric = "log_loss"
    positive: int | None = None
    calibrate: bool = True


def _rules(objective: Objective, log_shares: Floats) -> tuple[Floats, Floats]:
    """The decision rules to try, and how far each is from the one that theory suggests."""
    if objective.metric not in RULE_METRICS or not objective.calibrate:
        return np.ones((1, len(log_shares)), np.float32), np.zeros(1)
    usual = {"accuracy": 0.0, "balanced_accuracy": 1.0}.get(objective.metric, 0.5)
    shifts = np.array([0, -0.25, 0.25, -0.5, 0.5, -0.8, 0.8, -1.2, 1.2, -1.8, 1.8, -2.5, 2.5])
    if len(log_shares) == 2 or objective.positive is not None:
        logs = -usual * log_shares + np.outer(
            shifts, np.eye(len(log_shares))[objective.positive or 0]
        )
    else:
        shifts = shifts[:5]
        logs = -np.outer(usual + shifts, log_shares)
    return np.exp(logs - logs.max(1, keepdims=True), dtype=np.float32), np.abs(shifts)


def apply_rules(probabilities: Floats, rules: Floats) -> Ints:
    """The class that maximises probability × rule; `rules` has the classes as its last axis."""
    predicted: Ints = (probabilities * rules[..., None]).argmax(-2)
    return predicted


class Tuner:
    """`log_proba` is candidate × class × row, with each repeat's rows laid end to end."""

    def __init__(
        self,
        log_proba: Floats,
        labels: Ints,
        class_seen: Bools,
        candidates: Sequence[int],
        models: Mapping[str, Ints],
        ensembles: Sequence[EnsembleConfig],
        calibration: Calibration,
        objective: Objective,
    ) -> None:
        self.log_proba, self.labels, self.candidates = log_proba, labels, candidates
        self.models, self.configs = models, ensembles
        self.calibration, self.objective = calibration, objective
        self.names = [*models, *(config.name for config in ensembles)]
        self._class_seen = class_seen
        self._losses = calibration.losses(log_proba, labels)
        self._rules, self._rule_distances = _rules(objective, calibration.log_shares)

    def inverse_temperatures(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each candidate's best inverse temperature, and its summed loss there."""
        totals = self._losses @ (weights * self._class_seen)
        best = (totals + self.calibration.penalties).argmin(1)
        return self.calibration.inverse_temperatures[best], totals[np.arange(len(best)), best]

    def tune(self, weights: Floats) -> tuple[list[Ensemble], Floats]:
        """An ensemble for each name, and their name × class × row probabilities for all rows."""
        # A row whose class its fold never saw is an error, but says nothing of the settings.
        weights = weights * self._class_seen if (weights * self._class_seen).any() else weights
        inverse_temperatures, losses = self.inverse_temperatures(weights)
        gains = self._gains(inverse_temperatures, losses, weights)
        leaders = np.array([own[gains[own].argmax()] for own in self.models.values()])
        tempered = self.calibration.temper(self.log_proba[leaders], inverse_temperatures[leaders])
        members = [
            Member(self.candidates[each], float(inverse_temperatures[each]), 1.0)
            for each in leaders
        ]
        ensembles = [Ensemble((member,), self.calibration) for member in members]
        probabilities = [tempered]
        for config in self.configs:
            able = np.array([self.names.index(name) for name in config.members])
            if not config.named_members and config.kind in _BEST_OF:
                able = able[
                    np.argsort(losses[leaders[able]], kind="stable")[: _BEST_OF[config.kind]]
                ]
            ensemble, result = self._ensemble(
                config, [members[i] for i in able], tempered[able], weights
            )
            ensembles.append(ensemble)
            probabilities.append(result[None])
        stacked = np.concatenate(probabilities)
        return [
            self._ruled(r, p, weights) for r, p in zip(ensembles, stacked, strict=True)
        ], stacked

    def _gains(self, inverse_temperatures: Floats, losses: Floats, weights: Floats) -> Floats:
        """More is better. Log loss breaks ties."""
        metric, positive = self.objective.metric, self.objective.positive
        if metric == "log_loss":
            return -losses
        rows = np.flatnonzero(weights)
        labels, weights = self.labels[rows], weights[rows]
        if metric == "roc_auc":
            gains: Floats = np.zeros(len(losses))
            for own in self.models.values():
                for each in own[np.argsort(losses[own], kind="stable")[:_RIVALS_BY_AUC]]:
                    tempered = self.calibration.temper(
                        self.log_proba[each][:, rows], inverse_temperatures[each]
                    )
                    placed = placements(labels, tempered, weights)
                    gains[each] = np.nan_to_num(area_under_roc(labels, placed, weights, positive))
        else:
            tempered = self.calibration.temper(self.log_proba[..., rows], inverse_temperatures)
            tables = confusion(
                labels, apply_rules(tempered, self._rules[0]), weights, tempered.shape[1]
            )
            gains = from_confusion(metric, tables, positive)
        return gains - 1e-6 * losses / float(weights.sum())

    def _ensemble(
        self, config: EnsembleConfig, members: list[Member], tempered: Floats, weights: Floats
    ) -> tuple[Ensemble, Floats]:
        rows = np.flatnonzero(weights)
        labels, counted = self.labels[rows], weights[rows]
        pooling: Pooling = "vote" if config.hard else "mean"
        member_weights: Floats = np.full(len(members), 1 / len(members), np.float32)
        if config.kind == "stacking":
            pooling, member_weights = (
                "product",
                stacking_weights(np.log(tempered[..., rows]), labels, counted),
            )
        elif config.kind == "blend":
            member_weights = pruned(blend_weights(of_label(tempered[..., rows], labels), counted))
        logs, inverse_temperature = pooled(pooling, tempered, member_weights), 1.0
        if self.objective.calibrate and pooling != "product":
            inverse_temperature = self._pooled_inverse_temperature(logs[:, rows], labels, counted)
        weighted = tuple(
            Member(member.candidate, member.inverse_temperature, float(weight))
            for member, weight in zip(members, member_weights, strict=True)
            if weight
        )
        ensemble = Ensemble(weighted, self.calibration, pooling, inverse_temperature)
        return ensemble, self.calibration.temper(logs, inverse_temperature)

    def _pooled_inverse_temperature(self, logs: Floats, labels: Ints, weights: Floats) -> float:
        totals = (
            self.calibration.losses(logs[None], labels, _POOLED_INVERSE_TEMPERATURES)[0] @ weights
        )
        return float(
            _POOLED_INVERSE_TEMPERATURES[
                (totals + 4 * np.log(_POOLED_INVERSE_TEMPERATURES) ** 2).argmin()
            ]
        )

    def _ruled(self, ensemble: Ensemble, probabilities: Floats, weights: Floats) -> Ensemble:
        """With the decision rule that does best; an odd one must earn its place."""
        if len(self._rules) == 1:
            return ensemble
        rows = np.flatnonzero(weights)
        predicted = apply_rules(probabilities[:, rows], self._rules)
        tables = confusion(self.labels[rows], predicted, weights[rows], len(probabilities))
        gains = from_confusion(self.objective.metric, tables, self.objective.positive)
        best = self._rules[(gains - 0.15 * self._rule_distances / np.sqrt(weights.sum())).argmax()]
        return replace(ensemble, rule=tuple(best.tolist()))
