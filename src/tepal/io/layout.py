"""Find the table among a sheet's rows: titles, header and units above, totals and notes below."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median_low

import numpy as np
import pyarrow.compute as pc

from tepal.findings import Finding
from tepal.io.cells import as_texts, select, text_array, to_numpy
from tepal.io.dates import is_date
from tepal.io.numbers import UNITS, is_number, parse_number
from tepal.io.table import ExpectedColumns, Table, name_key
from tepal.io.words import can_mean_gap, clean
from tepal.wording import counted, named, quoted

Row = list[str]

HEAD_ROWS = 200
_MOST_ROWS_ABOVE = 50
_MOST_ROWS_BELOW = 12
_MOST_PROFILED = 60  # columns at each end of a wide table
_SUMMARY = re.compile(
    r"(grand |sub ?)?(totals?|totale|totaal|sum|summe|gesamt|mean|average|avg|median|count"
    r"|min|max|std|sd|stdev)\b.{0,20}",
    re.IGNORECASE,
)
_UNIT_CELL = re.compile(
    rf"[(\[].*[)\]]|(in )?({UNITS}|[%$€£µμ°].{{0,5}})(/\w+)?|units?:?|(int|float)\d*|integer|real"
    "|numeric|number|continuous|discrete|nominal|categorical|string|text"
)


@dataclass(frozen=True)
class Layout:
    headers: Row | None
    first_row: int  # of the data
    findings: tuple[Finding, ...]


def filled(row: Row) -> Row:
    return [cell for cell in row if cell.strip()]


def _is_measured(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _shown(row: Row) -> str:
    return quoted(", ".join(filled(row)))


class _Profile:
    """What the ordinary rows hold, to tell other rows from them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.usual_filled = median_low([len(filled(row)) for row in rows] or [0])
        self.usual_width = median_low([len(row) for row in rows] or [0])
        width = max(map(len, rows), default=0)
        self.numbers: dict[int, list[float]] = {}  # for each column of numbers or dates
        self.words: dict[int, Counter[str]] = {}
        for at in range(width):
            if _MOST_PROFILED <= at < width - _MOST_PROFILED:
                continue
            cells = [row[at].strip() for row in rows if at < len(row) and not can_mean_gap(row[at])]
            some = cells[:: len(cells) // 25 + 1]
            if some and sum(map(_is_measured, some)) > 0.6 * len(some):
                self.numbers[at] = [it for it in map(parse_number, some) if math.isfinite(it)]
            elif some:
                self.words[at] = Counter(cells)

    def measured(self, row: Row) -> tuple[dict[int, float], int]:
        """What a row has in the columns of numbers: the numbers, and the count of words."""
        cells = {at: row[at] for at in self.numbers if at < len(row) and not can_mean_gap(row[at])}
        numbers = {at: parse_number(cell) for at, cell in cells.items() if _is_measured(cell)}
        return numbers, len(cells) - len(numbers)

    def is_like_header(self, row: Row, others: Sequence[Row]) -> bool:
        numbers, words = self.measured(row)
        seen = novel = 0
        for at, counts in self.words.items():
            if at < len(row) and not can_mean_gap(row[at]):
                cell = row[at].strip().lower()
                if any(at < len(other) and other[at].strip().lower() == cell for other in others):
                    seen += 1
                elif len(counts) * 2 <= counts.total() or not self.numbers:
                    novel += 1
        # Columns may be named by numbers: positions, years, wavelengths.
        values = list(numbers.values())
        steps = {round(b - a, 6) for a, b in pairwise(values)}
        if len(values) >= 3 and len(steps) == 1 and min(steps) > 0:
            by_position = values[0] in (0, 1) and steps == {1} and not seen
            if words + novel > seen or (by_position and not self._all_usual(numbers)):
                return True
        usual = seen + sum(self._is_usual(at, value) for at, value in numbers.items())
        if words:
            return words + novel >= usual
        return novel > usual and (len(numbers) != 1 or not seen)

    def _is_usual(self, at: int, value: float) -> bool:
        if math.isnan(value) or len(self.numbers[at]) < 5:
            return True
        low, high = min(self.numbers[at]), max(self.numbers[at])
        reach = 3 * (high - low) or abs(high) + 1
        return low - reach <= value <= high + reach

    def _all_usual(self, numbers: dict[int, float]) -> bool:
        return all(value in self.numbers[at] for at, value in numbers.items())

    def is_like_units(self, row: Row) -> bool:
        numbers, words = self.measured(row)
        known = any(at < len(row) and row[at].strip() in seen for at, seen in self.words.items())
        in_words = sum(bool(row[at].strip()) for at in self.words if at < len(row))
        is_ruled = all(re.fullmatch(r"[-:]+|[-=+]{3,}", cell.strip()) for cell in filled(row))
        return not numbers and not known and (is_ruled or words >= (2 if in_words else 1))

    def is_summary(self, row: Row) -> bool:
        labels = [at for at, cell in enumerate(row) if _SUMMARY.fullmatch(cell.strip())]
        if not labels or row[labels[0]].strip() in self.words.get(labels[0], ()):
            return False
        numbers, _ = self.measured(row)
        others = [row[at].strip() for at in self.words if at not in labels]
        if labels[0] in self.numbers or (others and not any(others)):
            return True
        agreeing = 0
        for at, value in numbers.items():
            above = [it for other in self.rows if math.isfinite(it := parse_number(other[at]))]
            agreeing += len(above) > 1 and (
                math.isclose(value, sum(above), rel_tol=0.001)
                or math.isclose(value, fmean(above), rel_tol=0.001)
                or (len(above) > 20 and value > 10 * max(above) > 0)
            )
        return agreeing * 2 > len(numbers)

    def is_note(self, row: Row) -> bool:
        cells = filled(row)
        at = row.index(cells[0])
        if len(cells) > max(1, self.usual_filled // 2) or self.usual_filled < 2:
            return False
        if can_mean_gap(cells[0]) or _is_measured(cells[0]) or at > min(self.numbers | self.words):
            return False
        is_sentence = bool(re.search(r"\S \S+ \S|:|^[`#*(]", cells[0].strip()))
        return at in self.numbers or (is_sentence and cells[0] not in self.words.get(at, ()))


def find_layout(head: Sequence[Row], expected: ExpectedColumns | None) -> Layout:
    """Where the header and the data start. A model's column names settle it when present."""
    places = [at for at, row in enumerate(head) if filled(row)]
    rows = [head[at] for at in places]
    header = _header_by_name(rows, expected) if expected else None
    below = min(_MOST_ROWS_ABOVE, len(rows) // 2) if header is None else header + 2
    profile = _Profile(rows[max(below, 1) :])
    if header is None:
        header = _header_by_look(rows, places, profile)
        if header is not None and expected and not expected.has_header and not profile.numbers:
            header = None
    if header is None:
        start = next(
            (at for at, row in enumerate(rows) if not _is_title(row, profile)), len(rows) - 1
        )
        message = "No header was found, so the columns are named 'column 1', 'column 2' and so on."
        return Layout(None, places[start], (*_skipped(rows[:start]), Finding("header", message)))

    headers = rows[header]
    findings = _skipped(rows[:header])
    if header and _needs_upper_row(rows[header - 1], headers):
        headers = _joined(rows[header - 1], headers)
        findings = [Finding("header", "The header has two rows, which were joined.")]
    start = header + 1
    if start < len(rows) and profile.is_like_units(rows[start]):
        message = f"The row below the header ({_shown(rows[start])}) is not data, and was skipped."
        findings.append(Finding("units_row", message))
        start += 1
    return Layout(headers, places[start - 1] + 1, tuple(findings))


def _skipped(titles: Sequence[Row]) -> list[Finding]:
    if not titles:
        return []
    message = f"Skipped {counted(len(titles), 'row')} above the table, from {_shown(titles[0])}."
    return [Finding("title_rows", message)]


def _is_title(row: Row, profile: _Profile) -> bool:
    if not (profile.numbers or profile.words):
        return False
    return profile.is_note(row) or row[0].startswith("#")


def names_matched(row: Row, expected: ExpectedColumns) -> int:
    wanted = set(map(name_key, expected.names))
    return len(wanted.intersection(map(name_key, row)))


def _header_by_name(rows: Sequence[Row], expected: ExpectedColumns) -> int | None:
    best = None
    most = len(expected.names) // 2
    for at, row in enumerate(rows[:_MOST_ROWS_ABOVE]):
        if (matched := names_matched(row, expected)) > most:
            best, most = at, matched
        if most == len(expected.names):
            break
    return best


def _header_by_look(rows: Sequence[Row], places: Sequence[int], profile: _Profile) -> int | None:
    if len(rows) == 1:
        return None if any(map(_is_measured, rows[0])) else 0
    best, most = None, 0
    for at, row in enumerate(rows[: min(_MOST_ROWS_ABOVE, len(rows) - 1)]):
        cells = filled(row)
        if profile.is_like_header(row, [other for other in rows[at + 1 :] if other != row]):
            # Among text alone any rare row looks like a header, so the first full one is it.
            if best is not None and not profile.numbers and most >= profile.usual_filled:
                break
            score = len(set(cells)) if len(cells) <= profile.usual_width + 1 else 0
            if best is None or places[at] > places[best] + 1:
                is_better = score >= most
            else:
                is_better = _needs_upper_row(rows[best], row) or (
                    score >= most and not _explains(row, rows[best], is_tie=score == most)
                )
            if is_better:
                best, most = at, score
        elif len(cells) >= profile.usual_filled:
            break
    if best is not None:
        count = len(filled(rows[best]))
        if count * 2 <= profile.usual_filled and (count == 1 or count * 2 < profile.usual_filled):
            return None
    return best


def _explains(lower: Row, upper: Row, *, is_tie: bool) -> bool:
    """Whether a row gives the units or descriptions of the names above it."""
    cells = filled(lower)
    units = sum(bool(_UNIT_CELL.fullmatch(cell.strip())) or can_mean_gap(cell) for cell in cells)
    is_wordier = " ".join(cells).count(" ") >= " ".join(filled(upper)).count(" ") + len(cells)
    return len(filled(upper)) * 2 > len(cells) and (
        units * 3 >= len(cells) or (is_tie and is_wordier)
    )


def _needs_upper_row(upper: Row, lower: Row) -> bool:
    """Whether names such as `length, width, length, width` need the groups above them."""
    names = filled(lower)
    if not 1 < len(set(names)) < len(names) or len(filled(upper)) < 2:
        return False
    groups = upper[: len(lower)]
    spans = len(set(filled(groups))) < len(groups) - (not groups[0].strip())
    joined = filled(_joined(upper, lower))
    return spans and len(set(joined)) == len(joined)


def _joined(upper: Row, lower: Row) -> Row:
    names, group = [], ""
    for at, name in enumerate(lower):
        own = upper[at].strip() if at < len(upper) else ""
        group = own or group
        names.append(f"{group} {name.strip()}".strip() if lower.count(name) > 1 else name or own)
    return names


def without_empty_rows(table: Table) -> Table:
    """Drop blank rows, and the headers that joined files repeat."""
    blank = np.ones(len(table), bool)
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


def without_footer(table: Table) -> Table:
    """Drop the totals and notes below the data."""
    most = max(2 * _MOST_ROWS_BELOW, min(HEAD_ROWS, 20_000 // len(table.columns)))
    tail = [as_texts(cells.slice(max(0, len(table) - most))) for cells in table.columns]
    rows = [list(row) for row in zip(*tail, strict=True)]
    end = len(rows)
    while end > max(1, len(rows) - _MOST_ROWS_BELOW) and _may_be_footer(rows[end - 1]):
        end -= 1
    # Such a row may still be data, so each is judged against the rows above it.
    for start in range(end, len(rows)):
        profile = _Profile(rows[:start])
        footer = rows[start:]
        if (profile.numbers or profile.words) and all(
            profile.is_summary(row) or profile.is_note(row) for row in footer
        ):
            message = (
                f"Skipped {counted(len(footer), 'row')} of totals or notes below the table: "
                f"{named(', '.join(filled(row)) for row in footer)}."
            )
            return replace(
                table,
                columns=tuple(cells.slice(0, len(table) - len(footer)) for cells in table.columns),
                findings=(*table.findings, Finding("footer_rows", message)),
            )
    return table


def _may_be_footer(row: Row) -> bool:
    cells = filled(row)
    if not cells:
        return False
    is_sparse = len(cells) <= max(1, len(row) // 2) and not _is_measured(cells[0])
    return is_sparse or any(_SUMMARY.fullmatch(cell.strip()) for cell in cells)
