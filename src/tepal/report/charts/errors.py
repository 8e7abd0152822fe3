"""Charts of what a model gets right and wrong."""

from collections.abc import Mapping, Sequence

import numpy as np

from tepal.arrays import Ints
from tepal.record.diagnostics import (
    Curve,
    Reliability,
)
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.palette import DISTINCT

_FEW_CLASSES = 12
_HEIGHT = 220


def confusion(table: Ints, codes: Ints, names: Sequence[str], as_shares: bool) -> Spec:
    """Only the classes in `codes`. With many, the errors are shaded against the worst of them."""
    shares = (table / table.sum(1, keepdims=True).clip(1))[np.ix_(codes, codes)]
    table, few = table[np.ix_(codes, codes)], len(codes) <= _FEW_CLASSES
    true, said = np.nonzero(table + few)
    shades = (shares if as_shares or few else table)[true, said].astype(float)
    for own in () if few else (true == said, true != said):
        shades[own] /= shades[own].max(initial=1e-9)
    source = g.data(
        i=true, j=said, n=table[true, said], s=shares[true, said].round(3), shade=shades.round(2)
    )
    names, every = [names[code] for code in codes], {"scale": {"domain": list(range(len(codes)))}}
    fitting = {"expr": f"clamp(room * 0.62 / {len(codes)}, 6, 11)"}
    across = g.upright_if_room("j", names, title="Predicted", labelFontSize=fitting)
    up = g.listing("i", title="True", labelFontSize=11 if len(codes) <= 30 else 8)
    at = {"x": across | every, "y": up | every}
    tip = "{names[i]} predicted as {names[j]}\n{n:,} rows, {s:.1%} of the class"
    cells = g.mark(
        "rect",
        at,
        tip,
        color=g.paint("datum.i == datum.j && datum.n ? accent : datum.n ? alert : wash"),
        fillOpacity={"expr": "datum.n ? 0.12 + 0.88 * pow(datum.shade, 0.7) : 1"},
        stroke=g.paint("card"),
        strokeWidth=2 if few else 0,
    )
    size, style = max(13 - len(codes) // 3, 8), ".0%" if as_shares else ","
    text = f"format(datum.{'s' if as_shares else 'n'}, '{style}')"
    fits = f"length({text}) * {0.55 * size * len(codes):.0f} < width"
    fits += "" if few else f" && {text} != '0%'"
    numbers = g.mark(
        "text",
        at,
        tip,
        text={"expr": f"{fits} ? {text} : ''"},
        color=g.paint("datum.shade > 0.55 ? card : datum.n ? ink : muted"),
        fontSize=size,
    )
    spec = g.panel(
        g.layers(source, cells, numbers),
        height=int(np.clip(len(codes) * 50, 130, 340 if len(codes) <= 30 else 9 * len(codes))),
        title="Shares of each true class" if as_shares else "Counts",
        names=names,
    )
    spec["usermeta"] = {"narrowest": 130 + 8 * len(codes)}
    return spec if few else spec | {"view": {"fill": g.paint("wash")}}


def _unit(field: str, title: str) -> Spec:
    return g.quantity(field, title, [0, 1], {"padding": 3}, **g.PERCENT)


def _diagonal(across: Spec, up: Spec) -> Spec:
    line = g.mark("line", {"x": across, "y": up}, color=g.paint("muted"), strokeWidth=1)
    line["mark"]["strokeDash"] = [3, 4]
    return g.layers(g.data(x=[0, 1], y=[0, 1]), line)


def class_curves(curves: Mapping[int, Curve], roc: bool) -> Spec:
    """ROC curves, or else precision-recall curves, by class."""
    source = g.data(
        c=[code for code, curve in curves.items() for _ in curve.x],
        x=[x for curve in curves.values() for x in curve.x],
        y=[y for curve in curves.values() for y in curve.y],
    )
    source["transform"].append({"window": [{"op": "row_number", "as": "step"}]})
    titles = ("False positive rate", "Recall") if roc else ("Recall", "Precision")
    at = {"x": _unit("x", titles[0]), "y": _unit("y", titles[1]), "color": g.BY_CLASS}
    width = 2 if len(curves) <= DISTINCT else 1
    line = g.mark("line", at | {"order": g.of("step")}, strokeWidth=width, opacity=g.fading(0.9))
    line["mark"]["tooltip"] = {"expr": "classes[datum.c]"}
    tip = f"{{classes[c]}}\n{titles[0]} {{x:.1%}}\n{titles[1]} {{y:.1%}}"
    drawn = g.layers(source, line, g.mark("circle", at, tip, opacity=0, size=60))
    return g.panel(*([_diagonal(at["x"], at["y"])] if roc else []), drawn, height=_HEIGHT)


def calibration(bins: Reliability) -> Spec:
    at = {"x": _unit("x", "Stated probability"), "y": _unit("y", "How often it was so")}
    scale = {"range": [25, 320], "zero": True}
    area = {"field": "n", "type": "quantitative", "legend": None, "scale": scale}
    tip, colour = "{n:,} rows\nStated {x:.1%}, observed {y:.1%}", g.paint("accent")
    drawn = g.layers(
        g.data(x=g.short(bins.stated), y=g.short(bins.observed), n=bins.rows),
        g.mark("circle", at | {"size": area}, tip, color=colour, opacity=0.9),
    )
    return g.panel(_diagonal(at["x"], at["y"]), drawn, height=_HEIGHT)
