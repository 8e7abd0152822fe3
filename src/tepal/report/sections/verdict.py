"""The answer: which model, how well it will do, and what to beware of."""

from dataclasses import dataclass

from tepal.families import ALL_FAMILIES
from tepal.judge.intervals import Interval
from tepal.judge.metrics import TITLES
from tepal.report.wording import capital, score
from tepal.run.result import Run
from tepal.run.summary import further_sentences, verdict_sentence
from tepal.table.wording import listed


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


def family_of(run: Run, model: str) -> str:
    field = run.plan.field
    families = {each.name: each.family for each in field.contenders}
    return (families | {each.name: each.kind for each in field.ensembles})[model]


def title_of(run: Run, model: str) -> str:
    family = family_of(run, model)
    return ALL_FAMILIES[family].title if family in ALL_FAMILIES else f"{capital(family)} ensemble"


def _ties(run: Run) -> str:
    verdict, metric = run.verdict, TITLES[run.plan.aim.metric]
    best, winner = verdict.entries[0], verdict.winner
    tied = [entry.name for entry in verdict.entries[1:] if entry.tied_with_best]
    if winner is not best:
        standing = "ties with it" if winner.tied_with_best else "is clearly behind it"
        return f"By {metric}, {best.name} ranks first, and {winner.name} {standing}."
    if not tied:
        return f"It ranks first by {metric}, clearly ahead of every other model."
    verb = "ties" if len(tied) == 1 else "tie"
    return (
        f"It ranks first by {metric}, but {listed(tied)} {verb} with it: "
        "these rows cannot tell them apart."
    )


def answer_of(run: Run) -> Answer:
    expected, guessing = run.verdict.expected, run.verdict.guessing.scores["accuracy"].value

    def tile(label: str, metric: str) -> Tile:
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
        Tile("Chosen model", run.winner, title_of(run, run.winner)),
    ]
    notes = [_ties(run), *further_sentences(run)]
    return Answer(verdict_sentence(run), tiles, expected["accuracy"], guessing, notes)
