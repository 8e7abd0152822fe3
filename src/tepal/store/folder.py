"""Replace a run's files all at once, and never touch anything else in the folder."""

import json
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tepal.errors import InputError
from tepal.mentions import option

RUNS = Path("tepal-runs")
RESULT = "result.json"


def earlier_files(folder: Path) -> list[str]:
    """What an earlier run says that it wrote here."""
    try:
        listed = json.loads((folder / RESULT).read_text(encoding="utf-8"))["files"]
        present = {path.name for path in folder.iterdir()}
        return [name for name in listed if name in present]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def check_folder(folder: Path, names: Collection[str], overwrite: bool) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(
            f"{option('out')} cannot be {folder}, as {nearest.name} is a file. Give a folder."
        )
    earlier = earlier_files(folder)
    if earlier and not overwrite:
        raise InputError(
            f"{folder} holds an earlier run. Add {option('overwrite', True)} to replace it, or "
            f"give another {option('out')}."
        )
    for name in names:
        if (folder / name).exists() and name not in earlier:
            raise InputError(
                f"{folder} holds a {name} that tepal did not write, so it will not be replaced. "
                f"Move it, or give another {option('out')}."
            )
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Give another {option('out')}."
        ) from error


def new_folder(table: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "_", table).strip("._-")[:80] or "table"
    for number in count(1):
        try:
            (RUNS / f"{stem}-{number}").mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return RUNS / f"{stem}-{number}"


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(stop, lambda number, _: caught.append(number)) for stop in stops]
    try:
        yield
    finally:
        for stop, handler in zip(stops, before, strict=True):
            signal.signal(stop, handler)
        for number in caught:
            signal.raise_signal(number)


@contextmanager
def staged(folder: Path, kept: Collection[str], *, is_new: bool) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are whole.

    What the earlier run wrote is removed, unless it is in `kept`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".tepal-", dir=folder))
    try:
        yield draft
        with _uninterrupted():
            names = sorted((path.name for path in draft.iterdir()), key=RESULT.__eq__)
            for name in set(earlier_files(folder)) - set(kept):
                (folder / name).unlink()
            for name in names:
                (draft / name).replace(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
