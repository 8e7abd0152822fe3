"""The table as a whole: its findings, classes, splits, columns and first rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.mentions import spell
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import MOST_CLASSES, shown_classes
from tepal.record.profile import (
    CategorySummary,
    DataProfile,
    InputSummary,
    NumberSummary,
    WordSummary,
)
from tepal.record.record import Record, TableSummary
from tepal.report.blocks import Block, Cell, Chart, Section, TableBlock, TextBlock, Width, missing
from tepal.report.charts import bars
from tepal.report.sections.inputs import input_blocks
from tepal.report.sections.words import word_blocks
from tepal.report.wording import class_cell, count_cell, joined, row_cell, sampled, value_cell, when
from tepal.wording import counted, listed, quoted

_MOST_BARS = 20
_FEW_CLASSES = 10


def some_classes(classes: int) -> str:
    return when(classes > MOST_CLASSES, f"Shows the {MOST_CLASSES} largest of {classes:,} classes.")


def class_counts(table: TableSummary, width: Width) -> Chart:
    names, counts = list(table.classes), np.array(list(table.classes.values()))
    most, least = counts.argmax(), counts.argmin()
    sentence = f"The classes are balanced, with {counted(int(counts[0]), 'row')} each."
    if counts[most] > counts[least]:
        sentence = (
            f"The largest class, {quoted(names[most])}, has {counts[most] / counts.sum():.1%} of "
            f"the rows. The smallest, {quoted(names[least])}, has "
            f"{counted(int(counts[least]), 'row')}."
        )
    parts = np.array_split(shown_classes(counts), 3 if len(names) > _FEW_CLASSES else 1)
    panels = [bars.class_counts(codes, counts) for codes in parts]
    return Chart(
        "Classes",
        sentence,
        panels,
        panel_size="medium",
        width=width,
        footnote=some_classes(len(names)),
    )


def _splits(runs: Sequence[Comparison], width: Width) -> Chart:
    panels, drifts = [], []
    for run in runs:
        splits = run.splits
        parts = (
            {"Training": splits.training, "Set aside": splits.holdout}
            if any(splits.holdout)
            else {}
        )
        parts |= {f"Fold {number}": own for number, own in enumerate(splits.first_folds, 1)}
        counts, overall = np.array(list(parts.values())), np.divide(splits.used, sum(splits.used))
        drifts.append(np.abs(counts / counts.sum(1, keepdims=True) - overall).max())
        panels.append(bars.class_shares(list(parts), counts, when(len(runs) > 1, run.options.name)))
    sentence = (
        "In every split, each class is within "
        f"{counted(max(int(np.ceil(100 * max(drifts))), 1), 'point')} of its share of the table."
    )
    if len(runs) > 1:
        sentence += (
            f" The split of {quoted(runs[int(np.argmax(drifts))].options.name)} strays most."
        )
    return Chart("Classes in each split", sentence, panels, True, width=width, panel_size="medium")


def _gaps(profile: DataProfile) -> Iterator[Chart]:
    if worst := sorted((it for it in profile.inputs if it.gaps), key=lambda it: -it.gaps):
        names = [each.name for each in worst[:_MOST_BARS]]
        shares = [each.gaps / profile.rows for each in worst[:_MOST_BARS]]
        yield Chart(
            "Gaps",
            f"{quoted(names[0])} is missing in {counted(worst[0].gaps, 'row')} ({shares[0]:.1%})"
            + (f", the most of {len(worst):,} inputs with gaps." if len(worst) > 1 else "."),
            [bars.amounts(names, shares, "Rows with a gap", ".1~%")],
            footnote=when(len(worst) > _MOST_BARS, f"Shows the {_MOST_BARS} with the most."),
        )


def _statistics(column: InputSummary, own: NumberSummary | None) -> list[Cell]:
    if own is None:
        return [Cell("–", is_number=True)] * 7
    mean, *spread = (value_cell(column, value, 4) for value in (own.mean, *own.quartiles))
    if column.is_date:
        return [mean, Cell(counted(round(own.deviation), "day"), own.deviation, True), *spread]
    return [mean, value_cell(column, own.deviation, 4), *spread]


def _levels(own: CategorySummary) -> list[Cell]:
    shares = (f"{quoted(level)} {share:.0%}" for level, share in own.commonest.items())
    return [count_cell(own.levels), Cell(", ".join(shares))]


def _summaries(profile: DataProfile) -> Iterator[TableBlock]:
    numbers, categories = [], []
    for column in profile.inputs:
        start = [Cell(column.name), count_cell(column.gaps)]
        if isinstance(column.values, CategorySummary):
            categories.append(start + _levels(column.values))
        elif not isinstance(column.values, WordSummary):
            numbers.append(start + _statistics(column, column.values))
    if numbers:
        header = ["Input", "Gaps", "Mean", "Std dev", "Least", "25%", "Median", "75%", "Most"]
        sentence = f"{counted(len(numbers), 'measurement')}, over {counted(profile.rows, 'row')}."
        yield TableBlock(
            "Summary statistics", sentence, header, numbers, scrolls=True, name="statistics"
        )
    if categories:
        header = ["Input", "Gaps", "Levels", "Commonest"]
        sentence = f"{counted(len(categories), 'input')} with named levels."
        yield TableBlock("Categories", sentence, header, categories, scrolls=True)


def _first_rows(table: TableSummary, profile: DataProfile) -> TableBlock:
    columns = profile.inputs[: len(profile.first_rows[0].values)]
    return TableBlock(
        "First rows",
        "As tepal read them, with each row's number in the file.",
        ["Row", table.target, *(column.name for column in columns)],
        [
            [
                row_cell(row),
                class_cell(list(table.classes), row.label),
                *map(value_cell, columns, row.values, strict=True),
            ]
            for row in profile.first_rows
        ],
        sortable=False,
        footnote=when(
            len(columns) < len(profile.inputs), f"Shows the first {len(columns)} inputs."
        ),
    )


def _findings(findings: Sequence[str], table: TableSummary) -> Iterator[TextBlock]:
    dropped = listed((f"{quoted(name)} ({spell(why)})" for name, why in table.dropped.items()), 40)
    if items := [*findings, *([f"Left out: {dropped}."] if dropped else [])]:
        yield TextBlock("What the checks found", items=items)


def _intro(profile: DataProfile) -> str:
    best = max(profile.inputs, key=lambda each: each.separation)
    return joined(
        when(
            best.separation > 0.05,
            f"Of {counted(len(profile.inputs), 'input')}, {quoted(best.name)} "
            "does most on its own to tell the classes apart.",
        ),
        when(not any(each.gaps for each in profile.inputs), "No cell is missing."),
        when(
            profile.outliers.are_dropped,
            f"Inputs are shown for all {profile.rows:,} rows, before any outliers are dropped.",
        ),
        sampled(profile.sampled_rows, profile.rows).replace("Drawn", "Their charts are drawn"),
    )


def data_section(record: Record, findings: Sequence[str]) -> Section:
    table, runs, profile = record.table, record.comparisons, record.profile
    width: Width = "half" if len(runs) == 1 and len(table.classes) <= _FEW_CLASSES else "full"
    blocks: list[Block] = [*_findings(findings, table), class_counts(table, width)]
    blocks += [_splits(runs, width)] if runs else []
    if not isinstance(profile, DataProfile):
        return Section("data", "The data", "", [*blocks, missing("The inputs", profile)])
    blocks += [*_gaps(profile), *_summaries(profile), _first_rows(table, profile)]
    blocks += word_blocks(profile, list(table.classes))
    blocks += input_blocks(profile, list(table.classes))
    return Section("data", "The data", _intro(profile), blocks)
