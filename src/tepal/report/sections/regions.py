"""One model in a plane of two measurements."""

from collections.abc import Sequence

import numpy as np

from tepal.arrays import Floats
from tepal.inspect.planes import Plane
from tepal.inspect.portraits import Portrait
from tepal.judge.recipe import Recipe
from tepal.report.blocks import Block, Chart, Option, missing, switch
from tepal.report.charts import planes as charts
from tepal.report.palette import DISTINCT
from tepal.report.predictions import Predictions
from tepal.report.sections.anatomy import sample_note
from tepal.report.wording import joined, sampled
from tepal.run.result import Run
from tepal.search.folds import sample
from tepal.table.wording import counted, quoted

_MOST_POINTS = 300
_TITLE = "Decision regions"


def _other_inputs(run: Run) -> str:
    kinds = [column.kind == "category" for column in run.dataset.schema.columns]
    ways = ["other measurements follow their straight-line trend with these two"]
    ways = ways * (kinds.count(False) > 2) + ["categories take their commonest level"] * any(kinds)
    caveat = ", so a row can be predicted rightly while it lies in another class's region."
    return f"To shade the plane, {' and '.join(ways)}{caveat}" if ways else ""


def _chart(
    run: Run, recipe: Recipe, held: Predictions, plane: Plane, answers: Floats | None, note: str
) -> Chart:
    dataset, names = run.dataset, run.dataset.schema.classes
    pair = dataset.values[held.rows[:, None], [plane.across.index, plane.up.index]]
    known = np.flatnonzero(~np.isnan(pair).any(1))
    places = sample(known, held.labels, _MOST_POINTS, 0)
    rows, predicted = held.rows[places], held.predicted[places]
    wrong = int((predicted != held.labels[places]).sum())
    sentence = (
        f"Rings mark its {counted(wrong, 'mistake')} among these {counted(len(rows), 'row')}."
    )
    under, title = None, "True classes"
    if answers is not None:
        cells = plane.regions(recipe, answers, 150 if len(names) <= DISTINCT else 80)
        shares = np.bincount(cells.ravel()) / cells.size
        under, title = charts.regions(plane, cells), "True classes, over the model's regions"
        sentence = (
            f"It gives {shares.max():.0%} of this plane to {quoted(names[shares.argmax()])}. "
            + (sentence if wrong else "It makes no mistake among these rows.")
        )
    panels = [
        charts.rows_in_plane(plane, dataset, rows, title, under, None),
        charts.rows_in_plane(plane, dataset, rows, "Held-out predictions", None, predicted),
    ]
    footnote = joined(note, sampled(len(rows), len(run.plan.folds.rows)))
    return Chart(_TITLE, sentence, panels, by_class=True, footnote=footnote)


def plane_blocks(
    run: Run, recipe: Recipe, held: Predictions, planes: Sequence[Plane], portrait: Portrait | None
) -> list[Block]:
    if not planes:
        return [missing(_TITLE, "a plane needs two measurements, and the table has fewer")]
    note = joined(_other_inputs(run), sample_note(run, portrait)) if portrait else ""
    options = [
        Option(
            f"{plane.across.name} × {plane.up.name}",
            [_chart(run, recipe, held, plane, portrait.planes[at] if portrait else None, note)],
        )
        for at, plane in enumerate(planes)
    ]
    return switch("Plane", options)
