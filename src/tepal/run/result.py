"""What `explore`, `compare` and `study` give back."""

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.judge.metrics import METRICS, score_predictions
from tepal.judge.recipe import Member, Recipe
from tepal.judge.verdict import Entry, Verdict
from tepal.model.predictor import Model
from tepal.run.decision import Decision
from tepal.run.origin import Origin
from tepal.run.plan import Plan, used_rows
from tepal.search.contest import Sweep
from tepal.search.jobs import Material
from tepal.studies.spec import RunSpec, Study
from tepal.table.dataset import Dataset, Finding

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
Spreads = dict[str, dict[str, list[float]]]  # model → statistic → its value for each seed
_MOST_RANKED_ROWS = 50_000


@dataclass(frozen=True, repr=False, eq=False)
class Exploration:
    """A table, read and checked."""

    study: Study
    spec: RunSpec
    origin: Origin
    dataset: Dataset
    findings: list[Finding]

    def to_json(self) -> dict[str, Any]:
        """The contents of `result.json`."""
        schema, used = self.dataset.schema, used_rows(self.dataset, self.spec)
        counts = np.bincount(self.dataset.labels[used], minlength=len(schema.classes))
        return {
            "format": FORMAT,
            "seed": self.spec.seed,
            "rows": len(used),
            "target": schema.target,
            "classes": dict(zip(schema.classes, counts.tolist(), strict=True)),
            "features": [column.name for column in schema.columns],
            "dropped": self.dataset.dropped,
            "findings": [asdict(finding) for finding in self.findings],
        }

    def save(
        self, folder: str | os.PathLike[str] | None = None, *, overwrite: bool = False
    ) -> Path:
        """Write the report and the other files, by default to a new `tepal-runs/<table>-<n>`."""
        from tepal.run.files import save

        return save(self, None if folder is None else Path(folder), overwrite=overwrite)

    def _repr_html_(self) -> str:
        from tepal.run.summary import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        from tepal.run.summary import table_sentence

        return f"<{type(self).__name__}: {table_sentence(self)}>"


@dataclass(frozen=True, repr=False, eq=False)
class Run(Exploration):
    """A finished comparison. For a study it is the first run, and holds the others."""

    plan: Plan
    material: Material
    sweep: Sweep
    decision: Decision
    jobs: int | None
    deadline: float  # by `time.monotonic`
    test: Origin | None
    checks: dict[str, dict[str, Any]]  # the saved model's scores on "holdout" and "test"
    spreads: Spreads = field(default_factory=dict)
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)
    others: tuple["Run", ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def model(self) -> Model:
        return self.decision.model

    @property
    def winner(self) -> str:
        return self.verdict.winner.name

    @property
    def skipped(self) -> dict[str, str]:
        return self.decision.skipped

    @property
    def expected(self) -> dict[str, dict[str, float]]:
        """For each metric, the `value` to expect on new rows, between `low` and `high`."""
        return {name: asdict(interval) for name, interval in self.verdict.expected.items()}

    @property
    def leaderboard(self) -> "pd.DataFrame":
        """A row for each family's best setting and each ensemble, best first."""
        import pandas as pd

        return pd.DataFrame(self.standings)

    @cached_property
    def standings(self) -> list[dict[str, Any]]:
        """The leaderboard as plain data."""
        return [self._standing(entry) for entry in self.verdict.entries]

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """Every setting tried, with its plain scores; if dropped, those of its last trial."""
        return [
            {
                "model": candidate.model,
                "settings": self.settings_of(index),
                **dict.fromkeys(METRICS) | self._candidate_scores(index),
                "seconds": round(self.sweep.seconds.get(index, 0), 4),
                "status": self.sweep.stopped.get(index, "cross-validated"),
            }
            for index, candidate in enumerate(self.sweep.candidates)
        ]

    def _candidate_scores(self, index: int) -> dict[str, float | None]:
        if index in self.sweep.scores:
            return self.plain_scores(self.verdict.singles[index])
        if index not in self.sweep.race_scores:
            return {}
        rows, scores = self.sweep.race_rows, self.sweep.race_scores[index]
        calibration = self.verdict.winner.recipe.calibration
        best = calibration.losses(scores.T[None], self.dataset.labels[rows])[0].sum(1).argmin()
        recipe = Recipe((Member(index, float(calibration.sharpnesses[best]), 1.0),), calibration)
        return self.scores_on(rows, recipe.probabilities({index: scores}), recipe)

    def held_out(self, recipe: Recipe, places: Ints | slice = slice(None)) -> Floats:
        """Repeat × row × class probabilities, for `plan.folds.rows[places]`."""
        members = (member.candidate for member in recipe.members)
        return recipe.probabilities(
            {index: self.sweep.scores[index][:, places] for index in members}
        )

    def plain_scores(self, recipe: Recipe) -> dict[str, float | None]:
        """Cross-validated scores of a fixed recipe, with no correction for having chosen it."""
        from tepal.search.folds import sample

        rows, labels = self.plan.folds.rows, self.dataset.labels
        places = np.searchsorted(rows, sample(rows, labels, _MOST_RANKED_ROWS, self.plan.seed))
        probabilities = self.held_out(recipe, places)
        return self.scores_on(
            np.tile(rows[places], len(probabilities)), np.vstack(list(probabilities)), recipe
        )

    def scores_on(
        self, rows: Ints, probabilities: Floats, recipe: Recipe
    ) -> dict[str, float | None]:
        facts = (self.dataset.labels[rows], recipe.predict(probabilities), probabilities)
        return score_predictions(
            *facts, positive=self.plan.aim.positive, weights=self.material.weights[rows]
        )

    def settings_of(self, candidate: int) -> dict[str, Any]:
        """As plain data, also when they hold the user's own objects."""
        return {
            name: _plain(value) for name, value in self.sweep.candidates[candidate].settings.items()
        }

    def _standing(self, entry: Entry) -> dict[str, Any]:
        members, candidates = entry.recipe.members, self.sweep.candidates
        own = [index for index, each in enumerate(candidates) if each.model == entry.name]
        if entry.recipe.pool == "single":
            settings = self.settings_of(members[0].candidate)
        else:
            weights: dict[str, float] = {}
            for member in sorted(members, key=lambda each: -each.weight):
                name = candidates[member.candidate].model
                weights[name] = round(weights.get(name, 0) + member.weight, 3)
            settings, own = {"members": weights}, [member.candidate for member in members]
        scores = {name: interval.value for name, interval in entry.scores.items()}
        scores = self.plain_scores(entry.recipe) | scores if "roc_auc" not in scores else scores  # type: ignore[assignment]
        return {
            "model": entry.name,
            "settings": settings,
            **{name: scores.get(name) for name in ("accuracy", "balanced_accuracy", *METRICS)},
            "accuracy_low": entry.scores["accuracy"].low,
            "accuracy_high": entry.scores["accuracy"].high,
            "tied_with_best": entry.tied_with_best,
            "seconds": round(sum(self.sweep.seconds.get(index, 0) for index in own), 3),
        }

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "metric": self.plan.aim.metric,
            "positive": self.model.archive.manifest["positive"],
            "winner": self.winner,
            "expected": self.expected,
            **self.checks,
            "leaderboard": self.standings,
            "skipped": self.skipped,
            **({"figures": self.figures} if self.figures else {}),
        }

    def __repr__(self) -> str:
        from tepal.run.summary import verdict_sentence

        return f"<Run: {verdict_sentence(self)}>"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else " ".join(repr(value).split())
