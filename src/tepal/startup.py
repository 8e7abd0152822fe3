"""What a process pays only once. For tepal's own processes, as importing changes their state."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

_without_pandas: set[str] = set()
_paused = threading.local()  # a Dask worker runs several jobs at once


@contextmanager
def off_the_clock() -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        _paused.seconds = getattr(_paused, "seconds", 0.0) + time.perf_counter() - started


def clock() -> float:
    """Seconds, less imports and compiling, which would count against the first model fitted."""
    return time.perf_counter() - getattr(_paused, "seconds", 0.0)


def load(name: str) -> ModuleType:
    """Import with the garbage collector off: it takes a quarter of the time, and finds little."""
    if name not in sys.modules:
        gc.disable()
        try:
            with off_the_clock(), _import_guard(name):
                import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return import_module(name)


def spare_pandas() -> None:
    """From now on, `load` keeps scikit-learn and LightGBM from importing pandas as they load.

    They want it only to recognise frames, and it costs a worker 0.13 s and 58 MB. Another thread
    could not import pandas meanwhile, so only tepal's own workers do this, never Dask's.
    """
    _without_pandas.update(("sklearn", "lightgbm"))


@contextmanager
def _import_guard(name: str) -> Iterator[None]:
    if name.partition(".")[0] not in _without_pandas or "pandas" in sys.modules:
        yield
        return
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["pandas"]
