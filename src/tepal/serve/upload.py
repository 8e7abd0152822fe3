"""The routes that take an uploaded table."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import quote

from starlette.datastructures import FormData, UploadFile
from starlette.responses import JSONResponse, Response, StreamingResponse

from tepal.errors import InputError
from tepal.io.read import sheets_of
from tepal.io.writers import writer_for
from tepal.model.predictor import Model, Upload
from tepal.wording import quoted

_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MOST_WARNING_BYTES = 3_000  # proxies refuse long headers
_MOST_SHEETS = 20
_BLOCK_BYTES = 2**20


Options = Mapping[str, str]
UploadRoute = Callable[[Model, Upload, Options], Response]


async def uploaded(form: FormData, options: Options) -> Upload:
    if not isinstance(file := form.get("file"), UploadFile):
        raise InputError("Send the table as the form field `file`: curl -F file=@new.csv")
    if not all(value.isprintable() for value in options.values()):
        raise InputError("An option holds a control character. Remove it.")
    return Upload(await file.read(), file.filename or "table")


def _reading(options: Options) -> dict[str, Any]:
    return {name: options.get(name) or None for name in ("sheet", "encoding")}


def _check(model: Model, upload: Upload, options: Options) -> Response:
    return JSONResponse(model.check(upload, **_reading(options)))


def _evaluate(model: Model, upload: Upload, options: Options) -> Response:
    return JSONResponse(model.evaluate(upload, by=options.get("by") or None, **_reading(options)))


def _predict(model: Model, upload: Upload, options: Options) -> Response:
    file_format, name = options.get("format", "csv").lower().removeprefix("."), upload.file_name
    writer_for(file_format)
    if not re.fullmatch(r"[0-9]{1,9}", reasons := options.get("explain") or "0"):
        raise InputError(f"`explain` cannot be {quoted(reasons)}. Give a number of reasons.")
    with ExitStack() as unless_sent:
        # Held back until whole, so that a fault in a late row is still a 4xx.
        result = unless_sent.enter_context(tempfile.SpooledTemporaryFile(_BLOCK_BYTES))
        warnings = model.write_predictions(
            upload,
            result,
            file_format,
            **_reading(options),
            for_excel=options.get("for_excel") == "true",
            explain=int(reasons),
            coverage=options.get("coverage") or None,
            columns=options.get("columns") or (),
        )
        unless_sent.pop_all()
    stem = re.sub(r"[^\w .-]", "_", PurePosixPath(name.replace("\\", "/")).stem)[:80]
    saved_as = quote(f"{stem}-predictions.{file_format}")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}",
        "Tepal-Warnings": _as_header(warnings),
        "Tepal-Sheets": json.dumps(sheets_of(upload)[:_MOST_SHEETS]),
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


UPLOAD_ROUTES: dict[str, UploadRoute] = {
    "/predict/file": _predict,
    "/check/file": _check,
    "/evaluate/file": _evaluate,
}
