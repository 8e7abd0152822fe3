"""Each family's grid, sorted, and how each setting moves the score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.metrics import TITLES, gain
from tepal.options import Metric
from tepal.record.comparison import CandidateResult, Comparison
from tepal.report.blocks import Block, Cell, Chart, Choice, Key, TableBlock, Width, switch
from tepal.report.charts import trends
from tepal.report.wording import (
    is_percentage,
    joined,
    metric_title,
    points,
    score,
    score_cell,
    setting,
    settings,
    when,
)
from tepal.wording import counted

_MOST_ROWS = 150
_ALWAYS_SHOWN: tuple[Metric, ...] = ("accuracy", "log_loss")
_UNSET = "default"


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _values(tried: list[CandidateResult], name: str) -> list[Any]:
    return [each.settings.get(name, _UNSET) for each in tried]


def _varied(tried: list[CandidateResult]) -> list[str]:
    names = dict.fromkeys(name for each in tried for name in each.settings)
    return [name for name in names if len(set(map(setting, _values(tried, name)))) > 1]


def _width(tried: list[CandidateResult]) -> Width:
    narrow = len(_varied(tried)) <= 2 and all(not each.stopped for each in tried)
    return "half" if narrow else "full"


def _grid(model: str, tried: list[CandidateResult], metric: Metric) -> TableBlock:
    names, metrics = _varied(tried), list(dict.fromkeys([metric, *_ALWAYS_SHOWN]))
    stopped = any(each.stopped for each in tried)
    rows = []
    for each in tried[:_MOST_ROWS]:
        values = (each.settings.get(name, "–") for name in names)
        cells = [Cell(setting(value), value if _is_number(value) else None) for value in values]
        cells += [score_cell(name, each.metrics[name]) for name in metrics]
        rows.append(cells + [Cell("", note=each.status)] * stopped)
    best, sentence = tried[0], f"None of its {len(tried)} settings could be scored."
    if best.metrics[metric] is not None:
        chosen = settings({name: it for name, it in best.settings.items() if name in names})
        sentence = (
            f"The best of {counted(len(tried), 'setting')} has {chosen or 'the defaults'}, "
            f"with {TITLES[metric]} {score(metric, best.metrics[metric])}."
        )
    fixed = settings({name: it for name, it in best.settings.items() if name not in names})
    return TableBlock(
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


def _effects(model: str, tried: list[CandidateResult], metric: Metric) -> Iterator[Chart]:
    # A rung's score and a cross-validated one are on different rows, so they are never mixed.
    scored = [each for each in tried if each.metrics[metric] is not None]
    finished = [each for each in scored if not each.stopped]
    alike = finished if len(finished) > 1 else [each for each in scored if each.stopped]
    scores, panels, reaches = np.array([each.metrics[metric] for each in alike]), [], {}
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
    amount = points(reach) if is_percentage(metric) else f"{reach:.3f}"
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


def model_tuning(run: Comparison, model: str) -> list[Block]:
    """Nothing for a model with one setting."""
    metric = run.options.metric

    def standing(each: CandidateResult) -> tuple[bool, float]:
        value = each.metrics[metric]
        merit = -np.inf if value is None else gain(metric, value)
        return each.stopped is not None, -merit

    tried = sorted((each for each in run.candidates if each.model == model), key=standing)
    return [*_effects(model, tried, metric), _grid(model, tried, metric)] if tried[1:] else []


def tuning_blocks(run: Comparison) -> list[Block]:
    models = dict.fromkeys(
        [it.model for it in run.leaderboard] + [it.model for it in run.candidates]
    )
    choices = [Choice(model, model_tuning(run, model)) for model in models]
    return switch("Tuning of", [each for each in choices if each.blocks])
