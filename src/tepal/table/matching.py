"""Match the columns and categories of new rows to those of training."""

from collections import Counter
from collections.abc import Sequence

from tepal.errors import InputError
from tepal.table.schema import Schema
from tepal.table.table import Table
from tepal.table.wording import counted, named, quoted
from tepal.table.words import TRUTH, clean, fold


class LevelMatcher:
    """Finds a level by its text, or by another spelling that fits no other level."""

    def __init__(self, levels: Sequence[str]) -> None:
        self._exact = {level: code for code, level in enumerate(levels)}
        keys = [fold(clean(level)) for level in levels]
        sizes = Counter(keys)
        self._loose = {key: code for code, key in enumerate(keys) if sizes[key] == 1}
        truth = {str(TRUTH.get(key, key)): code for key, code in self._loose.items()}
        if len(levels) == 2 and truth.keys() == {"0", "1"}:
            self._loose |= truth | {word: truth[str(value)] for word, value in TRUTH.items()}

    def find(self, text: str) -> int | None:
        if (code := self._exact.get(text)) is not None:
            return code
        text = clean(text)
        return self._exact.get(text, self._loose.get(fold(text)))


def input_positions(table: Table, schema: Schema) -> list[int]:
    """Where each of the model's inputs is in the table."""
    wanted = [column.name for column in schema.columns]
    if not table.has_header and (table.from_frame or not schema.has_header):
        layout = _layout_of(table, schema)
        return [layout[name] for name in wanted]
    found = [_by_name(table, schema, name) for name in wanted]
    if None not in found:
        return [at for at in found if at is not None]
    if not schema.has_header and not any(at is not None for at in found):
        layout = _layout_of(table, schema)
        return [layout[name] for name in wanted]
    absent = [name for name, at in zip(wanted, found, strict=True) if at is None]
    has = f"It has {named(table.names, 12)}." if table.has_header else "It has no header."
    raise InputError(
        f"{table.file_name} lacks {counted(len(absent), 'column')} that the model needs: "
        f"{named(absent, 12)}. {has} Add or rename columns to match; a cell may be left empty."
    )


def target_position(table: Table, schema: Schema) -> int:
    at = _by_name(table, schema, schema.target) if table.has_header else None
    if at is None and not (table.has_header and schema.has_header):
        at = _layout_of(table, schema).get(schema.target)
    if at is None:
        raise InputError(
            f"{table.file_name} has no class column {quoted(schema.target)}, so there is nothing "
            "to score against. Add it, or use `tepal predict`."
        )
    return at


def _by_name(table: Table, schema: Schema, name: str) -> int | None:
    at = table.find(name)
    if at is None or (table.names[at] != name and table.names[at] in schema.layout):
        return None
    if table.repeats_names and (twin := f"{table.names[at]} (2)") in table.names:  # noqa: SIM102
        if twin not in schema.layout and twin not in table.headers:
            raise InputError(
                f"{table.file_name} has more than one column named {quoted(name)}. Rename or "
                "remove the ones that the model should not read."
            )
    return at


def _layout_of(table: Table, schema: Schema) -> dict[str, int]:
    """Columns without names are in the order of training, with or without the unused ones."""
    inputs = [column.name for column in schema.columns]
    every = list(schema.layout or [*inputs, schema.target])
    used = {*inputs, schema.target}
    layouts = [
        inputs,
        every,
        [name for name in every if name != schema.target],
        [name for name in every if name in used],
    ]
    width = len(table.columns)
    while width > 1 and not table.from_frame and table.columns[width - 1].null_count == len(table):
        if any(len(layout) == width for layout in layouts):
            break
        width -= 1  # a trailing separator
    for layout in layouts:
        if len(layout) == width:
            return {name: at for at, name in enumerate(layout)}
    raise InputError(
        f"{table.file_name} has {counted(width, 'column')} without the model's names. Give the "
        f"{len(inputs)} inputs in order ({named(inputs, 12)}), or all {len(every)} columns of the "
        "training table, or name the columns in a header."
    )
