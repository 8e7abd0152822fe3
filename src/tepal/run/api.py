"""The Python interface, which the commands call."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tepal.errors import InputError
from tepal.run.engine import Conditions, carry_out, explore_table, origin_of
from tepal.run.files import EXPLORATION_FILES, RUN_FILES
from tepal.run.folder import check_folder
from tepal.run.result import Exploration, Run
from tepal.search.contest import Progress, silent
from tepal.search.processes import MOST_WORKERS, core_count
from tepal.studies.files import find_study, read_study
from tepal.studies.spec import TABLE_KEYS, Study, parse_study

Folder = str | os.PathLike[str]
Names = str | Sequence[str | int]


def _native(value: Any) -> Any:
    """With NumPy's numbers and arrays as Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {name: _native(each) for name, each in value.items()}
    return list(map(_native, value)) if isinstance(value, list | range) else value


def _model_entry(model: Any, taken: list[str]) -> dict[str, Any]:
    """From a family's name, a study file's table, an estimator, or an (estimator, grid) pair."""
    if isinstance(model, str | dict):
        return (
            {"family": model.strip().lower().replace("-", "_")} if isinstance(model, str) else model
        )
    parts = list(model) if isinstance(model, tuple) else [model]
    name = parts.pop(0) if parts and isinstance(parts[0], str) else None
    estimator, grid = parts[0] if parts else model, parts[1] if len(parts) > 1 else None
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"`models` cannot hold {model!r}. Give a family's name, an estimator such as "
            "`SVC()` (an instance, not the class), or an `(estimator, grid)` pair."
        )
    kind = type(estimator).__name__
    name = name or (f"{kind}_{taken.count(kind) + 1}" if kind in taken else kind)
    taken.append(kind)
    entry = {"family": "estimator", "name": name, "settings": {"estimator": estimator}}
    grids = [grid] if isinstance(grid, dict) else grid or []
    for key in (key for each in grids for key in each if key not in estimator.get_params()):
        raise InputError(
            f"{kind} has no setting {key!r}. Choose from: {', '.join(estimator.get_params())}."
        )
    listed = [{key: list(values) for key, values in each.items()} for each in grids]
    return entry | ({"grid": listed} if listed else {})


def _study_of(options: dict[str, Any]) -> Study:
    options = {name: _native(value) for name, value in options.items() if value is not None}
    for name in {"drop", "keep", "missing"} & set(options):
        options[name] = (
            [options[name]] if isinstance(options[name], str | int) else list(options[name])
        )
    if isinstance(folds := options.get("folds"), str) and folds.lstrip("-").isdecimal():
        options["folds"] = int(folds)
    if (models := options.pop("models", None)) is not None:
        models = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
        taken: list[str] = []
        entries = [_model_entry(model, taken) for model in models if model not in ("", "baseline")]
        if not entries:
            raise InputError("--models names no family. `tepal models` lists them.")
        unique = [entry for index, entry in enumerate(entries) if entry not in entries[:index]]
        options = {"ensembles": True} | options | {"models": unique}
    table = {name: options.pop(name) for name in TABLE_KEYS if name in options}
    return parse_study(table | {"runs": [options]}, as_options=True)


def _worker_count(jobs: int | None) -> int | None:
    if jobs is not None and not (jobs == -1 or 1 <= jobs <= MOST_WORKERS):
        raise InputError(
            f"--jobs cannot be {jobs}. Give 1 to {MOST_WORKERS}, or -1 for every core."
        )
    return core_count() if jobs == -1 else jobs


def _carry_out(study: Study, conditions: Conditions, out: Folder | None, overwrite: bool) -> Run:
    if out is not None:
        check_folder(Path(out), RUN_FILES, overwrite)
    run = carry_out(study, conditions)
    if out is not None:
        conditions.progress("Writing the report", 0.9)
        run.save(out, overwrite=overwrite)
    return run


def compare(
    data: Any = "iris",
    target: str | int | None = None,
    *,
    models: str | Sequence[Any] | None = None,
    test: Any = None,
    out: Folder | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    started: float | None = None,
    **options: Any,
) -> Run:
    """Tune and compare classifiers on a table, and estimate how the best will do on new rows.

    `data` and `test` are paths or frames. `options` are those of `tepal compare`, such as
    `metric="f1"` or `time_limit=60`, and the keys of a study's run. Nothing is written unless
    `out` is given. `progress` is called with a stage and the share of it that is done. `started`
    is the `time.monotonic()` from which `time_limit` counts.

    >>> run = compare(models=["lda", "knn"])
    >>> run.expected["accuracy"]["value"] > 0.9
    True
    """
    conditions = Conditions(
        started=started or time.monotonic(),
        jobs=_worker_count(jobs),
        scheduler=scheduler,
        progress=progress,
        data=data,
        test=test,
    )
    return _carry_out(
        _study_of(options | {"target": target, "models": models}), conditions, out, overwrite
    )


def explore(
    data: Any = "iris",
    target: str | int | None = None,
    *,
    out: Folder | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Exploration:
    """Read and check a table, and train nothing. `options` are those of `tepal explore`."""
    described, conditions = (
        _study_of(options | {"target": target}),
        Conditions(time.monotonic(), data=data),
    )
    if out is not None:
        check_folder(Path(out), EXPLORATION_FILES, overwrite)
    table = explore_table(described, described.runs[0], origin_of(described, conditions))
    if out is not None:
        table.save(out, overwrite=overwrite)
    return table


def study(
    name: Folder,
    *,
    out: Folder | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    started: float | None = None,
) -> Run:
    """Run a built-in study by its name, or a study file such as the one that every run writes."""
    path = find_study(Path(name))
    conditions = Conditions(
        started or time.monotonic(), path.parent, _worker_count(jobs), scheduler, progress
    )
    return _carry_out(read_study(path), conditions, out, overwrite)
