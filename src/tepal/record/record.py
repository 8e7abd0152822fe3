"""The whole record of a run.

Released records must open in every later version, so any change to these types needs a new
`FORMAT`, and all but a new field with a default also needs a migration in `store/record_file.py`.
"""

from dataclasses import dataclass, field

from tepal.findings import Finding
from tepal.options import Statistic, Study
from tepal.reasons import Failed, Interrupted, Reason
from tepal.record.comparison import Comparison, Validation
from tepal.record.profile import DataProfile

FORMAT = 2


@dataclass(frozen=True)
class TableSummary:
    """The table as the first run used it."""

    name: str
    file_name: str | None  # None for a frame or a pipe
    sha256: str
    target: str
    classes: dict[str, int]  # with their rows
    inputs: dict[str, str]  # with their kinds
    validation: Validation
    dropped: dict[str, str]  # column: reason
    findings: list[Finding]

    @property
    def rows(self) -> int:
        return sum(self.classes.values())


@dataclass(frozen=True)
class Figure:
    """A study's statistic over its seeds, beside the published one."""

    published: int | float | None
    value: int | float | None
    low: int | float | None
    high: int | float | None
    note: str
    run: str
    model: str | None
    statistic: Statistic
    values: list[float]


@dataclass(frozen=True)
class Record:
    versions: dict[str, str]
    study: Study
    table: TableSummary
    comparisons: list[Comparison] = field(default_factory=list)  # the first gave the saved model
    figures: dict[str, Figure] = field(default_factory=dict)
    profile: DataProfile | Reason = field(default_factory=Interrupted)

    @property
    def findings(self) -> list[Finding]:
        """Of the first run."""
        findings = self.comparisons[0].findings if self.comparisons else self.table.findings
        parts = [self.profile, *(each.diagnostics for each in self.comparisons)]
        for reason in (each for each in parts if isinstance(each, Failed | Interrupted)):
            message = f"The report lacks some charts ({reason})."
            message += " The model and its estimate are not affected." * bool(self.comparisons)
            return [*findings, Finding("no_diagnostics", message, serious=True)]
        return findings
