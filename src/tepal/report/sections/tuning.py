"""Each family's grid, sorted, and how each setting moves the score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.judge.metrics import TITLES, Metric, gain
from tepal.report.blocks import Block, Cell, Chart, Key, Option, Table, Width, switch
from tepal.report.charts import trends
from tepal.report.wording import (
    joined,
    metric_title,
    points,
    score,
    score_cell,
    setting,
    settings,
    when,
)
from tepal.run.result import Run
from tepal.table.wording import counted

Tried = dict[str, Any]  # a row of `Run.candidates`

_MOST_ROWS = 150
_FINISHED = "cross-validated"
_UNSET = "default"


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _values(tried: list[Tried], name: str) -> list[Any]:
    return [each["settings"].get(name, _UNSET) for each in tried]


def _varied(tried: list[Tried]) -> list[str]:
    names = dict.fromkeys(name for each in tried for name in each["settings"])
    return [name for name in names if len(set(map(setting, _values(tried, name)))) > 1]


def _width(tried: list[Tried]) -> Width:
    narrow = len(_varied(tried)) <= 2 and all(each["status"] == _FINISHED for each in tried)
    return "half" if narrow else "full"


def _grid(model: str, tried: list[Tried], metric: Metric) -> Table:
    names, metrics = _varied(tried), list(dict.fromkeys([metric, "accuracy", "log_loss"]))
    stopped = any(each["status"] != _FINISHED for each in tried)
    rows = []
    for each in tried[:_MOST_ROWS]:
        values = (each["settings"].get(name, "–") for name in names)
        cells = [Cell(setting(value), value if _is_number(value) else None) for value in values]
        cells += [score_cell(name, each[name]) for name in metrics]
        rows.append(cells + [Cell("", note=each["status"])] * stopped)
    best, sentence = tried[0], f"None of its {len(tried)} settings could be scored."
    if best[metric] is not None:
        chosen = settings({name: it for name, it in best["settings"].items() if name in names})
        sentence = (
            f"The best of {counted(len(tried), 'setting')} has {chosen or 'the defaults'}, "
            f"with {TITLES[metric]} {score(metric, best[metric])}."
        )
    fixed = settings({name: it for name, it in best["settings"].items() if name not in names})
    return Table(
        f"Settings tried for {model}",
        sentence,
        [*names, *map(metric_title, metrics), *["Outcome"] * stopped],
        rows,
        scrolls=True,
        width=_width(tried),
        footnote=joined(
            when(fixed, f"All have {fixed}."),
            "These are plain held-out scores, so the best of them flatters a little.",
            when(len(tried) > _MOST_ROWS, "candidates.csv has the rest."),
        ),
    )


def _effects(model: str, tried: list[Tried], metric: Metric) -> Iterator[Chart]:
    # A trial's score and a cross-validated one are on different rows, so they are never mixed.
    scored = [each for each in tried if each[metric] is not None]
    finished = [each for each in scored if each["status"] == _FINISHED]
    alike = finished if len(finished) > 1 else [each for each in scored if each not in finished]
    scores, panels, reaches = np.array([each[metric] for each in alike]), [], {}
    seen: list[list[int]] = []
    for name in _varied(alike):
        given = _values(alike, name)
        ordered = sorted(given, key=lambda it: (0, it) if _is_number(it) else (1, setting(it)))
        labels = list(dict.fromkeys(map(setting, ordered)))
        places = np.array([labels.index(setting(value)) for value in given])
        if places.tolist() in seen:  # it only ever moves together with another setting
            continue
        seen.append(places.tolist())
        tops = np.array([gain(metric, scores[places == at]).max() for at in range(len(labels))])
        reaches[name] = (float(np.ptp(tops)), labels[tops.argmax()])
        panels.append(
            trends.setting_effect(name, labels, places, scores, gain(metric, tops), metric)
        )
    if not panels:
        return
    name = max(reaches, key=lambda each: reaches[each][0])
    reach, value = reaches[name]
    amount = points(reach) if metric.endswith("accuracy") else f"{reach:.3f}"
    sentence = (
        f"{name} matters most: it moves {TITLES[metric]} by {amount}, and is best at {value}."
    )
    yield Chart(
        f"How settings move {model}",
        sentence if reach > 5e-4 else "With the rest well chosen, no one setting moves the score.",
        panels,
        keys=[Key("Best at that value", "accent"), Key("Every setting", "muted")][: len(panels)],
        panel_size="small",
        width=_width(tried),
        footnote=f"Shows {TITLES[metric]}, with better higher up, for the settings that were "
        + ("cross-validated." if alike is finished else "dropped after a trial."),
    )


def tuning_blocks(run: Run) -> list[Block]:
    metric, options = run.plan.aim.metric, []

    def standing(each: Tried) -> tuple[bool, float]:
        merit = -np.inf if each[metric] is None else gain(metric, each[metric])
        return each["status"] != _FINISHED, -merit

    for model in dict.fromkeys(each["model"] for each in (*run.standings, *run.candidates)):
        tried = sorted((each for each in run.candidates if each["model"] == model), key=standing)
        if len(tried) > 1:
            blocks: list[Block] = [*_effects(model, tried, metric), _grid(model, tried, metric)]
            options.append(Option(model, blocks))
    return switch("Tuning of", options)
