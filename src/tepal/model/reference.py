"""What training's rows were like, as counts in bins, so that new rows can be compared with them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput, cells_of
from tepal.data.schema import FEWEST_ROWS, Column, Schema
from tepal.model.profile import short
from tepal.scoring.contrasts import design_effect
from tepal.scoring.resampling import CrossFitted

_BINS = 10
_LARGEST = 1e150
_SAME = 1e-6  # a value that was stored in single precision is still the same value


class Rule(Protocol):
    def predict(self, probabilities: Floats) -> Ints: ...


@dataclass(frozen=True)
class InputReference:
    """A category's bins are for new levels, then each level. Other kinds have `edges`.

    Bins for what training cannot have had count the rows that would be there if left out in turn.
    """

    counts: list[int]
    gaps: int
    edges: list[float]
    median: float = 0.0
    design_effect: float = 1.0  # above 1 where the rows come in subjects or periods
    is_clock: bool = False  # the folds went by it, so new rows are meant to be later

    def count(self, amounts: Floats) -> Ints:
        """By bin, of amounts with no gap."""
        bins = np.searchsorted(self.edges, amounts) if self.edges else amounts.astype(int) + 1
        return np.bincount(bins, minlength=len(self.counts))


@dataclass(frozen=True)
class AnswerReference:
    """Of held-out rows."""

    shares: list[float]  # of each predicted class
    overconfidence: float  # the mean probability of the answer, less the accuracy

    @classmethod
    def under(cls, rule: Rule, rows: CrossFitted) -> AnswerReference:
        predicted, weights = rule.predict(rows.probabilities), rows.spread_weights().astype(float)
        stated = rows.probabilities[np.arange(len(predicted)), predicted]
        excess = np.average(stated - (predicted == rows.spread_labels), weights=weights)
        shares = np.bincount(predicted, weights, rows.classes) / weights.sum()
        return cls(shares.round(5).tolist(), round(float(excess), 5))


@dataclass(frozen=True)
class Reference:
    rows: int
    inputs: list[InputReference]
    answers: AnswerReference

    def fits(self, schema: Schema) -> bool:
        """For one from a file."""
        bins = [
            1 + (len(column.levels) if column.kind == "category" else len(own.edges))
            for column, own in zip(schema.columns, self.inputs, strict=True)
        ]
        is_sound = all(
            own.design_effect >= 1 and bool(own.edges) != (column.kind == "category")
            for column, own in zip(schema.columns, self.inputs, strict=True)
        )
        has_classes = len(self.answers.shares) == len(schema.classes)
        return is_sound and has_classes and bins == [len(own.counts) for own in self.inputs]


def amounts_of(values: Floats, bags: BagsByInput, schema: Schema) -> Floats:
    """Typed values, but a text is its length in characters, and a list its number of options."""
    amounts = values.clip(-_LARGEST, _LARGEST)
    for at, own in bags.items():
        sizes = list(map(len, own.texts)) if schema.columns[at].kind == "text" else own.sizes
        amounts[:, at] = np.append(sizes, [np.nan])[cells_of(values[:, at])]
    return amounts


def _edges(ordered: Floats) -> list[float]:
    """The ends and the deciles. A value that many rows share gets a bin of its own."""
    bins = int(np.clip(len(ordered) // FEWEST_ROWS, 1, _BINS))
    marks = ordered[(len(ordered) - 1) * np.arange(bins + 1) // bins]
    ties = np.searchsorted(ordered, marks, "right") - np.searchsorted(ordered, marks)
    spread = float(marks[-2] - marks[1] if marks[-2] > marks[1] else marks[-1] - marks[0])
    slack = np.minimum(_SAME * np.abs(marks), spread / 100 or np.inf)
    slack = np.maximum(slack, 2 * np.spacing(np.abs(marks))).clip(1e-300)
    edges = {marks[0] - slack[0], marks[-1] + slack[-1]}
    for mark, count, own in zip(marks.tolist(), ties.tolist(), slack.tolist(), strict=True):
        if count >= FEWEST_ROWS:
            edges |= {mark - own, mark + own}
        elif (
            marks[0] < (rounded := short(mark, spread)) < marks[-1] and marks[0] < mark < marks[-1]
        ):
            edges.add(rounded)
    return sorted(map(float, edges))


def _input_reference(
    column: Column, amounts: Floats, groups: Ints | None, is_clock: bool
) -> InputReference:
    is_known = ~np.isnan(amounts)
    known, edges, median = amounts[is_known], [], 0.0
    if column.kind == "category":
        bins = known.astype(int) + 1
        counts = np.bincount(bins, minlength=len(column.levels) + 1)
        scores, counts[0] = (bins == counts.argmax()) * 1.0, (counts == 1).sum()
    else:
        ordered = np.sort(known) if len(known) else np.zeros(1)
        edges, middle = _edges(ordered), len(ordered) // 2
        median = short(
            ordered[middle], ordered[(middle + len(ordered)) // 2] - ordered[middle // 2]
        )
        bins = np.searchsorted(edges, known)
        counts = np.bincount(bins, minlength=len(edges) + 1)
        scores, counts[[0, -1]] = np.cumsum(counts)[bins] * 1.0, 1
    effect = max(
        design_effect(scores, None if groups is None else groups[is_known]),
        design_effect(is_known * 1.0, groups),
    )
    gaps = len(amounts) - len(known)
    return InputReference(counts.tolist(), gaps, edges, median, round(effect, 2), is_clock)


def reference_of(
    schema: Schema,
    amounts: Floats,
    groups: Ints | None,
    clock: str | None,
    answers: AnswerReference,
) -> Reference:
    inputs = [
        _input_reference(column, own, groups, column.name == clock)
        for column, own in zip(schema.columns, np.ascontiguousarray(amounts.T), strict=True)
    ]
    return Reference(len(amounts), inputs, answers)
