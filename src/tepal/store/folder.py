"""Replace a run's files all at once, and never touch anything else in the folder."""

import json
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from tepal.errors import InputError, RunError
from tepal.io.atomic import keep_mode, new_draft, writing
from tepal.mentions import option
from tepal.model.archive import FILE_NAME

RUNS = Path("tepal-runs")
RESULT = "result.json"


def earlier_files(folder: Path) -> list[str]:
    """What an earlier run says that it wrote here."""
    try:
        listed = json.loads((folder / RESULT).read_text(encoding="utf-8"))["files"]
        present = {path.name for path in folder.iterdir()}
        return [name for name in listed if name in present]
    except OSError, ValueError, KeyError, TypeError:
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
    if FILE_NAME in earlier and FILE_NAME not in names:
        raise InputError(
            f"{folder} holds a model, which exploring would delete. Give another {option('out')}."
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


def new_folder(parent: Path, table: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "_", table).strip("._-")[:80] or "table"
    for number in count(1):
        try:
            (parent / f"{stem}-{number}").mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return parent / f"{stem}-{number}"


def _lock(folder: Path) -> int:
    """A descriptor whose closing frees the folder. It leaves nothing behind, even on a kill."""
    busy = InputError(f"Another run is writing to {folder}. Wait, or give another {option('out')}.")
    if sys.platform == "win32":
        try:
            return os.open(folder / ".tepal-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise busy from None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise busy from None
    except OSError:
        pass  # a network disk without locks; the folder is checked again before it is written
    return descriptor


@contextmanager
def claimed(
    folder: Path | None, table: str, names: Collection[str], overwrite: bool
) -> Iterator[Path]:
    """A folder that no other run can write for the time being; by default a new one."""
    wanted = (folder or RUNS).absolute()
    made = [each for each in (wanted, *wanted.parents) if not each.exists()]
    check_folder(folder or RUNS, names if folder else (), overwrite or not folder)
    with writing(folder or RUNS):
        if folder is None:
            folder = new_folder(RUNS, table)
            made.insert(0, folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = _lock(folder)
    try:
        check_folder(folder, names, overwrite)  # another run may have finished meanwhile
        yield folder
    finally:
        os.close(lock)
        for each in made:
            with suppress(OSError):  # unless it is empty
                each.rmdir()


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


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none: Windows refuses to move a file that Excel has open."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            with writing(min(source, target, key=lambda it: len(it.parts))):
                source.replace(target)
            done.append((source, target))
    except RunError:
        for source, target in reversed(done):
            target.replace(source)
        raise


@contextmanager
def staged(folder: Path, kept: Collection[str]) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are whole.

    What the earlier run wrote is removed, unless it is in `kept`.
    """
    draft = new_draft(folder)
    old, new = draft / "old", draft / "new"
    try:
        with writing(folder):
            for each in (old, new):
                each.mkdir(parents=True)  # `mkdtemp` would pass on its owner-only access
            yield new
        names = sorted((path.name for path in new.iterdir()), key=RESULT.__eq__)
        for name in names:
            keep_mode(folder / name, new / name)
        going = {*earlier_files(folder)} - {*kept} | {it for it in names if (folder / it).exists()}
        with _uninterrupted():
            out = [(folder / name, old / name) for name in sorted(going, key=RESULT.__eq__)]
            _move_all(out + [(new / name, folder / name) for name in names])
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_replaceable(
    path: Path, sources: Iterable[Path], *, is_allowed: Callable[[], bool]
) -> None:
    """For a command's output. Neither its input nor a run's own files are ever replaced."""
    if not path.is_file():
        return
    if any(each.exists() and path.samefile(each) for each in sources):
        raise InputError(f"Writing {path} would replace the input. Give another name.")
    real = path.resolve()
    if real.suffix == ".tepal" or real.name.lower() in earlier_files(real.parent):
        raise InputError(f"Writing {path} would replace a file of a run. Give another name.")
    if not is_allowed():
        raise InputError(
            f"{path} exists, and is not an earlier output of this command. Add "
            f"{option('overwrite', True)} to replace it, or give another name."
        )
