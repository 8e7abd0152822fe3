"""The table as a whole: its findings, classes, splits, columns and first rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.inspect.survey import Survey
from tepal.report.blocks import Block, Cell, Chart, Section, Table, Text, Width
from tepal.report.charts import bars
from tepal.report.sections.inputs import input_blocks
from tepal.report.wording import class_cell, count_cell, joined, sampled, typed_cell, when
from tepal.run.plan import used_rows
from tepal.run.result import Exploration, Run
from tepal.table.dataset import Dataset
from tepal.table.schema import Column
from tepal.table.wording import counted, listed, quoted

MOST_CLASSES = 50
_MOST_BARS = 20
_FEW_CLASSES = 10
_FIRST_ROWS, _MOST_COLUMNS = 5, 30


def shown_classes(counts: Ints) -> Ints:
    """The codes of the largest classes, in order."""
    return np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])


def some_classes(classes: int) -> str:
    return when(classes > MOST_CLASSES, f"Shows the {MOST_CLASSES} largest of {classes:,} classes.")


def _counts(dataset: Dataset, rows: Ints) -> Ints:
    return np.bincount(dataset.labels[rows], minlength=len(dataset.schema.classes))


def _classes(run: Exploration, width: Width) -> Chart:
    names, counts = (
        run.dataset.schema.classes,
        _counts(run.dataset, used_rows(run.dataset, run.spec)),
    )
    most, least = counts.argmax(), counts.argmin()
    sentence = f"The classes are balanced, with {counted(counts[0], 'row')} each."
    if counts[most] > counts[least]:
        sentence = (
            f"The largest class, {quoted(names[most])}, has {counts[most] / counts.sum():.1%} of "
            f"the rows. The smallest, {quoted(names[least])}, has {counted(counts[least], 'row')}."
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


def _splits(runs: Sequence[Run], width: Width) -> Chart:
    panels, drifts = [], []
    for run in runs:
        plan = run.plan
        parts = {"Training": plan.train, "Set aside": plan.holdout} if len(plan.holdout) else {}
        parts |= {f"Fold {f.number + 1}": f.held for f in plan.folds.each[:10] if not f.repeat}
        counts = np.array([_counts(run.dataset, rows) for rows in parts.values()])
        overall = _counts(run.dataset, plan.used) / len(plan.used)
        drifts.append(np.abs(counts / counts.sum(1, keepdims=True) - overall).max())
        panels.append(bars.class_shares(list(parts), counts, when(len(runs) > 1, run.spec.name)))
    sentence = (
        "In every split, each class is within "
        f"{counted(max(int(np.ceil(100 * max(drifts))), 1), 'point')} of its share of the table."
    )
    if len(runs) > 1:
        sentence += f" The split of {quoted(runs[int(np.argmax(drifts))].spec.name)} strays most."
    return Chart("Classes in each split", sentence, panels, True, width=width, panel_size="medium")


def _gaps(dataset: Dataset, gaps: Ints) -> Iterator[Chart]:
    worst = [index for index in np.argsort(-gaps, kind="stable") if gaps[index]]
    if worst:
        names = [dataset.schema.columns[index].name for index in worst[:_MOST_BARS]]
        shares = gaps[worst[:_MOST_BARS]] / len(dataset.labels)
        yield Chart(
            "Gaps",
            f"{quoted(names[0])} is missing in {counted(gaps[worst[0]], 'row')} ({shares[0]:.1%})"
            + (f", the most of {len(worst):,} inputs with gaps." if len(worst) > 1 else "."),
            [bars.amounts(names, shares, "Rows with a gap", ".1~%")],
            footnote=when(len(worst) > _MOST_BARS, f"Shows the {_MOST_BARS} with the most."),
        )


def _statistics(column: Column, values: Floats) -> list[Cell]:
    known = values[~np.isnan(values)]
    if not len(known):
        return [Cell("–", is_number=True)] * 7
    size = np.abs(known).max() or 1.0  # so that squares cannot overflow
    deviation = size * (known / size).std(ddof=len(known) > 1)
    quartiles = 2 * np.quantile(known / 2, [0, 0.25, 0.5, 0.75, 1])
    mean, *spread = (typed_cell(column, v, 4) for v in (size * (known / size).mean(), *quartiles))
    if column.kind == "date":
        return [mean, Cell(counted(round(deviation), "day"), deviation, True), *spread]
    return [mean, typed_cell(column, deviation, 4), *spread]


def _levels(column: Column, values: Floats) -> list[Cell]:
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
    commonest = np.argsort(-counts, kind="stable")[: min(3, np.count_nonzero(counts))]
    shares = (f"{quoted(column.levels[at])} {counts[at] / len(values):.0%}" for at in commonest)
    return [count_cell(int(np.count_nonzero(counts))), Cell(", ".join(shares))]


def _summaries(survey: Survey, gaps: Ints) -> Iterator[Table]:
    dataset, numbers, categories = survey.dataset, list[list[Cell]](), list[list[Cell]]()
    for index, column in enumerate(dataset.schema.columns):
        rows, cells = (categories, _levels) if column.kind == "category" else (numbers, _statistics)
        own = cells(column, np.ascontiguousarray(dataset.values[:, index]))
        rows.append([Cell(column.name), count_cell(int(gaps[index])), *own])
    if numbers:
        header = ["Input", "Gaps", "Mean", "Std dev", "Least", "25%", "Median", "75%", "Most"]
        sentence = (
            f"{counted(len(numbers), 'measurement')}, over {counted(len(dataset.labels), 'row')}."
        )
        yield Table(
            "Summary statistics", sentence, header, numbers, scrolls=True, name="statistics"
        )
    if categories:
        header = ["Input", "Gaps", "Levels", "Commonest"]
        sentence = f"{counted(len(categories), 'input')} with named levels."
        yield Table("Categories", sentence, header, categories, scrolls=True)


def _first_rows(dataset: Dataset) -> Table:
    schema = dataset.schema
    columns, count = schema.columns[:_MOST_COLUMNS], min(_FIRST_ROWS, len(dataset.labels))
    return Table(
        "First rows",
        "As tepal read them, with each row's number in the file.",
        ["Row", schema.target, *(column.name for column in columns)],
        [
            [
                count_cell(int(dataset.row_numbers[row])),
                class_cell(schema.classes, int(dataset.labels[row])),
                *map(typed_cell, columns, dataset.values[row].tolist()),
            ]
            for row in range(count)
        ],
        sortable=False,
        footnote=when(
            len(columns) < len(schema.columns), f"Shows the first {_MOST_COLUMNS} inputs."
        ),
    )


def _findings(findings: Sequence[str], dataset: Dataset) -> Iterator[Text]:
    dropped = listed((f"{quoted(name)} ({why})" for name, why in dataset.dropped.items()), 40)
    if items := [*findings, *([f"Left out: {dropped}."] if dropped else [])]:
        yield Text("What the checks found", items=items)


def data_section(
    table: Exploration, runs: Sequence[Run], survey: Survey, findings: Sequence[str]
) -> Section:
    dataset = table.dataset
    gaps, rows = np.isnan(dataset.values).sum(0), len(dataset.labels)
    width: Width = (
        "half" if len(runs) == 1 and len(dataset.schema.classes) <= _FEW_CLASSES else "full"
    )
    dropping = any(each.spec.outliers != "keep" for each in (table, *runs))
    blocks: list[Block] = [
        *_findings(findings, dataset),
        _classes(table, width),
        *([_splits(runs, width)] if runs else []),
        *_gaps(dataset, gaps),
        *_summaries(survey, gaps),
        _first_rows(dataset),
        *input_blocks(survey, dropping),
    ]
    best = survey.ranking[0]
    intro = joined(
        when(
            survey.separations[best] > 0.05,
            f"Of {counted(len(gaps), 'input')}, {quoted(dataset.schema.columns[best].name)} "
            "does most on its own to tell the classes apart.",
        ),
        when(not gaps.any(), "No cell is missing."),
        when(dropping, "Inputs are shown before any outliers are dropped."),
        sampled(len(survey.rows), rows).replace("Drawn", "Their charts are drawn"),
    )
    return Section("data", "The data", intro, blocks)
