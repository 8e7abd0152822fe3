"""The runs in the app's folder, whoever made them."""

import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from tepal.app.jobs import Job, read_json
from tepal.decision.curves import threshold_curve
from tepal.errors import InputError
from tepal.io.atomic import writing
from tepal.model.archive import FILE_NAME
from tepal.report.sections.decision import slider_data
from tepal.report.sections.repeat import command_of
from tepal.report.sections.verdict import answer_of
from tepal.report.summary import table_sentence
from tepal.store.files import STUDY
from tepal.store.folder import RESULT, earlier_files
from tepal.store.record_file import RECORD, read_record
from tepal.wording import quoted, shell_word

State = Literal["running", "finished", "cancelled", "failed", "stopped"]
_LISTED = ("rows", "target", "features", "validation", "winner", "positive", "expected", "decision")


@dataclass(frozen=True)
class SavedRun:
    folder: Path

    @property
    def job(self) -> Job:
        return Job(self.folder)

    @property
    def files(self) -> list[str]:
        return earlier_files(self.folder)

    @property
    def state(self) -> State:
        """One that was stopped after its model was saved is as good as finished."""
        if self.job.process:
            return "running"
        if self.files:
            return "finished"
        if "fault" in self.job.progress:
            return "failed"
        return "cancelled" if self.job.request.get("cancelled") else "stopped"

    def summary(self) -> dict[str, Any]:
        """From `result.json`, which every version has written."""
        result = read_json(self.folder / RESULT)
        return {
            "name": self.folder.name,
            "state": self.state,
            "changed": (self.folder / RESULT if result else self.folder).stat().st_mtime,
            "has_upload": self.job.table is not None,
            **{key: result.get(key) for key in _LISTED},
        }

    def details(self) -> dict[str, Any]:
        details, request = self.summary(), self.job.request
        details |= {"progress": self.job.progress, "can_repeat": "table" in request}
        if details["state"] != "finished":
            return details
        findings = read_json(self.folder / RESULT).get("findings", [])
        details["warnings"] = [each["message"] for each in findings if each.get("serious")]
        if FILE_NAME in self.files:
            details["command"] = f"tepal study {shell_word(str(self.folder / STUDY))}"
        if RECORD in self.files:
            try:
                details |= self._from_record()
            except InputError as error:
                details["warnings"].append(str(error))
        if request.get("study"):
            details["command"] = f"tepal study {request['study']}"
        return details

    def _from_record(self) -> dict[str, Any]:
        record = read_record(self.folder)
        details: dict[str, Any] = {
            "title": record.study.title,
            "size": table_sentence(record),
            "warnings": [each.spelled().message for each in record.findings if each.serious],
        }
        if record.table.file_name and (command := command_of(record)):
            details["command"] = command
        for run in record.comparisons[:1]:
            curve = threshold_curve(run)
            details |= {
                "answer": asdict(answer_of(run)),
                "curve": curve and slider_data(run, curve),
            }
        return details

    def delete(self) -> None:
        """Only what tepal wrote. The folder stays if it holds anything else."""
        self.job.cancel()
        with writing(self.folder):
            for name in sorted(self.files, key=RESULT.__eq__):
                (self.folder / name).unlink()
            if self.job.request:
                shutil.rmtree(self.job.home)
        for draft in self.folder.glob(".tepal-*.part"):
            shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()


def runs_in(parent: Path) -> list[SavedRun]:
    found = (SavedRun(it) for it in sorted(parent.iterdir()) if not it.is_symlink())
    return [run for run in found if run.files or run.job.request]


def find_run(parent: Path, name: str) -> SavedRun:
    """A name from a request is only compared with those in the folder, never made a path."""
    for run in (SavedRun(it) for it in parent.iterdir() if it.name == name and not it.is_symlink()):
        if run.files or run.job.request:
            return run
    raise InputError(f"There is no run named {quoted(name)}. It may have been deleted.")
