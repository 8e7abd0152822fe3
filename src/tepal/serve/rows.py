"""Read the rows of a JSON request, naming the row and field of any fault."""

from difflib import get_close_matches
from typing import Any

from pydantic_core import from_json
from starlette.exceptions import HTTPException

from tepal.data.schema import Column, Schema
from tepal.errors import InputError
from tepal.io.limits import MOST_CELL_CHARACTERS
from tepal.model.predictor import CellError
from tepal.wording import quoted

Row = dict[str, str | float | bool | list[Any] | None]

_WANTED = {
    "number": "a number",
    "category": "text",
    "text": "text",
    "list": "text or a list of texts",
    "date": "a date, such as 2024-01-31",
}
_FOUND = {list: "a list", dict: "an object", bool: "true or false"}
_MOST_COMPARED_NAMES = 500


def read_rows(body: bytes, schema: Schema, most: int) -> list[Row]:
    """Each row with the model's inputs alone. Other fields are ignored, as in a file."""
    try:
        request = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        message = f"The body is not valid JSON: {error}. A missing value is written null."
        raise HTTPException(400, message) from error
    rows = request.get("rows") if isinstance(request, dict) else None
    if not isinstance(rows, list):
        raise InputError('The body needs a list of "rows", as in {"rows": [{"name": 1.5}]}.')
    if len(rows) > most:
        message = f'"rows" holds {len(rows):,} rows, and the limit is {most:,}. Send them in parts.'
        raise HTTPException(413, message)
    return [_checked(row, at, schema) for at, row in enumerate(rows)]


def _checked(row: Any, at: int, schema: Schema) -> Row:
    if not isinstance(row, dict):
        first = quoted(schema.columns[0].name)
        raise CellError(f"Row {at + 1:,} must be an object, with fields such as {first}.", at)
    inputs = {}
    for column in schema.columns:
        if column.name not in row:
            raise _absent(column.name, row, at, schema)
        value = inputs[column.name] = row[column.name]
        if type(value) is not float and (found := _unfit(value, column)):
            raise CellError(
                f"{quoted(column.name)} must be {_WANTED[column.kind]}, but row {at + 1:,} has "
                f"{found}. Correct it, or give null for a gap.",
                at,
                column.name,
            )
    return inputs


def _unfit(value: object, column: Column) -> str | None:
    if (
        column.kind == "list"
        and isinstance(value, list)
        and all(type(it) in (str, int) for it in value)
    ):
        value = str(value)
    if isinstance(value, str) and len(value) > MOST_CELL_CHARACTERS:
        return f"more than {MOST_CELL_CHARACTERS:,} characters"
    takes_truth = column.kind == "category" or (column.low, column.high) == (0, 1)
    return None if isinstance(value, bool) and takes_truth else _FOUND.get(type(value))


def _absent(name: str, row: dict[str, Any], at: int, schema: Schema) -> CellError:
    known = {*schema.layout, *(column.name for column in schema.columns)}
    others = [key for key in row if key not in known][:_MOST_COMPARED_NAMES]
    near = get_close_matches(name, others, n=1)
    advice = f"Is {quoted(near[0])} a misspelling?" if near else "Give it, or null for a gap."
    return CellError(f"Row {at + 1:,} lacks {quoted(name)}. {advice}", at, name)
