"""A run in plain sentences, for the terminal, the report and notebooks."""

from tepal.mentions import option, spell
from tepal.metrics import TITLES
from tepal.record.comparison import Comparison
from tepal.record.record import TableSummary
from tepal.wording import counted, quoted


def table_sentence(table: TableSummary) -> str:
    return (
        f"{table.name} has {counted(table.rows, 'row')}, {counted(len(table.inputs), 'input')} and "
        f"{len(table.classes)} classes in {quoted(table.target)}."
    )


def verdict_sentence(run: Comparison) -> str:
    accuracy = run.expected["accuracy"]
    weight = run.options.weight
    weighting = "Counting each class equally" if weight == "balanced" else f"Weighted by {weight!r}"
    return (
        f"{f'{weighting}, the' if weight else 'The'} chosen model, {run.winner}, "
        f"should get about {accuracy.value:.1%} of new rows right "
        f"(95% interval {accuracy.low:.1%} to {accuracy.high:.1%}), against "
        f"{run.baseline.accuracy.value:.1%} for guessing."
    )


def further_sentences(run: Comparison) -> list[str]:
    """The metric that was asked for, why the top row was passed over, and rows set aside."""
    sentences, metric = [], run.options.metric
    if metric not in ("log_loss", "accuracy") and (aimed := run.expected.get(metric)):
        positive = run.positive
        named = positive is not None and metric in ("f1", "roc_auc")
        of = f" for {quoted(run.classes[positive or 0])}" if named else ""
        sentences.append(
            f"Expect {TITLES[metric]}{of} of {aimed.value:.3f} "
            f"({aimed.low:.3f} to {aimed.high:.3f})."
        )
    top = run.leaderboard[0]
    if not run.options.pick and top.model != run.winner and top.is_saveable and not top.is_baseline:
        pick = spell(option("pick", top.model))
        sentences.append(
            f"Among tied models {run.winner} is the steadiest; {pick} saves the top row."
        )
    for name, check in run.checks.items():
        sentences.append(
            f"On the {counted(check.rows, f'{name} row')}, scored once after the choice, "
            f"it got {check.accuracy:.1%} right"
            f"{', without weights' if name == 'test' and run.options.weight else ''}."
        )
    return sentences
