"""Where a run's tables came from, and how its `study.toml` finds them again."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tepal.io.read import Table, read_table
from tepal.io.source import BUILT_IN
from tepal.options import Study


@dataclass(frozen=True)
class Origin:
    """Exactly one of these is set."""

    built_in: str | None = None
    path: Path | None = None
    table: Table | None = None  # a frame or a pipe, which cannot be read again

    @classmethod
    def of(
        cls,
        source: Any,
        folder: Path,
        **hints: Any,
    ) -> "Origin":
        """`hints` are those of `read_table`."""
        if isinstance(source, str | os.PathLike) and str(source) != "-":
            path = folder / Path(source).expanduser()
            if str(source) in BUILT_IN and not path.is_file():
                return cls(built_in=str(source))
            if path.is_file():
                return cls(path=path.absolute())
            source = path
        return cls(table=read_table(source, **hints))

    @property
    def source(self) -> Any:
        return self.built_in or self.path or self.table

    @property
    def file_name(self) -> str | None:
        return self.path.name if self.path else self.built_in

    def copy_name(self, folder: Path, stem: str) -> str | None:
        """The name of the copy that `folder` needs, if no short path leads to the table."""
        if self.path is None:
            return None if self.built_in else f"{stem}.parquet"
        if self._is_near(folder) or not self.path.is_file():
            return None
        return stem + "".join(self.path.suffixes[-2:])

    def _is_near(self, folder: Path) -> bool:
        """A path that climbs to the root would spell out the absolute one."""
        assert self.path
        return self.path.parent.resolve().parts[:2] == folder.resolve().parts[:2]

    def reference(self, folder: Path, stem: str) -> str:
        """What a study file in `folder` calls the table."""
        if name := self.built_in or self.copy_name(folder, stem):
            return name
        assert self.path
        if not self._is_near(folder):  # and it has gone, so there is no copy
            return self.path.name
        real = self.path.parent.resolve() / self.path.name
        return Path(os.path.relpath(real, folder.resolve())).as_posix()

    def copy_to(self, path: Path) -> None:
        if self.path:
            shutil.copyfile(self.path, path)
        elif self.table:
            path.write_bytes(self.table.to_parquet())


@dataclass(frozen=True)
class Origins:
    table: Origin
    tests: tuple[Origin | None, ...]  # by run

    @classmethod
    def of(cls, study: Study, folder: Path, data: Any = None, test: Any = None) -> "Origins":
        """Paths start at `folder`. `data` and `test`, perhaps frames, stand in for its own."""
        source = study.data if data is None else data
        tests = (run.test if test is None else test for run in study.runs)
        return cls(
            Origin.of(
                source, folder, sheet=study.sheet, encoding=study.encoding, header=study.header
            ),
            tuple(None if each is None else Origin.of(each, folder) for each in tests),
        )

    @classmethod
    def saved_in(cls, study: Study, folder: Path) -> "Origins":
        """Reads nothing, since the tables may have gone."""

        def at(name: str) -> Origin:
            return (
                Origin(built_in=name) if name in BUILT_IN else Origin(path=folder.absolute() / name)
            )

        return cls(at(study.data), tuple(at(run.test) if run.test else None for run in study.runs))

    @property
    def by_stem(self) -> dict[str, Origin]:
        """Under the name that a copy of each would get."""
        tests = {f"test-{number}": each for number, each in enumerate(self.tests, 1) if each}
        return {"table": self.table, **tests}

    def located(self, study: Study, folder: Path) -> Study:
        """The study as a file in `folder` would name its tables."""
        names = {stem: origin.reference(folder, stem) for stem, origin in self.by_stem.items()}
        runs = [replace(it, test=names.get(f"test-{at}")) for at, it in enumerate(study.runs, 1)]
        return replace(study, data=names["table"], runs=runs)
