"""Columns whose cells list several answers, such as `Bus;Car`. Each option becomes a flag."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tepal.data.bags import Bags, Ragged
from tepal.data.kinds.typed import RawColumn, Reading, TypedColumn, filled_cells, rows_by_code
from tepal.data.levels import LevelMatcher, in_natural_order
from tepal.data.schema import Column
from tepal.findings import Finding
from tepal.io.cells import Cells
from tepal.io.lists import (
    MOST_OPTIONS,
    likeliest_separator,
    list_separator,
    separators_among,
    split,
)
from tepal.io.words import fold
from tepal.mentions import option
from tepal.wording import counted, named, quoted


def infer(raw: RawColumn) -> TypedColumn | None:
    separator = list_separator(raw.texts) if raw.plain is None else None
    if not (separator or raw.stated_kind):
        return None
    texts, values = filled_cells(raw.cells, raw.missing)
    separators = [separator or likeliest_separator(texts)]
    counts: Counter[str] = Counter()
    for text, rows in zip(texts, rows_by_code(values, len(texts)).tolist(), strict=True):
        counts.update(dict.fromkeys(split(text, separators), rows))
    spellings: dict[str, str] = {}
    for name, _ in counts.most_common():
        spellings.setdefault(fold(name), name)
    if not (options := in_natural_order(list(spellings.values())[:MOST_OPTIONS])):
        return None
    column = Column(raw.name, "list", tuple(options))
    which = f"the {MOST_OPTIONS} commonest of " * (len(spellings) > MOST_OPTIONS)
    message = (
        f"{quoted(raw.name)} was read as lists of answers, with a flag for each of {which}"
        f"{counted(len(spellings), 'option')}: {named(options, 4)}. "
        f"{option('type')} sets another kind."
    )
    bags = _bags(column, LevelMatcher(options), texts)[0]
    return TypedColumn(column, values, findings=(Finding("list", message),), bags=bags)


def _bags(column: Column, matcher: LevelMatcher, texts: list[str]) -> tuple[Bags, list[bool]]:
    """Also gives whether each text has an option that the column lacks."""
    separators, count = separators_among(column.levels), len(column.levels)
    found = [{matcher.find(name) for name in split(text, separators)} for text in texts]
    units = Ragged.of(sorted(code for code in own if code is not None) for own in found)
    terms = Ragged(np.ones(count, np.int64), np.arange(count))
    return Bags(units, terms, texts), [None in own for own in found]


def encode(
    column: Column, matcher: LevelMatcher, cells: Cells, missing: Sequence[str] | None
) -> Reading:
    texts, values = filled_cells(cells, missing)
    bags, has_unseen = _bags(column, matcher, texts)
    return Reading(values, {"unseen": np.isin(values, np.flatnonzero(has_unseen))}, bags)
