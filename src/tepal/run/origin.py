"""Where a run's tables came from, and how its `study.toml` finds them again."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tepal.table.read import Table, read_table
from tepal.table.source import BUILT_IN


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
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> "Origin":
        if isinstance(source, str | os.PathLike) and str(source) != "-":
            path = folder / Path(source).expanduser()
            if str(source) in BUILT_IN and not path.is_file():
                return cls(built_in=str(source))
            if path.is_file():
                return cls(path=path.absolute())
            source = path
        return cls(table=read_table(source, sheet=sheet, encoding=encoding))

    @property
    def source(self) -> Any:
        return self.built_in or self.path or self.table

    def copy_name(self, folder: Path, stem: str) -> str | None:
        """The name of the copy that `folder` needs, if no short path leads to the table."""
        if self.path is None:
            return None if self.built_in else f"{stem}.parquet"
        # A path that climbs to the root would spell out the absolute one.
        shared = set(self.path.parent.resolve().parts[:2]) == set(folder.resolve().parts[:2])
        return None if shared else stem + "".join(self.path.suffixes[-2:])

    def reference(self, folder: Path, stem: str) -> str:
        """What a study file in `folder` calls the table."""
        if name := self.built_in or self.copy_name(folder, stem):
            return name
        assert self.path
        real = self.path.parent.resolve() / self.path.name
        return Path(os.path.relpath(real, folder.resolve())).as_posix()

    def copy_to(self, path: Path) -> None:
        if self.path:
            shutil.copyfile(self.path, path)
        elif self.table:
            path.write_bytes(self.table.to_parquet())
