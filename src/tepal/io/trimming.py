"""Drop the rows among and below the data that are not data."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tepal.findings import Finding
from tepal.io.cells import as_texts, select, text_array, to_numpy
from tepal.io.row_profile import HEAD_ROWS, SUMMARY, Row, RowProfile, filled, is_measured
from tepal.io.table import Table
from tepal.io.words import clean
from tepal.wording import counted, named

_MOST_ROWS_BELOW = 12


def without_empty_rows(table: Table, *, keeps_gaps: bool) -> Table:
    """Drop the headers that joined files repeat, and rows of gaps unless each needs an answer."""
    blank = np.full(len(table), not keeps_gaps)
    repeat = np.full(len(table), table.has_header and len(filled(list(table.headers))) > 1)
    for header, cells in zip(table.headers, table.columns, strict=True):
        if not (blank.any() or repeat.any()):
            return table
        cells = pc.utf8_trim(cells, " \t\xa0\0\x1a\ufeff")
        empty = to_numpy(pc.binary_length(cells), np.int32) == 0
        blank &= empty
        if name := clean(header):
            repeat &= to_numpy(pc.is_in(cells, text_array([name])), np.bool_)
        else:
            repeat &= empty
    kept = ~(blank | repeat)
    findings = table.findings
    if kept.any() and not kept[: np.flatnonzero(kept)[-1]].all():
        findings += (Finding("blank_rows", "Skipped the blank rows or repeated headers."),)
    columns = tuple(select(cells, kept) for cells in table.columns)
    return replace(table, columns=columns, findings=findings)


def _without_padding(table: Table) -> Table:
    """Spreadsheets end a file with runs of empty rows. A single one is a row of gaps."""
    if not len(table) or any(cells[-1].is_valid for cells in table.columns):
        return table
    is_filled = np.any([to_numpy(cells.is_valid(), np.bool_) for cells in table.columns], axis=0)
    end = len(np.trim_zeros(is_filled, "b"))
    if end == 0 or (end == len(table) - 1 and len(table.columns) > 1):
        return table
    return replace(table, columns=tuple(cells.slice(0, end) for cells in table.columns))


def without_footer(table: Table) -> Table:
    """Drop the totals and notes below the data."""
    table = _without_padding(table)
    most = max(2 * _MOST_ROWS_BELOW, min(HEAD_ROWS, 20_000 // len(table.columns)))
    tail = [as_texts(cells.slice(max(0, len(table) - most))) for cells in table.columns]
    rows = [list(row) for row in zip(*tail, strict=True)]
    end = len(rows)
    while end > max(1, len(rows) - _MOST_ROWS_BELOW) and _may_be_footer(rows[end - 1]):
        end -= 1
    # Such a row may still be data, so each is judged against the rows above it.
    for start in range(end, len(rows)):
        profile = RowProfile(rows[:start])
        footer = [row for row in rows[start:] if filled(row)]
        if (
            footer
            and (profile.numbers or profile.words)
            and all(profile.is_summary(row) or profile.is_note(row) for row in footer)
        ):
            message = (
                f"Skipped {counted(len(footer), 'row')} of totals or notes below the table: "
                f"{named(', '.join(filled(row)) for row in footer)}."
            )
            return replace(
                table,
                columns=tuple(
                    cells.slice(0, len(table) - len(rows) + start) for cells in table.columns
                ),
                findings=(*table.findings, Finding("footer_rows", message)),
            )
    return table


def _may_be_footer(row: Row) -> bool:
    cells = filled(row)
    if not cells:
        return True
    is_sparse = len(cells) <= max(1, len(row) // 2) and not is_measured(cells[0])
    return is_sparse or any(SUMMARY.fullmatch(cell.strip()) for cell in cells)
