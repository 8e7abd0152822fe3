"""Word what was odd about new rows: a note for each row, and a summary for the whole table."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from tepal.data.encode import Remark
from tepal.data.kinds.typed import Oddity
from tepal.data.schema import Column
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.dates import date_text, is_date
from tepal.io.table import Table
from tepal.mentions import option
from tepal.wording import counted, listed, named, quoted

_MOST_EXAMPLES = 4
_MOST_WARNINGS = 20
_DOUBTS = {
    "percent": "Write points as 0.5%.",
    "decimal": "Write numbers with no mark between thousands, and as in training.",
    "date_order": "Write dates as 2024-01-31.",
}


class CellError(InputError):
    """A cell that cannot be used. `row` counts from 0."""

    def __init__(self, message: str, row: int = 0, column: str = "") -> None:
        super().__init__(message)
        self.row = row
        self.column = column


def _range_of(column: Column) -> str:
    show = date_text if column.kind == "date" else "{:g}".format
    return f"{show(column.low or 0)} to {show(column.high or 0)}"


def _doubt(column: Column, kind: Oddity) -> str:
    """How a cell was read that could be read two ways."""
    if kind == "percent":
        return "has no % sign and was read as a fraction, so that 0.5 is 50%"
    if kind == "decimal":
        mark = "comma" if column.decimal == "," else "point"
        return (
            f"was read with a decimal {mark} as in training, though this table suggests otherwise"
        )
    order = "day" if column.day_first else "month"
    return f"was read {order} first where possible, though this table has dates the other way round"


def _note(column: Column, kind: Oddity, text: str) -> str:
    name = quoted(column.name)
    if kind == "gap":
        return f"{name} is missing"
    if kind == "infinite":
        return f"{name} is infinite, and was read as missing"
    if kind == "unseen":
        return f"{name} has a value not seen in training: {quoted(text)}"
    if kind == "no_word":
        return f"{name} has no word that the model knows"
    if kind in _DOUBTS:
        return f"{name} is {quoted(text)}, which {_doubt(column, kind)}"
    if kind == "unreadable":
        return f"{name} is not a {column.kind} ({quoted(text)}), and was read as missing"
    return f"{name} is {text.strip()}, far outside the training range of {_range_of(column)}"


def notes_by_row(remarks: Iterable[Remark]) -> dict[int, list[str]]:
    notes = defaultdict(list)
    for remark in remarks:
        codes = remark.codes.tolist()
        # Without a leading quotation mark, which a spreadsheet would hide.
        worded = {
            code: f"Column {_note(remark.column, remark.kind, remark.texts[code])}."
            for code in set(codes)
        }
        for row, code in zip(remark.rows.tolist(), codes, strict=True):
            notes[row].append(worded[code])
    return dict(notes)


def refuse_unreadable(remarks: list[Remark], rows: int, *, strict: bool) -> None:
    """A stray word is a gap with a note. A column that is mostly words is the wrong column."""
    gaps = {remark.column.name: len(remark.rows) for remark in remarks if remark.kind == "gap"}
    for remark in remarks:
        column = remark.column
        is_mostly = len(remark.rows) * 2 > rows - gaps.get(column.name, 0)
        if remark.kind == "unreadable" and (strict or is_mostly):
            row, text = int(remark.rows[0]), remark.texts[remark.codes[0]]
            example = "2024-01-31" if column.kind == "date" else f"{column.high or 0:g}"
            remedy = "Correct it, or leave it empty for a gap."
            if column.kind == "number" and is_date(text):
                remedy = f"If it holds dates, train again with {option('type', 'COLUMN=date')}."
            raise CellError(
                f"{quoted(column.name)} must be a {column.kind}, such as {example}, but row "
                f"{row + 1:,} has {quoted(text)}. {remedy}",
                row,
                column.name,
            )


class Warnings:
    """Warnings about a table that arrives in parts."""

    def __init__(self) -> None:
        self.rows = 0
        self.of_the_whole: list[str] = []  # such as a shift
        self._findings: dict[Finding, None] = {}  # of the reader, in order and once each
        self._counts: Counter[tuple[Column, Oddity]] = Counter()
        self._rows: dict[tuple[Column, Oddity], list[int]] = defaultdict(list)
        self._texts: dict[tuple[Column, Oddity], dict[str, None]] = defaultdict(dict)

    def add(self, table: Table, remarks: Iterable[Remark]) -> None:
        self._findings |= dict.fromkeys(it for it in table.findings if it.kind != "header")
        for remark in remarks:
            key = remark.column, remark.kind
            self._counts[key] += len(remark.rows)
            if len(self._rows[key]) <= _MOST_EXAMPLES:
                self._rows[key] += (remark.rows[: _MOST_EXAMPLES + 1] + self.rows + 1).tolist()
            if len(self._texts[key]) < _MOST_EXAMPLES:
                codes = np.unique(remark.codes)[:_MOST_EXAMPLES]
                self._texts[key] |= dict.fromkeys(remark.texts[code] for code in codes)
        self.rows += len(table)

    def messages(self, *, only_serious: bool = False) -> list[str]:
        """Gaps are not serious, and nor is a note on how the file was read."""
        told = [it.message for it in self._findings if it.serious or not only_serious]
        keys = sorted(self._counts, key=lambda key: key[1] == "gap")
        keys = [key for key in keys if key[1] != "gap" or not only_serious]
        lines = [self._warning(*key) for key in keys[:_MOST_WARNINGS]]
        if len(keys) > _MOST_WARNINGS:
            lines.append(f"There are {len(keys) - _MOST_WARNINGS:,} more such warnings.")
        return [*told, *self.of_the_whole, *lines]

    def _warning(self, column: Column, kind: Oddity) -> str:
        count, texts = self._counts[column, kind], named(self._texts[column, kind])
        first = self._rows[column, kind][:_MOST_EXAMPLES]
        more = [f"{count - len(first):,} more"] if count > len(first) else []
        where = f"in {counted(count, 'row')} (row {listed([*map(str, first), *more])})"
        if kind in _DOUBTS:
            return f"{quoted(column.name)} {where} {_doubt(column, kind)}. {_DOUBTS[kind]}"
        return (
            f"{quoted(column.name)} "
            + {
                "gap": f"is missing {where}.",
                "no_word": f"has no word that the model knows {where}.",
                "infinite": f"has an infinite value {where}, read as missing.",
                "unseen": f"has a value not seen in training, {texts}, {where}.",
                "unreadable": f"is not a {column.kind} {where}: {texts} read as missing.",
                "far": f"is far outside the training range of {_range_of(column)} {where}. "
                "Check its units.",
            }[kind]
        )
