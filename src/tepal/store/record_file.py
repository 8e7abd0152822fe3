"""`record.zip`: the record as JSON, with each array in a `.npy` file. It holds no pickle."""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tepal.errors import InputError
from tepal.record.record import FORMAT, Record
from tepal.store.folder import RESULT

RECORD = "record.zip"
_JSON, _ARRAY = "record.json", "$array"
_MOST_UNPACKED_BYTES = 2**33


def write_record(record: Record, path: Path) -> None:
    arrays: list[Any] = []

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return {each.name: getattr(value, each.name) for each in fields(value)}
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {_ARRAY: [len(arrays) - 1]}
        return value.item()  # one of NumPy's numbers

    text = json.dumps({"format": FORMAT, "record": record}, default=plain, separators=(",", ":"))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_JSON, text)
        for number, array in enumerate(arrays):
            # Probabilities hardly shrink, and a large table has millions.
            archive.compression = (
                zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
            )
            with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def _absent(folder: Path) -> InputError:
    if not folder.is_dir():
        return InputError(f"There is no folder at {folder}. Give the folder that a run wrote.")
    if not (folder / RESULT).is_file():
        return InputError(f"{folder} holds no run. Give the folder that has its {RESULT}.")
    remedy = "Run it again for one."
    if (folder / "study.toml").is_file():
        remedy = "Its model and report still work, and `tepal study` on its study.toml repeats it."
    return InputError(
        f"{folder} has no {RECORD}: tepal 0.2.0 and earlier wrote none, or it was removed. {remedy}"
    )


def read_record(folder: Path) -> Record:
    import pydantic

    path = folder / RECORD
    if not path.is_file():
        raise _absent(folder)
    # Inside a tuple, since a dataclass takes no configuration of its own here.
    config = pydantic.ConfigDict(arbitrary_types_allowed=True, extra="forbid")
    checker = pydantic.TypeAdapter(tuple[Record], config=config)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 8 GB")

            def with_arrays(entries: dict[str, Any]) -> Any:
                if not isinstance(entries.get(_ARRAY), list):
                    return entries
                with archive.open(f"{entries[_ARRAY][0]}.npy") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)

            saved = json.loads(archive.read(_JSON), object_hook=with_arrays)
        if saved["format"] <= FORMAT:
            return checker.validate_python([saved["record"]])[0]
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        cause = (
            "its contents are not a run's" if isinstance(error, pydantic.ValidationError) else error
        )
        raise InputError(
            f"{path} is damaged ({cause}). Copy it again, or repeat the run with `tepal study`."
        ) from error
    raise InputError(
        f"{path} has record format {saved['format']}, which is newer than this tepal reads "
        f"(format {FORMAT}). Upgrade tepal to open it."
    )
