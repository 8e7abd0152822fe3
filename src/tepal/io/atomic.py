"""Replace a file only once the new one is whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from tepal.errors import InputError, RunError

_DRAFT = re.compile(r"\.tepal-(\d+)-[0-9a-f]+\.part")


def new_draft(folder: Path) -> Path:
    """A name for work in progress there. Drafts of processes that have died are cleared first."""
    for stale in folder.glob(".tepal-*.part"):
        import psutil

        if (found := _DRAFT.fullmatch(stale.name)) and not psutil.pid_exists(int(found[1])):
            with suppress(OSError):
                shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
    return folder / f".tepal-{os.getpid()}-{secrets.token_hex(6)}.part"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the path in whatever the system has against it, such as a full disk."""
    try:
        yield
    except OSError as error:
        remedy = "Close it in any program that has it open, or choose another place."
        remedy = (
            remedy if isinstance(error, PermissionError) else "Make room, or choose another place."
        )
        cause = os.strerror(error.errno) if error.errno else error
        raise RunError(f"{path} could not be written: {cause}. {remedy}") from error


def keep_mode(old: Path, new: Path) -> None:
    """A file that was private stays so."""
    with suppress(OSError):  # there is none, or this disk has no modes
        shutil.copymode(old, new)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    real = Path(os.path.realpath(path))
    if real.exists() and not real.is_file():  # a device or a pipe is written to, and never replaced
        with writing(path), real.open("wb") as file:
            yield file
        return
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        draft = new_draft(real.parent)
        file = draft.open("xb")
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another folder."
        ) from error
    try:
        with writing(path):
            with file:
                keep_mode(real, draft)
                yield file
            draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
