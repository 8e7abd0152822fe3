"""Copies of a run's tables, with only the columns that it used."""

from collections.abc import Collection
from pathlib import Path

from tepal.data.matching import input_positions, target_position
from tepal.data.schema import Schema
from tepal.errors import InputError
from tepal.io.read import Table, read_table
from tepal.mentions import option
from tepal.record.record import Record
from tepal.store.origin import Origins


def _used_positions(table: Table, schema: Schema, steering: Collection[str]) -> set[int]:
    named = {table.find(name) for name in steering}
    used = {*input_positions(table, schema), target_position(table, schema)}
    return used | {at for at in range(len(table.names)) if at in named}


def write_copies(record: Record, origins: Origins, schema: Schema, folder: Path) -> None:
    study, runs = record.study, record.comparisons
    steering = [
        name
        for run in runs
        for name in (
            run.validation.column,
            run.validation.group,
            run.options.weight,
            run.options.time,
            run.out_of_fold.id_column,
            *(record.table.inputs if run.chosen_inputs else ()),
        )
        if name
    ]
    for name, origin in origins.by_copy_name.items():
        if origin.source is None:
            raise InputError(f"The table is no longer at hand. Leave out {option('copy_table')}.")
        is_main = origin is origins.table
        sheet, header = (study.sheet, study.header) if is_main else (None, None)
        table = read_table(origin.source, sheet=sheet, encoding=study.encoding, header=header)
        if is_main and table.sha256 != record.table.sha256:
            raise InputError(f"{table.file_name} has changed since the run, so it was not copied.")
        (folder / name).write_bytes(table.to_parquet(_used_positions(table, schema, steering)))
