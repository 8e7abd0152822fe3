"""Local worker processes. This file imports nothing heavy, so they can start before anything else.

They are fresh interpreters, not forks: JAX and OpenMP do not survive a fork, and a user's script
needs no `__main__` guard. They stay for a minute after a run, so that the next need not wait.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from typing import Any

import cloudpickle

from tepal.errors import is_debugging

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


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def default_count(cells: int = 0) -> int:
    return min(core_count(), _FEW_WORKERS if cells < _FEW_CELLS else _USUAL_WORKERS)


class Process:
    def __init__(self) -> None:
        paths = os.pathsep.join(path or "." for path in sys.path)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "tepal.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if is_debugging() else subprocess.DEVNULL,
            env=os.environ
            | dict.fromkeys(_ONE_THREAD, "1")
            | {"PYTHONPATH": paths, "ORT_DISABLE_TELEMETRY": "1", "MALLOC_ARENA_MAX": "1"},
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops them all
        )
        self.holds: object = None

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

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
        for pipe in (self._child.stdin, self._child.stdout):
            assert pipe
            with contextlib.suppress(OSError):
                pipe.close()


_idle: list[Process] = []
_lock = threading.Lock()
_timer: threading.Timer | None = None


def borrow(count: int) -> list[Process]:
    with _lock:
        taken, _idle[:count] = _idle[:count], []
    taken = [process for process in taken if process.alive]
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
    for index, process in enumerate(processes):
        for_networks = networks and index == 0
        process.send("tepal.families.network.training" if for_networks else "sklearn.ensemble")
    give_back(processes)


@atexit.register
def stop_idle() -> None:
    with _lock:
        stopping, _idle[:] = _idle[:], []
    for process in stopping:
        process.stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
