"""Partial dependence on one input."""

import numpy as np

from tepal.arrays import Ints
from tepal.record.diagnostics import InputEffect
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g


def partial_dependence(effect: InputEffect, codes: Ints, highest: float) -> Spec:
    """`highest` is the top of a scale that all the panels share."""
    measure, count = effect.measure, len(effect.values)
    names = [] if measure else list(map(str, effect.values))
    places = g.placed(measure, measure.unit(np.array(effect.values))) if measure else range(count)
    source = g.data(
        c=codes.repeat(count),
        x=np.tile(places, len(codes)),
        p=g.short(effect.probabilities[:, codes].T.ravel()),
    )
    across = (
        g.measured("x", measure, False, tickCount=4) if measure else g.upright_if_room("x", names)
    )
    up = g.quantity("p", None, [0, min(1.1 * highest, 1)], format=".1~%", tickCount=4)
    at = {"x": across, "y": up, "color": g.BY_CLASS}
    tip = f"{g.shown('x', measure) if measure else '{names[x]}'}\n{{classes[c]}}: {{p:.1%}}"
    marks = [g.mark("line", at, opacity=g.fading())] if measure else []
    marks.append(g.mark("circle", at, tip, size=24 if measure else 80, opacity=g.fading()))
    return g.panel(g.layers(source, *marks), height=150, title=effect.name, names=names)
