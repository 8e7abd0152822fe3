"""A model's routes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import ASGIApp

from tepal.model.predictor import Model
from tepal.model.scored import Answers, Scored
from tepal.serve.description import describe
from tepal.serve.explain import Drivers
from tepal.serve.guard import Access, Guard
from tepal.serve.limits import Limits
from tepal.serve.openapi import openapi_of
from tepal.serve.pictures import MEDIA_TYPES
from tepal.serve.rows import read_rows
from tepal.serve.site import STATIC, add_files, always, new_app
from tepal.serve.upload import UPLOAD_ROUTES, UploadRoute, uploaded

_JSON = "application/json"
# Within both sizes, handing a request to a thread takes longer than answering it.
_SMALL_BODY_BYTES, _SMALL_GRAPH_BYTES = 2**11, 2**22
_LARGE_BODY_BYTES = 2**16


def create_app(model: Model, access: Access, pictures: Mapping[int, Path]) -> ASGIApp:
    app = model_routes(model, pictures, has_token=access.token is not None)
    add_files(app, STATIC.iterdir(), {"index.html": "/", "docs.html": "/docs"})
    return Guard(app, access, Limits.of(model.schema))


def model_routes(model: Model, pictures: Mapping[int, Path], *, has_token: bool) -> FastAPI:
    app, limits = new_app(), Limits.of(model.schema)
    description = describe(model, limits, pictures)
    openapi = openapi_of(description, limits, has_token=has_token)
    documents = {"/model": description, "/openapi.json": openapi, "/health": {"status": "ok"}}
    fixed = {path: (to_json(document), _JSON) for path, document in documents.items()}
    for path, content in (fixed | _picture_files(pictures)).items():
        app.add_route(path, always(*content), ["GET"])
    _add_predictions(app, model, limits)
    return app


def _picture_files(pictures: Mapping[int, Path]) -> dict[str, tuple[bytes, str]]:
    return {
        f"/pictures/{at}": (file.read_bytes(), MEDIA_TYPES[file.suffix.lower()])
        for at, file in pictures.items()
    }


def _add_predictions(app: FastAPI, model: Model, limits: Limits) -> None:
    drivers = Drivers(model)
    is_quick = len(model.archive.graph) < _SMALL_GRAPH_BYTES
    # Large requests wait for one another, which bounds memory and lets small ones pass.
    large_lane, small_lane = CapacityLimiter(2), CapacityLimiter(8)

    def answered(body: bytes, coverage: str | None, explains: bool) -> Response:
        rows = read_rows(body, model.schema, 1 if explains else limits.rows)
        parts = list(model.score(rows, strict=True)) if rows else []
        predictions = _predictions(model, parts, coverage) if rows else []
        if explains and rows:
            predictions[0] |= drivers.of(parts[0])
        return Response(to_json({"predictions": predictions}), media_type=_JSON)

    async def answer(request: Request, explains: bool) -> Response:
        body = await request.body()
        work = partial(answered, body, request.query_params.get("coverage") or None, explains)
        if is_quick and len(body) <= _SMALL_BODY_BYTES and not explains:
            return work()
        lane = large_lane if len(body) > _LARGE_BODY_BYTES else small_lane
        return await to_thread.run_sync(work, limiter=lane)

    async def answer_file(request: Request, work: UploadRoute) -> Response:
        async with request.form(max_files=1, max_fields=8) as form:
            upload = await uploaded(form, request.query_params)
            return await to_thread.run_sync(
                work, model, upload, request.query_params, limiter=large_lane
            )

    app.add_route("/predict", partial(answer, explains=False), ["POST"])
    app.add_route("/explain", partial(answer, explains=True), ["POST"])
    for path, work in UPLOAD_ROUTES.items():
        app.add_route(path, partial(answer_file, work=work), ["POST"])


def _predictions(model: Model, parts: list[Scored], coverage: str | None) -> list[dict[str, Any]]:
    classes = model.schema.classes
    answers = Answers.of(parts, classes)
    each = zip(answers.labels, answers.probabilities.tolist(), answers.notes, strict=True)
    predictions: list[dict[str, Any]] = [
        {"label": label, "probabilities": dict(zip(classes, shares, strict=True)), "notes": notes}
        for label, shares, notes in each
    ]
    sets = model.cuts(coverage).listed(answers.probabilities) if coverage else []
    for prediction, codes in zip(predictions, sets, strict=False):
        prediction["possible"] = [classes[code] for code in codes]
    return predictions
