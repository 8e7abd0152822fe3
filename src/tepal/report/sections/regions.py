"""One model in a plane of two measurements."""

import numpy as np

from tepal.arrays import Ints
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Diagnostics, Performance, Refit
from tepal.record.profile import (
    Scatter,
)
from tepal.report.blocks import Block, Chart, Choice, missing, switch
from tepal.report.charts import planes as charts
from tepal.report.sections.anatomy import sample_note
from tepal.report.wording import joined, nudged, sampled, when
from tepal.wording import counted, quoted

_TITLE = "Decision regions"
_OTHER_INPUTS = (
    "To shade the plane, the other inputs follow their straight-line trend with these two. A real "
    "row has its own values, so it can be predicted rightly inside another class's region."
)


def _chart(
    plane: Scatter, predicted: Ints, cells: Ints | None, run: Comparison, note: str
) -> Chart:
    rows, wrong = len(predicted), int((predicted != plane.labels).sum())
    sentence = f"Rings mark its {counted(wrong, 'mistake')} among these {counted(rows, 'row')}."
    under, title = None, "True classes"
    if cells is not None:
        shares = np.bincount(cells.ravel()) / cells.size
        under, title = charts.regions(plane, cells), "True classes, over the model's regions"
        sentence = (
            f"It gives {shares.max():.0%} of this plane to {quoted(run.classes[shares.argmax()])}. "
            + (sentence if wrong else "It makes no mistake among these rows.")
        )
    panels = [
        charts.rows_in_plane(plane, title, under, None),
        charts.rows_in_plane(plane, "Held-out predictions", None, predicted),
    ]
    footnote = joined(note, nudged(plane.measures), sampled(rows, run.splits.scored_rows))
    return Chart(_TITLE, sentence, panels, by_class=True, footnote=footnote)


def plane_blocks(
    run: Comparison, found: Diagnostics, performance: Performance, refit: Refit | None
) -> list[Block]:
    if not found.planes:
        return [missing(_TITLE, "a plane needs two measurements, and the table has fewer")]
    note = joined(when(found.inputs > 2, _OTHER_INPUTS), sample_note(refit)) if refit else ""
    choices = []
    for at, plane in enumerate(found.planes):
        predicted, cells = np.array(performance.in_planes[at]), refit.regions[at] if refit else None
        label = " × ".join(measure.name for measure in plane.measures)
        choices.append(Choice(label, [_chart(plane, predicted, cells, run, note)]))
    return switch("Plane", choices)
