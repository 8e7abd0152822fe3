"""Where a run's tables are, so that its study file can name them and its folder can copy them."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tepal.errors import InputError
from tepal.io.read import Table, read_table
from tepal.io.source import BUILT_IN
from tepal.mentions import option
from tepal.options import Study
from tepal.paths import expanded

UNSAVED = ""  # a study's name for a table that came from a frame or a pipe


@dataclass(frozen=True)
class Origin:
    """At most one of the three. With none, the table is no longer at hand."""

    built_in: str | None = None
    path: Path | None = None  # absolute
    table: Table | None = None  # a frame or a pipe, which cannot be read again

    @classmethod
    def of(cls, source: Any, folder: Path, **hints: Any) -> Origin:
        """`hints` are those of `read_table`."""
        if isinstance(source, str | os.PathLike) and str(source) != "-":
            path = folder / expanded(source)
            if str(source) in BUILT_IN and not path.is_file():
                return cls(built_in=str(source))
            if path.is_file():
                return cls(path=path.absolute())
            source = path
        return cls(table=read_table(source, **hints))

    def __reduce__(self) -> tuple[type[Origin], tuple[str | None, Path | None]]:
        """A pickled run must not carry its table along."""
        return Origin, (self.built_in, self.path)

    @property
    def source(self) -> Any:
        return self.built_in or self.path or self.table

    @property
    def file_name(self) -> str | None:
        return self.path.name if self.path else self.built_in

    def reference(self, folder: Path) -> str:
        """What a study file in `folder` calls the table."""
        if self.path is None:
            return self.built_in or UNSAVED
        real, base = self.path.parent.resolve() / self.path.name, folder.resolve()
        if real.parts[:2] == base.parts[:2]:
            return Path(os.path.relpath(real, base)).as_posix()
        with suppress(OSError):
            (note := _whereabouts(folder, real.name)).parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(real))
        return real.name


def _whereabouts(folder: Path, name: str) -> Path:
    """A path from a run to a far table would spell out the user's folders, in a file that may be
    passed on. So the study has only the table's name, and the rest is kept in the user's cache.
    """
    key = hashlib.sha256(os.fsencode(folder.resolve() / name)).hexdigest()
    return user_cache_path("tepal") / "tables" / key


def _found(folder: Path, name: str) -> str:
    """A study's name for a table, or where that table was if it is not beside the study."""
    with suppress(OSError, ValueError):
        if not (folder / name).is_file():
            return os.fsdecode(_whereabouts(folder, name).read_bytes())
    return name


@dataclass(frozen=True)
class Origins:
    table: Origin
    tests: tuple[Origin | None, ...]  # by run

    @classmethod
    def of(cls, study: Study, folder: Path, data: Any = None, test: Any = None) -> Origins:
        """Paths start at `folder`. `data` and `test`, perhaps frames, stand in for its own."""
        hints = {"sheet": study.sheet, "encoding": study.encoding, "header": study.header}
        name = _found(folder, study.data)
        if data is not None:
            table = Origin.of(data, Path(), **hints)
        elif name in (*BUILT_IN, "-") or (folder / expanded(name)).is_file():
            table = Origin.of(name, folder, **hints)
        else:
            lack = f"There is no file at {folder / study.data}"
            lack = (
                "The study's table came from a frame or a pipe" if study.data == UNSAVED else lack
            )
            raise InputError(f"{lack}. Give the table with {option('data')}.")
        if test is not None:
            return cls(table, (Origin.of(test, Path()),) * len(study.runs))
        return cls(
            table,
            tuple(
                Origin.of(_found(folder, it.test), folder) if it.test else None for it in study.runs
            ),
        )

    @classmethod
    def saved_in(cls, study: Study, folder: Path) -> Origins:
        """Reads nothing, since the tables may have gone."""

        def at(name: str) -> Origin:
            if name in (*BUILT_IN, UNSAVED):
                return Origin(built_in=name or None)
            return Origin(path=folder.absolute() / _found(folder, name))

        return cls(at(study.data), tuple(at(run.test) if run.test else None for run in study.runs))

    @property
    def by_copy_name(self) -> dict[str, Origin]:
        tests = {f"test-{at}.parquet": each for at, each in enumerate(self.tests, 1) if each}
        return {"table.parquet": self.table, **tests}

    def located(self, study: Study, folder: Path, *, are_copied: bool) -> Study:
        """The study as a file in `folder` would name its tables."""
        names = {
            name: name if are_copied else origin.reference(folder)
            for name, origin in self.by_copy_name.items()
        }
        runs = [
            replace(run, test=names.get(f"test-{at}.parquet") or None)
            for at, run in enumerate(study.runs, 1)
        ]
        study = replace(study, data=names["table.parquet"], runs=runs)
        return replace(study, sheet=None) if are_copied else study
