"""The values that a family's setting may take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    default: Any
    accepts: Callable[[Any], bool]
    wanted: str  # completes "must be ..."


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else f'"{value}"'


def choice(*values: Any) -> Setting:
    """The first value is the default."""
    return Setting(
        values[0],
        lambda given: any(type(given) is type(value) and given == value for value in values),
        "one of " + ", ".join(map(_spelled, values)),
    )


def number(default: float | str, low: float, high: float, *words: str) -> Setting:
    return Setting(
        default,
        lambda given: low <= given <= high if type(given) in (int, float) else given in words,
        " or ".join([f"a number from {low:g} to {high:g}", *map(_spelled, words)]),
    )


def whole(default: int, low: int, high: int) -> Setting:
    return Setting(
        default,
        lambda given: type(given) is int and low <= given <= high,
        f"a whole number from {low:,} to {high:,}",
    )


def sizes(default: list[int], *, most: int, largest: int) -> Setting:
    size = whole(1, 1, largest)
    return Setting(
        default,
        lambda given: type(given) is list and len(given) <= most and all(map(size.accepts, given)),
        f"a list of at most {most} sizes, each {size.wanted}",
    )
