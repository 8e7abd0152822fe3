"""How a message names an option: as a flag in the terminal, and as a keyword in Python.

A message holds the marks that `option` gives, and `spell` replaces them on the way out. So one
saved finding can be shown in either place.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# From an option's name and value to its spelling; None if the reader has no way to set it.
Style = Callable[[str, str | None], str | None]

# Unicode reserves these for annotations, and `wording.quoted` strips them from users' text.
_START, _VALUE, _END = "\ufff9", "\ufffa", "\ufffb"
_MENTION = re.compile(f"{_START}(\\w+)(?:{_VALUE}([^{_END}]*))?{_END}")
_SENTENCE_END = re.compile(r"(?<=\.) ")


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


def unsaid(name: str, value: str | None = None) -> None:
    """The style for a reader who can set nothing."""


def _can_say(clause: str, style: Style) -> bool:
    return all(style(each[1], each[2]) for each in _MENTION.finditer(clause))


def spell(message: str, style: Style | None = None) -> str:
    """A clause that advises what the reader cannot set is left out, unless it is the first."""
    if _START not in message:
        return message
    chosen = style or _style.get()
    sentences: list[str] = []
    for sentence in _SENTENCE_END.split(message):
        first, *rest = sentence.removesuffix(".").split("; ")
        if not sentences or _can_say(first, chosen):
            clauses = [first, *(each for each in rest if _can_say(each, chosen))]
            sentences.append("; ".join(clauses) + "." * sentence.endswith("."))
    text = " ".join(sentences)
    return _MENTION.sub(lambda it: chosen(it[1], it[2]) or it[1].replace("_", " "), text)
