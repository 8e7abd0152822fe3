"""Score a model's answers against the classes that a table gives."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.levels import LevelMatcher, read_levels
from tepal.data.matching import target_position
from tepal.data.schema import Schema, joined_marks
from tepal.errors import InputError
from tepal.io.cells import as_texts, distinct, text_array
from tepal.io.numbers import read_numbers
from tepal.io.table import Table
from tepal.io.words import clean, is_gap
from tepal.io.writers import free_names
from tepal.mentions import option
from tepal.metrics import Evaluation
from tepal.model.manifest import Manifest
from tepal.model.scored import Scored
from tepal.scoring.contrasts import quarters
from tepal.scoring.evaluation import Answered, evaluation_of
from tepal.wording import counted, named, quoted

_UNKNOWN, _NO_CLASS = -1, -2
_MOST_NUMBERS, _MOST_GROUPS = 50, 1000


def _weights(table: Table, column: str | None) -> Floats:
    at = table.find(column) if column else None
    if at is None:
        return np.full(len(table), np.nan)
    values = read_numbers(table.columns[at], table.decimal or ".").values
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that have a class, with the model's answers."""

    rows: Answered
    subgroups: dict[str, Ints] = field(default_factory=dict)  # the rows of each
    unknown_classes: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def evaluation(self, manifest: Manifest, subgroup: str | None = None) -> Evaluation:
        costs = manifest.decision.costs if manifest.decision else None
        rows = self.rows if subgroup is None else self.rows.take(self.subgroups[subgroup])
        scores = evaluation_of(rows, list(manifest.schema.classes), manifest.positive_code, costs)
        if subgroup is not None:
            return scores
        return replace(scores, unknown_classes=self.unknown_classes, warnings=self.warnings)


def _labels(table: Table, schema: Schema, strangers: Counter[str]) -> Ints:
    matcher = LevelMatcher(schema.classes)
    marks = joined_marks(schema.missing, schema.target_missing)
    texts, codes = distinct(table.columns[target_position(table, schema)])
    found = []
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        label = matcher.find(text)
        if label is None:
            label = _NO_CLASS if is_gap(text, marks) else _UNKNOWN
        if label == _UNKNOWN:
            strangers[clean(text)] += count
        found.append(label)
    return np.array(found, np.intp)[codes]


def labelled_rows(
    parts: Iterable[Scored], schema: Schema, weight: str | None = None, by: str | None = None
) -> Labelled:
    """`weight` is "balanced", or a column, which the table may lack."""
    strangers: Counter[str] = Counter()
    pieces, grouping = [], []
    for part in parts:
        table, labels = part.table, _labels(part.table, schema, strangers)
        pieces.append((labels, part.labels, part.probabilities, _weights(table, weight)))
        if by is not None:
            grouping += as_texts(table.columns[table.position(by, "by")])
    labels, predicted, probabilities, weights = map(np.concatenate, zip(*pieces, strict=True))
    scored = np.flatnonzero(labels != _NO_CLASS)
    if not len(scored):
        raise InputError(
            f"No row has a class in {quoted(schema.target)}, so there is nothing to score. "
            "Fill it in, or use `tepal predict`."
        )
    warnings = []
    if blank := len(labels) - len(scored):
        warnings.append(f"Left out {counted(blank, 'row')} with no class.")
    if strangers:
        warnings.append(
            f"The model does not know the class of {counted(strangers.total(), 'row')} "
            f"({named(strangers)}). Each counts as an error."
        )
    if weight == "balanced":
        weights = 1 / np.bincount(labels - _NO_CLASS)[labels - _NO_CLASS]
    if not (weight and (weights[scored] >= 0).all() and weights[scored].any()):
        weights = np.ones(len(labels))
        if weight:
            warnings.append(
                f"It has no {quoted(weight)} of 0 or more for each row, so rows count equally."
            )
    groups = _subgroups([grouping[at] for at in scored]) if grouping else {}
    rows = Answered(labels, predicted, probabilities, weights).take(scored)
    return Labelled(rows, groups, dict(strangers), warnings)


def _subgroups(cells: list[str]) -> dict[str, Ints]:
    """A group for each value, however it is spelled. Many different numbers go by quarters."""
    levels = read_levels(text_array(cells), None)
    codes, names = levels.codes, list(levels.names)
    numbers = read_numbers(text_array(names)).values
    if len(names) > _MOST_NUMBERS and np.isfinite(numbers).all():
        values = np.append(numbers, [np.nan])[codes]
        codes, spans = quarters(values)
        names = [f"{low:.12g} to {high:.12g}" for low, high in spans]
    elif len(names) > _MOST_GROUPS:
        raise InputError(
            f"The {option('by')} column has {len(names):,} different values, and the limit is "
            f"{_MOST_GROUPS:,}. Name a column with fewer."
        )
    named_codes = [*enumerate(names), (-1, free_names(["(blank)"], names)[0])]
    return {name: rows for code, name in named_codes if len(rows := np.flatnonzero(codes == code))}
