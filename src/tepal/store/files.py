"""Write a run's files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from tepal.model.archive import FILE_NAME, Archive, pack
from tepal.options import OWN_ESTIMATOR, Study, given
from tepal.record.record import Record
from tepal.store.copies import write_copies
from tepal.store.folder import RESULT, check_folder, claimed, earlier_files, staged
from tepal.store.origin import UNSAVED, Origins
from tepal.store.record_file import RECORD, write_record
from tepal.store.result import result_json
from tepal.store.tables import TABLE_FILES, write_tables

REPORT, STUDY, CARD = "report.html", "study.toml", "model.md"
EXPLORATION_FILES = (REPORT, RESULT, RECORD)
RUN_FILES = (*EXPLORATION_FILES, FILE_NAME, *TABLE_FILES, STUDY, CARD)
_UNSAVED_NOTE = "# The table came from a frame or a pipe. Give it with `tepal study --data`.\n"
_NO_CODE_NOTE = "# A study file holds no code, so the estimators passed from Python are left out.\n"


@dataclass(frozen=True)
class Destination:
    folder: Path | None  # None for a new one under `tepal-runs`
    overwrite: bool = False
    copies_tables: bool = False

    @contextmanager
    def claimed(self, table: str, names: Sequence[str]) -> Iterator[Destination]:
        with claimed(self.folder, table, names, self.overwrite) as folder:
            yield replace(self, folder=folder)


def _study_text(study: Study, sha256: str) -> str:
    note, runs = _UNSAVED_NOTE * (study.data == UNSAVED), []
    for run in study.runs:
        if own := [model for model in run.models if model.family == OWN_ESTIMATOR]:
            note += _NO_CODE_NOTE
            pick = None if run.pick in [model.label for model in own] else run.pick
            run = replace(run, models=[it for it in run.models if it not in own], pick=pick)
        runs.append(given(run) | {"seed": run.seed})
    entries = {"format": study.format} | given(study)
    entries |= {"data": study.data, "sha256": sha256, "runs": runs}
    return note + tomli_w.dumps(entries, multiline_strings=True)


def _write_result(result: dict[str, Any], names: list[str], draft: Path) -> None:
    text = json.dumps(result | {"files": names}, ensure_ascii=False, indent=2, allow_nan=False)
    (draft / RESULT).write_text(text + "\n", encoding="utf-8")


def _located(record: Record, origins: Origins, destination: Destination) -> Record:
    assert destination.folder
    study = origins.located(record.study, destination.folder, are_copied=destination.copies_tables)
    return replace(record, study=study)


def write_run(
    destination: Destination,
    record: Record,
    origins: Origins,
    model: Archive | None,
    pages: Mapping[str, str],
) -> Path:
    """Replace any earlier run in a claimed folder, once all is whole.

    `pages` is text by file name. The report may come later.
    """
    folder = destination.folder
    assert folder
    copies = list(origins.by_copy_name) if destination.copies_tables else []
    names = [*(RUN_FILES if model else EXPLORATION_FILES), *copies]
    check_folder(folder, names, destination.overwrite)
    # A copy of the table that an earlier run left here stays, if this run read it.
    read = {each.path.resolve() for each in origins.by_copy_name.values() if each.path}
    names += [
        it for it in earlier_files(folder) if (folder / it).resolve() in read and it not in names
    ]
    if REPORT not in pages:
        names.remove(REPORT)
    with staged(folder, names) as draft:
        if model and copies:
            write_copies(record, origins, model.manifest.schema, draft)
        record = _located(record, origins, destination)
        write_record(record, draft / RECORD)
        for name, text in pages.items():
            (draft / name).write_text(text, encoding="utf-8")
        if model:
            (draft / FILE_NAME).write_bytes(pack(model))
            write_tables(record.comparisons[0], draft)
            (draft / STUDY).write_text(_study_text(record.study, record.table.sha256), "utf-8")
        _write_result(result_json(record), names, draft)
    return folder


def update_record(destination: Destination, record: Record, origins: Origins) -> None:
    """In a folder that `write_run` has filled."""
    assert destination.folder
    names, record = earlier_files(destination.folder), _located(record, origins, destination)
    with staged(destination.folder, names) as draft:
        write_record(record, draft / RECORD)
        _write_result(result_json(record), names, draft)


def write_report(folder: Path, report: str) -> Path:
    """In a folder that `write_run` has filled."""
    names = earlier_files(folder)
    with staged(folder, names) as draft:
        (draft / REPORT).write_text(report, encoding="utf-8")
        if names and REPORT not in names:
            _write_result(json.loads((folder / RESULT).read_text("utf-8")), [REPORT, *names], draft)
    return folder / REPORT
