"""From any table to a `Dataset`: read it, type it, audit it."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tepal.arrays import Bools, Floats, Ints
from tepal.data.dataset import Dataset
from tepal.data.inputs import Standing, choose_inputs
from tepal.data.kinds import type_column
from tepal.data.kinds.category import as_categories
from tepal.data.kinds.typed import RawColumn, TypedColumn, bags_of
from tepal.data.levels import read_levels
from tepal.data.outliers import outliers_in
from tepal.data.roles import read_folds, read_groups, read_times, read_weights
from tepal.data.schema import Schema, joined_marks
from tepal.data.screen import (
    TIME,
)
from tepal.data.stated import Stated, positions
from tepal.data.structure.detect import Structure, detect
from tepal.data.structure.evidence import Probe, Rows, no_probe
from tepal.data.structure.repeats import with_repeats
from tepal.data.target import choose_target, read_classes
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.cells import as_texts, select
from tepal.io.read import Table, read_table
from tepal.io.words import clean
from tepal.mentions import option
from tepal.wording import counted, listed, named, quoted

_DECIMALS = {None: None, "point": ".", "comma": ","}
_DAY_FIRST = {None: None, "day-first": True, "month-first": False}
_MANY_ROWS = 50_000
_ROLES = {
    "group": "names the groups",
    "time": TIME,
    "weight": "weights the rows",
    "folds": "gives the folds",
}


def load_dataset(
    source: Any,
    *,
    target: str | int | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    missing: Sequence[str] | None = None,
    type: Sequence[str] = (),
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    folds: str | None = None,
    id: str | None = None,
    keep_every_class: bool = False,
    has_own_folds: bool = False,
    probe: Probe = no_probe,
) -> Dataset:
    """Read and audit a table. Columns are given by name, or by position from 1.

    `source` is anything that `read_table` takes. "none" for `group` or `time` turns off the
    search for that structure. `keep_every_class` leaves the labels exactly as they are given.
    """
    table = read_table(source, sheet=sheet, encoding=encoding, header=header)
    table = replace(table, stated_decimal=_DECIMALS[decimal], stated_day_first=_DAY_FIRST[dates])
    _check_size(table)
    stated = Stated.of(table, type, missing)

    def marks_at(at: int) -> tuple[str, ...] | None:
        return joined_marks(stated.marks.get(None), stated.marks.get(at))

    asked = dict(zip(_ROLES, (_unless_none(group), _unless_none(time), weight, folds), strict=True))
    roles = {
        role: table.position(column, role) for role, column in asked.items() if column is not None
    }
    to_drop, to_keep = positions(table, drop, "drop"), positions(table, keep, "keep")
    id_at = None if id is None else table.position(id, "id")
    unused = dict.fromkeys(to_drop, "drop") | ({} if id_at is None else {id_at: "id"})
    findings = [it for it in table.findings if it.kind != "blank_rows"]
    findings += _renaming_findings(table)
    index = {at for at, name in enumerate(table.headers) if name in table.index}
    if target is None:
        target_at, finding = choose_target(table, {*unused, *to_keep, *index, *roles.values()})
        findings.append(finding)
    else:
        target_at = table.position(target, "target")
    _check_roles(table, target_at, roles, unused, to_keep)

    used = np.ones(len(table), bool)
    if "weight" in roles:
        used = _weighted_rows(table, roles["weight"], marks_at(roles["weight"]), findings)
    classes = read_classes(
        table.names[target_at],
        table.columns[target_at],
        used,
        marks_at(target_at),
        keep_every=keep_every_class,
    )
    row_numbers = np.flatnonzero(classes.used) + 1

    def cells_at(at: int) -> Any:
        cells = table.columns[at]
        return cells if len(row_numbers) == len(table) else select(cells, classes.used)

    def typed_at(at: int) -> TypedColumn:
        # No marks at all turn off the guessing of codes: a weight of 999 is a weight.
        own_marks = stated.marks.get(at, () if at in roles.values() else None)
        facts = (stated.marks.get(None), own_marks, stated.kinds.get(at))
        return type_column(RawColumn(table.names[at], cells_at(at), table, *facts))

    left_out = {at: f"was named in {option(role)}" for at, role in unused.items()}
    left_out |= {at: _ROLES[role] for role, at in roles.items() if at not in to_keep}
    offered = _each(
        typed_at,
        [at for at in range(len(table.names)) if at != target_at and at not in left_out],
        len(table),
    )

    def find_structure(evidence: list[TypedColumn], rows: Rows) -> Structure:
        if has_own_folds or roles.keys() & {"group", "time", "folds"}:
            return Structure()
        evidence = evidence + _each(typed_at, sorted(unused), len(table))
        return detect(evidence, rows, probe, subjects=group is None, times=time is None)

    standing = Standing(
        kept={table.names[at] for at in to_keep},
        typed={table.names[at] for at in stated.kinds},
        index={table.names[at] for at in index},
        unnamed_first=None if table.headers[0].strip() or table.from_frame else table.names[0],
        needs_an_input=keep_every_class,
    )
    audit, structure = choose_inputs(offered, classes, standing, find_structure)
    reasons = {table.names[at]: reason for at, reason in left_out.items()} | audit.dropped
    dropped = {name: reasons[name] for name in table.names if name in reasons}
    _check_inputs(table, audit.inputs, dropped)
    findings += [*classes.findings, *audit.findings, *structure.findings]

    steering = {role: typed_at(at) for role, at in roles.items() if role != "group"}

    def steered[Result](role: str, read: Callable[[TypedColumn, Ints], Result]) -> Result | None:
        return read(steering[role], row_numbers) if role in steering else None

    subjects = structure.subjects
    times = structure.times.values if structure.times else steered("time", read_times)
    if "group" in roles:  # as text, since a long identifier does not fit a float
        at = roles["group"]
        subjects, told = read_groups(
            as_categories(table.names[at], read_levels(cells_at(at), marks_at(at)))
        )
        findings += told
    fold_groups = subjects.codes if subjects else None
    if times is None:  # in time order, a later copy is a new case
        fold_groups, told = with_repeats(
            fold_groups, [it.values for it in audit.inputs], classes.labels
        )
        findings += told
    findings += [finding for typed in steering.values() for finding in typed.findings]

    role_names = {role: table.names[at] for role, at in roles.items()}
    schema = Schema(
        columns=tuple(typed.column for typed in audit.inputs),
        target=table.names[target_at],
        classes=classes.names,
        label_type=table.label_types[target_at] if table.label_types else "str",
        missing=stated.marks.get(None),
        target_missing=stated.marks.get(target_at),
        layout=table.names,
        has_header=table.has_header,
        is_header_stated=header is not None,
    )
    return Dataset(
        name=table.name,
        sha256=table.sha256,
        schema=schema,
        values=_side_by_side([typed.values for typed in audit.inputs]),
        labels=classes.labels,
        row_numbers=row_numbers,
        outliers=_side_by_side(_each(_outliers_of, audit.inputs, len(table))),
        bags=bags_of(audit.inputs),
        fold_groups=fold_groups,
        group=subjects.column if subjects else None,
        group_stem=subjects.example_stem if subjects else None,
        time=structure.times.column if structure.times else role_names.get("time"),
        times=times,
        is_detected=structure.column is not None,
        file_places=structure.file_places,
        weight=role_names.get("weight"),
        fold_column=role_names.get("folds"),
        weights=steered("weight", read_weights),
        given_folds=steered("folds", read_folds),
        id_column=None if id_at is None else table.names[id_at],
        ids=None if id_at is None else as_texts(cells_at(id_at)),
        dropped=dropped,
        findings=tuple(dict.fromkeys(findings)),
    )


def _each[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], rows: int
) -> list[Result]:
    """On long columns Arrow and NumPy release the interpreter, so threads pay."""
    if rows < _MANY_ROWS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def _side_by_side(columns: Sequence[Floats | Bools]) -> Any:
    # In blocks that fit the cache: three times faster than one `column_stack`.
    matrix = np.empty((len(columns[0]), len(columns)), columns[0].dtype)
    for start in range(0, len(matrix), 4_096):
        matrix[start : start + 4_096] = np.array([it[start : start + 4_096] for it in columns]).T
    return matrix


def _outliers_of(typed: TypedColumn) -> Bools:
    if typed.column.kind == "number":
        return outliers_in(typed.values)
    return np.zeros(len(typed.values), bool)


def _unless_none(column: str | None) -> str | None:
    return None if str(column).lower() == "none" else column


def _check_size(table: Table) -> None:
    if not len(table):
        raise InputError(f"{table.file_name} has no rows of data. Give one row for each case.")
    if len(table.columns) < 2:
        raise InputError(
            f"{table.file_name} has only one column, {quoted(table.names[0])}. A table needs a "
            "class and at least one input, separated by commas, semicolons, tabs, bars or spaces."
        )


def _check_roles(
    table: Table, target: int, roles: dict[str, int], unused: dict[int, str], keep: set[int]
) -> None:
    for at in sorted(unused.keys() & keep):
        raise InputError(
            f"{quoted(table.names[at])} is in both {option(unused[at])} and {option('keep')}. "
            "Remove it from one of them."
        )
    for role, at in [*roles.items(), *((role, at) for at, role in unused.items())]:
        if at == target:
            raise InputError(
                f"{quoted(table.names[at])} is the class, so {option(role)} cannot name it too. "
                "Name another column."
            )


def _check_inputs(table: Table, inputs: Sequence[TypedColumn], dropped: dict[str, str]) -> None:
    if not inputs:
        reasons = listed(f"{quoted(name)} {reason}" for name, reason in dropped.items())
        raise InputError(
            f"{table.file_name} has no column left to learn from: {reasons}. Add measurements, or "
            f"bring a column back with {option('keep')}."
        )


def _weighted_rows(
    table: Table, at: int, missing: tuple[str, ...] | None, findings: list[Finding]
) -> Bools:
    typed = type_column(RawColumn(table.names[at], table.columns[at], table, missing, ()))
    used: Bools = (typed.values != 0) | (typed.column.kind != "number") | (not typed.values.any())
    if count := int((~used).sum()):
        findings.append(Finding("no_weight", f"Left out {counted(count, 'row')} of weight 0."))
    return used


def _renaming_findings(table: Table) -> list[Finding]:
    pairs = zip(table.headers, table.names, strict=True)
    renamed = [name for header, name in pairs if clean(header) not in ("", name)]
    if not renamed:
        return []
    return [Finding("repeated_names", f"Repeated column names were numbered: {named(renamed)}.")]
