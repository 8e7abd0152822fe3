"""A study's published figures beside ours, and how far the seed moves them."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.mentions import spell
from tepal.options import Statistic
from tepal.record.comparison import Comparison
from tepal.record.record import Figure, Record
from tepal.report.blocks import Block, Cell, Chart, Key, Section, TableBlock
from tepal.report.charts import bars
from tepal.report.sections.study_charts import study_charts
from tepal.report.wording import NOT_AVAILABLE, capital, joined, number, points, when
from tepal.wording import counted

Figures = dict[str, Figure]
_UCI = (
    "iris-uci is the copy of Fisher's table at the UCI repository and on Kaggle. It has three "
    "wrong cells: petal width in row 35, and sepal width and petal length in row 38."
)

_STATISTICS = {
    "holdout_accuracy": "holdout accuracy",
    "cv_accuracy": "cross-validated accuracy",
    "training_accuracy": "training accuracy",
    "errors": "cross-validated errors",
    "loss": "training loss",
    "parameters": "trainable parameters",
    "outliers": "rows with outliers",
    "validation_accuracy": "validation accuracy",
    "roc_auc": "area under the ROC curve",
    "confusion": "cross-validated rows",
}


def _written(statistic: str, value: float) -> str:
    if statistic in ("loss", "roc_auc"):
        return f"{value:.3f}"
    return f"{value:.1%}" if statistic.endswith("accuracy") else number(value, 3)


def _row(name: str, figure: Figure) -> list[Cell]:
    statistic, low, high = figure.statistic, figure.low, figure.high

    def cell(value: float | None, otherwise: str) -> Cell:
        return Cell(otherwise if value is None else _written(statistic, value), value, True)

    span = "always the same" if len(figure.values) > 1 else "one run"
    if low is not None and high is not None and low != high:
        span = f"{_written(statistic, low)} to {_written(statistic, high)}"
    return [
        Cell(name, note=capital(_STATISTICS[statistic])),
        cell(figure.published, "–"),
        cell(figure.value, NOT_AVAILABLE),
        Cell(span, is_number=True),
        Cell("", note=spell(figure.note)),
    ]


def _published(figures: Figures) -> TableBlock:
    count = sum(figure.published is not None for figure in figures.values())
    seeded = any(len(figure.values) > 1 for figure in figures.values())
    return TableBlock(
        "Published figures beside ours",
        joined(
            f"The source gives {count} of these {counted(len(figures), 'figure')}.",
            "Where a range is given, ours is the mean over seeds." if seeded else "",
        ),
        ["Figure", "Published", "Ours", "Range", "Note"],
        [_row(name, figure) for name, figure in figures.items()],
        sortable=False,
        name="figures",
    )


def _unnamed(runs: Sequence[Comparison]) -> Figures:
    """For a study that repeats over seeds and names no figure."""
    figures = {}
    for run in runs:
        name = run.options.name
        statistic: Statistic = "holdout_accuracy" if run.options.holdout else "cv_accuracy"
        for model, own in run.over_seeds.items():
            if statistic in own and model != run.baseline.model:
                figure = Figure(None, None, None, None, "", name, model, statistic, own[statistic])
                figures[model if len(runs) == 1 else f"{model} ({name})"] = figure
    return figures


def _spread(statistic: str, figures: Figures, where: str) -> Chart:
    values, is_share = [each.values for each in figures.values()], statistic.endswith("accuracy")
    published = [each.published for each in figures.values()]
    widths = [max(own) - min(own) for own in values]
    name, own = list(figures)[widest := int(np.argmax(widths))], values[widest]
    sentence = (
        f"With only the seed changed, {name} runs from {_written(statistic, min(own))} to "
        f"{_written(statistic, max(own))}."
    )
    if is_share and len(values) > 2:
        gap = float(np.median(np.diff(np.sort([np.mean(each) for each in values]))))
        sentence += (
            f" A typical range is {points(float(np.median(widths)))}, against {points(gap)} "
            "between neighbouring means"
        )
        sentence += ", so one seed cannot rank them." if np.median(widths) > 2 * gap else "."
    keys = [Key("Seeds (larger for more)", "accent"), Key("Our mean", "ink", "tick")]
    keys += [Key("Published", "alert", "diamond")] * any(each is not None for each in published)
    title = capital(_STATISTICS[statistic])
    panel = bars.spread(list(figures), values, published, title, is_share)
    return Chart(
        f"Spread over seeds: {_STATISTICS[statistic]}{where}", sentence, [panel], keys=keys
    )


def _spreads(figures: Figures) -> Iterator[Chart]:
    """A chart for each statistic of each run."""
    groups: dict[tuple[str, str], Figures] = {}
    for name, figure in figures.items():
        groups.setdefault((figure.run, figure.statistic), {})[name] = figure
    several = len({run for run, _ in groups}) > 1
    for (run, statistic), group in groups.items():
        own = {name: figure for name, figure in group.items() if len(figure.values) > 1}
        if any(len(set(figure.values)) > 1 for figure in own.values()):
            yield _spread(statistic, own, f" ({run})" if several else "")


def study_section(record: Record) -> Section | None:
    figures = record.figures
    blocks: list[Block] = [_published(figures)] if figures else []
    spreads = list(_spreads(figures or _unnamed(record.comparisons)))
    blocks += [*spreads[:1], *study_charts(record), *spreads[1:]]
    intro = joined(
        when(
            any(figure.published is not None for figure in figures.values()),
            "The source is the published analysis that this study repeats.",
        ),
        when(record.table.name == "iris-uci", _UCI),
    )
    return Section("study", "The study", intro, blocks) if blocks else None
