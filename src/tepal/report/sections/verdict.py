"""The answer: which model, how well it will do, and what to beware of."""

from dataclasses import dataclass

from tepal.metrics import TITLES, Interval
from tepal.options import Metric
from tepal.record.comparison import Comparison
from tepal.report.summary import further_sentences, verdict_sentence
from tepal.report.wording import score
from tepal.wording import listed


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class Answer:
    sentence: str
    tiles: list[Tile]
    accuracy: Interval
    guessing: float
    notes: list[str]


def _ties(run: Comparison) -> str:
    metric, best = TITLES[run.options.metric], run.leaderboard[0]
    tied = [row.model for row in run.leaderboard[1:] if row.tied_with_best]
    if run.winner != best.model:
        standing = "ties with it" if run.chosen.tied_with_best else "is clearly behind it"
        return f"By {metric}, {best.model} ranks first, and {run.winner} {standing}."
    if not tied:
        return f"It ranks first by {metric}, clearly ahead of every other model."
    verb = "ties" if len(tied) == 1 else "tie"
    return (
        f"It ranks first by {metric}, but {listed(tied)} {verb} with it: "
        "these rows cannot tell them apart."
    )


def answer_of(run: Comparison) -> Answer:
    expected, guessing = run.expected, run.baseline.accuracy.value

    def tile(label: str, metric: Metric) -> Tile:
        interval = expected[metric]
        span = f"{score(metric, interval.low)} to {score(metric, interval.high)}"
        return Tile(label, score(metric, interval.value), span)

    gain = round(100 * (expected["accuracy"].value - guessing), 1) + 0.0
    tiles = [
        tile("Expected accuracy", "accuracy"),
        Tile(
            "Gain over guessing", f"{gain:+.1f}".replace("-", "−"), f"points, from {guessing:.1%}"
        ),
        tile("Balanced accuracy", "balanced_accuracy"),
        tile("Log loss", "log_loss"),
        Tile("Chosen model", run.winner, run.chosen.title),
    ]
    notes = [_ties(run), *further_sentences(run)]
    return Answer(verdict_sentence(run), tiles, expected["accuracy"], guessing, notes)
