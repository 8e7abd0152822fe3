"""Small pieces of the sentences in findings, notes and errors."""

import re
import shlex
import sys
from collections.abc import Iterable

_LONGEST_SHOWN = 60


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Without the control characters that a terminal obeys."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str) -> str:
    """The user's text, cut short and `printable`."""
    return f"'{printable(shortened(text, _LONGEST_SHOWN))}'"


def shell_word(text: str) -> str:
    """Quoted, if need be, as this platform's shells want: cmd and PowerShell, or sh."""
    if sys.platform != "win32":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w./\\:=-]+", text) else '"' + text.replace('"', '""') + '"'


def listed(parts: Iterable[str], most: int = 6) -> str:
    shown = list(parts)
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def named(texts: Iterable[str], most: int = 6) -> str:
    return listed(map(quoted, texts), most)
