"""The answer: which model, how well it will do, and what to beware of."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from tepal.decision.wording import amount
from tepal.metrics import TITLES, Interval
from tepal.operating_point import OperatingPoint
from tepal.options import Metric
from tepal.record.comparison import Comparison
from tepal.report.summary import (
    caveat,
    further_sentences,
    lead_metric,
    over_seeds,
    span,
    verdict_sentence,
)
from tepal.report.wording import capital, is_percentage, metric_title, score


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class Answer:
    sentence: str
    tiles: list[Tile]
    lead: Interval  # it and `guessing` are placed from 0 to 1 between `ends`
    guessing: float | None  # None leaves the gauge out
    ends: tuple[str, str]
    caveat: str
    notes: list[str]


def _gain(run: Comparison, metric: Metric) -> Tile:
    gain, guess = (
        run.expected[metric].value - run.guessing[metric],
        score(metric, run.guessing[metric]),
    )
    if is_percentage(metric):
        value, note = f"{round(100 * gain, 1) + 0.0:+.1f}", f"points, from {guess}"
    else:
        value, note = f"{round(gain, 3) + 0.0:+.3f}", f"from {guess}"
    return Tile("Gain over guessing", value.replace("-", "−"), note)


def _decision_tiles(point: OperatingPoint) -> Iterator[Tile]:
    for name, figure in point.expected.items():
        if name == "cost":
            ends = f"{amount(figure.low)} to {amount(figure.high)}"
            yield Tile("Cost for each row", amount(figure.value), ends)
        else:
            yield Tile(
                capital(name), f"{figure.value:.1%}", f"{figure.low:.1%} to {figure.high:.1%}"
            )


def answer_of(run: Comparison) -> Answer:
    metric, expected = lead_metric(run), run.expected

    def tile(label: str, name: Metric) -> Tile:
        return Tile(label, score(name, expected[name].value), span(expected, name))

    second: Metric = "balanced_accuracy" if metric == "accuracy" else "accuracy"
    tiles = [
        tile(f"Expected {TITLES[metric]}", metric),
        _gain(run, metric),
        *(tile(metric_title(name), name) for name in (second, "log_loss")),
        Tile("Saved model", run.winner, run.chosen.title),
    ]
    if run.decision:
        tiles = [*_decision_tiles(run.decision), tiles[0], tiles[-1]]
    lead = Interval(*(max(end, 0) for end in astuple(expected[metric])))
    if seeded := over_seeds(run):
        lead = Interval(float(np.mean(seeded)), min(seeded), max(seeded))
        reach = f"single seeds: {lead.low:.1%} to {lead.high:.1%}"
        mean = Tile(f"Mean of {len(seeded)} seeds", f"{lead.value:.1%}", reach)
        tiles = [
            mean,
            Tile("Guessing", f"{run.guessing[metric]:.1%}", "by the commonest class"),
            tiles[-1],
        ]
    ends = ("0%", "100%") if is_percentage(metric) else ("0", "1")
    notes = [each for each in further_sentences(run) if each != caveat(run)]
    return Answer(
        verdict_sentence(run),
        tiles,
        lead,
        None if run.decision else run.guessing[metric],
        ends,
        caveat(run),
        notes,
    )
