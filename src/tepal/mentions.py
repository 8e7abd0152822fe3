"""How a message names an option: as a flag in the terminal, and as a keyword in Python.

A message holds the marks that `option` gives, and `spell` replaces them on the way out. So one
saved finding can be shown in either place.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Style = Callable[[str, str | None], str]  # from an option's name and value to its spelling

# Unicode reserves these for annotations, and `wording.quoted` strips them from users' text.
_START, _VALUE, _END = "\ufff9", "\ufffa", "\ufffb"
_MENTION = re.compile(f"{_START}(\\w+)(?:{_VALUE}([^{_END}]*))?{_END}")


def option(name: str, value: str | bool | None = None) -> str:
    """A mention of an option for a message. Give True for a switch."""
    return _START + name + ("" if value is None else f"{_VALUE}{value}") + _END


def as_flag(name: str, value: str | None = None) -> str:
    flag = "--" + name.replace("_", "-")
    if value is None or value == "True":
        return flag
    return f"{flag}={value}" if value.lstrip("-").isdecimal() else f"{flag} {value}"


def as_keyword(name: str, value: str | None = None) -> str:
    if value is None:
        return f"`{name}`"
    return f"`{name}=True`" if value == "True" else f'`{name}="{value}"`'


_style: ContextVar[Style] = ContextVar("style", default=as_keyword)


@contextmanager
def spelling(style: Style) -> Iterator[None]:
    """Set the style of the messages made in this block."""
    token = _style.set(style)
    try:
        yield
    finally:
        _style.reset(token)


def spell(message: str, style: Style | None = None) -> str:
    chosen = style or _style.get()
    return _MENTION.sub(lambda mention: chosen(mention[1], mention[2]), message)
