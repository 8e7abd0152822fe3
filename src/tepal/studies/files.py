"""Find and read study files."""

import tomllib
from pathlib import Path

from tepal.errors import InputError, unknown
from tepal.options import Study, parse_study
from tepal.paths import expanded

_FOLDER = Path(__file__).with_name("builtin")
_MOST_BYTES = 2**24


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}


def find_study(name: str | Path) -> Path:
    path = expanded(name)
    if path.is_file():
        return path
    if str(name) in built_in():
        return built_in()[str(name)]
    if (path / "study.toml").is_file():
        return path / "study.toml"
    if path.suffix:
        raise InputError(f"There is no study file at {name}. Check its name and folder.")
    raise unknown("study", name, built_in())


def read_study(path: Path) -> Study:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path.name} is over 16 MB, too large for a study file. Is it the table?")
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} is damaged: it is not valid TOML ({error}). "
            "Mend that place, and save it as UTF-8."
        ) from error
    try:
        study = parse_study(entries)
    except InputError as error:
        raise InputError(f"{path.name} is damaged, mistyped or too new. {error}") from None
    if "data" not in entries:
        raise InputError(f'{path.name} names no table. Add a line such as data = "table.csv".')
    return study
