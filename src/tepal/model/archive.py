"""The `model.tepal` file: a zip of a JSON manifest and one ONNX graph. It holds no code."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from tepal.data.schema import FORMAT
from tepal.errors import InputError
from tepal.model.manifest import Manifest

FILE_NAME = "model.tepal"
MOST_UNPACKED_BYTES = 2**31
_MANIFEST, _GRAPH = "manifest.json", "model.onnx"


@dataclass(frozen=True)
class Archive:
    """The graph takes `values` (double, row × input: see `Column`), and the `terms_input` of
    each text or list. It gives `probabilities` (float, row × class) and `label` (int64, the
    class that the decision rule picks)."""

    manifest: Manifest
    graph: bytes


def damaged(name: str, cause: object) -> InputError:
    return InputError(
        f"{name} is damaged or is not a tepal model ({cause}). "
        "Copy it again, or make a new one with `tepal compare`."
    )


def pack(archive: Archive) -> bytes:
    manifest = json.dumps(
        {"format": archive.manifest.schema.format} | archive.manifest.to_json(),
        ensure_ascii=False,
        allow_nan=False,
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, content in ((_MANIFEST, manifest.encode()), (_GRAPH, archive.graph)):
            # A bare ZipInfo has a fixed date, so equal models are equal files.
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def read_archive(path: Path) -> Archive:
    """Open a model file, or the folder that holds one."""
    if path.is_dir():
        path = path / FILE_NAME
    if not path.is_file():
        raise InputError(
            f"There is no model at {path}. Give the {FILE_NAME} that `tepal compare` wrote, "
            "or its folder."
        )
    try:
        with zipfile.ZipFile(path) as file:
            if sum(entry.file_size for entry in file.infolist()) > MOST_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 2 GB")
            saved = json.loads(file.read(_MANIFEST))
            if saved["format"] <= FORMAT:
                return Archive(Manifest.from_json(saved), file.read(_GRAPH))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise damaged(str(path), error) from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(str(path), f"its contents cannot be read: {error}") from error
    raise InputError(
        f"{path} has model format {saved['format']}, which is newer than this tepal reads "
        f"(format {FORMAT}). Upgrade tepal to open it."
    )
