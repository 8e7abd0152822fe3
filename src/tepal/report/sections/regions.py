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
from tepal.wording import counted, listed, quoted

_TITLE = "Decision regions"
_NO_PLANE = "a plane needs two measurements, and the table has fewer"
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


def _note(found: Diagnostics, refit: Refit | None) -> str:
    return joined(when(found.inputs > 2, _OTHER_INPUTS), sample_note(refit)) if refit else ""


def plane_charts(
    run: Comparison, found: Diagnostics, performance: Performance, refit: Refit | None
) -> list[Block]:
    if not found.planes:
        return [missing(_TITLE, _NO_PLANE)]
    regions = refit.regions if refit and refit.regions else [None] * len(found.planes)
    return [
        _chart(plane, np.array(predicted), cells, run, _note(found, refit))
        for plane, predicted, cells in zip(
            found.planes, performance.in_planes, regions, strict=True
        )
    ]


def plane_blocks(
    run: Comparison, found: Diagnostics, performance: Performance, refit: Refit | None
) -> list[Block]:
    labels = [" × ".join(measure.name for measure in plane.measures) for plane in found.planes]
    pairs = zip(labels or [""], plane_charts(run, found, performance, refit), strict=True)
    return switch("Plane", [Choice(label, [chart]) for label, chart in pairs])


def side_by_side(run: Comparison, found: Diagnostics, models: list[str]) -> Block:
    """In the most telling plane."""
    fits = {it: own for it in models if isinstance(own := found.refits[it], Refit) and own.regions}
    if not fits:
        return missing(_TITLE, "the models were not fitted again" if found.planes else _NO_PLANE)
    plane = found.planes[0]
    scores = listed((f"{name} {fit.held_out_accuracy:.1%}" for name, fit in fits.items()), 12)
    return Chart(
        f"{_TITLE}, side by side",
        f"Their held-out accuracies: {scores}.",
        [
            charts.rows_in_plane(plane, name, charts.regions(plane, fit.regions[0]), None)
            for name, fit in fits.items()
        ],
        by_class=True,
        footnote=joined(_note(found, next(iter(fits.values()))), nudged(plane.measures)),
    )
