"""Import a large library cheaply. For tepal's own processes only, as it changes their state."""

import gc
import sys
from importlib import import_module
from types import ModuleType

# These load pandas only to recognise frames, which workers never give them.
_NEED_NO_PANDAS = ("sklearn", "lightgbm")


def load(name: str) -> ModuleType:
    """Collecting garbage takes a quarter of an import's time, and finds almost none."""
    if name not in sys.modules:
        hide_pandas = name.startswith(_NEED_NO_PANDAS) and "pandas" not in sys.modules
        gc.disable()
        try:
            if hide_pandas:
                sys.modules["pandas"] = None  # type: ignore[assignment]
            import_module(name)
        finally:
            if hide_pandas:
                del sys.modules["pandas"]
            gc.freeze()
            gc.enable()
    return import_module(name)
