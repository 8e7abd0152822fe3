"""Choose the inputs among the typed columns, and say what was seen and done."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Ints
from tepal.data import screen
from tepal.data.kinds.category import as_categories
from tepal.data.kinds.typed import TypedColumn
from tepal.data.leaks import class_flags, leak_findings
from tepal.data.levels import read_levels
from tepal.data.target import Classes
from tepal.errors import InputError
from tepal.findings import Finding, FindingKind
from tepal.io import limits
from tepal.io.cells import from_numpy
from tepal.mentions import option
from tepal.wording import listed, named, quoted

# For each reason to leave columns out: the kind of finding, and the words for several columns.
_REASONS: dict[str, tuple[FindingKind, str]] = {
    screen.EMPTY: ("empty", "are empty"),
    screen.CONSTANT: ("constant", "have one value each"),
    screen.IDENTIFIER: ("identifier", "look like identifiers"),
    screen.FREE_TEXT: ("free_text", screen.FREE_TEXT.replace("is text", "are texts")),
    screen.INDEX: ("identifier", "are the index of a frame"),
    screen.TOO_MANY_LEVELS: ("many_levels", screen.TOO_MANY_LEVELS.replace("has", "have")),
    screen.CLASS_COPY: ("class_copy", "are the class under other names"),
    screen.CLASS_FLAG: ("class_copy", "together spell out the class"),
    screen.SUBJECT: ("identifier", "name subjects or batches"),
    screen.TIME: ("time", "order the rows in time"),
}


@dataclass(frozen=True)
class Audit:
    inputs: list[TypedColumn]
    dropped: dict[str, str]
    findings: list[Finding]


def screen_columns(
    columns: Sequence[TypedColumn], labels: Ints, unnamed_first: str | None
) -> dict[str, str]:
    """The columns that should be no inputs, each with the reason."""
    reasons = {
        typed.name: reason
        for typed in columns
        if (
            reason := screen.reason_to_drop(
                typed, labels, is_unnamed_first=typed.name == unnamed_first
            )
        )
    }
    flags, are_the_class = class_flags([it for it in columns if it.name not in reasons], labels)
    reason = screen.CLASS_FLAG if len(flags) > 1 else screen.CLASS_COPY
    return reasons | dict.fromkeys(flags if are_the_class else (), reason)


def audit_columns(
    columns: Sequence[TypedColumn],
    classes: Classes,
    reasons: Mapping[str, str],
    *,
    keep: Collection[str],
    steering: str | None,
) -> Audit:
    """`steering` is the column that the folds go by, which is then no leak."""
    dropped = {name: why for name, why in reasons.items() if name not in keep}
    inputs = [
        _as_levels(typed) if reasons.get(typed.name) == screen.SUBJECT else typed
        for typed in columns
        if typed.name not in dropped
    ]
    for typed in inputs:
        if len(typed.column.levels) > limits.MOST_LEVELS:
            raise InputError(
                f"{quoted(typed.name)} has {len(typed.column.levels):,} categories, and the limit "
                f"is {limits.MOST_LEVELS:,}. Leave it out with {option('drop')}, or merge rare "
                "ones."
            )
    copies = [it.name for it in inputs if reasons.get(it.name) in screen.CLASS_COPIES]
    others = [typed for typed in inputs if typed.name not in (*copies, steering)]
    findings = [
        *_dropped_findings(dropped),
        *_copy_findings(copies),
        *leak_findings(others, classes.labels, classes.names),
        *(finding for typed in inputs for finding in typed.findings),
        *_gap_findings(inputs),
    ]
    return Audit(inputs, dropped, findings)


def _as_levels(typed: TypedColumn) -> TypedColumn:
    """A subject's number is a name: its size must not tell the model anything."""
    if not typed.column.is_measured:
        return typed
    return as_categories(typed.name, read_levels(from_numpy(typed.values), ()))


def _dropped_findings(dropped: Mapping[str, str]) -> list[Finding]:
    names = defaultdict(list)
    for name, reason in dropped.items():
        names[screen.IDENTIFIER if reason == screen.ROW_NUMBER else reason].append(name)
    findings = []
    for reason, columns in names.items():
        kind, plural = _REASONS[reason]
        what = f"{reason} and was" if len(columns) == 1 else f"{plural} and were"
        message = f"{named(columns, 10)} {what} left out."
        if reason not in (screen.EMPTY, screen.CONSTANT, screen.TOO_MANY_LEVELS):
            message += f" {option('keep')} brings a column back."
        findings.append(Finding(kind, message, serious=reason in screen.CLASS_COPIES))
    return findings


def _copy_findings(copies: Sequence[str]) -> list[Finding]:
    if not copies:
        return []
    message = (
        f"{named(copies)}: this is the class under other names, kept as an input. The score "
        "says nothing about rows where it is not known beforehand."
    )
    return [Finding("class_copy", message, serious=True)]


def _gap_findings(inputs: Sequence[TypedColumn]) -> list[Finding]:
    gaps = [(int(np.isnan(typed.values).sum()), typed) for typed in inputs]
    findings = []
    if counts := [f"{quoted(it.name)} ({count:,})" for count, it in gaps if count]:
        message = (
            f"Values are missing in {listed(counts, 10)}. The rows were kept; each model deals "
            "with gaps using its training rows alone."
        )
        findings.append(Finding("gaps", message))
    marked = [
        f"{count:,} {quoted(mark)} {'cell' if count == 1 else 'cells'} in {quoted(typed.name)}"
        for typed in inputs
        for mark, count in typed.gap_marks.items()
    ]
    if marked:
        message = (
            f"Read as missing: {listed(marked, 10)}. {option('missing')} sets the marks for a gap."
        )
        findings.append(Finding("gap_marks", message))
    return findings
