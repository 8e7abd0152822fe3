"""One run's comparison of models, and its estimate for the chosen one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tepal.arrays import Floats, Ints
from tepal.findings import Finding
from tepal.metrics import Estimates, Evaluation, Interval, Metrics
from tepal.operating_point import OperatingPoint
from tepal.options import Metric, RunOptions
from tepal.reasons import Interrupted, Reason
from tepal.record.diagnostics import Diagnostics
from tepal.record.internals import Coefficients, Tree
from tepal.scoring.evaluation import Answered
from tepal.scoring.resampling import CrossFitted

Pooling = Literal["single", "mean", "product", "vote"]
Check = Literal["holdout", "test"]
SeedStatistics = dict[
    str, dict[str, list[float]]
]  # by model and `FigureOptions.key`: for each seed


@dataclass(frozen=True)
class MemberSummary:
    model: str
    weight: float
    settings: dict[str, Any]


@dataclass(frozen=True)
class LeaderboardRow:
    """A family's best setting, or an ensemble. Its metrics are corrected for the tuning."""

    model: str
    title: str
    description: str
    is_baseline: bool
    is_saveable: bool
    is_rival_only: bool  # it would hold training rows
    pooling: Pooling
    members: list[MemberSummary]  # the weightiest first
    metrics: Metrics
    accuracy: Interval
    tied_with_best: bool
    seconds: float


@dataclass(frozen=True)
class CandidateResult:
    """One setting, with plain cross-validated metrics; if eliminated, those of its last rung."""

    model: str
    settings: dict[str, Any]
    metrics: Metrics
    seconds: float
    stopped: Reason | None

    @property
    def status(self) -> str:
        return str(self.stopped or "cross-validated")


@dataclass(frozen=True)
class Validation:
    """What the folds go by, and so which new rows the estimate is for."""

    kind: Literal["shuffled", "group", "time", "given"]
    column: str | None = None
    group: str | None = None  # also when the folds go by time or are given
    is_stem: bool = False  # the groups are the starts of that column's values


@dataclass(frozen=True)
class Splits:
    folds: int
    repeats: int
    scored_rows: int
    # Rows by class.
    used: list[int]
    training: list[int]
    holdout: list[int]
    first_folds: list[list[int]]


@dataclass(frozen=True)
class HardPlaces:
    """Rows that most models get wrong, and whose class the chosen one finds unlikely."""

    places: Ints  # among the out-of-fold rows, the worst first
    taken_for: Ints
    models_wrong: Ints
    models: int
    missed_classes: list[int]  # most of whose rows are wrong, which says nothing of any one


@dataclass(frozen=True)
class OutOfFoldPredictions:
    """The chosen model's prediction for each row, from the fold that held the row out."""

    row_numbers: Ints
    labels: Ints
    folds: Ints  # repeat × row
    predicted: Ints  # repeat × row
    probabilities: Floats  # repeat × row × class
    ids: list[str] | None = None  # from the column that names the rows
    id_column: str = ""
    hard: HardPlaces | None = None


@dataclass(frozen=True)
class Comparison:
    options: RunOptions
    classes: list[str]
    positive: int | None
    validation: Validation
    splits: Splits
    leaderboard: list[LeaderboardRow]  # best first
    winner: str
    expected: Estimates
    expected_shuffled: Estimates | None  # if tepal chose group or time folds by itself
    expected_in_blocks: Estimates | None  # if only the file's order hints at structure
    guessing: dict[Metric, float]  # the best that ignoring the inputs can do
    beats_guessing: bool
    candidates: list[CandidateResult]
    skipped: dict[str, Reason]  # the models with no leaderboard row
    checks: dict[Check, Evaluation]
    findings: list[Finding]  # with those of the table that still hold
    out_of_fold: OutOfFoldPredictions
    over_seeds: SeedStatistics
    test_name: str | None  # None also for a frame or a pipe
    diagnostics: Diagnostics | Reason = field(default_factory=Interrupted)
    cross_fitted: CrossFitted | None = None  # None in a record of format 1
    checked_rows: dict[Check, Answered] = field(default_factory=dict)  # behind `checks`
    decision: OperatingPoint | None = None
    suggested: OperatingPoint | None = None  # for a rare class, if no aim was given
    chosen_inputs: list[str] | None = None  # if the saved model was limited to a few
    internals: Tree | Coefficients | None = None  # of the saved model

    @property
    def sought(self) -> int | None:
        """The saved model's positive class. That of the leaderboard is `positive`."""
        return self.decision.positive if self.decision else self.positive

    @property
    def chosen(self) -> LeaderboardRow:
        return next(row for row in self.leaderboard if row.model == self.winner)

    @property
    def baseline(self) -> LeaderboardRow:
        return next(row for row in self.leaderboard if row.is_baseline)
