"""Replace a file only once the new one is whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tepal.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".tepal-{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be written there: {error.strerror}. Choose another folder."
        ) from error
    try:
        with file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
