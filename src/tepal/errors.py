"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 40


class InputError(ValueError):
    """A fault in the input or the options. Its message names the cause and the remedy."""


class RunError(RuntimeError):
    """Sound input, but the work could not be finished."""


def unknown(kind: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that is not among the valid ones."""
    choices = [str(choice) for choice in valid]
    near = get_close_matches(str(name), choices[:2000], n=1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    more = f" and {len(choices) - _MOST_LISTED} more" if len(choices) > _MOST_LISTED else ""
    listed = ", ".join(choices[:_MOST_LISTED]) or "(none)"
    return InputError(f"Unknown {kind} '{name}'.{hint} Choose from: {listed}{more}.")
