"""From a table of measurements to a classifier you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tepal.errors import Cancelled, InputError, RunError, TepalWarning
from tepal.version import __version__ as __version__

if TYPE_CHECKING:
    from tepal.api import compare, explore
    from tepal.classifier import TepalClassifier
    from tepal.events import ModelSaved, Progress, Stage
    from tepal.model.predictor import Model, load
    from tepal.run import Exploration, Run, load_run
    from tepal.studies.study import study

__all__ = [
    "Cancelled",
    "Exploration",
    "InputError",
    "Model",
    "ModelSaved",
    "Progress",
    "Run",
    "RunError",
    "Stage",
    "TepalClassifier",
    "TepalWarning",
    "compare",
    "explore",
    "load",
    "load_run",
    "study",
]

# Imported on first use, so that `--help` and prediction never pay for training libraries.
_HOMES = {
    "api": ("compare", "explore"),
    "classifier": ("TepalClassifier",),
    "events": ("ModelSaved", "Progress", "Stage"),
    "model.predictor": ("Model", "load"),
    "run": ("Exploration", "Run", "load_run"),
    "studies.study": ("study",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"tepal.{home}"), name)
    raise AttributeError(f"module 'tepal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
