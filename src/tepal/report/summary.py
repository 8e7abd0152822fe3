"""A run in plain sentences, for the terminal, the report and notebooks."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from tepal.decision.wording import amount, counts_clause, in_words, probability, scale_of, span_of
from tepal.mentions import option, spell
from tepal.metrics import DOMINANT_SHARE, TITLES, Estimates
from tepal.options import Metric
from tepal.record.comparison import Comparison, LeaderboardRow
from tepal.record.profile import DataProfile
from tepal.record.record import Record
from tepal.report.wording import capital, joined, score, when
from tepal.wording import counted, listed, named, printable, quoted

_RARE = 0.9  # above this share for one class, accuracy never leads unless it was asked for
_MEANINGS: dict[Metric, str] = {
    "log_loss": "judges the probabilities: it is 0 if they are sure and right, and lower is better",
    "accuracy": "is the share of rows that are right",
    "balanced_accuracy": "is the share that is right in each class, averaged over the classes",
    "f1": "is high only if a class is both found and seldom wrongly named; 1 is perfect",
    "roc_auc": "is the chance that a row of a class is rated likelier for it than another row",
    "mcc": "compares the answers with the classes: 1 is perfect, and 0 is chance",
}


def table_sentence(record: Record) -> str:
    table = record.table
    rows = record.profile.rows if isinstance(record.profile, DataProfile) else table.rows
    size = f"{counted(rows, 'row')}, {counted(len(table.inputs), 'input')}"
    classes = f"{len(table.classes)} classes in {quoted(table.target)}"
    left = when(rows > table.rows, f" Dropping outliers leaves {counted(table.rows, 'row')}.")
    return f"{printable(table.name)} has {size} and {classes}.{left}"


def lead_metric(run: Comparison) -> Metric:
    """What the user aims at; by default accuracy, unless one class makes that say little."""
    if run.decision and "roc_auc" in run.expected:  # which no threshold changes
        return "roc_auc"
    if run.options.metric != "log_loss" and run.options.metric in run.expected:
        return run.options.metric
    guess = run.guessing["accuracy"]
    says_little = guess >= _RARE or (
        guess >= DOMINANT_SHARE and run.expected["accuracy"].low <= guess
    )
    return "roc_auc" if says_little and "roc_auc" in run.expected else "accuracy"


def span(estimates: Estimates, metric: Metric) -> str:
    return f"{score(metric, estimates[metric].low)} to {score(metric, estimates[metric].high)}"


def _subject(run: Comparison) -> str:
    return "subject" if run.validation.is_stem else quoted(run.validation.group or "")


def new_rows(run: Comparison) -> str:
    if run.validation.kind == "time":
        return "later rows" + when(run.validation.group, f" from a new {_subject(run)}")
    return f"rows from a new {_subject(run)}" if run.validation.kind == "group" else "new rows"


def folds_phrase(run: Comparison) -> str:
    splits = run.splits
    parts = f"{splits.folds} {'blocks in time order' if run.validation.kind == 'time' else 'folds'}"
    return (
        (parts if splits.folds > 1 else f"one held-out set of {splits.scored_rows:,} rows")
        + when(splits.repeats > 1, f", repeated {splits.repeats} times")
        + when(run.validation.group, f", with the rows of each {_subject(run)} kept together")
    )


def _named(run: Comparison, metric: Metric) -> str:
    is_of_one = run.sought is not None and metric in ("f1", "roc_auc")
    return TITLES[metric] + when(is_of_one, f" for {quoted(run.classes[run.sought or 0])}")


def verdict_sentence(run: Comparison) -> str:
    if run.decision:
        return decision_sentences(run)[0]
    if not (seeded := over_seeds(run)):
        return estimate_sentence(run)
    rows = "rows set aside" if run.options.holdout else "held-out rows"
    return (
        f"Over {len(seeded)} seeds, the saved model, {run.winner}, gets {np.mean(seeded):.1%} of "
        f"the {rows} right on average, against {run.guessing['accuracy']:.1%} for guessing."
    )


def over_seeds(run: Comparison) -> list[float]:
    """The saved model's accuracy for each of several seeds, on rows that did not tune it."""
    own = run.over_seeds.get(run.winner, {})
    is_fixed = run.options.pick and sum(it.model == run.winner for it in run.candidates) == 1
    values = own.get("holdout_accuracy") or own.get("cv_accuracy", []) * bool(is_fixed)
    is_lead = lead_metric(run) == "accuracy" and not run.decision
    return values if len(values) > 1 and is_lead else []


def one_seed(run: Comparison) -> str:
    return when(run.options.seeds > 1, f"This shows seed {run.options.seed} alone.")


def decision_sentences(run: Comparison) -> list[str]:
    """Of the saved operating point, or else of a suggested one."""
    if run.decision:
        return in_words(run.decision, run.classes, new_rows(run))
    if not (point := run.suggested):
        return []
    held_out, scale = run.out_of_fold, scale_of(point)
    saved = scale * float((held_out.predicted == run.positive).mean())
    return [
        f"As saved, it answers {quoted(run.classes[run.positive or 0])} only where that is "
        f"likeliest: about {saved:,.0f} of {scale:,} rows. From a probability of "
        f"{probability(point.threshold or 0)} up, it "
        f"{counts_clause(point, run.classes, would=True)} (95% interval "
        f"{span_of(point.expected['recall'])} of them)."
    ]


def estimate_sentence(run: Comparison) -> str:
    metric, weight, rows = lead_metric(run), run.options.weight, new_rows(run)
    value = score(metric, run.expected[metric].value)
    claim = f"get about {value} of {rows} right"
    if metric != "accuracy":
        claim = (
            f"reach a{when(metric == 'f1', 'n')} {_named(run, metric)} of about {value} on {rows}"
        )
    weighting = "Counting each class equally" if weight == "balanced" else f"Weighted by {weight!r}"
    return (
        f"{f'{weighting}, the' if weight else 'The'} chosen model, {run.winner}, should {claim} "
        f"(95% interval {span(run.expected, metric)}), against "
        f"{score(metric, run.guessing[metric])} for guessing."
    )


def _other_figure(run: Comparison, estimates: Estimates) -> str:
    metric = next(it for it in (lead_metric(run), "accuracy", "log_loss") if it in estimates)
    return f"{TITLES[metric]} {score(metric, estimates[metric].value)} ({span(estimates, metric)})"


def caveat(run: Comparison) -> str:
    """The figure under the other folds, and whom each is for."""
    if run.expected_shuffled:
        whom = f"more rows from any {_subject(run)} that is already in this table"
        if run.validation.kind == "time":
            whom = "rows from within the period that this table covers"
        figure = _other_figure(run, run.expected_shuffled)
        return f"Shuffled folds give {figure}, but that is only for {whom}."
    if run.expected_in_blocks:
        return (
            "That holds only if new rows mix with these. For rows from another subject or period, "
            "go by blocks of neighbouring rows, which give "
            f"{_other_figure(run, run.expected_in_blocks)}."
        )
    return ""


def check_sentences(run: Comparison) -> Iterator[str]:
    for name, check in run.checks.items():
        metric = lead_metric(run) if check.metrics[lead_metric(run)] is not None else "accuracy"
        value = score(metric, check.metrics[metric])
        result = (
            f"it got {value} right" if metric == "accuracy" else f"its {TITLES[metric]} was {value}"
        )
        if run.decision and (own := run.sought) is not None:
            table = np.array(check.confusion)
            result = (
                f"it flagged {table[:, own].sum():,}, and found {table[own, own]:,} of the "
                f"{table[own].sum():,} that are {quoted(run.classes[own])}"
            )
        if cost := check.intervals.get("cost"):
            result += f", at a cost of {amount(cost.value * check.rows)}"
        rows = counted(check.rows, f"{name} row")
        yield f"On the {rows}, scored once after the choice, {result}."


def why_chosen(run: Comparison) -> str:
    top, pick, metric = run.leaderboard[0], run.options.pick, TITLES[run.options.metric]
    able = [
        row
        for row in run.leaderboard
        if row.is_saveable and not (row.is_baseline or row.is_rival_only)
    ]
    opening = f"{run.winner} is the saved model because"
    if pick and pick != "simplest":
        return f"{opening} it was picked."
    best = able[0].model
    rival = (
        "the top row"
        if best == top.model
        else "the best trained model"
        if top.is_baseline
        else "the best that holds no training rows"
        if top.is_rival_only
        else "the best model that can be saved"
    )
    if run.winner == best:
        return f"{opening} it {'ranks first' if best == top.model else f'is {rival}'} by {metric}."
    if pick:
        return f"{opening} it is the simplest that comes close to {rival}, {best}."
    return spell(
        f"{opening} it ties with {rival}, {best}, and a stack of several models depends less on "
        f"luck. {option('pick', best)} saves that one instead."
    )


def _passed_over(run: Comparison) -> str:
    above = takewhile(lambda row: row.model != run.winner, run.leaderboard)
    rivals = [row.model for row in above if row.is_rival_only]
    is_passed_over = rivals and run.options.pick in (None, "simplest")
    return when(
        is_passed_over,
        spell(
            f"{listed(rivals)} rank{when(len(rivals) == 1, 's')} higher, but would put training "
            f"rows into the model's file; {option('store_rows', True)} allows that."
        ),
    )


def _few_inputs(run: Comparison) -> str:
    return when(
        run.chosen_inputs,
        f"It needs only {named(run.chosen_inputs or (), 12)}. Each fold chose its own inputs, so "
        "the estimate allows for that choice.",
    )


def further_sentences(run: Comparison) -> list[str]:
    if seeded := over_seeds(run):
        low, high = min(seeded), max(seeded)
        spread = f"A single seed gave anything from {low:.1%} to {high:.1%}, so trust the mean."
        alone = f"The saved model and the leaderboard are those of seed {run.options.seed} alone."
        told = [when(low < high, spread), caveat(run), alone, why_chosen(run), _passed_over(run)]
        return list(filter(None, told))
    metric, sentences = lead_metric(run), [caveat(run), *decision_sentences(run)]
    if run.decision:
        sentences = [*decision_sentences(run)[1:], estimate_sentence(run), caveat(run)]
    if metric != "accuracy":
        sentences.append(
            f"{capital(TITLES[metric])} {_MEANINGS[metric]}. Expect an accuracy of "
            f"{run.expected['accuracy'].value:.1%} ({span(run.expected, 'accuracy')}), where "
            f"always answering the commonest class gets {run.guessing['accuracy']:.1%}."
        )
    return list(
        filter(
            None,
            [
                *sentences,
                *check_sentences(run),
                _few_inputs(run),
                why_chosen(run),
                _passed_over(run),
            ],
        )
    )


def saved_first(run: Comparison) -> list[tuple[int, LeaderboardRow]]:
    """The leaderboard's rows with their ranks, in the order to show them."""
    return sorted(enumerate(run.leaderboard, 1), key=lambda pair: pair[1].model != run.winner)


def leaderboard_key(run: Comparison) -> str:
    """How to read the leaderboard."""
    metric, lead = TITLES[run.options.metric], lead_metric(run)
    ranking = (
        f"Ranks go by {metric}. Log loss" if metric != "log loss" else "Ranks go by log loss, which"
    )
    return joined(
        f"{ranking} {_MEANINGS['log_loss']}.",
        when(
            any(row.tied_with_best for row in run.leaderboard[1:]),
            f"A tie means that these rows cannot show a model's {metric} to be worse than the "
            "best.",
        ),
        one_seed(run),
        when(run.decision, "These scores are from before the operating point was set."),
        when(
            not over_seeds(run)
            and score(lead, run.chosen.metrics[lead]) != score(lead, run.expected[lead].value),
            "The figure to expect differs from the saved row's, as it also allows for luck in the "
            "choice.",
        ),
    )


def mark_of(run: Comparison, row: LeaderboardRow) -> str:
    if row.model == run.winner:
        return "saved"
    return when(row.tied_with_best and row is not run.leaderboard[0], "tied")
