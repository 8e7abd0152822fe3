"""Columns of free text, as bags of words, pairs of words and runs of characters."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from statistics import fmean

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import Bags, Ragged
from tepal.data.kinds.typed import RawColumn, Reading, TypedColumn, filled_cells, rows_by_code
from tepal.data.schema import FEWEST_ROWS, Column
from tepal.data.tokens import terms_of, units_of
from tepal.findings import Finding
from tepal.io.cells import Cells
from tepal.io.words import is_gap
from tepal.mentions import option
from tepal.wording import quoted

MOST_TERMS = 200_000
_LEAST_WORDS = 4
_MOST_PHRASES = 50  # fewer different cells than this, each repeated, are a question's answers
_BLOCK_CELLS = 2_000
# Two characters of a script without spaces are about one word, and five are in Thai.
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|[\u0e00-\u109f\u1780-\u17ff]{1,5}|[^\s\u2e80-\u9fff]+")


def infer(raw: RawColumn) -> TypedColumn | None:
    if not raw.stated_kind:
        some = [text[:500] for text in set(raw.texts) if not is_gap(text, raw.missing)]
        if len(some) <= 5 or fmean(len(_WORD.findall(text)) for text in some) < _LEAST_WORDS:
            return None
    texts, values = filled_cells(raw.cells, raw.missing)
    is_varied = len(texts) > min(_MOST_PHRASES, np.isfinite(values).sum() / 2)
    return as_text(raw.name, texts, values) if is_varied or raw.stated_kind else None


def _rows_by_term(bags: Bags, rows: Ints, width: int) -> Floats:
    """A row counts once, however many of its words share a run of characters."""
    units, terms = bags.units.matrix(len(bags.terms.sizes)), bags.terms.matrix(width)
    counts = np.zeros(width)
    for start in range(0, len(rows), _BLOCK_CELLS):
        block = slice(start, start + _BLOCK_CELLS)
        product = units[block] @ terms
        counts += np.bincount(
            product.indices, np.repeat(rows[block], np.diff(product.indptr)), width
        )
    return counts


def as_text(name: str, texts: Sequence[str], values: Floats) -> TypedColumn:
    """This only lists the terms that may be saved. Each fold learns from its rows which count."""
    rows = rows_by_code(values, len(texts))
    units, names = units_of(texts, rows, FEWEST_ROWS)
    numbers: dict[str, int] = defaultdict(count().__next__)
    terms = Ragged.of([numbers[term] for term in terms_of(unit)] for unit in names)
    counts, every = _rows_by_term(Bags(units, terms), rows, len(numbers)), list(numbers)
    usable = np.flatnonzero(counts >= FEWEST_ROWS).tolist()
    kept = sorted(usable, key=lambda at: (-counts[at], every[at]))[:MOST_TERMS]
    places = np.full(len(every), -1)
    places[kept] = np.arange(len(kept))
    message = (
        f"{quoted(name)} was read as text: its words, pairs of words and runs of letters that "
        f"occur in {FEWEST_ROWS} rows or more. {option('type')} sets another kind."
    )
    return TypedColumn(
        Column(name, "text", terms=tuple(every[at] for at in kept)),
        values,
        findings=(Finding("text", message),),
        bags=Bags(units, terms.renumbered(places), texts),
    )


def encode(index: Mapping[str, int], cells: Cells, missing: Sequence[str] | None) -> Reading:
    texts, values = filled_cells(cells, missing)
    units, names = units_of(texts, np.ones(len(texts), int), 1)
    terms = Ragged.of([index[it] for it in terms_of(unit) if it in index] for unit in names)
    bags = Bags(units, terms, texts)
    return Reading(values, {"no_word": np.isin(values, np.flatnonzero(bags.sizes == 0))}, bags)
