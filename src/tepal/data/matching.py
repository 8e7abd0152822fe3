"""Match the columns of new rows to those of training."""

from tepal.data.schema import Schema
from tepal.errors import InputError
from tepal.io.table import Table
from tepal.wording import counted, named, quoted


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
