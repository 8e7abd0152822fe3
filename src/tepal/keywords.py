"""From Python keywords, in all the forms that they may take, to a `Study`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from tepal.decision.costs import plain_costs
from tepal.errors import InputError
from tepal.families import BASELINE
from tepal.mentions import option
from tepal.options import OWN_ESTIMATOR, TABLE_KEYS, RunOptions, Study, parse_study

# The test table may be a frame, so it goes to the run beside the study.
_KEYS = {each.name for each in fields(RunOptions)} - {"test"} | {*TABLE_KEYS}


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
    entry = {"family": OWN_ESTIMATOR, "name": name, "settings": {"estimator": estimator}}
    grids = [grid] if isinstance(grid, dict) else grid or []
    for key in (key for each in grids for key in each if key not in estimator.get_params()):
        raise InputError(
            f"{kind} has no setting {key!r}. Choose from: {', '.join(estimator.get_params())}."
        )
    listed = [{key: list(values) for key, values in each.items()} for each in grids]
    return entry | ({"grid": listed} if listed else {})


def study_of(keywords: Mapping[str, Any]) -> Study:
    """Keywords that are no options are ignored, and None stands for the default."""
    options = {
        it: _native(value) for it, value in keywords.items() if it in _KEYS and value is not None
    }
    for name in {"drop", "keep", "missing", "type"} & set(options):
        if not isinstance(given := options[name], dict):
            options[name] = [given] if isinstance(given, str | int | float) else list(given)
    if "cost" in options:
        options["cost"] = plain_costs(options["cost"])
    if isinstance(folds := options.get("folds"), str) and folds.lstrip("-").isdecimal():
        options["folds"] = int(folds)
    if (models := options.pop("models", None)) is not None:
        models = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
        taken: list[str] = []
        entries = [_model_entry(model, taken) for model in models if model not in ("", BASELINE)]
        if not entries:
            raise InputError(f"{option('models')} names no family. `tepal models` lists them.")
        unique = [entry for index, entry in enumerate(entries) if entry not in entries[:index]]
        options = {"ensembles": True} | options | {"models": unique}
    table = {name: options.pop(name) for name in TABLE_KEYS if name in options}
    return parse_study(table | {"runs": [options]}, as_options=True)
