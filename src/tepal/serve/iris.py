"""Recognise a model of the Iris measurements, however its table spells them."""

import re
from typing import Any

from tepal.data.schema import Column, Schema

_SPECIES = {"setosa": "setos", "versicolor": "versicol", "virginica": "virginic"}
_MEASURES = {  # in Fisher's order
    "sepal_length": ("s|sep|sepals?", "l|len|length"),
    "sepal_width": ("s|sep|sepals?", "w|wid|width"),
    "petal_length": ("p|pet|petals?", "l|len|length"),
    "petal_width": ("p|pet|petals?", "w|wid|width"),
}
_LONGEST_SEPAL_CM = 20


def flower_of(schema: Schema) -> dict[str, Any] | None:
    """The input behind each of the four `measures`, their `unit`, and each class's `species`."""
    numbers = [column for column in schema.columns if column.kind == "number"]
    species = [_species_in(label) for label in schema.classes]
    found = [[it for it in numbers if _spells(it.name, *words)] for words in _MEASURES.values()]
    if all(found):
        columns = [matches[0] for matches in found]
    elif all(species) and _in_fishers_order(numbers):
        columns = numbers
    else:
        return None
    if any((column.low or 0) < 0 for column in columns):
        return None  # standardised, so no longer sizes
    if schema.classes in (("0", "1", "2"), ("1", "2", "3")):
        species = list(_SPECIES)
    elif not any(species) and any(len(column.name) < 4 for column in columns):
        return None  # initials alone could stand for anything
    return {
        "measures": {key: column.name for key, column in zip(_MEASURES, columns, strict=True)},
        "unit": "cm" if (columns[0].high or 0) < _LONGEST_SEPAL_CM else "mm",
        "species": species,
    }


def _species_in(label: str) -> str | None:
    named = [name for name, stem in _SPECIES.items() if stem in label.lower()]
    return named[0] if len(named) == 1 else None


def _spells(name: str, part: str, size: str) -> bool:
    letters = re.sub("[^a-z]", "", name.lower())
    form = f"(iris)?(({part})({size})|({size})(of)?({part}))((in)?[cm]m)?"
    return bool(re.fullmatch(form, letters))


def _in_fishers_order(numbers: list[Column]) -> bool:
    if len(numbers) != len(_MEASURES):
        return False
    sepal_length, sepal_width, petal_length, petal_width = (it.high or 0 for it in numbers)
    return all(petal_width < size < sepal_length for size in (sepal_width, petal_length))
