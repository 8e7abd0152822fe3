"""The whole choice as a function of row weights, so that it can be redone on any resample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.judge.calibration import Calibration, of_label
from tepal.judge.ensembles import blend_weights, pruned, stacking_weights
from tepal.judge.metrics import (
    RULE_METRICS,
    Metric,
    area_under_roc,
    confusion,
    from_confusion,
    placements,
)
from tepal.judge.recipe import Member, Pool, Recipe, pooled

_BEST_OF = {"voting": 3, "stacking": 6}
_POOL_SHARPNESSES = (1.15 ** np.arange(-1, 6)).astype(np.float32)
_RIVALS_BY_AUC = 3  # of each model's settings, the best by log loss


@dataclass(frozen=True)
class Ensemble:
    name: str
    kind: str
    members: tuple[str, ...]
    hard: bool = False
    named_members: bool = False  # all of them take part, not only the best


@dataclass(frozen=True)
class Aim:
    metric: Metric = "log_loss"
    positive: int | None = None
    calibrate: bool = True


def _rules(aim: Aim, log_shares: Floats) -> tuple[Floats, Floats]:
    """The decision rules to try, and how far each is from the one that theory suggests."""
    if aim.metric not in RULE_METRICS or not aim.calibrate:
        return np.ones((1, len(log_shares)), np.float32), np.zeros(1)
    usual = {"accuracy": 0.0, "balanced_accuracy": 1.0}.get(aim.metric, 0.5)
    shifts = np.array([0, -0.25, 0.25, -0.5, 0.5, -0.8, 0.8, -1.2, 1.2, -1.8, 1.8, -2.5, 2.5])
    if len(log_shares) == 2 or aim.positive is not None:
        logs = -usual * log_shares + np.outer(shifts, np.eye(len(log_shares))[aim.positive or 0])
    else:
        shifts = shifts[:5]
        logs = -np.outer(usual + shifts, log_shares)
    return np.exp(logs - logs.max(1, keepdims=True), dtype=np.float32), np.abs(shifts)


def decide(probabilities: Floats, rules: Floats) -> Ints:
    """The class that maximises probability × rule; `rules` has the classes as its last axis."""
    predicted: Ints = (probabilities * rules[..., None]).argmax(-2)
    return predicted


class Chooser:
    """`scores` is candidate × class × row, with each repeat's rows laid end to end."""

    def __init__(
        self,
        scores: Floats,
        labels: Ints,
        taught: Bools,
        candidates: Sequence[int],
        models: Mapping[str, Ints],
        ensembles: Sequence[Ensemble],
        calibration: Calibration,
        aim: Aim,
    ) -> None:
        self.scores, self.labels, self.candidates = scores, labels, candidates
        self.models, self.ensembles, self.calibration, self.aim = (
            models,
            ensembles,
            calibration,
            aim,
        )
        self.names = [*models, *(ensemble.name for ensemble in ensembles)]
        self._taught = taught
        self._losses = calibration.losses(scores, labels)
        self._rules, self._oddness = _rules(aim, calibration.log_shares)

    def sharpnesses(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each candidate's best sharpness, and its summed loss there."""
        totals = self._losses @ (weights * self._taught)
        best = (totals + self.calibration.penalties).argmin(1)
        return self.calibration.sharpnesses[best], totals[np.arange(len(best)), best]

    def choose(self, weights: Floats) -> tuple[list[Recipe], Floats]:
        """A recipe for each name, and their name × class × row probabilities for all rows."""
        # A row whose class its fold never saw is an error, but says nothing of the settings.
        weights = weights * self._taught if (weights * self._taught).any() else weights
        sharpnesses, losses = self.sharpnesses(weights)
        merits = self._merits(sharpnesses, losses, weights)
        leaders = np.array([own[merits[own].argmax()] for own in self.models.values()])
        tempered = self.calibration.temper(self.scores[leaders], sharpnesses[leaders])
        members = [Member(self.candidates[each], float(sharpnesses[each]), 1.0) for each in leaders]
        recipes = [Recipe((member,), self.calibration) for member in members]
        probabilities = [tempered]
        for ensemble in self.ensembles:
            able = np.array([self.names.index(name) for name in ensemble.members])
            if not ensemble.named_members and ensemble.kind in _BEST_OF:
                able = able[
                    np.argsort(losses[leaders[able]], kind="stable")[: _BEST_OF[ensemble.kind]]
                ]
            recipe, result = self._ensemble(
                ensemble, [members[i] for i in able], tempered[able], weights
            )
            recipes.append(recipe)
            probabilities.append(result[None])
        stacked = np.concatenate(probabilities)
        return [self._ruled(r, p, weights) for r, p in zip(recipes, stacked, strict=True)], stacked

    def _merits(self, sharpnesses: Floats, losses: Floats, weights: Floats) -> Floats:
        """More is better. Log loss breaks ties."""
        metric, positive = self.aim.metric, self.aim.positive
        if metric == "log_loss":
            return -losses
        rows = np.flatnonzero(weights)
        labels, weights = self.labels[rows], weights[rows]
        if metric == "roc_auc":
            merits: Floats = np.zeros(len(losses))
            for own in self.models.values():
                for each in own[np.argsort(losses[own], kind="stable")[:_RIVALS_BY_AUC]]:
                    tempered = self.calibration.temper(
                        self.scores[each][:, rows], sharpnesses[each]
                    )
                    placed = placements(labels, tempered, weights)
                    merits[each] = np.nan_to_num(area_under_roc(labels, placed, weights, positive))
        else:
            tempered = self.calibration.temper(self.scores[..., rows], sharpnesses)
            tables = confusion(labels, decide(tempered, self._rules[0]), weights, tempered.shape[1])
            merits = from_confusion(metric, tables, positive)
        return merits - 1e-6 * losses / float(weights.sum())

    def _ensemble(
        self, ensemble: Ensemble, members: list[Member], tempered: Floats, weights: Floats
    ) -> tuple[Recipe, Floats]:
        rows = np.flatnonzero(weights)
        labels, counted = self.labels[rows], weights[rows]
        pool: Pool = "vote" if ensemble.hard else "mean"
        says: Floats = np.full(len(members), 1 / len(members), np.float32)
        if ensemble.kind == "stacking":
            pool, says = "product", stacking_weights(np.log(tempered[..., rows]), labels, counted)
        elif ensemble.kind == "blend":
            says = pruned(blend_weights(of_label(tempered[..., rows], labels), counted))
        logs, sharpness = pooled(pool, tempered, says), 1.0
        if self.aim.calibrate and pool != "product":
            sharpness = self._pool_sharpness(logs[:, rows], labels, counted)
        weighted = tuple(
            Member(member.candidate, member.sharpness, float(say))
            for member, say in zip(members, says, strict=True)
            if say
        )
        recipe = Recipe(weighted, self.calibration, pool, sharpness)
        return recipe, self.calibration.temper(logs, sharpness)

    def _pool_sharpness(self, logs: Floats, labels: Ints, weights: Floats) -> float:
        totals = self.calibration.losses(logs[None], labels, _POOL_SHARPNESSES)[0] @ weights
        return float(_POOL_SHARPNESSES[(totals + 4 * np.log(_POOL_SHARPNESSES) ** 2).argmin()])

    def _ruled(self, recipe: Recipe, probabilities: Floats, weights: Floats) -> Recipe:
        """With the decision rule that does best; an odd one must earn its place."""
        if len(self._rules) == 1:
            return recipe
        rows = np.flatnonzero(weights)
        predicted = decide(probabilities[:, rows], self._rules)
        tables = confusion(self.labels[rows], predicted, weights[rows], len(probabilities))
        merits = from_confusion(self.aim.metric, tables, self.aim.positive)
        best = self._rules[(merits - 0.15 * self._oddness / np.sqrt(weights.sum())).argmax()]
        return Recipe(
            recipe.members, recipe.calibration, recipe.pool, recipe.sharpness, tuple(best.tolist())
        )
