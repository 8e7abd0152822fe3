"""The options that the page can set, and what it calls them."""

from collections.abc import Mapping
from typing import Any

from tepal.errors import unknown

READING = {
    "target": "Class",
    "group": "Subject",
    "time": "Time",
    "sheet": "Sheet",
    "header": "Line of names",
    "missing": "Marks for a gap",
    "decimal": "Decimal mark",
    "dates": "Order of dates",
    "encoding": "Encoding",
    "type": "Read as",
    "keep": "Read as",
    "drop": "Read as",
}
TRAINING = {
    "positive": "Class to find",
    "cost": "A miss costs",
    "flag": "Share to flag",
    "recall": "Share to find",
    "precision": "Share that must be right",
    "threshold": "Threshold",
    "effort": "How long",
    "time_limit": "Stop after",
}


def as_control(name: str, value: str | None = None) -> str | None:
    """A style for `mentions`. Advice for which the page has no control is left out."""
    label = (READING | TRAINING).get(name)
    if label is None:
        return None
    return f"“{label}”" if value is None else f"“{label}: {value.removeprefix('COLUMN=')}”"


def keywords_of(given: Any, allowed: Mapping[str, str]) -> dict[str, Any]:
    """Without the controls that were left empty."""
    options = given if isinstance(given, dict) else {}
    for name in options.keys() - allowed.keys():
        raise unknown("option", name, allowed)
    return {name: value for name, value in options.items() if value not in (None, "", [], {})}
