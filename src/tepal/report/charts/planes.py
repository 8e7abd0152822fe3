"""Decision regions, and true against predicted classes, in a plane of two measurements."""

import numpy as np

from tepal.arrays import Ints
from tepal.record.profile import MARGIN, Scatter
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.charts.measurements import dots, spread_out

_HEIGHT = 300


def _axes(plane: Scatter) -> Spec:
    across, up = plane.measures
    return {"x": g.measured("x_at", across, grid=False), "y": g.measured("y_at", up, grid=False)}


def _rectangles(cells: Ints) -> Ints:
    """Left, right, bottom, top and class. Like cells merge along lines, and like lines upwards."""
    lines, starts = np.nonzero(np.diff(cells, prepend=-1))
    ends = np.nonzero(np.diff(cells, append=-1))[1] + 1
    runs = np.array([lines, starts, ends, cells[lines, starts]])
    lines, starts, ends, codes = runs = runs[:, np.lexsort(runs)]
    continues = (np.diff(runs).T == [1, 0, 0, 0]).all(1)
    first, last = np.append(True, ~continues), np.append(~continues, True)
    return np.array([starts[first], ends[first], lines[first], lines[last] + 1, codes[first]])


def regions(plane: Scatter, cells: Ints) -> Spec:
    left, right, bottom, top, codes = _rectangles(cells)
    source = g.data(c=codes, x0=left, x1=right, y0=bottom, y1=top)
    for axis, measure in zip("xy", plane.measures, strict=True):
        low, high = g.placed(measure, [-MARGIN, 1 + MARGIN]).tolist()
        step = (high - low) / len(cells)
        source["transform"] += [
            {"calculate": f"{low!r} + datum.{axis}{side} * {step!r}", "as": name}
            for side, name in enumerate((f"{axis}_at", f"{axis}2"))
        ]
    at = _axes(plane) | {"x2": g.of("x2"), "y2": g.of("y2"), "color": g.BY_CLASS}
    look = {"opacity": g.fading(), "fillOpacity": 0.2}
    return g.layers(source, g.mark("rect", at, "Predicts {classes[c]} here", **look))


def rows_in_plane(
    plane: Scatter,
    title: str,
    under: Spec | None,
    predicted: Ints | None,
) -> Spec:
    """Coloured by true class, or by `predicted` with a ring around each mistake."""
    true = plane.labels
    across, up = plane.measures
    x, y = map(g.placed, plane.measures, plane.units, strict=True)
    facts = {"c": true} if predicted is None else {"c": predicted, "true_class": true}
    said = (
        "{classes[c]}" if predicted is None else "{classes[true_class]}, predicted as {classes[c]}"
    )
    tip = f"Row {{row:,}}: {said}\n{{names[0]}}: {g.shown('x', across)}"
    tip += f"\n{{names[1]}}: {g.shown('y', up)}"
    marks = [dots(_axes(plane), tip, len(true), 1.3)]
    if predicted is not None and (predicted != true).any():
        look = {
            "size": 150 if len(true) <= 200 else 70,
            "strokeWidth": 1,
            "color": g.paint("ink"),
        }
        marks.append(g.mark("point", _axes(plane), tip, "datum.c != datum.true_class", **look))
    source = g.data(x=x, y=y, row=plane.row_numbers, **facts)
    points = g.layers(spread_out(source, x=across, y=up), *marks)
    names = [across.name, up.name]
    return g.panel(*([under] if under else []), points, height=_HEIGHT, title=title, names=names)
