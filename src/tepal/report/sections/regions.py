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
from tepal.report.wording import joined, nudged, sampled, when
from tepal.run.result import Run
from tepal.search.folds import sample
from tepal.table.wording import counted, quoted

_MOST_POINTS = 300
_TITLE = "Decision regions"
_OTHER_INPUTS = (
    "To shade the plane, the other inputs follow their straight-line trend with these two. A real "
    "row has its own values, so it can be predicted rightly inside another class's region."
)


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
    footnote = joined(
        note, nudged([plane.across, plane.up]), sampled(len(rows), len(run.plan.folds.rows))
    )
    return Chart(_TITLE, sentence, panels, by_class=True, footnote=footnote)


def plane_blocks(
    run: Run, recipe: Recipe, held: Predictions, planes: Sequence[Plane], portrait: Portrait | None
) -> list[Block]:
    if not planes:
        return [missing(_TITLE, "a plane needs two measurements, and the table has fewer")]
    others = when(len(run.dataset.schema.columns) > 2, _OTHER_INPUTS)
    note = joined(others, sample_note(run, portrait)) if portrait else ""
    options = [
        Option(
            f"{plane.across.name} × {plane.up.name}",
            [_chart(run, recipe, held, plane, portrait.planes[at] if portrait else None, note)],
        )
        for at, plane in enumerate(planes)
    ]
    return switch("Plane", options)
