"""Local worker processes. This file imports nothing heavy, so they can start before anything else.

They are fresh interpreters, not forks: JAX and OpenMP do not survive a fork, and a user's script
needs no `__main__` guard. They stay for a minute after a run, so that the next need not wait.
"""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import cloudpickle
import loky

from tepal.startup import LIGHTGBM, NETWORKS, SCIKIT_LEARN

MOST_WORKERS = 256
_USUAL_WORKERS = 16  # more would each pay for imports, and find little to do
_FEW_WORKERS, _FEW_CELLS = 4, 20_000  # a table this small cannot keep more busy
_IDLE_SECONDS = 60
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_LAST_WORDS = 2000  # bytes of a dead worker's error output


def core_count() -> int:
    """Within the limits of a container or a Slurm job."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(loky.cpu_count(), int(granted) if granted.isdecimal() else MOST_WORKERS) or 1


def default_count(cells: int = 0) -> int:
    return min(core_count(), _FEW_WORKERS if cells < _FEW_CELLS else _USUAL_WORKERS)


def _search_path() -> str:
    return os.pathsep.join(str(Path(str(entry)).absolute()) for entry in sys.path)


def apart_from_the_terminal() -> dict[str, Any]:
    """So that Ctrl-C reaches the parent alone, which then stops them all."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


class Process:
    def __init__(self) -> None:
        self.search_path = _search_path()
        self.holds: object = None
        self.libraries = {""}  # that it has been asked to load
        self.has_users_code = False  # which the user may edit, so it is not used again
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "tepal.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ
            | dict.fromkeys(_ONE_THREAD, "1")
            | {
                "PYTHONPATH": self.search_path,
                "ORT_DISABLE_TELEMETRY": "1",
                "MALLOC_ARENA_MAX": "1",
            },
            **apart_from_the_terminal(),
        )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_reusable(self) -> bool:
        is_current = self.search_path == _search_path() and not self.has_users_code
        return is_current and self._child.poll() is None

    def cause_of_death(self) -> str:
        try:
            status = self._child.wait(2)
        except subprocess.TimeoutExpired:
            return "it gave an answer that could not be read"
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_WORDS))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        if status == -9:
            return "it was killed, as the system does when memory runs out"
        ending = f"exit status {status:#x}" if status > 255 else f"exit status {status}"
        if status < 0:
            ending = f"signal {-status}, {signal.strsignal(-status)}"
        return "; ".join([ending, *(line.strip()[:200] for line in lines[-1:])])

    def send(self, request: object) -> None:
        assert self._child.stdin
        pickle.dump(cloudpickle.dumps(request), self._child.stdin, pickle.HIGHEST_PROTOCOL)
        self._child.stdin.flush()

    def receive(self) -> Any:
        assert self._child.stdout
        return pickle.load(self._child.stdout)

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout, self._errors):
            assert pipe
            with contextlib.suppress(OSError):
                pipe.close()


_idle: list[Process] = []
_lock = threading.Lock()
_timer: threading.Timer | None = None


def borrow(count: int) -> list[Process]:
    with _lock:
        taken, _idle[:count] = _idle[:count], []
    for place, process in enumerate(taken):
        if not process.is_reusable:
            process.stop()
            taken[place] = Process()
    return taken + [Process() for _ in range(count - len(taken))]


def give_back(processes: list[Process]) -> None:
    global _timer
    with _lock:
        _idle[:0] = processes
        if _timer:
            _timer.cancel()
        _timer = threading.Timer(_IDLE_SECONDS, stop_idle)
        _timer.daemon = True
        _timer.start()


def warm_up(count: int, *, networks: bool) -> None:
    """Start workers on their imports while the table is still being read."""
    processes = borrow(count)
    first = NETWORKS if networks else LIGHTGBM
    for index, process in enumerate(processes):
        library = first if index == 0 and count > 1 else SCIKIT_LEARN
        process.send(library)
        process.libraries.add(library)
    give_back(processes)


def idle_bytes() -> int:
    """The memory that waiting workers hold, which is a run's to use."""
    import psutil

    with _lock, contextlib.suppress(psutil.Error):
        return sum(psutil.Process(each.pid).memory_info().rss for each in _idle)
    return 0


@atexit.register
def stop_idle() -> None:
    with _lock:
        stopping, _idle[:] = _idle[:], []
    for process in stopping:
        process.stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
