"""Run a study file."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from tepal.api import Folder, conditions_of, run_study
from tepal.events import Event
from tepal.run import Run
from tepal.studies.files import find_study, read_study


def study(
    name: Folder,
    *,
    data: Any = None,
    test: Any = None,
    out: Folder | Literal[True] | None = None,
    overwrite: bool = False,
    copy_table: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    diagnostics: bool = True,
    progress: Callable[[str, float], object] | None = None,
    on_event: Callable[[Event], object] | None = None,
    cancel: threading.Event | None = None,
    started: float | None = None,
) -> Run:
    """Run a built-in study, or a study file such as the one that every run writes.

    Parameters
    ----------
    name : str or path
        A built-in study's name, a study file, or the folder that holds a `study.toml`.
    data, test : path or frame, optional
        Stand in for the study's own tables, if those have moved or came from frames.
    out, overwrite, copy_table, jobs, scheduler : optional
        As for `compare`.
    diagnostics, progress, on_event, cancel, started : optional
        As for `compare`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import tepal
    >>> tepal.study("nearest-neighbours").figures["errors_k50"]["value"]
    17
    """
    path = find_study(Path(name))
    conditions = conditions_of(
        out,
        overwrite,
        copy_table,
        jobs,
        scheduler,
        diagnostics,
        progress,
        on_event,
        cancel,
        started,
    )
    return run_study(read_study(path), conditions, path.parent, data, test)
