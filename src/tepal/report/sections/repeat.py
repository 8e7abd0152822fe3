"""How to repeat the run, and how to use its model."""

import platform
import shlex
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import tepal
from tepal.report.blocks import Block, Section, Text
from tepal.run.origin import Origin
from tepal.run.result import Exploration, Run
from tepal.studies.spec import TABLE_KEYS

_LIBRARIES = ("numpy", "scikit-learn", "lightgbm", "jax", "onnxruntime")
_OPTIONS = {
    *("target", "drop", "keep", "missing", "sheet", "encoding", "models", "metric", "positive"),
    *("weight", "group", "time", "folds", "holdout", "test", "outliers", "pick", "seed", "effort"),
    *("time_limit", "decimal", "dates"),
}


def _file_name(origin: Origin) -> str:
    return origin.built_in or (origin.path.name if origin.path else "TABLE")


def _command(run: Exploration) -> str | None:
    """None if only a study file can say what was done."""
    given: dict[str, Any] = run.study.model_dump(exclude_defaults=True, include=TABLE_KEYS)
    given |= run.spec.model_dump(exclude_defaults=True, exclude={"models", "ensembles"})
    if models := run.spec.models:
        if not run.spec.ensembles or any(each.model_fields_set != {"family"} for each in models):
            return None
        given["models"] = ",".join(each.family for each in models)
    if isinstance(run, Run) and run.test:
        given["test"] = _file_name(run.test)
    if set(given) - _OPTIONS or isinstance(given.get("folds"), list) or len(run.study.runs) > 1:
        return None
    words = ["tepal", "compare" if isinstance(run, Run) else "explore", _file_name(run.origin)]
    for name, value in given.items():
        for each in value if isinstance(value, list) else [value]:
            words += ["--" + name.replace("_", "-"), str(each)]
    return shlex.join(words)


def _versions(trained: bool) -> str:
    found = [f"tepal {tepal.__version__}", f"Python {platform.python_version()}"]
    for name in _LIBRARIES if trained else ():
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    return ", ".join(found)


def repeat_section(run: Exploration) -> Section:
    trained, command = isinstance(run, Run), _command(run)
    commands = [("From this report's folder", "tepal study study.toml")] * trained
    commands += [("From the table's folder", command)] if command else []
    facts = [
        ("Seed", str(run.spec.seed)),
        ("Table SHA-256", run.dataset.sha256),
        ("Versions", _versions(trained)),
    ]
    uses = [
        ("Predict new rows", "tepal predict model.tepal new_rows.csv"),
        ("Serve an API and a web page", "tepal serve model.tepal"),
        ("In Python", 'tepal.load("model.tepal").predict(rows)'),
    ]
    blocks: list[Block] = [Text("Run it again", commands=commands, width="half")]
    if trained:
        blocks.append(Text("Use the model", commands=uses, width="half"))
    elif command:
        onward = [("Tune and compare classifiers", command.replace("explore", "compare", 1))]
        blocks.append(Text("Next", commands=onward, width="half"))
    return Section("repeat", "Repeat it", "", [*blocks, Text(facts=facts)])
