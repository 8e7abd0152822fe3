"""How the inputs are distributed, and how they go with the classes and with each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.record.profile import (
    MOST_BOXES,
    CategoryCounts,
    CategorySummary,
    Correlations,
    DataProfile,
    Distribution,
    Measure,
    Scatter,
)
from tepal.report.blocks import Chart, Key, Spec
from tepal.report.charts import bars, measurements
from tepal.report.palette import DISTINCT
from tepal.report.wording import joined, nudged, sampled, when, written
from tepal.wording import counted, quoted

_OUTLIER_KEY = Key("Beyond 1.5 IQR of its box", "alert", "ring")


def _selection(shown: int, available: int, noun: str = "measurements") -> str:
    return when(shown < available, f"Shows the {shown} most telling of {available:,} {noun}.")


def _footnote(profile: DataProfile, measures: Sequence[Measure]) -> str:
    strays = sum(measure.strays for measure in measures)
    return joined(
        _selection(len(measures), profile.measures),
        when(strays, f"Extreme values, {strays:,} in all, are drawn at the edge."),
    )


def _in_table_order(profile: DataProfile) -> list[Distribution]:
    return sorted(profile.distributions, key=lambda each: each.measure.index)


def _small_multiples(profile: DataProfile, title: str, sentence: str, panels: list[Spec]) -> Chart:
    footnote = _footnote(profile, [each.measure for each in profile.distributions])
    return Chart(title, sentence, panels, by_class=True, panel_size="small", footnote=footnote)


def histograms(profile: DataProfile) -> Chart:
    worst = max(_in_table_order(profile), key=lambda each: abs(each.skewness))
    shape = "None of these has a long tail."
    if abs(worst.skewness) > 1:
        side = "high" if worst.skewness > 0 else "low"
        shape = (
            f"{quoted(worst.measure.name)} is the most lopsided, with a long tail of {side} values."
        )
    how = "Rows, stacked by class."
    if len(profile.class_counts) > DISTINCT:
        how = "Rows of all classes; choose one below to see its part."
    panels = list(map(measurements.histogram, _in_table_order(profile)))
    return _small_multiples(profile, "Histograms", f"{how} {shape}", panels)


def _densities(profile: DataProfile) -> Chart:
    best, worst = profile.distributions[0].measure, profile.distributions[-1].measure
    contrast = f"They overlap least in {quoted(best.name)}"
    contrast += "." if best == worst else f" and most in {quoted(worst.name)}."
    if profile.inputs[best.index].separation < 0.05:
        contrast = "They overlap heavily in every measurement."
    panels = list(map(measurements.density, _in_table_order(profile)))
    sentence = f"Each class is scaled to the same area. {contrast}"
    return _small_multiples(profile, "Density curves", sentence, panels)


def _outliers(profile: DataProfile) -> Chart:
    found, counts = profile.outliers, profile.outliers.by_input
    sentence = "No value lies beyond 1.5 IQR of its column."
    if found.rows:
        name = quoted(profile.inputs[counts.argmax()].name)
        where = "all" if counts.max() == counts.sum() else f"{counts.max():,} of them"
        sentence = f"Outliers are in {counted(found.rows, 'row')}, {where} in {name}."
        left = counted(profile.rows - found.rows, "row")
        sentence += when(
            found.are_dropped, f" Dropping them leaves {left}, whose boxes have new fences."
        )
    shown = len(found.plots)
    return Chart(
        "Outliers, before and after dropping them" if found.are_dropped else "Outliers",
        sentence,
        list(map(measurements.boxes, found.plots)),
        keys=[_OUTLIER_KEY],
        panel_size="small",
        footnote=when(shown < profile.measures, f"Shows the {shown} measurements with the most."),
    )


def _class_boxes(profile: DataProfile) -> Chart:
    best, plots = profile.distributions[0].measure, profile.class_boxes
    boxes = next(plot.boxes for plot in plots if plot.measure == best)
    ordered = sorted(boxes, key=lambda each: each.spread[2])
    ends = [
        f"{written(each.spread[2], best.is_date, 4)} for {quoted(each.name)}"
        for each in (*ordered[:1], *ordered[-1:])
    ]
    return Chart(
        "Box plots by class",
        f"The median of {quoted(best.name)} runs from {' to '.join(ends)}.",
        [measurements.boxes(plot) for plot in plots if plot.boxes],
        keys=[_OUTLIER_KEY],
        panel_size="small",
        footnote=joined(
            _footnote(profile, [plot.measure for plot in plots]),
            when(
                len(profile.class_counts) > MOST_BOXES, f"Shows the {MOST_BOXES} largest classes."
            ),
        ),
    )


def _scatter_footnote(profile: DataProfile, scatter: Scatter) -> str:
    measures, rows = scatter.measures, len(scatter.labels)
    return joined(_footnote(profile, measures), nudged(measures), sampled(rows, profile.rows))


def _pair_plot(profile: DataProfile, pairs: Scatter) -> Chart:
    first, second = (quoted(each.measure.name) for each in profile.distributions[:2])
    return Chart(
        "Pair plot",
        "Each measurement against each other, with its density curves on the diagonal. "
        f"Start with {first} and {second}, which say most about the class.",
        [measurements.pair_plot(pairs, {it.measure.index: it for it in profile.distributions})],
        by_class=True,
        footnote=_scatter_footnote(profile, pairs),
    )


def _correlations(profile: DataProfile, found: Correlations) -> Iterator[Chart]:
    measures, matrix = found.measures, found.matrix
    strengths = np.tril(np.nan_to_num(np.abs(matrix), nan=-1) + 1, -1)
    if strengths.any():
        row, column = np.unravel_index(strengths.argmax(), matrix.shape)
        yield Chart(
            "Correlations",
            f"The strongest is {matrix[row, column]:.2f}, between {quoted(measures[column].name)} "
            f"and {quoted(measures[row].name)}."
            + when(abs(matrix[row, column]) > 0.9, " They carry much the same information."),
            [measurements.correlations(measures, matrix)],
            keys=[Key("Rise together", "accent"), Key("One falls as the other rises", "alert")],
            footnote=_selection(len(measures), profile.measures),
        )


def _row_order(profile: DataProfile) -> Chart:
    order, scatter = profile.row_order, profile.row_order.scatter
    by_chance = 1 - ((profile.class_counts / profile.rows) ** 2).sum()
    sentence = "The classes are mixed through the file. A slope or a step here would be drift."
    if order.class_changes < np.count_nonzero(profile.class_counts):
        sentence = "The file is sorted by class, so a row's number would give its class away."
    elif order.class_changes < 0.5 * by_chance * profile.rows:
        sentence = "Rows of one class come in runs, so a row's number would hint at its class."
    return Chart(
        "Each measurement against row number",
        sentence,
        [measurements.by_row(scatter, at, order.last_row) for at in range(len(scatter.measures))],
        by_class=True,
        panel_size="small",
        footnote=_scatter_footnote(profile, scatter),
    )


def _contrast(name: str, found: CategoryCounts, classes: Sequence[str]) -> str:
    counts = found.counts[: len(found.levels)]
    shares = counts / counts.sum(1, keepdims=True)
    code = int(np.ptp(shares, axis=0).argmax())
    low, high = (
        f"{shares[at, code]:.0%} of {quoted(found.levels[at])}"
        for at in (shares[:, code].argmin(), shares[:, code].argmax())
    )
    return (
        f"{quoted(name)} says the most: the class {quoted(classes[code])} makes up {high} but "
        f"{low}."
    )


def _categories(profile: DataProfile, classes: Sequence[str]) -> Chart:
    panels, best = [], profile.categories[0]
    for each in sorted(profile.categories, key=lambda each: each.index):
        rest = [f"({each.other_levels:,} more)"] if each.other_levels else []
        name = profile.inputs[each.index].name
        panels.append(bars.class_shares(each.levels + rest, each.counts, name))
    available = sum(isinstance(each.values, CategorySummary) for each in profile.inputs)
    return Chart(
        "Classes within each category",
        _contrast(profile.inputs[best.index].name, best, classes),
        panels,
        by_class=True,
        panel_size="large" if len(panels) == 4 else "medium",
        footnote=_selection(len(panels), available, "categories"),
    )


def input_blocks(profile: DataProfile, classes: Sequence[str]) -> Iterator[Chart]:
    if profile.distributions:
        yield histograms(profile)
        yield _densities(profile)
        yield _outliers(profile)
        yield _class_boxes(profile)
    if profile.categories:
        yield _categories(profile, classes)
    if profile.pairs and profile.correlations:
        yield _pair_plot(profile, profile.pairs)
        yield from _correlations(profile, profile.correlations)
    if profile.distributions:
        yield _row_order(profile)
