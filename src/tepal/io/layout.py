"""Find where a table starts among a file's rows: titles, then the header, then units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.numbers import UNITS
from tepal.io.row_profile import Row, RowProfile, filled, is_measured
from tepal.io.table import ExpectedColumns, Hints, name_key
from tepal.io.words import can_mean_gap
from tepal.mentions import option
from tepal.wording import counted, listed, quoted

_MOST_ROWS_ABOVE = 50
_UNIT_CELL = re.compile(
    rf"[(\[].*[)\]]|(in )?({UNITS}|[%$€£µμ°].{{0,5}})(/\w+)?|units?:?|(int|float)\d*|integer|real"
    "|numeric|number|continuous|discrete|nominal|categorical|string|text"
)
_ANNOTATION = re.compile(
    r"[cdstimw]|continuous|discrete|string|time|class|meta|ignore|skip|weight"
    r'|(Open-Ended )?Response|\{"ImportId".*'
)


@dataclass(frozen=True)
class Layout:
    headers: Row | None
    first_row: int  # of the data
    findings: tuple[Finding, ...]


def _shown(row: Row) -> str:
    return quoted(", ".join(filled(row)))


def find_layout(head: Sequence[Row], lines: Sequence[int], hints: Hints) -> Layout:
    """Where the header and the data start. `lines` are the rows' numbers in the file."""
    places, expected = [at for at, row in enumerate(head) if filled(row)], hints.expected
    rows = [head[at] for at in places]
    if hints.header == 0:
        return Layout(None, places[0], ())
    if hints.header:
        header: int | None = _stated_header([lines[at] for at in places], hints.header)
    else:
        header = _header_by_name(rows, expected) if expected else None
    if header is None and _annotations(rows):
        header = 0
    below = min(_MOST_ROWS_ABOVE, len(rows) // 2) if header is None else header + 2
    profile = RowProfile(rows[max(below + _annotations(rows[header or 0 :]), 1) :])
    has_none = expected and not expected.has_header and (expected.is_stated or not profile.numbers)
    if header is None and not has_none:
        header = _header_by_look(rows, places, profile)
    if header is None:
        start = next(
            (at for at, row in enumerate(rows) if not _is_title(row, profile)), len(rows) - 1
        )
        message = (
            "No header was found, so the columns are named 'column 1', 'column 2' and so on. "
            f"{option('header')} gives the line that holds the names."
        )
        return Layout(None, places[start], (*_skipped(rows[:start]), Finding("header", message)))

    headers = rows[header]
    findings = _skipped(rows[:header])
    if header and not hints.header and _needs_upper_row(rows[header - 1], headers):
        headers = _joined(rows[header - 1], headers)
        findings = [Finding("header", "The header has two rows, which were joined.")]
    start = header + 1 + _annotations(rows[header:])
    if start == header + 1 < len(rows) and profile.is_like_units(rows[start]):
        start += 1
    if skipped := [_shown(row) for row in rows[header + 1 : start]]:
        what = "row below the header was" if len(skipped) == 1 else "rows below the header were"
        findings.append(Finding("units_row", f"The {what} skipped as not data: {listed(skipped)}."))
    return Layout(headers, places[start - 1] + 1, tuple(findings))


def _stated_header(lines: list[int], line: int) -> int:
    if line not in lines:
        raise InputError(
            f"{option('header')} cannot be {line}, since no row starts on that line. Give the "
            "line that holds the names, counted from 1, or 0 if there is none."
        )
    return lines.index(line)


def _annotations(rows: Sequence[Row]) -> int:
    """How many rows after the first describe its columns, as survey tools and Orange write them."""
    below = {(at, cell) for row in rows[3:] for at, cell in enumerate(row)}
    for count in (2, 1):
        row = rows[count] if len(rows) > count else []
        marks = [(at, cell) for at, cell in enumerate(row) if _ANNOTATION.fullmatch(cell.strip())]
        is_own = len(marks) == len(filled(row)) or any("Response" in cell for _, cell in marks)
        is_named = len(filled(rows[0])) * 2 > len(row) and not any(map(is_measured, rows[0]))
        if marks and is_own and is_named and below.isdisjoint(marks):
            is_flags = any(len(cell) > 1 for _, cell in marks) or len(rows) > 20
            return count if is_flags else 0
    return 0


def _skipped(titles: Sequence[Row]) -> list[Finding]:
    if not titles:
        return []
    message = (
        f"Skipped {counted(len(titles), 'row')} above the table, from {_shown(titles[0])}. "
        f"{option('header')} gives the line that holds the names."
    )
    return [Finding("title_rows", message)]


def _is_title(row: Row, profile: RowProfile) -> bool:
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


def _header_by_look(rows: Sequence[Row], places: Sequence[int], profile: RowProfile) -> int | None:
    if len(rows) == 1:
        return None if any(map(is_measured, rows[0])) else 0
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
