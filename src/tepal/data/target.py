"""Choose the class column, and read its classes."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Bools, Ints
from tepal.data.kinds.category import level_findings
from tepal.data.levels import Levels, read_levels
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io import limits
from tepal.io.cells import Cells, distinct, holds_dates, select
from tepal.io.numbers import is_number, parse_number
from tepal.io.table import Table
from tepal.io.words import can_mean_gap, clean, fold, name_words
from tepal.mentions import option
from tepal.wording import counted, listed, named, quoted

_SURE_NAMES = {"target", "label", "labels", "outcome"}
_LIKELY_NAMES = {"class", "classes", "y", "species", "variety", "diagnosis", "survived", "churn"}
_FEW_TO_JUDGE = 10
_SAMPLED_ROWS = 20_000


def choose_target(table: Table, excluded: Collection[int]) -> tuple[int, Finding]:
    """The evident class column. Where there is none, the error lists the candidates."""
    sizes, is_text = {}, {}
    # Without empty columns and identifiers, which may come before or after the class.
    used: list[int] = []
    for at, cells in enumerate(table.columns):
        if at in excluded or cells.null_count == len(cells):
            continue
        values, filled = _values_of(cells)
        is_text[at] = not all(map(is_number, values[:25]))
        if used or len(values) < 0.8 * filled or not _may_identify(values, is_text[at]):
            used.append(at)
        most = min(filled // 2, 200) if is_text[at] else min(filled // 3, 30)
        if 2 <= len(values) <= most and filled * 2 > min(len(cells), _SAMPLED_ROWS):
            whole = is_text[at] or all(parse_number(it).is_integer() for it in values)
            if whole and not holds_dates(cells):
                sizes[at] = len(values)
    choice = _evident(table, sizes, is_text, used) if sizes else None
    if choice is None:
        options = [f"{quoted(table.names[at])} ({size} values)" for at, size in sizes.items()]
        candidates = listed(options, 20) if options else named(table.names, 20)
        raise InputError(
            f"No column of {table.file_name} is evidently the class. Name it with "
            f"{option('target')}. The "
            f"{'candidates' if options else 'columns'}: {candidates}."
        )
    at, reason = choice
    message = f"Took {quoted(table.names[at])} as the class, since {reason}."
    if others := [table.names[other] for other in sizes if other != at]:
        message += f" {named(others, 4)} could be the class too."
    return at, Finding("target", f"{message} Choose another with {option('target')}.")


def _values_of(cells: Cells) -> tuple[list[str], int]:
    """The different values of a column, and the count of cells that hold one."""
    if len(cells) > _SAMPLED_ROWS:
        rows = np.zeros(len(cells), bool)
        rows[np.random.default_rng(0).choice(len(cells), _SAMPLED_ROWS, replace=False)] = True
        cells = select(cells, rows)
    texts, _ = distinct(cells)
    if len(texts) > 250:
        return [text for text in texts[:250] if not can_mean_gap(text)] + texts[250:], len(cells)
    levels = read_levels(cells, None)
    said = [code for code, name in enumerate(levels.names) if name.upper() not in ("NA", "N/A")]
    return list(levels.names), int(np.isin(levels.codes, said).sum())


def _may_identify(values: Sequence[str], is_text: bool) -> bool:
    return is_text or all(value.strip().isdecimal() for value in values[:25])


def _evident(
    table: Table, candidates: dict[int, int], is_text: dict[int, bool], used: list[int]
) -> tuple[int, str] | None:
    first, last = used[0], used[-1]
    words = {at: name_words(table.names[at]) for at in candidates}
    sure = [at for at in candidates if _SURE_NAMES.intersection(words[at][-1:])]
    likely = [at for at in candidates if " ".join(words[at]) in _LIKELY_NAMES]
    if len(sure) == 1 and (sure[0] == last or last not in likely):
        return sure[0], "its name says so"
    if sure:
        return None
    if last in likely:
        return last, "its name says so and it comes last"
    if likely:
        # `class` may as well be a ticket's class, with the real one at an end of the table.
        rivals = {first, last}.intersection(candidates).difference(likely)
        is_plain = words[likely[0]] not in (["class"], ["y"])
        is_clear = len(likely) == 1 and (not rivals or (is_plain and last not in rivals))
        return (likely[0], "its name says so") if is_clear else None
    if len(candidates) == 1 and (only := min(candidates)) in (first, last):
        return only, "no other column has a few repeated values"
    texts = [at for at in candidates if is_text[at]]
    has_flag = any(size == 2 for at, size in candidates.items() if at != last)
    if texts == [last] and not has_flag:
        return last, "it comes last and no other column holds repeated words"
    if last in candidates and 0 not in candidates and not table.has_header and set(texts) <= {last}:
        return last, "it comes last, as is usual in a file with no header"
    return None


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    labels: Ints  # of the rows used
    used: Bools
    findings: tuple[Finding, ...]


def read_classes(
    name: str, cells: Cells, used: Bools, missing: Sequence[str] | None, *, keep_every: bool
) -> Classes:
    levels = read_levels(cells, missing, tidy=not keep_every)
    if missing and len(levels.names) < 2:  # `--missing 0` is not meant for a class coded 0
        levels = read_levels(cells, ())
    findings = [*level_findings(name, levels), *_lookalike_findings(name, levels)]
    labelled = levels.codes >= 0
    if blank := int((~labelled).sum()):
        message = f"{blank:,} of {len(cells):,} rows have no class and were left out."
        if levels.gap_marks:
            message += (
                f" {named(levels.gap_marks)} in {quoted(name)} counted as no class; "
                f"{option('missing')} sets the marks for a gap."
            )
        findings.append(Finding("no_class", message, serious=blank > len(cells) / 4))
    used = used & labelled
    counts = np.bincount(levels.codes[used], minlength=len(levels.names))
    if not keep_every:
        _refuse_measurement(name, levels.names, counts)
    kept = counts >= (1 if keep_every else 2)
    names = tuple(label for label, keep in zip(levels.names, kept, strict=True) if keep)
    _check_count(name, names, dropped=bool((counts[~kept] > 0).any()))
    findings += _size_findings(levels.names, counts, kept)
    used &= kept[levels.codes]
    return Classes(names, (np.cumsum(kept) - 1)[levels.codes[used]], used, tuple(findings))


def _refuse_measurement(name: str, values: Sequence[str], counts: Ints) -> None:
    rows, size = int(counts.sum()), len(values)
    numbers = np.array([parse_number(value) for value in values[:2_000]])
    is_numeric = size > 0 and np.isnan(numbers).mean() < 0.1
    has_fractions = is_numeric and (np.modf(numbers)[0] != 0).mean() > 0.25
    is_scattered = size > 5 and (counts == 1).sum() > rows / 2
    is_dense = is_numeric and size > 20 and (has_fractions or size > rows / 3)
    if is_scattered or is_dense:
        looks = "a measurement" if is_numeric else "an identifier or free text"
        remedy = " To predict it, first cut it into a few ranges." if is_numeric else ""
        raise InputError(
            f"{quoted(name)} has {size:,} different values in {rows:,} rows and looks like "
            f"{looks}, not a class. Name the class column with {option('target')}.{remedy}"
        )


def _check_count(name: str, classes: Sequence[str], *, dropped: bool) -> None:
    if len(classes) > limits.MOST_CLASSES:
        raise InputError(
            f"{quoted(name)} has {len(classes):,} classes, and the limit is "
            f"{limits.MOST_CLASSES:,}. Merge some, or name another column with {option('target')}."
        )
    if len(classes) < 2:
        found = f"only one class ({quoted(classes[0])})" if classes else "no class"
        raise InputError(
            f"{quoted(name)} has {found}{' with more than 1 row' if dropped else ''}. A classifier "
            "needs at least 2 classes of at least 2 rows each. Add rows, or name another column "
            f"with {option('target')}."
        )


def _lookalike_findings(name: str, levels: Levels) -> list[Finding]:
    keys = [fold(clean(label)) for label in levels.names]
    sizes = Counter(keys)
    alike = [label for label, key in zip(levels.names, keys, strict=True) if sizes[key] > 1]
    if not alike:
        return []
    message = (
        f"The classes {named(alike)} of {quoted(name)} differ only in case or spacing, and were "
        "kept apart. If they are one class, spell them alike."
    )
    return [Finding("similar_classes", message)]


def _size_findings(names: Sequence[str], counts: Ints, kept: Bools) -> list[Finding]:
    findings = []
    if single := [names[at] for at in np.flatnonzero(~kept & (counts > 0)).tolist()]:
        subject = "has 1 row" if len(single) == 1 else "have 1 row each"
        done = "That row was" if len(single) == 1 else "Those rows were"
        message = (
            f"The {'class' if len(single) == 1 else 'classes'} {named(single)} {subject}, too few "
            f"to evaluate. {done} left out, and the model never predicts such a class. Add rows, "
            "or merge it with another class."
        )
        findings.append(Finding("rare_class", message, serious=True))
    few = np.flatnonzero(kept & (counts < _FEW_TO_JUDGE)).tolist()
    rows = int(counts[kept].sum())
    if len(few) == kept.sum() or rows < 30:
        message = (
            f"The table has only {rows:,} rows for {kept.sum()} classes, so the scores are "
            f"unreliable. Aim for {3 * _FEW_TO_JUDGE} rows or more in each class."
        )
        findings.append(Finding("tiny_table", message, serious=True))
    elif few:
        sizes = listed(f"{quoted(names[at])} ({counted(int(counts[at]), 'row')})" for at in few)
        message = (
            f"Too few rows to judge how well the model finds {sizes}. The rows were kept. "
            "Add more, or merge small classes."
        )
        findings.append(Finding("small_class", message, serious=True))
    return findings
