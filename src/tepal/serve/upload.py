"""Give an uploaded table back with its predictions."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse

from tepal.errors import InputError
from tepal.io.writers import writer_for
from tepal.model.predictor import Model, Upload

_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MOST_WARNING_BYTES = 3_000  # proxies refuse long headers
_BLOCK_BYTES = 2**20


def predict_upload(model: Model, file: UploadFile, options: Mapping[str, str]) -> Response:
    file_format = options.get("format", "csv").lower().removeprefix(".")
    writer_for(file_format)
    if not all(value.isprintable() for value in options.values()):
        raise InputError("An option holds a control character. Remove it.")
    name = file.filename or "table"
    with ExitStack() as unless_sent:
        # Held back until whole, so that a fault in a late row is still a 4xx.
        result = unless_sent.enter_context(tempfile.SpooledTemporaryFile(_BLOCK_BYTES))
        warnings = model.write_predictions(
            Upload(file.file.read(), name),
            result,
            file_format,
            sheet=options.get("sheet") or None,
            encoding=options.get("encoding") or None,
            for_excel=options.get("for_excel") == "true",
        )
        unless_sent.pop_all()
    stem = re.sub(r"[^\w .-]", "_", PurePosixPath(name.replace("\\", "/")).stem)[:80]
    saved_as = quote(f"{stem}-predictions.{file_format}")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}",
        "Tepal-Warnings": _as_header(warnings),
    }
    return StreamingResponse(_blocks(result), 200, headers, _MEDIA_TYPES[file_format])


def _as_header(warnings: list[str]) -> str:
    kept = list(warnings)
    while len(json.dumps(kept)) > _MOST_WARNING_BYTES:
        kept.pop()
    rest = ["The note column has more warnings."] if kept != warnings else []
    return json.dumps(kept + rest)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(_BLOCK_BYTES):
            yield block
