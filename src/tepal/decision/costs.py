"""What each kind of mistake costs: from an option or a file, to a matrix."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.data.levels import LevelMatcher
from tepal.errors import InputError, unknown
from tepal.io.cells import as_texts
from tepal.io.numbers import parse_number
from tepal.io.read import read_table
from tepal.io.table import name_key
from tepal.mentions import option
from tepal.paths import expanded
from tepal.wording import named, quoted

_MISTAKES = {"miss": "miss", "falsealarm": "false_alarm"}
_EXAMPLE = "miss=10,false_alarm=1"


def plain_costs(given: Any) -> Any:
    """From the forms that Python may give them in, to those that a study file holds."""
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    given = given.to_dict("index") if hasattr(given, "iloc") else given
    if isinstance(given, Mapping):
        return {str(name): plain_costs(each) for name, each in given.items()}
    return given.item() if isinstance(given, np.generic) else given


def read_costs(given: str | dict[str, Any] | None, folder: Path) -> dict[str, Any] | None:
    """Numbers by mistake, or by true and then predicted class. A study file then needs no other."""
    if given is None:
        return None
    if isinstance(given, str):
        path = folder / expanded(given)
        given = _pairs(given) if "=" in given and not path.is_file() else _read_file(path)
    if any(isinstance(each, dict) for each in given.values()):
        return {true: _amounts(own, f"{quoted(true)} taken for ") for true, own in given.items()}
    mistakes = {_MISTAKES.get(name_key(it.replace("-", "_")), it): own for it, own in given.items()}
    for name in mistakes.keys() - _MISTAKES.values():
        raise unknown(f"{option('cost')} name", name, _MISTAKES.values())
    for name in set(_MISTAKES.values()) - mistakes.keys():
        raise InputError(f"{option('cost')} lacks {name}. Give both, as in {_EXAMPLE}.")
    return _amounts(mistakes, "")


def _pairs(text: str) -> dict[str, Any]:
    pairs = [piece.partition("=") for piece in text.split(",")]
    if not all(sign for _, sign, _ in pairs) or len({it[0].strip() for it in pairs}) < len(pairs):
        raise InputError(f"{option('cost')} cannot be {quoted(text)}. Write it as {_EXAMPLE}.")
    return {name.strip(): amount for name, _, amount in pairs}


def _read_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"{option('cost')} cannot be {quoted(path.name)}: there is no such file. Give one, or "
            f"costs such as {_EXAMPLE}."
        )
    table = read_table(path)
    if not table.has_header:  # classes that are numbers look like one more row
        table = read_table(path, header=1)
    columns = dict(zip(table.names, map(as_texts, table.columns), strict=True))
    headings = set(map(name_key, columns))
    true = columns.pop(max(columns, key=lambda it: len(headings & set(map(name_key, columns[it])))))
    if not (len(true) and all(true)):
        raise InputError(f"{path.name} needs a row for each true class, with that class's name.")
    if len(set(true)) < len(true) or table.repeats_names:
        raise InputError(f"{path.name} names a class twice. Give each one row and one column.")
    costs: dict[str, Any] = {name: {} for name in true}
    for said, cells in columns.items():
        numbers = [parse_number(cell, table.decimal or ".") for cell in cells]
        if all(map(math.isnan, numbers)):  # remarks
            continue
        for name, cell, number in zip(true, cells, numbers, strict=True):
            if cell.strip():
                costs[name][said] = cell if math.isnan(number) else number
    return costs


def _amounts(given: Any, opening: str) -> dict[str, float]:
    if not isinstance(given, dict):
        raise InputError(f"{option('cost')} needs a cost for each predicted class, not {given!r}.")
    amounts = {name: parse_number(str(each)) for name, each in given.items()}
    for name, amount in amounts.items():
        if not 0 <= amount < 1e30:
            raise InputError(
                f"In {option('cost')}, {opening}{quoted(name)} cannot cost "
                f"{quoted(str(given[name]))}. Give a number of 0 or more."
            )
    return amounts


def is_by_class(costs: Mapping[str, Any]) -> bool:
    return any(isinstance(each, dict) for each in costs.values())


def cost_matrix(costs: Mapping[str, Any], classes: Sequence[str], positive: int | None) -> Floats:
    """True × predicted class. Costs by mistake need `positive`."""
    if is_by_class(costs):
        matrix = _by_class(costs, classes)
    else:
        is_positive = np.arange(len(classes)) == positive
        matrix = costs["miss"] * np.outer(is_positive, ~is_positive)
        matrix = matrix + costs["false_alarm"] * np.outer(~is_positive, is_positive)
    if free := list(compress(classes, (matrix == matrix.min(1)[:, None]).all(0))):
        raise InputError(
            f"By this {option('cost')}, nothing is cheaper than always answering "
            f"{quoted(free[0])}. Make each mistake cost more than the right answer."
        )
    return np.asarray(matrix, float)


def _by_class(costs: Mapping[str, Any], classes: Sequence[str]) -> Floats:
    matcher = LevelMatcher(classes)

    def code_of(name: str) -> int:
        if (code := matcher.find(name)) is None:
            raise unknown(f"{option('cost')} class", name, classes)
        return code

    matrix = np.where(np.eye(len(classes)), 0.0, np.nan)
    for true, own in costs.items():
        matrix[code_of(true), list(map(code_of, own))] = list(own.values())
    for row, column in np.argwhere(np.isnan(matrix))[:1].tolist():
        raise InputError(
            f"{option('cost')} has nothing for {quoted(classes[row])} taken for "
            f"{quoted(classes[column])}. Give a row for each true class and a column for each "
            f"predicted one: {named(classes, 12)}."
        )
    return matrix
