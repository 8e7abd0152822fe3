"""A run in a process of its own. Its state is in its folder, so it outlives a tab or the app."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tepal.execution.processes import apart_from_the_terminal
from tepal.io.atomic import replacing

_SECONDS_TO_STOP = 3


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is absent or is not what tepal wrote."""
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads(path.read_text("utf-8")), dict):
            return found
    return {}


def _write_json(path: Path, entries: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(entries).encode())


@dataclass(frozen=True)
class Job:
    folder: Path  # the run's

    @property
    def home(self) -> Path:
        """What the app adds to a run's folder: the request, the progress and the upload."""
        return self.folder / "tepal-app"

    @property
    def request(self) -> dict[str, Any]:
        return read_json(self.home / "request.json")

    @property
    def progress(self) -> dict[str, Any]:
        return read_json(self.home / "progress.json")

    @property
    def table(self) -> Path | None:
        return next(self.home.glob("table/*"), None)

    @property
    def process(self) -> psutil.Process | None:
        """While it runs. Its start tells it from a later process with the same number."""
        request = self.request
        with suppress(psutil.Error, KeyError):
            process = psutil.Process(request["pid"])
            is_alive = process.status() != psutil.STATUS_ZOMBIE
            return (
                process
                if is_alive and abs(process.create_time() - request["started"]) < 2
                else None
            )
        return None

    def note(self, progress: dict[str, Any]) -> None:
        _write_json(self.home / "progress.json", progress)

    def start(self, request: dict[str, Any], upload: Path | None) -> None:
        self.home.mkdir(mode=0o700)
        if upload:
            shutil.move(upload.parent, self.home / "table")
        _write_json(self.home / "request.json", request)
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "tepal.app.job", self.folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": str(self.home)},
            **apart_from_the_terminal(),
        )
        facts = {"pid": child.pid, "started": psutil.Process(child.pid).create_time()}
        _write_json(self.home / "request.json", request | facts)
        threading.Thread(target=child.wait, daemon=True).start()

    def cancel(self) -> None:
        if not (process := self.process):
            return
        _write_json(self.home / "request.json", self.request | {"cancelled": True})
        with suppress(psutil.Error):
            process.terminate()
            if psutil.wait_procs([process], _SECONDS_TO_STOP)[1]:
                process.kill()
                process.wait(_SECONDS_TO_STOP)
