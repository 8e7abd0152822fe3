"""Write a run's files."""

import json
from pathlib import Path
from typing import Any

import tomli_w

from tepal.model.archive import FILE_NAME, pack
from tepal.run import tables
from tepal.run.folder import RESULT, check_folder, earlier_files, new_folder, staged
from tepal.run.origin import Origin
from tepal.run.result import Exploration, Run

EXPLORATION_FILES = ("report.html", RESULT)
RUN_FILES = (
    *EXPLORATION_FILES,
    FILE_NAME,
    "leaderboard.csv",
    "candidates.csv",
    "out_of_fold.csv",
    "study.toml",
)


def _origins(run: Run) -> dict[str, Origin]:
    """Every table that the study names, under the stem that a copy of it would get."""
    tests = {f"test-{n}": each.test for n, each in enumerate((run, *run.others), 1) if each.test}
    return {"table": run.origin, **tests}


def _study_text(run: Run, folder: Path) -> str:
    study: dict[str, Any] = {"format": run.study.format}
    study |= run.study.model_dump(exclude_defaults=True, exclude={"runs"})
    study |= {"data": run.origin.reference(folder, "table"), "sha256": run.dataset.sha256}
    study["runs"], note = [], ""
    for number, each in enumerate((run, *run.others), 1):
        own = [model for model in each.spec.models if model.family == "estimator"]
        spec = each.spec.model_copy(
            update={"models": [m for m in each.spec.models if m not in own]}
        )
        entries = spec.model_dump(exclude_defaults=True) | {"seed": spec.seed}
        if own and entries.get("pick") in [model.label for model in own]:
            del entries["pick"]
        if each.test:
            entries["test"] = each.test.reference(folder, f"test-{number}")
        study["runs"].append(entries)
        if own:
            note = (
                "# A study file holds no code, so the estimators passed from Python are left out.\n"
            )
    return note + tomli_w.dumps(study, multiline_strings=True)


def _write_run(run: Run, draft: Path, folder: Path) -> None:
    (draft / FILE_NAME).write_bytes(pack(run.model.archive))
    tables.write_csv(tables.leaderboard(run), draft / "leaderboard.csv")
    tables.write_csv(tables.candidates(run), draft / "candidates.csv")
    tables.write_csv(tables.out_of_fold(run), draft / "out_of_fold.csv")
    (draft / "study.toml").write_text(_study_text(run, folder), encoding="utf-8")


def save(run: Exploration, folder: Path | None, *, overwrite: bool) -> Path:
    from tepal.report import render_report

    report = render_report(run)
    is_new = folder is None or not folder.exists()
    folder = folder or new_folder(run.dataset.name)
    origins = _origins(run) if isinstance(run, Run) else {}
    copies = {
        name: each for stem, each in origins.items() if (name := each.copy_name(folder, stem))
    }
    names = [*(RUN_FILES if isinstance(run, Run) else EXPLORATION_FILES), *copies]
    check_folder(folder, names, overwrite)
    # A copy of the table that an earlier run left here stays, if this run read it.
    read = {each.path.resolve() for each in (run.origin, *origins.values()) if each.path}
    names += [
        name
        for name in earlier_files(folder)
        if (folder / name).resolve() in read and name not in names
    ]
    with staged(folder, names, is_new=is_new) as draft:
        (draft / "report.html").write_text(report, encoding="utf-8")
        if isinstance(run, Run):
            _write_run(run, draft, folder)
        for name, origin in copies.items():
            origin.copy_to(draft / name)
        result = json.dumps(
            run.to_json() | {"files": names}, ensure_ascii=False, indent=2, allow_nan=False
        )
        (draft / RESULT).write_text(result + "\n", encoding="utf-8")
    return folder
