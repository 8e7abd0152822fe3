"""What a table's ordinary rows hold, to tell headers, units, totals and notes from them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median_low

from tepal.io.dates import is_date
from tepal.io.numbers import is_number, parse_number
from tepal.io.words import can_mean_gap

Row = list[str]

HEAD_ROWS = 200
_MOST_PROFILED = 60  # columns at each end of a wide table
SUMMARY = re.compile(
    r"(grand |sub ?)?(totals?|totale|totaal|sum|summe|gesamt|mean|average|avg|median|count"
    r"|min|max|std|sd|stdev)\b.{0,20}",
    re.IGNORECASE,
)


def filled(row: Row) -> Row:
    return [cell for cell in row if cell.strip()]


def is_measured(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


class RowProfile:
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
            if some and sum(map(is_measured, some)) > 0.6 * len(some):
                self.numbers[at] = [it for it in map(parse_number, some) if math.isfinite(it)]
            elif some:
                self.words[at] = Counter(cells)

    def measured(self, row: Row) -> tuple[dict[int, float], int]:
        """What a row has in the columns of numbers: the numbers, and the count of words."""
        cells = {at: row[at] for at in self.numbers if at < len(row) and not can_mean_gap(row[at])}
        numbers = {at: parse_number(cell) for at, cell in cells.items() if is_measured(cell)}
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

    def _could_hold(self, at: int, cell: str) -> bool:
        """Whether a column has this cell already, or is free text and could have any phrase."""
        seen = self.words.get(at, Counter())
        is_prose = len(seen) > 5 and fmean(it.count(" ") for it in seen) >= 3
        return cell in seen or (is_prose and " " in cell.lower().removeprefix("grand "))

    def is_summary(self, row: Row) -> bool:
        labels = [at for at, cell in enumerate(row) if SUMMARY.fullmatch(cell.strip())]
        if not labels or self._could_hold(labels[0], row[labels[0]].strip()):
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
        if can_mean_gap(cells[0]) or is_measured(cells[0]) or at > min(self.numbers | self.words):
            return False
        is_sentence = bool(re.search(r"\S \S+ \S|:|^[`#*(]", cells[0].strip()))
        return at in self.numbers or (is_sentence and not self._could_hold(at, cells[0]))
