"""The models side by side."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.inspect.fits import Unanswered
from tepal.inspect.portraits import Portraits
from tepal.judge.metrics import TITLES
from tepal.report.blocks import (
    Block,
    Cell,
    Chart,
    Key,
    Option,
    Section,
    Table,
    Text,
    missing,
    switch,
)
from tepal.report.charts import bars, trends
from tepal.report.charts.grammar import share_range
from tepal.report.sections.tuning import tuning_blocks
from tepal.report.sections.verdict import title_of
from tepal.report.wording import capital, joined, metric_title, number, points, score_cell, when
from tepal.run.result import Run
from tepal.table.wording import counted, quoted

_COLUMNS = ("balanced_accuracy", "log_loss", "f1", "roc_auc")
_ONE_CLASS = "the scored rows lack a class that it needs"


def _method(run: Run) -> str:
    folds, dataset = run.plan.folds, run.dataset
    count = len(folds.each) // folds.repeats
    how = f"{count} blocks in time order" if folds.timed else f"{count} folds"
    how += when(folds.repeats > 1, f", repeated {folds.repeats} times")
    how += f", with the rows of each {quoted(dataset.group)} kept together" if dataset.group else ""
    return f"tepal tried {counted(len(run.candidates) - 1, 'setting')} on {how}."


def _averaging(run: Run) -> str:
    positive = run.plan.aim.positive
    if positive is None:
        return "F1 and ROC AUC are means over the classes, each against the rest."
    name = quoted(run.dataset.schema.classes[positive])
    return f"The positive class, for F1 and ROC AUC, is {name}."


def _leaderboard(run: Run, name: str) -> Table:
    aim, rows = run.plan.aim.metric, []
    metrics = list(dict.fromkeys([*_COLUMNS, *([aim] if aim != "accuracy" else [])]))
    models = [each for each in run.standings if each["model"] != "baseline"] or run.standings
    low, high = share_range([[each["accuracy_low"], each["accuracy_high"]] for each in models])
    for rank, each in enumerate(run.standings, 1):
        model = each["model"]
        badge = "chosen" if model == run.winner else when(each["tied_with_best"], "tied")
        ends = [each[key] for key in ("accuracy_low", "accuracy", "accuracy_high")]
        left, middle, right = (max((end - low) / (high - low), 0) for end in ends)
        rows.append(
            [
                Cell(str(rank), rank, True),
                Cell(model, note=title_of(run, model), badge=badge),
                score_cell("accuracy", each["accuracy"]),
                Cell(f"{ends[0]:.1%} to {ends[2]:.1%}", ends[0], span=(left, middle, right)),
                *(score_cell(metric, each[metric], _ONE_CLASS) for metric in metrics),
                Cell(f"{each['seconds']:,.2f}", each["seconds"], True),
            ]
        )
    tied = sum(each["tied_with_best"] for each in run.standings[1:])
    titles = [metric_title(metric) for metric in metrics]
    return Table(
        "Leaderboard",
        f"{_method(run)} By {TITLES[aim]}, {run.standings[0]['model']} leads, and "
        + (f"{tied} more tie{'s' * (tied == 1)} with it." if tied else "no other ties with it."),
        ["Rank", "Model", "Accuracy", "95% interval", *titles, "Seconds"],
        rows,
        name=name,
        footnote=joined(
            "Scores allow for the luck of picking each model's best setting: the choice is redone "
            "in many resamples and scored on the rows that each left out. The figure to expect "
            "also allows for picking the winner.",
            "ROC AUC comes from held-out probabilities"
            + ("." if aim == "roc_auc" else ", without that correction."),
            _averaging(run),
        ),
    )


def _skipped(run: Run) -> Iterator[Table]:
    if run.skipped:
        rows = [[Cell(name), Cell("", note=capital(why))] for name, why in run.skipped.items()]
        sentence = f"The leaderboard has no row for {counted(len(rows), 'model')}."
        yield Table("Left out", sentence, ["Model", "Why"], rows, sortable=False)


def _overfitting(run: Run, portraits: Portraits) -> Block:
    title, drawn, reason = "Training against held-out accuracy", {}, Unanswered("no model to fit")
    for entry in run.verdict.entries:
        try:
            if entry.name != "baseline":
                drawn[entry.name] = (entry.recipe, portraits.of(entry.recipe))
        except Unanswered as unanswered:
            reason = unanswered
    if not drawn:
        return missing(title, reason, "half")
    fits = [portrait for _, portrait in drawn.values()]
    is_sample = fits[0].unseen_accuracy is not None
    series = {
        "training": [fit.training_accuracy for fit in fits],
        "held_out": [
            (fit.unseen_accuracy if is_sample else run.plain_scores(recipe)["accuracy"]) or 0.0
            for recipe, fit in drawn.values()
        ],
    }
    keys = [Key("Training rows", "muted", "ring"), Key("Held-out folds", "accent")]
    if fits[0].holdout is not None:
        series["holdout"] = [fit.holdout.accuracy for fit in fits if fit.holdout]
        keys.append(Key("Rows set aside", "alert", "diamond"))
    gaps = np.subtract(series["training"], series["held_out"])
    sentence = "No model does more than a point better on its own rows, so none overfits much."
    if gaps.max() > 0.01:
        sentence = (
            f"{list(drawn)[gaps.argmax()]} overfits most: it does {points(gaps.max())} better on "
            "the rows that it learned from."
        )
    if is_sample:
        sentence = (
            f"These fits used a sample of {len(fits[0].trained_on):,} rows, which widens the gaps. "
            + sentence
        )
    footnote = joined(
        when(len(drawn) < len(run.verdict.entries) - 1, f"Some models are missing: {reason}."),
    )
    panel = bars.accuracies(list(drawn), **series)
    return Chart(title, sentence, [panel], keys=keys, width="half", footnote=footnote)


def _cost(run: Run) -> Iterator[Chart]:
    metric = run.plan.aim.metric
    models = [it for it in run.standings if it["model"] != "baseline" and it[metric] is not None]
    if len(models) < 2:
        return
    seconds, scores = (np.array([each[key] for each in models]) for key in ("seconds", metric))
    tied = [place for place, each in enumerate(models) if each["tied_with_best"]] or [0]
    quickest = min(tied, key=lambda place: seconds[place])
    best, quick = models[0], models[quickest]
    sentence = f"{best['model']} took {number(best['seconds'], 2)} seconds to tune"
    sentence += (
        f", and {quick['model']} ties with it in {number(quick['seconds'], 2)}."
        if quickest
        else ", and nothing quicker ties with it."
    )
    names = [each["model"] for each in models]
    yield Chart(
        "Score against time",
        sentence,
        [trends.score_against_time(names, seconds, scores, metric)],
        width="half",
        footnote="Better is higher up. An ensemble counts the time of its members' settings.",
    )


def comparison_section(runs: Sequence[Run], portraits: Sequence[Portraits]) -> Section:
    options = [
        Option(
            run.spec.name,
            [
                *([Text(paragraphs=[run.spec.about])] if run.spec.about else []),
                _leaderboard(run, f"leaderboard-{place + 1}" if place else "leaderboard"),
                *_skipped(run),
                _overfitting(run, own),
                *_cost(run),
                *tuning_blocks(run),
            ],
        )
        for place, (run, own) in enumerate(zip(runs, portraits, strict=True))
    ]
    intro = when(
        len(runs) > 1, f"The study has {len(runs)} runs, and saves a model from the first."
    )
    return Section("comparison", "The comparison", intro, switch("Run", options))
