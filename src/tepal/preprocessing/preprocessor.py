"""From typed values to the numbers that a model sees. Fitted on training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.schema import Column
from tepal.model.graph import Graph
from tepal.preprocessing.category import MOST_INDICATORS, CategoryTransform, fit_category
from tepal.preprocessing.curve import Curve
from tepal.preprocessing.date import CYCLES
from tepal.preprocessing.limit import LimitFlags
from tepal.preprocessing.number import NumberTransform, ScaledTerm, fit_numbers
from tepal.preprocessing.option_list import fit_list
from tepal.preprocessing.text import FLAGS, WeightedText, summarise_text, weigh_text
from tepal.record.internals import Question, Term


class Transform(Protocol):
    """Turns some of the inputs into a block of columns."""

    def apply(self, values: Floats) -> Floats: ...

    def graph(self, graph: Graph, values: str) -> str: ...

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question: ...


def encoded_width(columns: Sequence[Column], classes: int) -> int:
    """Roughly how many numbers a row becomes."""
    scores = min(classes - (classes == 2), MOST_INDICATORS)
    fixed = {"number": 1, "date": 1 + len(CYCLES), "text": scores + FLAGS + 2}
    return sum(
        fixed.get(it.kind)
        or (len(it.levels) + 2 if it.has_bags else min(len(it.levels), MOST_INDICATORS))
        for it in columns
    )


@dataclass(frozen=True)
class Preprocessor:
    blocks: list[Transform]
    widths: list[int]
    owners: Ints  # the input behind each column of the blocks
    whole_texts: list[WeightedText]  # not summarised: their typed values are the last columns
    curve: Curve | None = None

    def apply(self, values: Floats) -> Floats:
        values = self.curve.apply(values) if self.curve else values
        cells = [values[:, [text.source]] for text in self.whole_texts]
        return _side_by_side([*(block.apply(values) for block in self.blocks), *cells])

    def graph(self, graph: Graph, values: str) -> str:
        values = self.curve.graph(graph, values) if self.curve else values
        cells = [graph.columns(values, [text.source]) for text in self.whole_texts]
        return graph.op(
            "Concat", *(block.graph(graph, values) for block in self.blocks), *cells, axis=1
        )

    def question(self, columns: Sequence[Column], index: int, value: float) -> Question:
        """What a threshold on one preprocessed column says about the user's own column."""
        block = int(np.searchsorted(np.cumsum(self.widths), index, side="right"))
        asked = self.blocks[block].question(columns, index - sum(self.widths[:block]), value)
        return replace(asked, part=self._part(index, asked.part))

    def _part(self, index: int, part: str) -> str:
        return self.curve.part(self.owners[index], part) if self.curve else part

    def terms(self, columns: Sequence[Column]) -> list[ScaledTerm]:
        """What each preprocessed column is, in the user's terms."""
        terms = []
        for block, width in zip(self.blocks, self.widths, strict=True):
            if isinstance(block, NumberTransform):
                terms += block.terms(columns)
                continue
            is_level = isinstance(block, CategoryTransform) and len(block.flagged) == width
            terms += [_term(block.question(columns, at, 0), is_level) for at in range(width)]
        return [
            (replace(term, part=self._part(index, term.part)), origin, step)
            for index, (term, origin, step) in enumerate(terms)
        ]


def _term(question: Question, is_level: bool) -> ScaledTerm:
    parts = {
        "level": f"is {question.level}",
        "has": f"has {question.level}",
        "gap": "is blank",
        "at_most": f"{question.part}, in the model's own units",
    }
    return Term(question.column, parts[question.test], is_level), 0.0, 1.0


def _side_by_side(parts: list[Floats]) -> Floats:
    return np.hstack(parts) if len(parts) > 1 else parts[0]


def fit_preprocessor(
    values: Floats,
    labels: Ints,
    groups: Ints | None,
    columns: Sequence[Column],
    bags: BagsByInput,
    *,
    scale: bool | str,
    whole_text: bool = False,
    curve: Curve | None = None,
) -> tuple[Preprocessor, Floats]:
    """Fit the preprocessor, and give the training rows as a model should see them."""
    values = curve.apply(values) if curve else values
    fitted: list[tuple[Transform, Floats]] = []
    whole_texts, owners = [], list[int]()

    def add(block: Transform) -> None:
        fitted.append((block, block.apply(values)))

    if any(column.is_measured for column in columns):
        add(numbers := fit_numbers(values, columns, scale))
        owners += numbers.owners.tolist()
    for source, column in enumerate(columns):
        before = len(fitted)
        if column.kind == "category":
            fitted.append(fit_category(values, labels, groups, source, len(column.levels)))
        elif column.kind == "list":
            add(fit_list(source, column, bags[source]))
        elif column.kind == "text":
            text = weigh_text(values, int(labels.max()) + 1, source, column, bags[source])
            if whole_text:
                whole_texts.append(text)
            else:
                fitted.append(summarise_text(text, column, values, labels, groups))
        elif column.limits:
            add(LimitFlags.of(source, column))
        owners += [source] * sum(part.shape[1] for _, part in fitted[before:])
    parts = [part for _, part in fitted]
    blocks, widths = [it for it, _ in fitted], [it.shape[1] for it in parts]
    preprocessor = Preprocessor(blocks, widths, np.array(owners, int), whole_texts, curve)
    return preprocessor, _side_by_side([*parts, *(values[:, [it.source]] for it in whole_texts)])
