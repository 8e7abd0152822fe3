"""Rank the models, choose one, and estimate how it will do on new rows.

Every figure comes from the bootstrap bias correction (Tsamardinos, Greasidou and Borboudakis,
2018): the whole choice is redone on each resample and scored on the rows that it left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.judge.calibration import Calibration, of_label
from tepal.judge.choice import Aim, Chooser, Ensemble, decide
from tepal.judge.evidence import Evidence
from tepal.judge.intervals import Interval, Z, interval, is_tie, sample_size
from tepal.judge.metrics import LEAST_PROBABILITY, Metric, gain, placements
from tepal.judge.recipe import Member, Recipe
from tepal.judge.tally import Marks, Tally

_TINY_ROWS = 120
_STEADYING_ROWS = 4  # or the shares of small classes would swing enough to swamp real signal


@dataclass(frozen=True)
class Entry:
    """A row of the leaderboard."""

    name: str
    recipe: Recipe
    scores: dict[str, Interval]
    tied_with_best: bool


@dataclass(frozen=True)
class Verdict:
    entries: list[Entry]  # best first
    winner: Entry
    expected: dict[str, Interval]
    beats_guessing: bool
    singles: dict[int, Recipe]  # every candidate on its own, calibrated

    @property
    def guessing(self) -> Entry:
        return next(entry for entry in self.entries if entry.name == "baseline")


def make_chooser(
    evidence: Evidence, models: Mapping[str, Sequence[int]], ensembles: Sequence[Ensemble], aim: Aim
) -> Chooser:
    candidates = [index for own in models.values() for index in own]
    classes, place = evidence.classes, {index: at for at, index in enumerate(candidates)}
    return Chooser(
        np.array([evidence.scores[index].reshape(-1, classes).T for index in candidates]),
        np.tile(evidence.labels, len(evidence.folds)),
        evidence.taught.ravel(),
        candidates,
        {name: np.array([place[index] for index in own]) for name, own in models.items()},
        ensembles,
        Calibration.of(evidence.labels, evidence.weights, classes, aim.calibrate),
        aim,
    )


def spread_weights(evidence: Evidence, draws: Floats | float = 1.0) -> Floats:
    """For rows laid end to end by repeat, such that a row counts once in all."""
    repeats, weights = len(evidence.folds), evidence.weights
    return np.tile(draws * weights / (weights.mean() * repeats), repeats).astype(np.float32)


def _missed_optimism(rows: int) -> float:
    """How much optimism the bootstrap misses, as a share of what it finds.

    Rows left out of a resample still trained the models that scored the rest. The honesty benchmark
    shows that this matters on tiny tables only.
    """
    return max(0.0, 0.5 * (1 - rows / _TINY_ROWS))


class _Trials:
    """The choice, redone on every resample."""

    def __init__(self, evidence: Evidence, chooser: Chooser, seed: int) -> None:
        self.evidence, self.chooser, self.aim = evidence, chooser, chooser.aim
        self.weights = spread_weights(evidence)
        self.draws: list[Floats] = []
        self.marks: list[Marks] = []
        for draws, left in evidence.resamples(seed):
            self._try(spread_weights(evidence, draws), np.tile(left, len(evidence.folds)))
        self.tally = self.tally_of(self.marks)
        self.metrics: list[Metric] = ["accuracy", "balanced_accuracy", "log_loss", "f1", "mcc"]
        self.metrics += ["roc_auc"] if self.aim.metric == "roc_auc" else []

    def _try(self, draws: Floats, left: Bools) -> None:
        recipes, probabilities = self.chooser.choose(draws)
        rows, classes = np.flatnonzero(left), self.evidence.classes
        probabilities = probabilities[..., rows]
        if not self.evidence.timed:
            # Stratified folds tell every model the class shares of its held-out rows. Swapping in
            # the resample's shares takes that knowledge back, which matters when signal is weak.
            drawn, whole = (
                np.bincount(self.chooser.labels, w, classes) for w in (draws, self.weights)
            )
            chosen = np.array(self.chooser.names) != "baseline"
            ratios = (drawn + _STEADYING_ROWS) / (whole + _STEADYING_ROWS)
            probabilities[chosen] *= ratios.astype(np.float32)[:, None]
            probabilities /= probabilities.sum(1, keepdims=True)
        self.draws.append(draws)
        self.marks.append(self.mark(recipes, probabilities, rows))

    def mark(self, recipes: list[Recipe], probabilities: Floats, rows: Ints) -> Marks:
        labels, classes = self.chooser.labels[rows], self.evidence.classes
        rules = np.array([recipe.rule or np.ones(classes) for recipe in recipes], np.float32)
        placed = None
        if self.aim.metric == "roc_auc":
            placed = np.array([placements(labels, p, self.weights[rows]) for p in probabilities])
        losses = -np.log(of_label(probabilities, labels).clip(LEAST_PROBABILITY))
        return Marks(rows, decide(probabilities, rules).astype(np.int16), losses, placed)

    def tally_of(self, marks: list[Marks]) -> Tally:
        return Tally(marks, self.chooser.labels, self.evidence.classes, self.aim.positive)

    def resampled(self, metric: Metric, marks: list[Marks]) -> Floats:
        """Resample × model."""
        facts = (self.chooser.labels, self.weights, self.evidence.classes, self.aim.positive)
        return np.array([each.score(metric, *facts) for each in marks])

    def intervals(
        self, marks: list[Marks], tally: Tally, apparent: Marks | None = None
    ) -> list[dict[str, Interval]]:
        """`apparent` is how the choice made on all rows does on those same rows."""
        evidence, seen = self.evidence, tally.seen[: len(self.evidence.labels)]
        results: list[dict[str, Interval]] = [{} for _ in marks[0].losses]
        for metric in self.metrics:
            size = sample_size(
                metric, evidence.labels[seen], evidence.weights[seen], evidence.units[seen]
            )
            values, resampled = tally.score(metric, self.weights), self.resampled(metric, marks)
            if apparent and (missed := _missed_optimism(len(evidence.labels))):
                optimism = gain(metric, self.resampled(metric, [apparent])[0] - values)
                values = values - gain(metric, missed * optimism.clip(0))
            for result, value, own in zip(results, values, resampled.T, strict=True):
                if not np.isnan(value):
                    result[metric] = interval(metric, float(value), own, size)
        return results

    def merits(self, weights: Floats) -> Floats:
        """More is better, and log loss breaks ties."""
        merits = gain(self.aim.metric, self.tally.score(self.aim.metric, weights))
        return np.nan_to_num(merits) - 1e-6 * np.nan_to_num(self.tally.score("log_loss", weights))  # type: ignore[no-any-return]

    def ties(self, best: int, weights: Floats, rivals: Sequence[int]) -> list[bool]:
        if all(rival == best for rival in rivals):
            return [True] * len(rivals)
        evidence = self.evidence
        count = int(evidence.folds.max()) + 1
        places = (evidence.folds + count * np.arange(len(evidence.folds))[:, None]).ravel()
        by_fold = np.array(
            [self.tally.score(self.aim.metric, weights * (places == p)) for p in np.unique(places)]
        )
        gaps = gain(self.aim.metric, by_fold[:, [best]] - by_fold)
        return [is_tie(own, count) for own in gaps.T[list(rivals)]]


def judge(
    evidence: Evidence,
    models: Mapping[str, Sequence[int]],
    ensembles: Sequence[Ensemble],
    aim: Aim,
    *,
    eligible: Sequence[str],
    favoured: Sequence[str] = (),
    seed: int = 0,
) -> Verdict:
    """`models` gives each model's candidates, and includes the baseline.

    The winner is the first of `favoured` that ties with the best of `eligible`, or else that best.
    """
    evidence = evidence.thinned(seed)
    chooser = make_chooser(evidence, models, ensembles, aim)
    trials, names = _Trials(evidence, chooser, seed), chooser.names
    able = np.array([names.index(name) for name in eligible])
    preferred = [names.index(name) for name in favoured]

    def winner_by(weights: Floats) -> int:
        if len(able) == 1 or not (weights * trials.tally.seen).any():  # the first block in time
            return [*preferred, int(able[-1])][0]
        best = int(able[trials.merits(weights)[able].argmax()])
        ties = trials.ties(best, weights, preferred)
        return next((each for each, tied in zip(preferred, ties, strict=True) if tied), best)

    recipes, probabilities = chooser.choose(trials.weights)
    ranking = np.argsort(-trials.merits(trials.weights), kind="stable")
    ties = trials.ties(int(ranking[0]), trials.weights, range(len(names)))
    scores = trials.intervals(trials.marks, trials.tally)
    entries = [Entry(*facts) for facts in zip(names, recipes, scores, ties, strict=True)]

    chosen = [m.of(winner_by(draws)) for m, draws in zip(trials.marks, trials.draws, strict=True)]
    winner = winner_by(trials.weights)
    apparent = trials.mark(recipes, probabilities, np.arange(len(chooser.labels))).of(winner)
    (expected,) = trials.intervals(chosen, trials.tally_of(chosen), apparent)
    guessed = [marks.of(names.index("baseline")) for marks in trials.marks]
    savings = (trials.resampled("log_loss", guessed) - trials.resampled("log_loss", chosen))[:, 0]
    guessing = entries[names.index("baseline")].scores["balanced_accuracy"].value
    clear = expected["balanced_accuracy"].low > guessing
    sharpnesses = chooser.sharpnesses(trials.weights)[0]
    single = replace(recipes[0], rule=None)
    return Verdict(
        entries=[entries[index] for index in ranking],
        winner=entries[winner],
        expected=expected,
        beats_guessing=bool(clear or (len(savings) > 1 and savings.mean() > Z * savings.std())),
        singles={
            candidate: replace(single, members=(Member(candidate, float(sharpness), 1.0),))
            for candidate, sharpness in zip(chooser.candidates, sharpnesses, strict=True)
        },
    )
