"""What a process pays only once. For tepal's own processes, as importing changes their state."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

SCIKIT_LEARN = "sklearn.tree"  # which brings every other part that is used
LIGHTGBM = "lightgbm"
NETWORKS = "tepal.families.network.training"

# Optional imports that serve only to recognise frames, draw progress or offer an estimator class.
_UNNEEDED = {SCIKIT_LEARN: ("pandas", "rich"), LIGHTGBM: ("pandas", "sklearn")}
_RARELY_NEEDED = ("scipy.stats", "scipy.integrate", "scipy.interpolate")
_is_frugal = False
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


def be_frugal() -> None:
    """From now on, `load` spares a library the imports that no family uses.

    They are most of the time that scikit-learn and LightGBM take to start. Another thread could not
    import them meanwhile, so only tepal's own workers do this, never Dask's.
    """
    global _is_frugal
    _is_frugal = True


class _DeferredName:
    """What a library gets when it imports a name from a deferred module."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._find()(*given, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._find(), name)


class _Deferred(ModuleType):
    """Stands in for a module while a library loads, and imports it when that is first used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            return _DeferredName(lambda: self._real(name))
        return self._real(name)

    def _real(self, name: str) -> Any:
        _withdraw(self.__name__, self)
        return getattr(import_module(self.__name__), name)


def _withdraw(module: str, stand_in: Any) -> None:
    if sys.modules.get(module) is stand_in:
        sys.modules.pop(module, None)


@contextmanager
def _import_guard(name: str) -> Iterator[None]:
    stand_ins: dict[str, Any] = {}
    if _is_frugal and name in _UNNEEDED:
        stand_ins = dict.fromkeys(_UNNEEDED[name]) | {it: _Deferred(it) for it in _RARELY_NEEDED}
    stand_ins = {module: it for module, it in stand_ins.items() if module not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for module, stand_in in stand_ins.items():
            _withdraw(module, stand_in)
