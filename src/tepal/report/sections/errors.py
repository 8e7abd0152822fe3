"""What one model gets right and wrong."""

from collections.abc import Mapping, Sequence

import numpy as np

from tepal.arrays import Ints
from tepal.metrics import from_confusion
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import (
    ClassCurves,
    Holdout,
    Performance,
    shown_classes,
)
from tepal.report.blocks import Block, Cell, Chart, Choice, TableBlock, TextBlock, missing, switch
from tepal.report.charts import errors as charts
from tepal.report.sections.table import some_classes
from tepal.report.wording import class_cell, count_cell, joined, points, score_cell
from tepal.wording import counted, quoted

_UNSCORED = "no held-out rows to tell apart"


def confusion_chart(
    table: Ints, names: Sequence[str], rows: str, title: str = "Confusion matrix"
) -> Chart:
    total, wrong = int(table.sum()), table - np.diag(np.diag(table))
    true, said = divmod(int(wrong.argmax()), len(wrong))
    sentence = f"It gets all {total:,} {rows} right."
    if wrong.any():
        sentence = (
            f"It gets {total - wrong.sum():,} of {total:,} {rows} right "
            f"({1 - wrong.sum() / total:.1%}), with {counted(wrong.sum(), 'error')}. The commonest "
            f"is to take {quoted(names[true])} for {quoted(names[said])}, "
            f"in {counted(wrong.max(), 'row')}."
        )
    codes = shown_classes(table.sum(1))
    panels = [charts.confusion(table, codes, names, as_shares) for as_shares in (False, True)]
    return Chart(title, sentence, panels, footnote=some_classes(len(names)))


def class_table(
    names: Sequence[str], table: Ints, curves: Mapping[int, ClassCurves] | None
) -> TableBlock:
    right, true, said = np.diag(table), table.sum(1), table.sum(0)

    header = ["Class", "Rows", "Recall", "Precision", "F1", *["ROC AUC"] * (curves is not None)]

    def row(code: int, own: ClassCurves | None) -> list[Cell]:
        f1 = float(from_confusion("f1", table.astype(float), code))
        return [
            class_cell(names, code),
            count_cell(int(true[code])),
            score_cell("accuracy", right[code] / true[code] if true[code] else None, _UNSCORED),
            score_cell(
                "accuracy", right[code] / said[code] if said[code] else None, "never predicted"
            ),
            score_cell("f1", f1 if true[code] else None, _UNSCORED),
            score_cell("roc_auc", own.roc.area if own else None, _UNSCORED),
        ][: len(header)]

    recalls = np.where(true > 0, right / true.clip(1), np.inf)
    hardest = int(recalls.argmin())
    return TableBlock(
        "By class",
        f"The hardest class is {quoted(names[hardest])}: it finds {recalls[hardest]:.1%} of them."
        if recalls[hardest] < 1
        else "It finds every row of every class.",
        header,
        [row(code, (curves or {}).get(code)) for code in shown_classes(true).tolist()],
        scrolls=True,
        footnote=joined(
            "Recall is the accuracy within a class. Precision is how often that answer is right.",
            some_classes(len(names)),
        ),
    )


def curve_chart(
    names: Sequence[str], by_class: Mapping[int, ClassCurves], roc: bool
) -> Chart | TextBlock:
    title, noun = ("ROC curves", "area") if roc else ("Precision and recall", "average precision")
    curves = {code: it.roc if roc else it.precision_recall for code, it in by_class.items()}
    if not curves:
        return missing(title, _UNSCORED, "third")
    areas = sorted((curve.area, code) for code, curve in curves.items())
    low, high = (f"{area:.3f} for {quoted(names[code])}" for area, code in (areas[0], areas[-1]))
    span = (
        f"is {areas[0][0]:.3f}"
        if areas[-1][0] - areas[0][0] < 5e-4
        else f"runs from {low} to {high}"
    )
    sentence = f"For each class against the rest, the {noun} {span}."
    panels = [charts.class_curves(curves, roc)]
    return Chart(title, sentence, panels, by_class=True, width="third")


def _calibration(names: Sequence[str], performance: Performance, positive: int | None) -> Chart:
    bins = performance.reliability
    miss = float(np.average(np.abs(np.subtract(bins.stated, bins.observed)), weights=bins.rows))
    what = "its own answer" if positive is None else quoted(names[positive])
    sentence = f"The probability that it gives {what} is off by {points(miss)} on average."
    footnote = "Honest probabilities lie on the diagonal. Larger dots hold more rows."
    panels = [charts.calibration(bins)]
    return Chart("Calibration", sentence, panels, width="third", footnote=footnote)


def error_blocks(run: Comparison, performance: Performance, holdout: Holdout | None) -> list[Block]:
    names, curves = run.classes, performance.curves
    in_folds: list[Block] = [
        confusion_chart(performance.confusion, names, "held-out rows"),
        class_table(names, performance.confusion, curves),
        *(curve_chart(names, curves, roc) for roc in (True, False)),
        _calibration(names, performance, run.positive),
    ]
    choices = [Choice("Held-out folds", in_folds)]
    if holdout:
        table = holdout.confusion
        aside: list[Block] = [
            confusion_chart(table, names, "rows set aside"),
            class_table(names, table, None),
        ]
        choices.append(Choice("Set aside", aside))
    return switch("Rows", choices)
