"""Charts of the measurements themselves."""

from collections.abc import Mapping, Sequence

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.record.profile import (
    MARGIN,
    BoxPlot,
    Distribution,
    Measure,
    Scatter,
)
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.palette import DISTINCT
from tepal.report.wording import written

_HEIGHT = 130


def histogram(distribution: Distribution) -> Spec:
    """Stacked by class. Many classes would be confetti, so then only a highlighted one shows."""
    measure, bars, counts = (
        distribution.measure,
        distribution.histogram,
        distribution.histogram.counts,
    )
    lefts, rights = g.placed(measure, bars.lefts), g.placed(measure, bars.rights)
    (bins, codes), many = np.nonzero(counts), counts.shape[1] > DISTINCT
    tops = counts if many else counts.cumsum(1)
    source = g.data(
        c=codes, a=lefts[bins], b=rights[bins], n=counts[bins, codes], top=tops[bins, codes]
    )
    source["transform"].append({"calculate": "datum.top - datum.n", "as": "base"})
    labels = {"tickCount": 3, "tickMinStep": 1, "labelExpr": "format(datum.value, '~s')"}
    up = g.quantity("top", None, None, {"zero": True}, **labels)
    across = g.measured("a", measure, titled=False, grid=False)
    at = {"x": across, "x2": g.of("b"), "y": up, "y2": g.of("base")}
    tip = f"{{n:,}} rows from {g.shown('a', measure)} to {g.shown('b', measure)}"
    if bars.is_by_value:
        tip = f"{{n:,}} rows at {g.shown('(a + b) / 2', measure, 4)}"
    look, own = {"x2Offset": -0.8, "clip": True}, at | {"color": g.BY_CLASS}
    named, opacity = (
        "{classes[c]}\n" + tip,
        {"expr": "+(datum.c == focus)"} if many else g.fading(0.9),
    )
    parts = [g.layers(source, g.mark("rect", own, named, opacity=opacity, **look))]
    if many:
        totals = counts.sum(1)
        whole = g.data(a=lefts, b=rights, n=totals, top=totals, base=0 * totals)
        colour = g.paint("focus < 0 ? accent : line")
        parts.insert(0, g.layers(whole, g.mark("rect", at, tip, color=colour, opacity=0.8, **look)))
    return g.panel(*parts, height=_HEIGHT, title=measure.name)


def _density_layers(distribution: Distribution, across: Spec, titled: bool = False) -> Spec:
    measure, curves = distribution.measure, distribution.densities
    many, places = len(curves) > DISTINCT, np.linspace(-MARGIN, 1 + MARGIN, curves.shape[1])
    codes, steps = np.nonzero(np.broadcast_to(curves.max(1, keepdims=True) > 0, curves.shape))
    source = g.data(c=codes, x=g.placed(measure, places)[steps], y=curves[codes, steps].round(3))
    bare = {"labels": False, "grid": False, "minExtent": 14}
    axis = {"title": measure.name, **bare} if titled else None
    up = g.quantity("y", domain=[0, 1.05]) | {"axis": axis, "stack": None}
    encoding = {"x": across, "y": up, "color": g.BY_CLASS}
    style = {"interpolate": "monotone", "opacity": g.fading(0.8 if many else 1)}
    line = g.mark("line", encoding, "{classes[c]}", strokeWidth=1.1 if many else 1.8, **style)
    area = g.mark("area", encoding, "{classes[c]}", fillOpacity=0.16, **style)
    return g.layers(source, *([line] if many else [area, line]))


def density(distribution: Distribution) -> Spec:
    measure = distribution.measure
    curves = _density_layers(distribution, g.measured("x", measure, titled=False, grid=False))
    return g.panel(curves, height=_HEIGHT - 20, title=measure.name)


def boxes(plot: BoxPlot) -> Spec:
    measure, drawn, is_date = plot.measure, plot.boxes, plot.measure.is_date
    spreads = g.placed(measure, measure.unit(np.array([box.spread for box in drawn])))
    codes = np.array([box.class_code for box in drawn])
    summaries = [
        "Median {1}, quartiles {0} and {2}".format(
            *(written(v, is_date, 4) for v in box.spread[1:4])
        )
        for box in drawn
    ]
    ends = dict(zip(("low", "q1", "median", "q3", "high"), spreads.T, strict=True))
    source = g.data(i=range(len(drawn)), c=codes, text=summaries, **ends)
    up = g.listing()
    colour = {"color": g.BY_CLASS if codes.min() >= 0 else {"value": g.paint("accent")}}
    step = 24 if len(drawn) <= DISTINCT else 13

    def span(start: str, end: str) -> Spec:
        across = g.measured(start, measure, titled=False, tickCount=4)
        return {"x": across, "x2": g.of(end), "y": up, **colour}

    tip, middle = "{names[i]}\n{text}", {"x": span("median", "")["x"], "y": up}
    parts = [
        g.layers(
            source,
            g.mark("rule", span("low", "high"), tip, opacity=g.fading()),
            g.mark("bar", span("q1", "q3"), tip, size=step * 0.6, opacity=g.fading(0.75)),
            g.mark("tick", middle, tip, size=step * 0.6, thickness=2, color=g.paint("ink")),
        )
    ]
    places = np.repeat(np.arange(len(drawn)), [len(box.outliers) for box in drawn])
    if len(places):
        values = np.concatenate([box.outliers for box in drawn])
        across = g.placed(measure, measure.unit(values))
        texts = [written(value, is_date) for value in values]
        encoding = {"x": span("x", "")["x"], "y": up}
        style = {"size": step, "strokeWidth": step / 20, "color": g.paint("alert")}
        rings = g.mark("point", encoding, "{names[i]}\nOutlier: {text}", **style)
        parts.append(g.layers(g.data(i=places, x=across, text=texts), rings))
    names = [box.name for box in drawn]
    return g.panel(*parts, height=step * len(drawn), title=measure.name, names=names)


def dots(encoding: Spec, tip: str, count: int, size: float, cramped: float = 1.0) -> Spec:
    """Rows as points, scaled by `cramped` on a phone. Shape repeats what the colour says."""
    encoding = {**encoding, "color": g.BY_CLASS, "shape": g.BY_CLASS}
    area = {"expr": f"{size * (28 if count <= 200 else 17):.0f} * (room < 500 ? {cramped} : 1)"}
    return g.mark("point", encoding, tip, filled=True, size=area, opacity=g.fading(0.8))


def spread_out(source: Spec, **measures: Measure) -> Spec:
    """Adds `<field>_at`, nudged where a measure has few values, so that tied rows can be seen."""
    for place, (field, measure) in enumerate(measures.items(), 1):
        ends = g.placed(measure, [0, min(0.6 / (measure.distinct - 1), 1.6 * MARGIN)])
        width = float(ends[1] - ends[0]) if measure.is_coarse else 0.0
        nudge = f"(abs(sin(datum.row * {place} + {place}) * 9973) % 1 - 0.5) * {width!r}"
        moved = f"isValid(datum.{field}) ? datum.{field} + {nudge} : null"
        source["transform"].append({"calculate": moved, "as": f"{field}_at"})
    return source


def _row_facts(scatter: Scatter) -> dict[str, Ints]:
    return {"c": scatter.labels, "row": scatter.row_numbers}


def by_row(scatter: Scatter, place: int, last: int) -> Spec:
    """One of the scatter's measures against the row numbers, up to `last`."""
    measure = scatter.measures[place]
    source = g.data(y=g.placed(measure, scatter.units[place]), **_row_facts(scatter))
    encoding = {
        "x": g.quantity("row", domain=[0, last + 1], tickCount=3, format="~s", grid=False),
        "y": g.measured("y_at", measure, titled=False, tickCount=4),
    }
    tip = f"Row {{row:,}}, {{classes[c]}}\n{g.shown('y', measure)}"
    points = dots(encoding, tip, len(scatter.labels), 0.6)
    return g.panel(
        g.layers(spread_out(source, y=measure), points), height=_HEIGHT, title=measure.name
    )


def pair_plot(scatter: Scatter, distributions: Mapping[int, Distribution]) -> Spec:
    """`distributions` is by input."""
    measures = scatter.measures
    named = {f"v{at}": measure for at, measure in enumerate(measures)}
    fields = {f"v{at}": g.placed(it, scatter.units[at]) for at, it in enumerate(measures)}

    def channel(at: int, outer: bool) -> Spec:
        return g.measured(
            f"v{at}_at", measures[at], outer, labels=outer, ticks=False, tickCount=3, labelFlush=8
        )

    def cell(row: int, column: int) -> Spec:
        across = channel(column, row == len(measures) - 1)
        if row == column:
            return _density_layers(
                distributions[measures[row].index], across | g.of("x"), titled=not row
            )
        tip = "Row {row:,}, {classes[c]}" + "".join(
            f"\n{{names[{at}]}}: {g.shown(f'v{at}', measures[at])}" for at in (column, row)
        )
        return dots(
            {"x": across, "y": channel(row, column == 0)}, tip, len(scatter.labels), 0.7, 0.35
        )

    count = len(measures)
    return {
        **spread_out(g.data(**fields, **_row_facts(scatter)), **named),
        "params": [{"name": "names", "value": [measure.name for measure in measures]}],
        "concat": [cell(row, column) for row in range(count) for column in range(count)],
        "columns": count,
        "spacing": 8,
        "bounds": "flush",
        "usermeta": {"cells": count},
    }


def correlations(measures: Sequence[Measure], matrix: Floats) -> Spec:
    rows, columns = np.nonzero(np.tri(len(measures), k=-1, dtype=bool) & ~np.isnan(matrix))
    source = g.data(i=rows, j=columns, r=matrix[rows, columns].round(2))
    names = [measure.name for measure in measures]
    at = {"x": g.upright_if_room("j", names[:-1]), "y": g.listing("i")}
    ramp = {"domain": [-1, 0, 1], "range": [g.paint(it) for it in ("alert", "wash", "accent")]}
    colour = {"field": "r", "type": "quantitative", "scale": ramp | {"interpolate": "lab"}}
    tip = "{names[i]} and {names[j]}\nCorrelation {r:.2f}"
    marks = [g.mark("rect", at | {"color": colour | {"legend": None}}, tip, stroke=g.paint("card"))]
    if len(measures) <= 8:
        text = {"text": {"field": "r", "format": ".2f"}}
        marks.append(
            g.mark("text", at | text, tip, color=g.paint("abs(datum.r) > 0.6 ? card : ink"))
        )
    height = min(56 * (len(measures) - 1), 340)
    spec = g.panel(g.layers(source, *marks), height=height, names=names)
    return spec | {"usermeta": {"widest": 140 + 110 * (len(measures) - 1)}}
