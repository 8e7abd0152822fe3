"""The models side by side."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.mentions import spell
from tepal.metrics import TITLES
from tepal.options import Metric
from tepal.reasons import why_skipped
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Diagnostics, Refit
from tepal.report.blocks import (
    Block,
    Cell,
    Chart,
    Choice,
    Key,
    Section,
    TableBlock,
    TextBlock,
    missing,
    switch,
)
from tepal.report.charts import bars, trends
from tepal.report.charts.grammar import share_range
from tepal.report.sections.tuning import tuning_blocks
from tepal.report.summary import folds_phrase, leaderboard_key, mark_of, one_seed, saved_first
from tepal.report.wording import capital, joined, metric_title, number, points, score_cell, when
from tepal.wording import counted, quoted

_COLUMNS: tuple[Metric, ...] = ("balanced_accuracy", "log_loss", "f1", "roc_auc")
_ONE_CLASS = "the scored rows lack a class that it needs"


def _method(run: Comparison) -> str:
    return f"tepal tried {counted(len(run.candidates) - 1, 'setting')} on {folds_phrase(run)}."


def _averaging(run: Comparison) -> str:
    positive = run.positive
    if positive is None:
        return "F1 and ROC AUC are means over the classes, each against the rest."
    name = quoted(run.classes[positive])
    return f"The positive class, for F1 and ROC AUC, is {name}."


def _leaderboard(run: Comparison, place: int) -> TableBlock:
    objective, rows, is_first = run.options.metric, [], not place
    metrics = list(dict.fromkeys([*_COLUMNS, *([objective] if objective != "accuracy" else [])]))
    models = [row for row in run.leaderboard if not row.is_baseline] or run.leaderboard
    low, high = share_range([[row.accuracy.low, row.accuracy.high] for row in models])
    for rank, row in saved_first(run):
        badge = mark_of(run, row) if is_first or row.model != run.winner else "chosen"
        ends = [row.accuracy.low, row.accuracy.value, row.accuracy.high]
        left, middle, right = (max((end - low) / (high - low), 0) for end in ends)
        rows.append(
            [
                Cell(str(rank), rank, True),
                Cell(row.model, note=row.title, badge=badge),
                score_cell("accuracy", row.accuracy.value),
                Cell(f"{ends[0]:.1%} to {ends[2]:.1%}", ends[0], span=(left, middle, right)),
                *(score_cell(metric, row.metrics[metric], _ONE_CLASS) for metric in metrics),
                Cell(f"{row.seconds:,.2f}", row.seconds, True),
            ]
        )
    tied = sum(row.tied_with_best for row in run.leaderboard[1:])
    titles = [metric_title(metric) for metric in metrics]
    return TableBlock(
        "Leaderboard",
        f"{_method(run)} By {TITLES[objective]}, {run.leaderboard[0].model} leads, and "
        + (f"{tied} more tie{'s' * (tied == 1)} with it." if tied else "no other ties with it."),
        ["Rank", "Model", "Accuracy", "95% interval", *titles, "Seconds"],
        rows,
        name="leaderboard" if is_first else f"leaderboard-{place + 1}",
        footnote=joined(
            leaderboard_key(run),
            "Scores allow for the luck of picking each model's best setting: the choice is redone "
            "in many resamples and scored on the rows that each left out.",
            "ROC AUC comes from held-out probabilities"
            + ("." if objective == "roc_auc" else ", without that correction."),
            _averaging(run),
        ),
    )


def _skipped(run: Comparison) -> Iterator[TableBlock]:
    if run.skipped:
        reasons = {name: spell(why_skipped(name, why)) for name, why in run.skipped.items()}
        rows = [[Cell(name), Cell("", note=capital(why))] for name, why in reasons.items()]
        sentence = f"The leaderboard has no row for {counted(len(rows), 'model')}."
        yield TableBlock("Left out", sentence, ["Model", "Why"], rows, sortable=False)


def overfitting(run: Comparison) -> Block:
    title, found = "Training against held-out accuracy", run.diagnostics
    if not isinstance(found, Diagnostics):
        return missing(title, found, "half")
    outcomes = {it.model: found.refits[it.model] for it in run.leaderboard if not it.is_baseline}
    drawn = {name: each for name, each in outcomes.items() if isinstance(each, Refit)}
    reasons = [each for name, each in outcomes.items() if name not in drawn]
    if not drawn:
        return missing(title, reasons[-1] if reasons else "no model to fit", "half")
    fits = list(drawn.values())
    series = {
        "training": [fit.training_accuracy for fit in fits],
        "held_out": [fit.held_out_accuracy for fit in fits],
    }
    keys = [Key("Training rows", "muted", "ring"), Key("Held-out folds", "accent")]
    if fits[0].holdout is not None:
        series["holdout"] = [fit.holdout.accuracy for fit in fits if fit.holdout]
        keys.append(Key("Rows set aside", "alert", "diamond"))
    gaps = np.subtract(series["training"], series["held_out"])
    sentence = "No model does more than a point better on its own rows."
    if gaps.max() > 0.01:
        sentence = (
            f"{list(drawn)[gaps.argmax()]} has the widest gap: it does {points(gaps.max())} better "
            "on the rows that it learned from."
        )
    if fits[0].is_sample:
        sentence = (
            f"These fits used a sample of {fits[0].rows:,} rows, which widens the gaps. " + sentence
        )
    footnote = f"Some models are missing: {reasons[-1]}." if reasons else ""
    panel = bars.accuracies(list(drawn), **series)
    return Chart(title, sentence, [panel], keys=keys, width="half", footnote=footnote)


def _cost(run: Comparison) -> Iterator[Chart]:
    metric = run.options.metric
    models = [it for it in run.leaderboard if not it.is_baseline and it.metrics[metric] is not None]
    if len(models) < 2:
        return
    seconds, scores = np.array([(it.seconds, it.metrics[metric]) for it in models]).T
    tied = [place for place, each in enumerate(models) if each.tied_with_best] or [0]
    quickest = min(tied, key=lambda place: seconds[place])
    best, quick = models[0], models[quickest]
    sentence = f"{best.model} took {number(best.seconds, 2)} seconds to tune"
    sentence += (
        f", and {quick.model} ties with it in {number(quick.seconds, 2)}."
        if quickest
        else ", and nothing quicker ties with it."
    )
    names = [each.model for each in models]
    yield Chart(
        "Score against time",
        sentence,
        [trends.score_against_time(names, seconds, scores, metric)],
        width="half",
        footnote="Better is higher up. An ensemble counts the time of its members' settings.",
    )


def comparison_section(runs: Sequence[Comparison]) -> Section:
    choices = [
        Choice(
            run.options.name,
            [
                *([TextBlock(paragraphs=[run.options.about])] if run.options.about else []),
                _leaderboard(run, place),
                *_skipped(run),
                overfitting(run),
                *_cost(run),
                *tuning_blocks(run),
            ],
        )
        for place, run in enumerate(runs)
    ]
    intro = when(
        len(runs) > 1, f"The study has {len(runs)} runs, and saves a model from the first."
    )
    intro = joined(intro, one_seed(runs[0]))
    return Section("comparison", "The comparison", intro, switch("Run", choices))
