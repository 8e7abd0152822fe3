"""Columns of categories, typed as the index of their level."""

import math
from collections.abc import Sequence

import numpy as np

from tepal.data.kinds.typed import RawColumn, Reading, TypedColumn
from tepal.data.levels import LevelMatcher, Levels, read_levels
from tepal.data.schema import UNSEEN, Column
from tepal.findings import Finding
from tepal.io.cells import Cells, distinct
from tepal.io.words import (
    is_gap,
)
from tepal.mentions import option
from tepal.wording import counted, listed, named, quoted


def infer(raw: RawColumn) -> TypedColumn:
    """Any column can be read as categories."""
    return as_categories(raw.name, read_levels(raw.cells, raw.missing))


def encode(matcher: LevelMatcher, cells: Cells, missing: Sequence[str] | None) -> Reading:
    texts, codes = distinct(cells)
    found = []
    for text in texts:
        code = matcher.find(text)
        found.append(code if code is not None else math.nan if is_gap(text, missing) else UNSEEN)
    return Reading(np.array(found, np.float64)[codes])


def as_categories(name: str, levels: Levels) -> TypedColumn:
    values = np.where(levels.codes < 0, np.nan, levels.codes)
    column = Column(name, "category" if levels.names else "number", levels.names)
    return TypedColumn(column, values, levels.gap_marks, level_findings(name, levels))


def level_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    return (*_tidying_findings(name, levels), *_gap_word_findings(name, levels))


def _gap_word_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    if not levels.gap_like:
        return ()
    message = (
        f"{named(levels.gap_like)} in {quoted(name)} is common, so it was read as a value and not "
        f"as a gap. If it marks a gap, name it in {option('missing')}."
    )
    return (Finding("gap_word_kept", message),)


def _tidying_findings(name: str, levels: Levels) -> tuple[Finding, ...]:
    # Padding round every cell of a level is the file's style, not a slip.
    sizes = dict(zip(levels.names, np.bincount(levels.codes + 1)[1:].tolist(), strict=True))
    slips = [
        f"{quoted(slip)} as {quoted(home)} ({counted(count, 'row')})"
        for slip, (home, count) in levels.joined.items()
        if count < sizes[home]
    ]
    if not slips:
        return ()
    message = (
        f"In {quoted(name)}, slips of case or spacing were tidied: read {listed(slips)}. "
        "If they are different things, give them clearly different names."
    )
    return (Finding("tidied", message),)
