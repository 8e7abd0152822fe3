"""From a table of measurements to a classifier you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tepal.errors import InputError

if TYPE_CHECKING:
    from tepal.classifier import TepalClassifier
    from tepal.model.predictor import Model, load
    from tepal.run.api import compare, explore, study
    from tepal.run.result import Run

__version__ = "0.2.0"
__all__ = ["InputError", "Model", "Run", "TepalClassifier", "compare", "explore", "load", "study"]

# Imported on first use, so that `--help` and prediction never pay for training libraries.
_HOMES = {
    "Model": "model.predictor",
    "Run": "run.result",
    "TepalClassifier": "classifier",
    "compare": "run.api",
    "explore": "run.api",
    "load": "model.predictor",
    "study": "run.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tepal' has no attribute {name!r}")
    return getattr(import_module(f"tepal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
