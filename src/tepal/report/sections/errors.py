"""What one model gets right and wrong."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.arrays import Ints
from tepal.inspect.portraits import Holdout
from tepal.judge.metrics import from_confusion
from tepal.report.blocks import Block, Cell, Chart, Option, Table, missing, switch
from tepal.report.charts import errors as charts
from tepal.report.predictions import Curves, Predictions
from tepal.report.sections.table import shown_classes, some_classes
from tepal.report.wording import class_cell, count_cell, joined, points, score_cell
from tepal.run.result import Run
from tepal.table.wording import counted, quoted

_UNSCORED = "no held-out rows to tell apart"


def _confusion(table: Ints, names: Sequence[str], rows: str) -> Chart:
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
    return Chart("Confusion matrix", sentence, panels, footnote=some_classes(len(names)))


def confusions(run: Run, held: Predictions, holdout: Holdout | None) -> list[Block]:
    names = run.dataset.schema.classes
    options = [Option("Held-out folds", [_confusion(held.confusion, names, "held-out rows")])]
    if holdout:
        options.append(
            Option("Set aside", [_confusion(holdout.confusion, names, "rows set aside")])
        )
    return switch("Rows", options)


def _class_table(names: Sequence[str], table: Ints, curves: dict[int, Curves | None]) -> Table:
    right, true, said = np.diag(table), table.sum(1), table.sum(0)

    def row(code: int, own: Curves | None) -> list[Cell]:
        f1 = float(from_confusion("f1", table.astype(float), code))
        return [
            class_cell(names, code),
            count_cell(int(true[code])),
            score_cell("accuracy", right[code] / true[code] if true[code] else None, _UNSCORED),
            score_cell(
                "accuracy", right[code] / said[code] if said[code] else None, "never predicted"
            ),
            score_cell("f1", f1 if true[code] else None, _UNSCORED),
            score_cell("roc_auc", own.roc_area if own else None, _UNSCORED),
        ]

    recalls = np.where(true > 0, right / true.clip(1), np.inf)
    hardest = int(recalls.argmin())
    return Table(
        "By class",
        f"The hardest class is {quoted(names[hardest])}: it finds {recalls[hardest]:.1%} of them."
        if recalls[hardest] < 1
        else "It finds every row of every class.",
        ["Class", "Rows", "Recall", "Precision", "F1", "ROC AUC"],
        [row(code, own) for code, own in curves.items()],
        scrolls=True,
        footnote=joined(
            "Recall is the accuracy within a class. Precision is how often that answer is right.",
            some_classes(len(names)),
        ),
    )


def _curves(names: Sequence[str], curves: list[Curves], roc: bool) -> Block:
    title, noun = ("ROC curves", "area") if roc else ("Precision and recall", "average precision")
    if not curves:
        return missing(title, _UNSCORED, "third")
    areas = sorted((it.roc_area if roc else it.average_precision, it.code) for it in curves)
    low, high = (f"{area:.3f} for {quoted(names[code])}" for area, code in (areas[0], areas[-1]))
    span = (
        f"is {areas[0][0]:.3f}"
        if areas[-1][0] - areas[0][0] < 5e-4
        else f"runs from {low} to {high}"
    )
    sentence = f"For each class against the rest, the {noun} {span}."
    panels = [charts.class_curves(curves, roc)]
    return Chart(title, sentence, panels, by_class=True, width="third")


def _calibration(names: Sequence[str], held: Predictions, positive: int | None) -> Chart:
    bins = held.reliability(positive)
    miss = float(np.average(np.abs(bins.stated - bins.observed), weights=bins.rows))
    what = "its own answer" if positive is None else quoted(names[positive])
    sentence = f"The probability that it gives {what} is off by {points(miss)} on average."
    footnote = "Honest probabilities lie on the diagonal. Larger dots hold more rows."
    panels = [charts.calibration(bins)]
    return Chart("Calibration", sentence, panels, width="third", footnote=footnote)


def by_class(run: Run, held: Predictions) -> Iterator[Block]:
    names = run.dataset.schema.classes
    curves = {code: held.curves(code) for code in shown_classes(held.confusion.sum(1)).tolist()}
    yield _class_table(names, held.confusion, curves)
    for roc in (True, False):
        yield _curves(names, list(filter(None, curves.values())), roc)
    yield _calibration(names, held, run.plan.aim.positive)
