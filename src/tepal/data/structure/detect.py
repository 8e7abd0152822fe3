"""Decide what the folds must respect, where the options do not say."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tepal.arrays import Floats
from tepal.data.kinds.typed import TypedColumn
from tepal.data.screen import SUBJECT, TIME
from tepal.data.structure.evidence import Probe, Rows
from tepal.data.structure.order import find_blocks
from tepal.data.structure.subjects import Subjects, find_subjects
from tepal.data.structure.times import Times, find_times
from tepal.findings import Finding
from tepal.mentions import option
from tepal.wording import quoted

_TIME_MARGIN = 0.1  # a subject's visits are often neighbours in time, so time must do clearly worse


@dataclass(frozen=True)
class Structure:
    """At most one of the first three is set."""

    subjects: Subjects | None = None
    times: Times | None = None
    file_places: Floats | None = None  # see `find_blocks`
    left_out: dict[str, str] = field(default_factory=dict)  # columns that are no inputs, and why
    findings: tuple[Finding, ...] = ()

    @property
    def column(self) -> str | None:
        found = self.subjects or self.times
        return found.column if found else None


def _subject_finding(subjects: Subjects) -> Finding:
    what = f"{quoted(subjects.column)} seems to name"
    if subjects.example_stem:
        what = (
            f"The starts of the names in {quoted(subjects.column)}, such as "
            f"{quoted(subjects.example_stem)}, seem to name"
        )
    message = (
        f"{what} {subjects.count:,} subjects or batches, whose rows are alike. The folds keep each "
        "one's rows together. If new rows will come from the same ones, use "
        f"{option('group', 'none')}."
    )
    return Finding("group", message, serious=True)


def _time_finding(times: Times) -> Finding:
    message = (
        f"A quick model did worse on rows that are later in {quoted(times.column)} than on "
        "shuffled ones, so the folds train on the past only. If new rows will not be later ones, "
        f"use {option('time', 'none')}."
    )
    return Finding("time", message, serious=True)


_ORDER_FINDING = Finding(
    "row_order",
    "Neighbouring rows of the file are alike, as those of one subject or period would be, and no "
    "column was found to explain it. If new rows will come from new subjects or later times, add "
    f"a column that says which, and name it in {option('group')} or {option('time')}.",
    serious=True,
)


def detect(
    evidence: Sequence[TypedColumn], table: Rows, probe: Probe, *, subjects: bool, times: bool
) -> Structure:
    """`evidence` also has the columns that are not inputs. The switches say what to look for."""
    in_time = find_times(evidence, table, probe) if times else None
    left_out: dict[str, str] = {}
    if subjects:
        search = find_subjects(evidence, table, probe, needs_gap=in_time is not None)
        left_out = dict.fromkeys(search.names, SUBJECT)
        if search.found and not (in_time and in_time.gap.size > search.gap.size + _TIME_MARGIN):
            return Structure(search.found, None, None, left_out, (_subject_finding(search.found),))
    if in_time:
        left_out |= {} if in_time.helps else {in_time.column: TIME}
        return Structure(None, in_time, None, left_out, (_time_finding(in_time),))
    if subjects and times and (places := find_blocks(table, probe)) is not None:
        return Structure(None, None, places, left_out, (_ORDER_FINDING,))
    return Structure(left_out=left_out)
