"""Run a study file."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from tepal.api import Folder, conditions_of, run_study
from tepal.events import Event
from tepal.run import Run
from tepal.studies.files import find_study, read_study


def study(
    name: Folder,
    *,
    out: Folder | Literal[True] | None = None,
    overwrite: bool = False,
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
    out, overwrite, jobs, scheduler, diagnostics, progress, on_event, cancel, started : optional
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
        out, overwrite, jobs, scheduler, diagnostics, progress, on_event, cancel, started
    )
    return run_study(read_study(path), conditions, path.parent)
