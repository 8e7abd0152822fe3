"""How the inputs move the saved model's answer, which were chosen, and its coefficients."""

from collections.abc import Iterator

import numpy as np

from tepal.metrics import Z
from tepal.reasons import Reason
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import InputEffect, InputSelection
from tepal.report.blocks import Block, Cell, Chart, TableBlock, missing
from tepal.report.charts import bars, effects, trends
from tepal.report.equation import EQUATION_NOTE, coefficient_rows
from tepal.report.palette import DISTINCT
from tepal.report.wording import number, when, written
from tepal.wording import counted, quoted

_MOST_BARS = 15
_MOST_TERMS = 200


def _value(effect: InputEffect, at: int) -> str:
    value = effect.values[at]
    is_date = bool(effect.measure and effect.measure.is_date)
    return quoted(value) if isinstance(value, str) else written(value, is_date, 4)


def effect_blocks(run: Comparison, found: list[InputEffect]) -> Iterator[Chart]:
    if not found:
        return
    swings = np.array([np.ptp(each.probabilities, axis=0) for each in found])
    codes = np.argsort(-swings.max(0), kind="stable")[:DISTINCT]
    codes = np.sort(codes) if run.sought is None else np.array([run.sought])
    place, which = np.unravel_index(swings[:, codes].argmax(), (len(found), len(codes)))
    strongest, code = found[place], codes[which]
    own = strongest.probabilities[:, code]
    ends = [f"{own[at]:.0%} at {_value(strongest, int(at))}" for at in (own.argmin(), own.argmax())]
    highest = max(float(each.probabilities[:, codes].max()) for each in found)
    yield Chart(
        "How each input moves the answer",
        f"With {quoted(strongest.name)}, the mean probability of {quoted(run.classes[code])} goes "
        f"from {ends[0]} to {ends[1]}.",
        [effects.partial_dependence(each, codes, highest) for each in found],
        by_class=len(codes) > 1,
        panel_size="small",
        footnote="Partial dependence: a sample of rows is given each value in turn, with their "
        "other inputs unchanged. It describes the model, and not causes."
        + when(
            run.sought is None and len(codes) < len(run.classes), f" Shows {len(codes)} classes."
        ),
    )


def selection_blocks(run: Comparison, found: InputSelection | Reason | None) -> Iterator[Block]:
    title, chosen = "Score against number of inputs", run.chosen_inputs or []
    if not isinstance(found, InputSelection):
        yield from [missing(title, found)] if found else []
        return
    own, every = found.losses[found.sizes.index(len(chosen))], found.losses[-1]
    bounds = found.losses[:, None] + Z * np.outer(found.errors, [-1, 1])
    names = [
        it for place, it in enumerate(found.times_chosen) if place < _MOST_BARS or it in chosen
    ]
    names = names[: 2 * _MOST_BARS]
    yield Chart(
        title,
        f"Log loss is {own:.3f} with {counted(len(chosen), 'input')}, and {every:.3f} with all "
        f"{found.sizes[-1]:,}.",
        [trends.loss_by_inputs(found.sizes, found.losses, bounds, bars.height_for(len(names)))],
        width="half",
        footnote=f"On {found.scored_rows:,} held-out rows, with 95% intervals. Better is higher "
        "up. The inputs are chosen afresh for each fit, and the settings are the saved model's.",
    )
    always = sum(found.times_chosen[name] == found.folds for name in chosen)
    shares = [found.times_chosen[name] / found.folds for name in names]
    yield Chart(
        "How often each input was chosen",
        f"Of the saved model's {counted(len(chosen), 'input')}, {always or 'none'} "
        f"{'were' if always > 1 else 'was'} chosen in all {found.folds} folds.",
        [bars.amounts([f"{when(it in chosen, '★ ')}{it}" for it in names], shares, "Folds", ".0%")],
        width="half",
        footnote="★ marks those of the saved model. An input that is seldom chosen may be luck, or "
        "may stand in for another.",
    )


def equation_blocks(run: Comparison) -> Iterator[TableBlock]:
    rows = coefficient_rows(run)
    if not (used := [row for row in rows if row["coefficient"]]):
        return
    yield TableBlock(
        "Coefficients",
        f"The saved model is an equation for the log-odds against {quoted(rows[0]['against'])}.",
        ["Class", "Input", "Term", "Coefficient", "Odds ratio"],
        [
            [
                *(Cell(row[name]) for name in ("class", "input", "term")),
                *(Cell(number(row[it]), row[it], True) for it in ("coefficient", "odds_ratio")),
            ]
            for row in used[:_MOST_TERMS]
        ],
        scrolls=True,
        name="coefficients",
        footnote=EQUATION_NOTE + when(len(used) > _MOST_TERMS, " model.md has the rest."),
    )
