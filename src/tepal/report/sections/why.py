"""What the chosen model leans on, where the models fail, and whether more rows would help."""

import numpy as np

from tepal.metrics import TITLES, Z
from tepal.reasons import Reason
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Diagnostics, HardRows, LearningCurve, PermutationImportance
from tepal.record.profile import (
    DataProfile,
)
from tepal.report.blocks import Block, Cell, Chart, Section, TableBlock, TextBlock, missing
from tepal.report.charts import bars, trends
from tepal.report.sections.reasons import effect_blocks, equation_blocks, selection_blocks
from tepal.report.sections.subgroups import subgroup_blocks
from tepal.report.summary import one_seed
from tepal.report.wording import (
    capital,
    class_cell,
    joined,
    number,
    points,
    row_cell,
    score_cell,
    value_cell,
    when,
)
from tepal.wording import counted, listed, named, quoted

_MOST_BARS = 15
_NEGLIGIBLE_GAIN = 0.005


def importance(run: Comparison, found: PermutationImportance | Reason, inputs: int) -> Block:
    title = "What it leans on"
    if not isinstance(found, PermutationImportance):
        return missing(title, found, "half")
    order = np.argsort(-found.rises, kind="stable")[:_MOST_BARS]
    names, clear = [found.inputs[place] for place in order], found.rises > Z * found.errors
    rise = number(float(found.rises.max()), 2)
    most = f"Shuffling {quoted(names[0])} costs most: log loss rises by {rise}"
    if not run.beats_guessing:
        sentence = "The model does not clearly beat guessing, so what it leans on may be noise."
    elif found.rises.max() <= 0:
        sentence = "No single input raises its log loss when shuffled; others may cover for each."
    elif not clear.any():
        sentence = f"{most}. These rows are too few to be sure of any one input."
    else:
        count = "each" if clear.all() else clear.sum()
        sentence = (
            f"{most}. The rise is beyond chance for {count} of the {counted(len(clear), 'input')} "
            "tested."
        )
    rises, reach = found.rises[order], Z * found.errors[order]
    return Chart(
        title,
        sentence,
        [bars.amounts(names, rises, "Rise in log loss", ".3~f", reach)],
        width="half",
        footnote=joined(
            f"Permutation importance on {found.scored_rows:,} rows that it did not train on, "
            "with 95% intervals. Inputs that carry the same information cover for each other.",
            when(len(clear) < inputs, f"Only the {len(clear)} most telling inputs were tested."),
            when(len(order) < len(clear), f"Shows the top {_MOST_BARS}."),
            f"This fit used a sample of {found.sampled_rows:,} rows." if found.sampled_rows else "",
        ),
    )


def learning_curve(curve: LearningCurve | Reason, inputs: int) -> Block:
    title = "Would more rows help?"
    if not isinstance(curve, LearningCurve):
        return missing(title, curve, "half")
    gain, metric = curve.scores[-1] - curve.scores[-2], TITLES[curve.metric]
    height = bars.height_for(min(inputs, _MOST_BARS))  # as its neighbour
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
            f"A learning curve on {curve.scored_rows:,} held-out rows, with 95% intervals.",
            when(
                curve.stand_ins,
                f"To save time, only part of it was fitted: {listed(curve.stand_ins)}.",
            ),
        ),
    )


def _hard_rows(run: Comparison, hard: HardRows, profile: DataProfile | Reason) -> Block:
    title = "Rows that most models get wrong"
    names = [run.classes[code] for code in hard.missed_classes]
    missed = when(
        hard.missed_classes,
        f"The chosen model's likeliest class is wrong for most rows of {named(names)}, "
        "which says nothing about any one label, so those are not listed.",
    )
    if not hard.count:
        return TextBlock(title, [joined("No row stands out as at odds with its class.", missed)])
    rows = [
        [
            row_cell(each.row),
            class_cell(run.classes, each.row.label),
            class_cell(run.classes, each.taken_for),
            Cell(f"{each.models_wrong} of {hard.models}", each.models_wrong, True),
            score_cell("accuracy", each.probability),
        ]
        for each in hard.worst
    ]
    header = ["Row", "Class", "Taken for", "Models wrong", "Probability"]
    if isinstance(profile, DataProfile):
        columns = [profile.inputs[index] for index in hard.inputs]
        header += [column.name for column in columns]
        for cells, each in zip(rows, hard.worst, strict=True):
            cells += map(value_cell, columns, each.row.values, strict=True)
    return TableBlock(
        title,
        joined(
            f"Most models miss {counted(hard.count, 'row')} "
            f"({hard.count / run.splits.scored_rows:.1%}) that look{when(hard.count == 1, 's')} "
            "unlike the class given. Check for a wrong label, though classes may also overlap.",
            missed,
        ),
        header,
        rows,
        name="hard-rows",
        footnote=joined(
            "Rows are numbered from the file's first data row. The probability is the one that the "
            "chosen model gave to the row's own class.",
            when(len(rows) < hard.count, f"Shows the worst {len(rows)}."),
            when(run.out_of_fold.hard, "hard_rows.csv lists them all."),
        ),
    )


def why_section(run: Comparison, profile: DataProfile | Reason) -> Section:
    found = run.diagnostics
    if isinstance(found, Diagnostics) and found.chosen:
        blocks = [
            importance(run, found.chosen.importance, found.inputs),
            learning_curve(found.chosen.learning_curve, found.inputs),
            *effect_blocks(run, found.chosen.effects),
            *selection_blocks(run, found.chosen.input_selection),
            *equation_blocks(run),
            *subgroup_blocks(run, found.chosen.subgroups),
            _hard_rows(run, found.chosen.hard_rows, profile),
        ]
    else:
        blocks = [missing("", found)]
    return Section(
        "why",
        "Why",
        joined(f"A closer look at the chosen model, {run.winner}.", one_seed(run)),
        blocks,
    )
