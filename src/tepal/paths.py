"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. pathlib's own raises on a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
