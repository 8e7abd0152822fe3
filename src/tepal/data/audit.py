"""Choose the inputs among the typed columns, and say what was seen and done."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Ints
from tepal.data import screen
from tepal.data.kinds.category import as_categories
from tepal.data.kinds.typed import TypedColumn
from tepal.data.levels import read_levels
from tepal.data.structure import group_codes, looks_like_group
from tepal.errors import InputError
from tepal.findings import Finding, FindingKind
from tepal.io import limits
from tepal.io.cells import from_numpy
from tepal.mentions import option
from tepal.wording import counted, listed, named, quoted

_PLACEHOLDERS = (-99999, -9999, -999, -99, 999, 9999, 99999)
# For each reason to leave columns out: the kind of finding, and the words for several columns.
_REASONS: dict[str, tuple[FindingKind, str]] = {
    screen.EMPTY: ("empty", "are empty"),
    screen.CONSTANT: ("constant", "have one value each"),
    screen.IDENTIFIER: ("identifier", "look like identifiers"),
    screen.FREE_TEXT: ("free_text", "are free text"),
    screen.TOO_MANY_LEVELS: ("many_levels", screen.TOO_MANY_LEVELS.replace("has", "have")),
    screen.CLASS_COPY: ("class_copy", "are the class under other names"),
}


@dataclass(frozen=True)
class Audit:
    inputs: list[TypedColumn]
    dropped: dict[str, str]
    group: TypedColumn | None  # a column that looks like a subject or batch
    findings: list[Finding]


def audit_columns(
    columns: Sequence[TypedColumn],
    labels: Ints,
    *,
    keep: Collection[str],
    unnamed_first: str | None,
    find_group: bool,
    never_empty: bool,
) -> Audit:
    """With `never_empty`, columns that would all be left out are kept instead."""
    reasons = {
        typed.name: screen.reason_to_drop(
            typed, labels, is_unnamed_first=typed.name == unnamed_first
        )
        for typed in columns
    }
    groups = [
        typed
        for typed in columns
        if reasons[typed.name] not in (screen.EMPTY, screen.CONSTANT, screen.CLASS_COPY)
        and looks_like_group(typed, labels)
    ]
    # The coarsest: its levels hold those of the finer ones, as a batch holds its subjects.
    group = min(groups, key=lambda typed: group_codes(typed.values).max(), default=None)
    if group and find_group:
        group = _as_levels(group)
        too_many = len(group.column.levels) > limits.MOST_LEVELS
        reasons[group.name] = screen.TOO_MANY_LEVELS if too_many else None
        columns = [group if typed.name == group.name else typed for typed in columns]
    else:
        group = None
    if never_empty and all(reasons.values()):
        keep = list(reasons)
    dropped = {name: why for name, why in reasons.items() if why and name not in keep}
    inputs = [typed for typed in columns if typed.name not in dropped]
    for typed in inputs:
        if len(typed.column.levels) > limits.MOST_LEVELS:
            raise InputError(
                f"{quoted(typed.name)} has {len(typed.column.levels):,} categories, and the limit "
                f"is {limits.MOST_LEVELS:,}. Leave it out with {option('drop')}, or merge rare "
                "ones."
            )
    copies = [typed.name for typed in inputs if reasons[typed.name] == screen.CLASS_COPY]
    others = [typed for typed in inputs if typed.name not in copies and typed is not group]
    findings = [
        *_dropped_findings(dropped),
        *_leak_findings(copies, others, labels),
        *([_group_finding(group)] if group else []),
        *(finding for typed in inputs for finding in typed.findings),
        *_gap_findings(inputs),
        *_placeholder_findings(inputs),
    ]
    return Audit(inputs, dropped, group, findings)


def _as_levels(typed: TypedColumn) -> TypedColumn:
    """A subject's number is a name: its size must not tell the model anything."""
    if typed.column.kind == "category":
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
        findings.append(Finding(kind, message, serious=reason == screen.CLASS_COPY))
    return findings


def _leak_findings(
    copies: Sequence[str], others: Sequence[TypedColumn], labels: Ints
) -> list[Finding]:
    findings = []
    if copies:
        message = (
            f"{named(copies)}: this is the class under other names, kept as an input. The score "
            "says nothing about rows where it is not known beforehand."
        )
        findings.append(Finding("class_copy", message, serious=True))
    rows = screen.shuffled_sample(len(labels))
    if telling := [
        it.name for it in others if screen.predicts_alone(it.values[rows], labels[rows])
    ]:
        subject = "alone predicts" if len(telling) == 1 else "each predict"
        message = (
            f"{named(telling)} {subject} the class almost perfectly, and stayed in. If a column is "
            f"only known once the class is, the score flatters: leave it out with {option('drop')}."
        )
        findings.append(Finding("near_perfect", message, serious=True))
    return findings


def _group_finding(group: TypedColumn) -> Finding:
    message = (
        f"{quoted(group.name)} looks like a subject or batch: each of its "
        f"{len(group.column.levels):,} levels is almost purely one class. The folds go by group, "
        f"so the score is for levels that the model has not met. {option('group', 'none')} undoes "
        "this."
    )
    return Finding("group", message, serious=True)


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


def _placeholder_findings(inputs: Sequence[TypedColumn]) -> list[Finding]:
    names = defaultdict(list)
    for typed in inputs:
        for end in (typed.column.low, typed.column.high):
            if end is not None and end in _PLACEHOLDERS and typed.column.kind == "number":
                rest = np.abs(typed.values[typed.values != end])
                if np.fmax.reduce(rest, initial=0) < abs(end) / 3 or (
                    end < 0 and np.fmin.reduce(typed.values[typed.values != end], initial=0) >= 0
                ):
                    names[end].append(typed.name)
    return [
        Finding(
            "placeholder",
            f"{end:g} lies far from the other values of {counted(len(columns), 'column')} "
            f"({named(columns)}), and was read as a number. If it marks a gap, use "
            f"{option('missing', format(end, 'g'))}.",
            serious=True,
        )
        for end, columns in names.items()
    ]
