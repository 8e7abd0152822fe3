"""How a score moves with time, settings, rows and epochs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.metrics import gain
from tepal.options import Metric
from tepal.record.internals import ValidationScore
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.wording import is_percentage, metric_title

_MOST_EPOCHS = 250


def _style(metric: Metric) -> str:
    return ".1%" if is_percentage(metric) else ".3f"


def _score(field: str, metric: Metric, titled: bool = True) -> Spec:
    """Better is always up."""
    scale = {"reverse": gain(metric, 1) < 0, "padding": 16}
    style = ".1~%" if is_percentage(metric) else ".3~f"
    return g.quantity(
        field, metric_title(metric) if titled else None, scale=scale, format=style, tickCount=4
    )


def _uncrowded(across: Floats, up: Floats) -> list[int]:
    """The points that get a label: each in turn, unless something is in the way."""
    xs, ys = ((each - each.min()) / (np.ptp(each) or 1) for each in (across, up))
    kept: list[int] = []
    for place, (x, y) in enumerate(zip(xs, ys, strict=True)):
        covers_a_point = ((abs(xs - x) < 0.12) & (ys > y + 0.01) & (ys < y + 0.07)).any()
        clear = all(abs(x - xs[other]) > 0.3 or abs(y - ys[other]) > 0.1 for other in kept)
        if clear and not (kept and covers_a_point):
            kept.append(place)
    return kept


def score_against_time(
    names: Sequence[str], seconds: Floats, scores: Floats, metric: Metric
) -> Spec:
    seconds = seconds.clip(1e-3)
    labelled = _uncrowded(np.log(seconds), gain(metric, scores))
    limits = [seconds.min() / 2, seconds.max() * 2]
    decades = [10.0**power for power in range(-3, 7)]
    across = g.quantity(
        "t", "Seconds of work", limits, {"type": "log"}, values=decades, format="~g"
    )
    at = {"x": across, "y": _score("v", metric)}
    source = g.data(
        i=range(len(names)),
        t=seconds,
        v=g.short(scores),
        label=[name if place in labelled else "" for place, name in enumerate(names)],
    )
    tip = f"{{names[i]}}\n{metric_title(metric)} {{v:{_style(metric)}}}\n{{t:.3~r}} s"
    colour = g.paint("datum.label ? accent : muted")
    points = g.mark("circle", at, tip, size=80, color=colour, opacity=0.85)
    labels = g.mark("text", at | {"text": g.of("label")}, dy=-11, limit=110)
    return g.panel(
        g.layers(source, points, labels), height=max(22 * len(names) - 10, 150), names=names
    )


def setting_effect(
    name: str, values: Sequence[str], places: Ints, scores: Floats, best: Floats, metric: Metric
) -> Spec:
    """A dot for each candidate, and the best at each value."""
    at = {"x": g.upright_if_room("i", values, labelOverlap=True), "y": _score("v", metric, False)}
    tip = f"{{names[i]}}\n{metric_title(metric)} {{v:{_style(metric)}}}"
    every = g.mark("circle", at, tip, size=30, color=g.paint("muted"), opacity=0.45)
    line = g.mark("line", at, color=g.paint("accent"), strokeWidth=1.5)
    tops = g.mark("circle", at, tip, size=55, color=g.paint("accent"), opacity=1)
    return g.panel(
        g.layers(g.data(i=places, v=g.short(scores)), every),
        g.layers(g.data(i=range(len(values)), v=g.short(best)), line, tops),
        height=170,
        title=name,
        names=values,
    )


def _banded(
    sizes: Sequence[int],
    scores: Floats,
    bounds: Floats,
    title: str,
    up: Spec,
    tip: str,
    height: int,
) -> Spec:
    limits = [sizes[0] / 1.2, sizes[-1] * 1.2]
    across = g.quantity("n", title, limits, {"type": "log"}, values=sizes, format=",d")
    at, colour = {"x": across, "y": up}, g.paint("accent")
    band = at | {"y": up | g.of("low"), "y2": g.of("high")}
    marks = [
        g.mark("area", band, color=colour, opacity=0.13),
        g.mark("line", at, color=colour),
        g.mark("circle", at, tip, color=colour, size=70, opacity=1),
    ]
    lows, highs = g.short(bounds.T)
    source = g.data(n=sizes, v=g.short(scores), low=lows, high=highs)
    return g.panel(g.layers(source, *marks), height=max(height, 160))


def learning_curve(
    sizes: Sequence[int], scores: Floats, bounds: Floats, metric: str, height: int
) -> Spec:
    up = g.quantity("v", metric, g.share_range(bounds), **g.PERCENT)
    return _banded(sizes, scores, bounds, "Training rows", up, "{n:,} rows\n{v:.1%}", height)


def loss_by_inputs(sizes: Sequence[int], losses: Floats, bounds: Floats, height: int) -> Spec:
    tip = "{n:,} inputs\nLog loss {v:.3f}"
    return _banded(sizes, losses, bounds, "Inputs", _score("v", "log_loss"), tip, height)


def training_curves(losses: Sequence[float], checks: Sequence[ValidationScore], name: str) -> Spec:
    """Loss on the left axis and accuracy on the right."""
    picks = np.unique(np.linspace(0, len(losses) - 1, _MOST_EPOCHS).astype(int))
    checks = checks[:: 1 + len(checks) // _MOST_EPOCHS]
    epochs = g.quantity("e", "Epoch", [0, len(losses)], tickMinStep=1, tickCount=6, grid=False)

    def curve(steps: Any, values: Any, up: Spec, tip: str, colour: str) -> Spec:
        at, style = {"x": epochs, "y": up}, {"color": g.paint(colour)}
        points = g.mark("circle", at, f"Epoch {{e:,}}\n{tip}", size=50, **style)
        points["mark"]["opacity"] = int(len(steps) == 1)
        line = g.mark("line", at, strokeWidth=1.6, **style)
        return g.layers(g.data(e=steps, v=g.short(values)), line, points)

    loss = g.quantity("v", "Loss", scale={"zero": True}, tickCount=5)
    left = [curve(picks + 1, np.array(losses)[picks], loss, "Training loss {v:.3f}", "accent")]
    if not checks:
        return g.panel(*left)
    steps, checked, right = zip(*((it.epoch, it.loss, it.accuracy) for it in checks), strict=True)
    left.append(curve(steps, checked, loss, name + " loss {v:.3f}", "muted"))
    share = g.quantity("v", f"{name} accuracy", [0, 1], orient="right", grid=False, **g.PERCENT)
    spec = g.panel(
        {"layer": left}, curve(steps, right, share, name + " accuracy {v:.1%}", "alert"), height=280
    )
    return spec | {"resolve": {"scale": {"y": "independent"}}}
