"""How numbers, values and settings are written on the page."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tepal.metrics import TITLES, Interval
from tepal.options import Metric
from tepal.record.profile import CategorySummary, InputSummary, Measure, ShownRow, WordSummary
from tepal.report.blocks import Cell
from tepal.wording import counted

NOT_AVAILABLE = "not available"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def metric_title(metric: Metric) -> str:
    return capital(TITLES[metric])


def points(difference: float) -> str:
    return f"{100 * difference:.1f} points"


def number(value: float, digits: int = 4) -> str:
    if 10**digits <= abs(value) + 0.5 < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def is_percentage(metric: Metric) -> bool:
    return metric in ("accuracy", "balanced_accuracy")


def score(metric: Metric, value: float | None) -> str:
    if value is None:
        return NOT_AVAILABLE
    return f"{value:.1%}" if is_percentage(metric) else f"{round(value, 3) + 0.0:.3f}"


def score_cell(metric: Metric, value: float | None, why_not: str = "") -> Cell:
    return Cell(score(metric, value), value, is_number=True, note=why_not if value is None else "")


def figure_cell(figure: Interval | None) -> Cell:
    """A share with its interval."""
    if figure is None:
        return Cell("–", is_number=True)
    note = f"{figure.low:.0%} to {figure.high:.0%}"
    return Cell(f"{figure.value:.1%}", figure.value, is_number=True, note=note)


def row_cell(row: ShownRow) -> Cell:
    if row.name is None:
        return count_cell(row.number)
    return Cell(row.name, note=f"row {row.number:,}")


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", count, is_number=True)


def class_cell(classes: Sequence[str], code: int) -> Cell:
    return Cell(classes[code], class_code=code)


def written(value: float | str | None, is_date: bool = False, digits: int = 10) -> str:
    """A cell as the user would write it."""
    if value is None or isinstance(value, str):
        return "–" if value is None else value
    if is_date:
        moment = str(np.datetime64(round(value * 86_400), "s"))
        return moment[:10] if digits < 10 else moment.removesuffix("T00:00:00").replace("T", " ")
    return number(value, digits)


def value_cell(column: InputSummary, value: float | str | None, digits: int = 10) -> Cell:
    order = value if isinstance(value, float) and math.isfinite(value) else None
    is_number = not isinstance(column.values, CategorySummary | WordSummary)
    return Cell(written(value, column.is_date, digits), order, is_number)


def setting(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings(chosen: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {setting(value)}" for name, value in chosen.items())


def sampled(shown: int, rows: int) -> str:
    return (
        f"Drawn from a sample of {shown:,} of the {counted(rows, 'row')}." if shown < rows else ""
    )


def when(condition: object, text: str) -> str:
    return text if condition else ""


def nudged(measures: Sequence[Measure]) -> str:
    return when(any(each.is_coarse for each in measures), "Tied values are spread a little.")


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
