"""Charts with a labelled line for each item."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.palette import DISTINCT

_STEP = 26


def height_for(count: int) -> int:
    return count * (_STEP + 12 * (count <= 4) if count <= 20 else 16)


def class_counts(codes: Ints, counts: Ints) -> Spec:
    """The classes in `codes`, on a scale that fits every class."""
    across = g.quantity("n", "Rows", [0, 1.25 * counts.max()], tickCount=4, tickMinStep=1)
    at = {"x": across, "y": g.listing("c", "classes")}
    source = g.data(c=codes, n=counts[codes], share=g.short(counts[codes] / counts.sum()))
    tip = "{classes[c]}\n{n:,} rows, {share:.1%}"
    bars = g.mark("bar", at | {"color": g.BY_CLASS}, tip, cornerRadiusEnd=2)
    text = g.mark("text", at | {"text": {"field": "n", "format": ","}}, align="left", dx=4)
    return g.panel(g.layers(source, bars, text), height=height_for(len(codes)))


def class_shares(names: Sequence[str], counts: Ints, title: str = "") -> Spec:
    """From item × class counts. A part wide enough to hold its count shows it."""
    items, codes = np.nonzero(counts)
    totals = counts.sum(1, keepdims=True).clip(1)
    ends, shares = (counts.cumsum(1) / totals)[items, codes], (counts / totals)[items, codes]
    source = g.data(i=items, c=codes, n=counts[items, codes], end=g.short(ends), s=g.short(shares))
    source["transform"] += [
        {"calculate": "datum.end - datum.s", "as": "start"},
        {"calculate": "datum.end - datum.s / 2", "as": "middle"},
    ]
    across, up = g.quantity("start", domain=[0, 1], format=".0%", tickCount=2), g.listing()
    tip = "{names[i]}\n{classes[c]}: {n:,} rows, {s:.1%}"
    spans = {"x": across, "x2": g.of("end"), "y": up, "color": g.BY_CLASS}
    marks = [g.mark("bar", spans, tip, opacity=g.fading(), stroke=g.paint("card"), strokeWidth=0.5)]
    if counts.shape[1] <= DISTINCT:
        at = {"x": across | g.of("middle"), "y": up, "text": {"field": "n", "format": ","}}
        fits = "datum.s * width > 7 * length(format(datum.n, ',')) + 2 ? 1 : 0"
        ink = g.paint("datum.c == 0 ? 'white' : 'black'")
        marks.append(g.mark("text", at, tip, color=ink, opacity={"expr": fits}))
    return g.panel(
        g.layers(source, *marks), height=height_for(len(names)), title=title, names=names
    )


def amounts(
    names: Sequence[str], values: Any, title: str, style: str, errors: Floats | None = None
) -> Spec:
    """`style` is a d3 format, and `errors` the half-widths of intervals."""
    values = np.asarray(values, float)
    reach = np.zeros_like(values) if errors is None else errors
    source = g.data(
        i=range(len(names)), v=g.short(values), a=g.short(values - reach), b=g.short(values + reach)
    )
    across = g.quantity("v", title, scale={"zero": True}, format=style, tickCount=5)
    at, tip = {"x": across, "y": g.listing()}, f"{{names[i]}}\n{title}: {{v:{style}}}"
    marks = [g.mark("bar", at, tip, color=g.paint("accent"), opacity=0.8, cornerRadiusEnd=2)]
    if errors is not None:
        span = at | {"x": across | g.of("a"), "x2": g.of("b")}
        marks.append(g.mark("rule", span, tip, color=g.paint("ink")))
    return g.panel(g.layers(source, *marks), height=height_for(len(names)), names=names)


def accuracies(names: Sequence[str], **series: Sequence[float]) -> Spec:
    """`training` and `held_out`, and perhaps `holdout`, for each model."""
    fields = {name: g.short(values) for name, values in series.items()}
    limits = g.share_range(list(fields.values()))
    across, up = g.quantity("training", "Accuracy", limits, **g.PERCENT), g.listing(grid=True)
    tip = "{names[i]}\nTraining {training:.1%}\nHeld out {held_out:.1%}"
    tip += "\nSet aside {holdout:.1%}" if "holdout" in series else ""
    styles: dict[str, Spec] = {
        "training": {"color": g.paint("muted"), "fill": g.paint("card"), "size": 80},
        "held_out": {"color": g.paint("accent"), "filled": True, "size": 70},
        "holdout": {"color": g.paint("alert"), "filled": True, "shape": "diamond", "size": 70},
    }
    gap = {"x": across, "x2": g.of("held_out"), "y": up}
    marks = [g.mark("rule", gap, tip, color=g.paint("muted"), strokeWidth=2, opacity=0.5)]
    marks += [
        g.mark("point", {"x": across | g.of(name), "y": up}, tip, opacity=1, **styles[name])
        for name in series
    ]
    source = g.data(i=range(len(names)), **fields)
    return g.panel(g.layers(source, *marks), height=len(names) * 22 + 10, names=names)


def spread(
    names: Sequence[str],
    values: Sequence[Sequence[float]],
    published: Sequence[float | None],
    title: str,
    is_share: bool,
) -> Spec:
    """A dot for each result, larger where more seeds gave it."""
    seen = [np.unique(g.short(each), return_counts=True) for each in values]
    results = np.concatenate([own for own, _ in seen])
    marked = [each for each in published if each is not None]
    style = ".1%" if is_share else ".3~r"
    across = g.quantity("v", title, scale={"padding": 12}, tickCount=5)
    if is_share:
        limits = g.share_range([*results, *marked])
        across = g.quantity("v", title, limits, scale={"padding": 10}, **g.PERCENT)
    at = {"x": across, "y": g.listing(grid=True)}
    area = {"field": "n", "type": "quantitative", "legend": None, "scale": {"range": [20, 300]}}
    seeds = g.layers(
        g.data(
            i=np.repeat(np.arange(len(seen)), [len(own) for own, _ in seen]),
            v=results,
            n=np.concatenate([counts for _, counts in seen]),
        ),
        g.mark(
            "circle",
            at | {"size": area},
            f"{{names[i]}}\n{{v:{style}}} on {{n}} of the seeds",
            color=g.paint("accent"),
            opacity=0.4,
        ),
    )
    tip = f"{{names[i]}}\nMean {{v:{style}}}"
    mean = g.mark("tick", at, tip, color=g.paint("ink"), thickness=2, size=18, opacity=1)
    means = g.layers(g.data(i=range(len(names)), v=g.short([np.mean(v) for v in values])), mean)
    tip = f"{{names[i]}}\nPublished {{v:{style}}}"
    look = {"shape": "diamond", "filled": True, "size": 120, "opacity": 1, "yOffset": -8}
    diamond = g.mark("point", at, tip, color=g.paint("alert"), **look)
    sources = [g.layers(g.data(i=range(len(names)), v=published), diamond)] if marked else []
    return g.panel(seeds, means, *sources, height=len(names) * 30 + 16, names=names)
