"""What a process pays only once. For tepal's own processes, as importing changes their state."""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

# These load pandas only to recognise frames, which workers never give them.
_NEED_NO_PANDAS = ("sklearn", "lightgbm")
_paused = threading.local()  # a Dask worker runs several jobs at once


@contextmanager
def off_the_clock() -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        _paused.seconds = getattr(_paused, "seconds", 0.0) + time.perf_counter() - started


def clock() -> float:
    """Seconds, less imports and compiling, which would wrong whichever model came first."""
    return time.perf_counter() - getattr(_paused, "seconds", 0.0)


def load(name: str) -> ModuleType:
    """Collecting garbage takes a quarter of an import's time, and finds almost none."""
    if name not in sys.modules:
        hide_pandas = name.startswith(_NEED_NO_PANDAS) and "pandas" not in sys.modules
        gc.disable()
        try:
            if hide_pandas:
                sys.modules["pandas"] = None  # type: ignore[assignment]
            with off_the_clock():
                import_module(name)
        finally:
            if hide_pandas:
                sys.modules.pop("pandas", None)
            gc.freeze()
            gc.enable()
    return import_module(name)
