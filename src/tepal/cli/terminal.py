"""Printing. Users' text may hold escape codes, which a terminal would obey."""

import re
import sys

from tepal.wording import printable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_result(text: str) -> None:
    """A file or a pipe gets it unchanged."""
    print(_CONTROL.sub(" ", text) if sys.stdout.isatty() else text, end="")
