"""The app's routes. Each that works on files runs in a thread."""

import shutil
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Body, FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

import tepal
from tepal.app import downloads
from tepal.app.controls import READING, TRAINING, keywords_of
from tepal.app.jobs import Job
from tepal.app.runs import find_run, runs_in
from tepal.app.tables import Drafts, reading_of
from tepal.errors import InputError, unknown
from tepal.io.atomic import writing
from tepal.model.archive import FILE_NAME
from tepal.report.page import ASSETS
from tepal.serve.app import model_routes
from tepal.serve.guard import Access, Guard
from tepal.serve.limits import Limits
from tepal.serve.site import STATIC, add_files, new_app
from tepal.store.folder import new_folder
from tepal.studies.files import built_in, read_study

LIMITS = Limits(rows=0, upload_bytes=100 * 2**20)
_MOST_RUNNING = 3

Json = Annotated[dict[str, Any], Body()]


def create_app(folder: Path, drafts: Drafts, access: Access) -> ASGIApp:
    app, own = new_app(), Path(__file__).with_name("static")
    add_files(
        app, [*own.iterdir(), *STATIC.iterdir(), *ASSETS.glob("threshold.*")], {"app.html": "/"}
    )
    _add_tables(app, drafts)
    _add_runs(app, folder, drafts, access)
    app.mount("/runs/{name}/model", _Models(folder))
    return Guard(app, access, LIMITS)


def _add_tables(app: FastAPI, drafts: Drafts) -> None:
    @app.post("/tables/file")
    async def upload(request: Request, name: str = "") -> Any:
        path = drafts.new_path(name)
        try:
            with writing(path), path.open("wb") as file:
                async for block in request.stream():
                    file.write(block)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
        return {"table": path.parent.name}

    @app.post("/tables/{key}")
    def read(key: str, options: Json) -> Any:
        return reading_of(drafts.find(key), keywords_of(options, READING))


def _add_runs(app: FastAPI, folder: Path, drafts: Drafts, access: Access) -> None:
    studies = {name: read_study(path) for name, path in built_in().items()}

    @app.get("/runs")
    def listing() -> Any:
        return {
            "folder": str(folder),
            "upload_bytes": LIMITS.upload_bytes,
            "studies": [{"name": name, "title": it.title} for name, it in studies.items()],
            "runs": sorted((it.summary() for it in runs_in(folder)), key=lambda it: -it["changed"]),
        }

    @app.post("/runs")
    def start(asked: Json) -> Any:
        if sum(run.state == "running" for run in runs_in(folder)) >= _MOST_RUNNING:
            raise InputError(f"{_MOST_RUNNING} runs are going. Wait for one, or cancel it.")
        if "study" in asked:
            if (source := str(asked["study"])) not in studies:
                raise unknown("study", source, studies)
            return _started(folder, source, {"study": source})
        table = drafts.find(str(asked.get("table")))
        options = keywords_of(asked.get("options"), READING | TRAINING)
        return _started(folder, table, {"table": Path(table).name, "options": options})

    @app.get("/runs/{name}")
    def details(name: str) -> Any:
        run = find_run(folder, name)
        paths = {it: f"/runs/{name}/files/{it}" for it in downloads.offered(run)}
        links = {it: f"{quote(path)}?key={access.key_for(path)}" for it, path in paths.items()}
        return run.details() | {"links": links}

    @app.get("/runs/{name}/files/{file}")
    def download(name: str, file: str) -> Response:
        return downloads.download(find_run(folder, name), file)

    @app.post("/runs/{name}/cancel")
    def cancel(name: str) -> None:
        find_run(folder, name).job.cancel()

    @app.post("/runs/{name}/again")
    def again(name: str) -> Any:
        job = find_run(folder, name).job
        table = drafts.copy_of(job.table) if job.table else job.request.get("table")
        return {"table": table, "options": job.request.get("options", {})}

    @app.post("/runs/{name}/decide")
    def decide(name: str, aim: Json) -> Any:
        if not isinstance(run := tepal.load_run(find_run(folder, name).folder), tepal.Run):
            raise InputError("This run has no model.")
        decided = run.decide(threshold=aim.get("threshold"), positive=aim.get("positive"))
        return {"run": decided.save(new_folder(folder, run.record.table.name)).name}

    @app.delete("/runs/{name}")
    def delete(name: str) -> None:
        find_run(folder, name).delete()


def _started(folder: Path, source: Path | str, request: dict[str, Any]) -> dict[str, str]:
    with writing(folder):
        job = Job(new_folder(folder, Path(source).stem))
        job.start(request, source if isinstance(source, Path) else None)
    return {"run": job.folder.name}


class _Models:
    """Each run's model, behind the routes that `tepal serve` would give it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._opened = folder, lru_cache(maxsize=3)(self._open)

    def _open(self, path: Path, changed: int) -> FastAPI:
        return model_routes(tepal.load(path), {}, has_token=True)

    def _routes(self, name: str) -> FastAPI:
        if not (path := find_run(self._folder, name).folder / FILE_NAME).is_file():
            raise InputError("This run has no model.")
        return self._opened(path, path.stat().st_mtime_ns)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        routes = await run_in_threadpool(self._routes, scope["path_params"]["name"])
        await routes(scope, receive, send)
