"""What the chosen model leans on, where the models fail, and whether more rows would help."""

import numpy as np

from tepal.inspect.fits import Unanswered
from tepal.inspect.inspection import Inspection
from tepal.inspect.survey import Survey
from tepal.judge.intervals import Z
from tepal.judge.metrics import TITLES
from tepal.report.blocks import Block, Cell, Chart, Section, Table, Text, missing
from tepal.report.charts import bars, trends
from tepal.report.predictions import predictions_of, shown_places
from tepal.report.wording import (
    capital,
    class_cell,
    count_cell,
    joined,
    points,
    sampled,
    score_cell,
    typed_cell,
    when,
)
from tepal.run.result import Run
from tepal.table.wording import counted, listed, quoted

_MOST_BARS = 15
_MOST_HARD_ROWS = 15
_SHOWN_INPUTS = 4
_NEGLIGIBLE_GAIN = 0.005


def _importance(run: Run, inspection: Inspection) -> Block:
    title, columns = "What it leans on", run.dataset.schema.columns
    try:
        found = inspection.shuffles.importance()
    except Unanswered as reason:
        return missing(title, reason, "half")
    order, metric = (
        np.argsort(-found.drops, kind="stable")[:_MOST_BARS],
        TITLES[found.trials.metric],
    )
    names = [columns[found.inputs[place]].name for place in order]
    clear = found.drops > Z * found.errors
    sentence = f"Shuffling any one input makes no clear difference to its {metric}."
    if clear.any():
        sentence = (
            f"Shuffling {quoted(names[0])} costs most: {points(found.drops.max())} of {metric}. "
            f"The loss is beyond chance for {'each' if clear.all() else clear.sum()} of the "
            f"{counted(len(clear), 'input')} tested."
        )
    drops, reach = 100 * found.drops[order], 100 * Z * found.errors[order]
    return Chart(
        title,
        sentence,
        [bars.amounts(names, drops, f"Points of {metric} lost", ".1~f", reach)],
        width="half",
        footnote=joined(
            f"Permutation importance on {len(found.trials.rows):,} rows that it did not train on, "
            "with 95% intervals. Inputs that carry the same information cover for each other.",
            when(
                len(clear) < len(columns), f"Only the {len(clear)} most telling inputs were tested."
            ),
            when(len(order) < len(clear), f"Shows the top {_MOST_BARS}."),
            f"This fit used a sample of {found.sampled:,} rows." if found.sampled else "",
        ),
    )


def _learning(run: Run, inspection: Inspection) -> Block:
    title = "Would more rows help?"
    try:
        curve = inspection.lessons.curve()
    except Unanswered as reason:
        return missing(title, reason, "half")
    if curve is None:
        return missing(title, "the rows are too few to train on half of them", "half")
    gain, metric = curve.scores[-1] - curve.scores[-2], TITLES[curve.trials.metric]
    height = bars.height_for(min(len(run.dataset.schema.columns), _MOST_BARS))  # as its neighbour
    step = f"going from {curve.sizes[-2]:,} to {curve.sizes[-1]:,} rows"
    if gain <= _NEGLIGIBLE_GAIN:
        sentence = (
            f"Probably not much: {step} gained {points(gain) if gain >= 5e-4 else 'nothing'}."
        )
    elif gain > Z * curve.last_gain_error:
        sentence = f"Probably: {step} still gained {points(gain)} of {metric}."
    else:
        sentence = f"Perhaps: {step} gained {points(gain)}, but that could be chance."
    return Chart(
        title,
        sentence,
        [trends.learning_curve(curve.sizes, curve.scores, curve.bounds, capital(metric), height)],
        width="half",
        footnote=joined(
            f"A learning curve on {len(curve.trials.rows):,} held-out rows, with 95% intervals.",
            when(
                curve.stand_ins,
                f"To save time, only its weightiest part was fitted: {listed(curve.stand_ins)}.",
            ),
        ),
    )


def _hard_rows(run: Run, survey: Survey) -> Block:
    title, dataset, places = "Rows that most models get wrong", run.dataset, shown_places(run)
    singles = [it.recipe for it in run.verdict.entries if it.recipe.pool == "single"]
    models = [
        it for it in singles if run.sweep.candidates[it.members[0].candidate].model != "baseline"
    ]
    chosen = predictions_of(run, run.verdict.winner.recipe, places)
    answers = np.array([predictions_of(run, it, places).predicted for it in models or singles])
    wrong = (answers != chosen.labels).sum(0)
    belief = chosen.probabilities[np.arange(len(places)), chosen.labels]
    hard = [place for place in np.lexsort((belief, -wrong)) if 2 * wrong[place] > len(answers)]
    if not hard:
        return Text(title, ["There are none: most models get every held-out row right."])
    schema, inputs, rows = dataset.schema, survey.ranking[:_SHOWN_INPUTS], []
    for place in hard[:_MOST_HARD_ROWS]:
        row, label = chosen.rows[place], int(chosen.labels[place])
        mistakes = answers[answers[:, place] != label, place]
        rows.append(
            [
                count_cell(int(dataset.row_numbers[row])),
                class_cell(schema.classes, label),
                class_cell(schema.classes, int(np.bincount(mistakes).argmax())),
                Cell(f"{wrong[place]} of {len(answers)}", int(wrong[place]), True),
                score_cell("accuracy", float(belief[place])),
                *(typed_cell(schema.columns[at], dataset.values[row, at]) for at in inputs),
            ]
        )
    header = ["Row", "Class", "Taken for", "Models wrong", "Probability"]
    return Table(
        title,
        f"More than half of the models miss {counted(len(hard), 'row')} "
        f"({len(hard) / len(places):.1%}). Check such rows: they may be mislabelled.",
        header + [schema.columns[at].name for at in inputs],
        rows,
        name="hard-rows",
        footnote=joined(
            "Rows are numbered from the file's first data row. The probability is the one that the "
            "chosen model gave to the row's own class.",
            when(len(rows) < len(hard), f"Shows the worst {len(rows)}."),
            sampled(len(places), len(run.plan.folds.rows)),
        ),
    )


def why_section(run: Run, survey: Survey, inspection: Inspection) -> Section:
    blocks = [_importance(run, inspection), _learning(run, inspection), _hard_rows(run, survey)]
    return Section("why", "Why", f"A closer look at the chosen model, {run.winner}.", blocks)
