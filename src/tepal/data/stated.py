"""What the options say of single columns: which are meant, their kinds and their gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast, get_args

from tepal.errors import InputError, unknown
from tepal.io.table import Table
from tepal.io.words import clean
from tepal.mentions import option
from tepal.options import Kind
from tepal.wording import quoted


@dataclass(frozen=True)
class Stated:
    """By position of the column."""

    kinds: dict[int, Kind]
    marks: dict[int | None, tuple[str, ...]]  # under None, those for every column

    @classmethod
    def of(cls, table: Table, kinds: Sequence[str], missing: Sequence[str] | None) -> Stated:
        marks: dict[int | None, tuple[str, ...]] = {None: ()} if missing == [] else {}
        for at, mark in _assignments(table, missing or (), "missing"):
            marks[at] = (*marks.get(at, ()), clean(mark))
        return cls(dict(map(_kind, _assignments(table, kinds, "type"))), marks)


def _kind(assignment: tuple[int | None, str]) -> tuple[int, Kind]:
    at, kind = assignment
    if at is None:
        raise InputError(
            f"{option('type')} cannot be {quoted(kind)}. Give a column and its kind, as in "
            f"{option('type', 'zip=category')}."
        )
    if kind.strip().lower() not in get_args(Kind):
        raise unknown(f"{option('type')} kind", kind, get_args(Kind))
    return at, cast(Kind, kind.strip().lower())


def _assignments(
    table: Table, entries: Sequence[str], role: str
) -> Iterator[tuple[int | None, str]]:
    """`a=1,2,b=3` gives 1 and 2 to `a`, and 3 to `b`. A name may itself hold a comma or `=`."""
    for entry in [entries] if isinstance(entries, str) else entries:
        name, _, values = entry.rpartition("=")
        at = table.find(name) if name else None
        for piece in (entry if at is None else values).split(","):
            name, _, value = piece.partition("=")
            if name.strip(" <>") and "=" in piece:
                at, piece = table.position(name, role), value
            yield at, piece


def positions(table: Table, columns: Sequence[str], role: str) -> set[int]:
    names: list[str] = []
    for entry in map(str, [columns] if isinstance(columns, str) else columns):
        names += [entry] if table.find(entry) is not None else filter(str.strip, entry.split(","))
    return {table.position(name, role) for name in names}
