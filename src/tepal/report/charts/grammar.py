"""The few pieces that every spec is built from.

Users' text never becomes a field name, a scale's domain or part of an expression. Data holds codes,
and the text comes from a list: `names` is set by the spec. The page sets `classes`, the colours,
`short_names` and `short_classes` (cut to fit, but still different),
`focus` (the highlighted class) and `room` (the width available).
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.record.profile import MARGIN, Measure
from tepal.report.blocks import Spec

_CALENDAR = {"Y": "%Y", "M": "%b %Y", "D": "%-d %b", "h": "%H:%M", "s": "%H:%M:%S"}
_LETTER_WIDTH = 6
_DAY = 86_400_000  # in milliseconds

BY_CLASS: Spec = {"field": "c", "type": "nominal", "legend": None}  # the page adds the scale
PERCENT: Spec = {"format": ".0%", "tickCount": 5}


def paint(name: str) -> Spec:
    """A colour of the current theme."""
    return {"expr": name}


def fading(opacity: float = 1.0) -> Spec:
    """An opacity that fades while the legend highlights another class."""
    return {"expr": f"focus < 0 || datum.c < 0 ? {opacity} : datum.c == focus ? 1 : 0.07"}


def _listed(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray):
        if values.dtype.kind != "f":
            return list(values.tolist())
        values = values.tolist()
    return [_rounded(each) if isinstance(each, float) else each for each in values]


def _rounded(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.12g}")


def data(**fields: Any) -> Spec:
    """Stored by column, which takes a third of the space."""
    columns = {name: _listed(values) for name, values in fields.items()}
    return {"data": {"values": [columns]}, "transform": [{"flatten": list(columns)}]}


def short(values: Any) -> Floats:
    """Shares and scores, with no more digits than a chart can show."""
    return np.round(np.asarray(values, float), 4)


@lru_cache
def _tooltip(template: str) -> str:
    """`{n:,}` shows a field in a format, and `{classes[c]}` an entry of a list."""
    pieces = []
    for place, piece in enumerate(re.split(r"\{(.*?)\}", template)):
        if place % 2 == 0:
            pieces.append(repr(piece))
            continue
        value, _, style = piece.partition(":")
        value = re.sub(r"\b([a-z_]\w*)\b(?!\[)", r"datum.\1", value)
        formats = {"": value, "date": f"utcFormat({value}, '%Y-%m-%d')"}
        pieces.append(formats.get(style, f"format({value}, '{style}')"))
    return " + ".join(pieces)


def mark(kind: str, encoding: Spec, tip: str = "", where: str = "", /, **style: Any) -> Spec:
    """`tip` and `where` must be tepal's own text."""
    style |= {"tooltip": {"expr": _tooltip(tip)}} if tip else {}
    filters = {"transform": [{"filter": where}]} if where else {}
    return {"mark": {"type": kind, **style}, "encoding": encoding, **filters}


def layers(source: Spec, *marks: Spec) -> Spec:
    return {**source, "layer": list(marks)}


def panel(*parts: Spec, height: int = 240, title: str = "", names: Sequence[str] = ()) -> Spec:
    """The page sets the width."""
    spec: Spec = {"layer": list(parts), "height": height}
    spec |= {"title": title} if title else {}
    return spec | ({"params": [{"name": "names", "value": list(names)}]} if names else {})


def quantity(
    field: str, title: str | None = None, domain: Any = None, scale: Spec | None = None, **axis: Any
) -> Spec:
    limits = {"zero": False} if domain is None else {"domain": _listed(domain), "nice": False}
    return {
        "field": field,
        "type": "quantitative",
        "scale": limits | (scale or {}),
        "axis": {"title": title, **axis},
    }


def of(field: str) -> Spec:
    """A channel that another one of the chart has already set up."""
    return {"field": field}


def listing(field: str = "i", source: str = "names", **axis: Any) -> Spec:
    """Places in a list, labelled by its entries."""
    labels = {
        "labelExpr": f"short_{source}[datum.value]",
        "title": None,
        "labelOverlap": False,
        "ticks": False,
        "domain": False,
    }
    return {"field": field, "type": "ordinal", "axis": labels | axis}


def upright_if_room(field: str, names: Sequence[str], **axis: Any) -> Spec:
    """A listing along the bottom, whose labels slant when the chart is too narrow for them."""
    needed = len(names) * (min(max(map(len, names)), 30) * _LETTER_WIDTH + 6)
    room = f"room - min(room * 0.38, {needed // len(names)})"  # less the labels at the side
    angle = {"expr": f"{room} < {len(names) * 20} ? 270 : {room} < {needed + 30} ? 315 : 0"}
    is_level = f"{room} >= {needed + 30}"
    aligned: Spec = {
        "labelAlign": {"expr": f"{is_level} ? 'center' : 'right'"},
        "labelBaseline": {"expr": f"{is_level} ? 'top' : 'middle'"},
    }
    return listing(field, labelAngle=angle, **aligned, **axis)


def share_range(values: Any, least: float = 0.1) -> list[float]:
    """Round limits around some shares, within 0 to 1."""
    high = min(math.ceil(np.max(values) * 20 + 0.1) / 20, 1.0)
    low = max(min(math.floor(np.min(values) * 20 - 0.1) / 20, high - least), 0.0)
    return [low, high]


def placed(measure: Measure, units: Any) -> Floats:
    """Units as they are plotted: the measure's own values, rounded; for dates, milliseconds."""
    values = measure.at(np.asarray(units, float))
    if measure.is_date:
        return np.round(values * _DAY)
    step = 10.0 ** max(math.floor(math.log10(measure.high - measure.low)) - 3, -300)
    return np.round(values / step) * step


def _calendar(low: float, high: float) -> Spec:
    """Ticks at whole years, months or the like. Vega-Lite cannot share a time scale's domain."""
    for unit in _CALENDAR:
        first, last = np.array([int(low), int(high)], "datetime64[ms]").astype(
            f"datetime64[{unit}]"
        )
        if (count := int((last - first).astype(int))) >= 2:
            break
    steps = np.arange(1, count + 1, 1 + count // 5).astype(f"timedelta64[{unit}]")
    ticks = (first + steps).astype("datetime64[ms]").astype(np.int64)
    return {"values": ticks.tolist(), "labelExpr": f"utcFormat(datum.value, '{_CALENDAR[unit]}')"}


def measured(field: str, measure: Measure, titled: bool = True, **axis: Any) -> Spec:
    domain = placed(measure, [-MARGIN, 1 + MARGIN])
    size = float(np.abs(domain).max())
    style = "~g" if 1e-3 < size < 1e4 else "~s" if 1e4 <= size < 1e9 else "~e"
    labels: Spec = {"labelExpr": f"datum.value ? format(datum.value, '.6{style}') : '0'"}
    axis = {"tickCount": 5} | axis | (_calendar(*domain) if measure.is_date else labels)
    return quantity(field, measure.name if titled else None, domain, **axis)


def shown(field: str, measure: Measure, digits: int = 6) -> str:
    """A plotted value in a tooltip's template."""
    return f"{{{field}:{'date' if measure.is_date else f'.{digits}~g'}}}"
