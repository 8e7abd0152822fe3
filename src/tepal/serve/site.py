"""What the served page and the app share: fixed files, and how a fault is answered."""

import mimetypes
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from tepal.errors import InputError, RunError
from tepal.model.predictor import CellError
from tepal.serve.guard import refusal

STATIC = Path(__file__).with_name("static")


def new_app() -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    for kind in (InputError, RunError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    return app


def always(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def respond(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return respond


def add_files(app: FastAPI, files: Iterable[Path], pages: Mapping[str, str]) -> None:
    """`pages` gives the path of each page. Other files go under /static."""
    types = mimetypes.MimeTypes().types_map[True]  # Python's own; Windows's can be wrong
    predictor = (STATIC / "predictor.part").read_bytes()
    for file in files:
        if file.suffix in types and (file.suffix != ".html" or file.name in pages):
            content = file.read_bytes().replace(b"<!-- predictor -->", predictor)
            path = pages.get(file.name, f"/static/{file.name}")
            app.add_route(path, always(content, types[file.suffix]), ["GET"])


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error)
    fault: dict[str, Any] = {"detail": str(error).encode(errors="replace").decode()}
    if isinstance(error, CellError):
        fault |= {"row": error.row + 1} | ({"field": error.column} if error.column else {})
    return Response(to_json(fault), 422, media_type="application/json")
