"""Find the user's picture of each class."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tepal.errors import InputError
from tepal.wording import listed, quoted

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".svg": "image/svg+xml",
}


def find_pictures(folder: Path, classes: Sequence[str]) -> dict[int, Path]:
    """By the index of the class. A label is only ever compared with names, never made a path."""
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Give --pictures a folder of images.")
    files = [it for it in sorted(folder.iterdir()) if it.suffix.lower() in MEDIA_TYPES]
    exact = {file.stem: file for file in files if file.is_file()}
    loose = {_loosely(stem): file for stem, file in exact.items() if stem not in classes}
    namesakes = Counter(map(_loosely, classes))
    pictures = {}
    for at, label in enumerate(classes):
        key = _loosely(label)
        if file := exact.get(label) or (loose.get(key) if namesakes[key] == 1 else None):
            pictures[at] = file
    if not pictures:
        raise InputError(
            f"{folder} has no picture of any class. Name each for its class, as in "
            f"{quoted(classes[0] + '.png')}. The kinds are {listed(MEDIA_TYPES)}."
        )
    return pictures


def _loosely(name: str) -> str:
    """Without case, spacing, or the marks that a file's name cannot hold."""
    return re.sub(r"[\W_]", "", name).casefold() or name
