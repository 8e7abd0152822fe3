"""How the inputs are distributed, and how they go with the classes and with each other."""

from collections.abc import Iterator

import numpy as np

from tepal.inspect.survey import Measure, Survey, cross_table
from tepal.report.blocks import Chart, Key, Spec
from tepal.report.charts import bars, measurements
from tepal.report.distributions import box
from tepal.report.palette import DISTINCT
from tepal.report.wording import joined, nudged, sampled, typed, when
from tepal.table.wording import counted, quoted

_MOST_PANELS = 12
_MOST_PAIRED = 4
_MOST_CORRELATED = 20
_MOST_LEVELS = 8
_MOST_BOXES = 26
_MOST_POINTS = 500
_OUTLIER_KEY = Key("Beyond 1.5 IQR of its box", "alert", "ring")


def _selection(shown: int, available: int, noun: str = "measurements") -> str:
    return when(shown < available, f"Shows the {shown} most telling of {available:,} {noun}.")


def _footnote(survey: Survey, measures: list[Measure]) -> str:
    strays = sum(measure.strays for measure in measures)
    return joined(
        _selection(len(measures), len(survey.measures)),
        when(strays, f"Extreme values, {strays:,} in all, are drawn at the edge."),
    )


def _small_multiples(
    survey: Survey, measures: list[Measure], title: str, sentence: str, panels: list[Spec]
) -> Chart:
    footnote = _footnote(survey, measures)
    return Chart(title, sentence, panels, by_class=True, panel_size="small", footnote=footnote)


def _histograms(survey: Survey, measures: list[Measure]) -> Chart:
    def skew(measure: Measure) -> float:
        units = survey.units(measure)
        return float(np.nanmean(((units - np.nanmean(units)) / np.nanstd(units)) ** 3))

    worst = max(measures, key=lambda measure: abs(skew(measure)))
    shape = "None of these has a long tail."
    if abs(skew(worst)) > 1:
        side = "high" if skew(worst) > 0 else "low"
        shape = f"{quoted(worst.name)} is the most lopsided, with a long tail of {side} values."
    panels = [measurements.histogram(survey, measure) for measure in measures]
    many = len(survey.dataset.schema.classes) > DISTINCT
    how = (
        "Rows of all classes; choose one below to see its part."
        if many
        else "Rows, stacked by class."
    )
    return _small_multiples(survey, measures, "Histograms", f"{how} {shape}", panels)


def _densities(survey: Survey, measures: list[Measure]) -> Chart:
    best, worst = survey.measures[0], survey.measures[len(measures) - 1]
    contrast = f"They overlap least in {quoted(best.name)}"
    contrast += "." if best is worst else f" and most in {quoted(worst.name)}."
    if survey.separations[best.index] < 0.05:
        contrast = "They overlap heavily in every measurement."
    panels = [measurements.density(survey, measure) for measure in measures]
    sentence = f"Each class is scaled to the same area. {contrast}"
    return _small_multiples(survey, measures, "Density curves", sentence, panels)


def _outliers(survey: Survey, dropping: bool) -> Chart:
    flags = survey.dataset.outliers
    counts, kept = flags.sum(0), ~flags[survey.rows].any(1)
    worst = sorted(survey.measures, key=lambda measure: -counts[measure.index])[:_MOST_PANELS]
    stages = {"Before": slice(None), "After": kept} if dropping else {"All rows": slice(None)}
    panels = []
    for measure in sorted(worst, key=lambda measure: measure.index):
        own = (box(name, survey.values[rows, measure.index]) for name, rows in stages.items())
        panels.append(measurements.boxes(survey, measure, list(filter(None, own))))
    rows, sentence = int(flags.any(1).sum()), "No value lies beyond 1.5 IQR of its column."
    if rows:
        name = quoted(survey.dataset.schema.columns[counts.argmax()].name)
        where = "all" if counts.max() == counts.sum() else f"{counts.max():,} of them"
        sentence = f"Outliers are in {counted(rows, 'row')}, {where} in {name}."
        left = counted(len(flags) - rows, "row")
        sentence += when(dropping, f" Dropping them leaves {left}, whose boxes have new fences.")
    return Chart(
        "Outliers, before and after dropping them" if dropping else "Outliers",
        sentence,
        panels,
        keys=[_OUTLIER_KEY],
        panel_size="small",
        footnote=when(
            len(worst) < len(survey.measures), f"Shows the {len(worst)} measurements with the most."
        ),
    )


def _class_boxes(survey: Survey, measures: list[Measure]) -> Chart:
    schema = survey.dataset.schema
    codes = np.sort(np.argsort(-np.bincount(survey.labels), kind="stable")[:_MOST_BOXES]).tolist()
    measures = measures if len(codes) <= DISTINCT else survey.leading(4)
    drawn = {}
    for measure in measures:
        values = survey.values[:, measure.index]
        own = (box(schema.classes[code], values[survey.labels == code], code) for code in codes)
        drawn[measure.index] = list(filter(None, own))
    best = survey.measures[0]
    ordered = sorted(drawn[best.index], key=lambda each: each.spread[2])
    ends = [
        f"{typed(schema.columns[best.index], each.spread[2], 4)} for {quoted(each.name)}"
        for each in (*ordered[:1], *ordered[-1:])
    ]
    return Chart(
        "Box plots by class",
        f"The median of {quoted(best.name)} runs from {' to '.join(ends)}.",
        [measurements.boxes(survey, it, drawn[it.index]) for it in measures if drawn[it.index]],
        keys=[_OUTLIER_KEY],
        panel_size="small",
        footnote=joined(
            _footnote(survey, measures),
            when(len(schema.classes) > _MOST_BOXES, f"Shows the {_MOST_BOXES} largest classes."),
        ),
    )


def _pair_plot(survey: Survey) -> Chart:
    measures, places = survey.leading(_MOST_PAIRED), survey.few(_MOST_POINTS)
    first, second = (quoted(measure.name) for measure in survey.measures[:2])
    return Chart(
        "Pair plot",
        "Each measurement against each other, with its density curves on the diagonal. "
        f"Start with {first} and {second}, which say most about the class.",
        [measurements.pair_plot(survey, measures, places)],
        by_class=True,
        footnote=joined(
            _footnote(survey, measures),
            nudged(measures),
            sampled(len(places), len(survey.dataset.labels)),
        ),
    )


def _correlations(survey: Survey) -> Iterator[Chart]:
    measures = survey.leading(_MOST_CORRELATED)
    matrix = survey.correlations(measures)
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
            footnote=_selection(len(measures), len(survey.measures)),
        )


def _row_order(survey: Survey, measures: list[Measure]) -> Chart:
    labels, places = survey.dataset.labels, survey.few(_MOST_POINTS * 3 // 5)
    by_chance = 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    changes = np.count_nonzero(np.diff(labels))
    sentence = "The classes are mixed through the file. A slope or a step here would be drift."
    if changes < len(np.unique(labels)):
        sentence = "The file is sorted by class, so a row's number would give its class away."
    elif changes < 0.5 * by_chance * len(labels):
        sentence = "Rows of one class come in runs, so a row's number would hint at its class."
    return Chart(
        "Each measurement against row number",
        sentence,
        [measurements.by_row(survey, measure, places) for measure in measures],
        by_class=True,
        panel_size="small",
        footnote=joined(
            _footnote(survey, measures), nudged(measures), sampled(len(places), len(labels))
        ),
    )


def _categories(survey: Survey) -> Iterator[Chart]:
    schema, panels, sentence = survey.dataset.schema, {}, ""
    ranked = [index for index in survey.ranking if schema.columns[index].kind == "category"]
    for index in ranked[:_MOST_PANELS]:
        column = schema.columns[index]
        names = [*column.levels, "(missing)"]
        codes = np.nan_to_num(survey.values[:, index], nan=len(column.levels)).astype(int)
        table = cross_table(codes, survey.labels, len(schema.classes))
        order = np.argsort(-table.sum(1), kind="stable")[: np.count_nonzero(table.sum(1))]
        common, rest = np.sort(order[:_MOST_LEVELS]), order[_MOST_LEVELS:]
        names, counts = [names[code] for code in common], table[common]
        if not sentence:
            shares = counts / counts.sum(1, keepdims=True)
            code = int(np.ptp(shares, axis=0).argmax())
            low, high = (
                f"{shares[at, code]:.0%} of {quoted(names[at])}"
                for at in (shares[:, code].argmin(), shares[:, code].argmax())
            )
            sentence = (
                f"{quoted(column.name)} says the most: the class {quoted(schema.classes[code])} "
                f"makes up {high} but {low}."
            )
        if len(rest):
            names, counts = (
                [*names, f"({len(rest):,} more)"],
                np.vstack([counts, table[rest].sum(0)]),
            )
        panels[index] = bars.class_shares(names, counts, column.name)
    if panels:
        yield Chart(
            "Classes within each category",
            sentence,
            [panels[index] for index in sorted(panels)],
            by_class=True,
            panel_size="large" if len(panels) == 4 else "medium",
            footnote=_selection(len(panels), len(ranked), "categories"),
        )


def input_blocks(survey: Survey, dropping: bool) -> Iterator[Chart]:
    measures = survey.leading(_MOST_PANELS)
    if measures:
        yield _histograms(survey, measures)
        yield _densities(survey, measures)
        yield _outliers(survey, dropping)
        yield _class_boxes(survey, measures)
    yield from _categories(survey)
    if len(measures) > 1:
        yield _pair_plot(survey)
        yield from _correlations(survey)
    if measures:
        yield _row_order(survey, measures)
