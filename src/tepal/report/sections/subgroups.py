"""The parts of the table in which the chosen model does clearly worse."""

from collections.abc import Iterator

from tepal.decision.wording import probability
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Subgroup, Subgroups
from tepal.report.blocks import Block, Cell, TableBlock, TextBlock
from tepal.report.wording import count_cell, figure_cell, joined, score_cell, when, written
from tepal.wording import counted, quoted

_TITLE = "Where it does worse"


def _values(group: Subgroup) -> str:
    if group.values is None or isinstance(group.values, str):
        return "blank" if group.values is None else group.values
    return " to ".join(dict.fromkeys(written(it, group.is_date, 4) for it in group.values))


def _answers(run: Comparison, found: Subgroups) -> str:
    point = found.point
    is_saved = point == run.decision
    if point and point.threshold is not None:
        which = when(not is_saved, ", which is not the saved one")
        return f"The answers are at a threshold of {probability(point.threshold)}{which}."
    return when(not is_saved, "The answers are from before this operating point was set.")


def subgroup_blocks(run: Comparison, found: Subgroups | None) -> Iterator[Block]:
    if not found or not found.examined:
        return
    sought = None if found.recall_of is None else quoted(run.classes[found.recall_of])
    measure = f"recall of {sought}" if sought else "accuracy"
    method = joined(
        f"tepal compared its {measure} in {counted(found.examined, 'subgroup')} (levels, quarters "
        "and gaps of the inputs) with the other rows, and allowed for looking at so many.",
        _answers(run, found),
    )
    if not found.worse:
        yield TextBlock(_TITLE, [f"No subgroup does clearly worse. {method}"])
        return
    worst = found.worse[0]
    yield TableBlock(
        _TITLE,
        f"Where {quoted(worst.column)} is {_values(worst)}, its {measure} is "
        f"{worst.score.value:.0%}, against {worst.elsewhere:.0%} elsewhere.",
        [
            "Input",
            "Values",
            f"Rows of {sought}" if sought else "Rows",
            "Recall" if sought else "Accuracy",
            "Elsewhere",
        ],
        [
            [
                Cell(each.column),
                Cell(_values(each)),
                count_cell(each.rows),
                figure_cell(each.score),
                score_cell("accuracy", each.elsewhere),
            ]
            for each in found.worse
        ],
        name="subgroups",
        footnote=f"{method} A subgroup may be harder only because its classes overlap more.",
    )
