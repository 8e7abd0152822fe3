"""The errors and the warning that users see."""

import os
import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from tepal.mentions import spell
from tepal.wording import printable

_MOST_LISTED = 40
_PACKAGE = f"{Path(__file__).parent}{os.sep}"


class _SpelledError(Exception):
    def __init__(self, message: str) -> None:
        super().__init__(printable(spell(message)))


class InputError(_SpelledError, ValueError):
    """A fault in the input or the options. Its message names the cause and the remedy."""


class RunError(_SpelledError, RuntimeError):
    """Sound input, but the work could not be finished."""


class LibraryError(RunError):
    """A library cannot be loaded on this machine. Its message gives the remedy."""


class Cancelled(BaseException):
    """The run's `cancel` event was set. Like `KeyboardInterrupt`, it is not an error."""


class TepalWarning(UserWarning):
    """A serious finding: a score or a prediction may not mean what it seems to."""


def is_debugging() -> bool:
    """Whether a fault in tepal should be raised instead of reported."""
    return bool(os.environ.get("TEPAL_DEBUG"))


def warn(message: str) -> None:
    """Raise a `TepalWarning` at the first line outside tepal."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(spell(message)), TepalWarning, stacklevel=level)


def unknown(kind: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that is not among the valid ones."""
    choices = [str(choice) for choice in valid]
    near = get_close_matches(str(name), choices[:2000], n=1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    more = f" and {len(choices) - _MOST_LISTED} more" if len(choices) > _MOST_LISTED else ""
    listed = ", ".join(choices[:_MOST_LISTED]) or "(none)"
    return InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {listed}{more}.")
