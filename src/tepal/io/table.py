"""A table as read: named columns of cells whose kinds are not yet decided."""

import io
import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import pyarrow as pa

from tepal.errors import InputError, unknown
from tepal.findings import Finding
from tepal.io.cells import Cells, sample
from tepal.io.lists import list_separator
from tepal.io.numbers import proven_marks
from tepal.io.words import clean, fold
from tepal.mentions import option
from tepal.options import LabelType

SNAPSHOT_KEY = b"tepal.table"


@dataclass(frozen=True)
class ExpectedColumns:
    """A saved model's inputs, which help to find the sheet and the header of new rows."""

    names: tuple[str, ...]
    has_header: bool  # the training table had one
    is_stated: bool = False  # by the user, and not guessed


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read."""

    sheet: str | int | None = None
    encoding: str | None = None
    header: int | None = None  # the line that holds the names, or 0 for none
    expected: ExpectedColumns | None = None  # if these are new rows for a model


@dataclass(frozen=True)
class Table:
    name: str  # the file's name without folder or suffix
    headers: tuple[str, ...]  # as written; all empty if there is no header
    columns: tuple[Cells, ...]
    stored: tuple[Cells, ...] = ()  # the columns of a frame or Parquet file, before `ordinary`
    index: tuple[str, ...] = ()  # the headers that are a frame's index in a Parquet file
    sha256: str = ""
    separator: str = ""  # of a text file
    file_name: str = "the table"  # for messages
    from_frame: bool = False
    label_types: tuple[LabelType, ...] = ()  # of a frame's columns, should one be the class
    findings: tuple[Finding, ...] = ()
    # What the user says of spellings that the cells leave in doubt.
    stated_decimal: str | None = None
    stated_day_first: bool | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def has_header(self) -> bool:
        return any(self.headers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The headers made unique: `column 3` for a blank one, `size (2)` for a repeat."""
        return unique_names(self.headers)

    @cached_property
    def repeats_names(self) -> bool:
        return len(set(map(clean, self.headers))) < len(self.headers)

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the table's cells show."""
        most = max(20, 4_000 // len(self.columns))
        marks: set[str] = set()
        for cells in self.columns:
            own = proven_marks(sample(cells, most))
            if "," not in own - marks or list_separator(sample(cells)) is None:
                marks |= own
        return marks

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if the table's cells agree on one."""
        # Between commas, a quoted `1,2` may be a list rather than a sign of the file's spelling.
        return (
            min(self.marks) if len(self.marks) == 1 and self.separator not in self.marks else None
        )

    def position(self, column: str | int, role: str) -> int:
        """The index of a column given by name, or by position from 1."""
        if (found := self.find(str(column))) is not None:
            return found
        if not str(column).strip().isdecimal():
            raise unknown(f"{option(role)} column", column, self.names)
        if not 1 <= int(column) <= len(self.names):
            raise InputError(
                f"{option(role)} {column} is not a column of {self.file_name}. Give a name, or a "
                f"position from 1 to {len(self.names)}."
            )
        return int(column) - 1

    def find(self, name: str) -> int | None:
        """The column of that name, or the only one that differs just in case and spacing."""
        exact = self._by_name.get(name)
        return self._by_key.get(name_key(name)) if exact is None else exact

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def _by_key(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for at, key in enumerate(map(name_key, self.names)):
            found[key] = None if key in found else at
        return found

    def to_parquet(self, kept: Collection[int]) -> bytes:
        """A snapshot that reads back as this same table, with every other column empty."""
        import pyarrow.parquet

        about = {
            "name": self.name,
            "headers": self.headers,
            "index": self.index,
            "kept": [self.names[at] for at in sorted(kept)],
            "sha256": self.sha256,
            "separator": self.separator,
            "from_frame": self.from_frame,
            "label_types": self.label_types,
            "findings": [asdict(finding) for finding in self.findings],
        }
        cells = pa.Table.from_arrays(
            [self.columns[at] for at in sorted(kept)],
            names=[self.names[at] for at in sorted(kept)],
            metadata={SNAPSHOT_KEY: json.dumps(about)},
        )
        buffer = io.BytesIO()
        pyarrow.parquet.write_table(cells, buffer)
        return buffer.getvalue()


def name_key(name: str) -> str:
    return fold(clean(name)).replace("_", "")


def unique_names(headers: Sequence[str]) -> tuple[str, ...]:
    wanted = [clean(header) or f"column {at}" for at, header in enumerate(headers, 1)]
    taken = set(wanted)
    repeats: dict[str, int] = {}
    names = []
    for base in wanted:
        name = base
        while base in repeats and name in taken:
            repeats[base] += 1
            name = f"{base} ({repeats[base]})"
        repeats.setdefault(base, 1)
        taken.add(name)
        names.append(name)
    return tuple(names)
