"""A run in plain sentences, for the terminal, the report and notebooks."""

from html import escape

from tepal.judge.metrics import TITLES
from tepal.run.result import Exploration, Run
from tepal.table.wording import counted, quoted


def table_sentence(run: Exploration) -> str:
    facts = Exploration.to_json(run)
    return (
        f"{run.dataset.name} has {counted(facts['rows'], 'row')}, "
        f"{counted(len(facts['features']), 'input')} and "
        f"{len(facts['classes'])} classes in {quoted(facts['target'])}."
    )


def verdict_sentence(run: Run) -> str:
    accuracy = run.verdict.expected["accuracy"]
    guessing = run.verdict.guessing
    weight = run.spec.weight
    weighting = "Counting each class equally" if weight == "balanced" else f"Weighted by {weight!r}"
    return (
        f"{f'{weighting}, the' if weight else 'The'} chosen model, {run.winner}, "
        f"should get about {accuracy.value:.1%} of new rows right "
        f"(95% interval {accuracy.low:.1%} to {accuracy.high:.1%}), against "
        f"{guessing.scores['accuracy'].value:.1%} for guessing."
    )


def further_sentences(run: Run) -> list[str]:
    """The metric that was asked for, why the top row was passed over, and rows set aside."""
    sentences, metric = [], run.plan.aim.metric
    if metric not in ("log_loss", "accuracy") and (aimed := run.verdict.expected.get(metric)):
        positive = run.plan.aim.positive
        named = positive is not None and metric in ("f1", "roc_auc")
        of = f" for {quoted(run.dataset.schema.classes[positive or 0])}" if named else ""
        sentences.append(
            f"Expect {TITLES[metric]}{of} of {aimed.value:.3f} "
            f"({aimed.low:.3f} to {aimed.high:.3f})."
        )
    top = run.verdict.entries[0].name
    if not run.spec.pick and top not in (run.winner, "baseline", *run.decision.unsaveable):
        sentences.append(
            f"Among tied models {run.winner} is the steadiest; --pick {top} saves the top row."
        )
    for name, check in run.checks.items():
        sentences.append(
            f"On the {counted(check['rows'], f'{name} row')}, scored once after the choice, "
            f"it got {check['accuracy']:.1%} right"
            f"{', without weights' if name == 'test' and run.spec.weight else ''}."
        )
    return sentences


def notebook_html(run: Exploration) -> str:
    sentences, table = [table_sentence(run)], ""
    if isinstance(run, Run):
        sentences = [verdict_sentence(run), *further_sentences(run), *sentences]
        shown = ["model", "accuracy", "balanced_accuracy", "log_loss", "tied_with_best"]
        table = run.leaderboard[shown].to_html(index=False, float_format="{:.3f}".format)
    findings = (
        f"<li>{'<strong>Warning:</strong> ' * each.serious}{escape(each.message)}</li>"
        for each in run.findings
    )
    return f"<p>{escape(' '.join(sentences))}</p><ul>{''.join(findings)}</ul>{table}"
