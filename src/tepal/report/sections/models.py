"""A page for each model, behind a selector."""

from collections.abc import Iterator, Sequence

from tepal.record.comparison import Comparison, LeaderboardRow
from tepal.record.diagnostics import Diagnostics, Refit
from tepal.report.blocks import Block, Choice, Section, TextBlock, missing, switch
from tepal.report.sections import anatomy, errors, regions
from tepal.report.summary import one_seed
from tepal.report.wording import joined, sampled, setting, when

_POOLINGS = {
    "mean": "An ensemble that averages its members' probabilities, by the weights below.",
    "product": "An ensemble in which a second, small logistic regression learns from held-out "
    "predictions how far to trust each member.",
    "vote": "An ensemble in which each member votes for one class.",
}


def _introduction(run: Comparison, row: LeaderboardRow) -> TextBlock:
    chosen = row.members[0].settings if row.pooling == "single" else {}
    return TextBlock(
        f"{row.model}: {row.title}",
        [f"Run {run.options.name}: {run.options.about}"] if run.options.about else [],
        manual=_POOLINGS.get(row.pooling, row.description),
        facts=[(name, setting(value)) for name, value in chosen.items()],
    )


def _page(run: Comparison, row: LeaderboardRow) -> Iterator[Block]:
    yield _introduction(run, row)
    yield from anatomy.members(row)
    if not isinstance(found := run.diagnostics, Diagnostics):
        yield missing("Its errors and curves", found)
        return
    performance, outcome = found.performance[row.model], found.refits[row.model]
    refit = outcome if isinstance(outcome, Refit) else None
    yield from errors.error_blocks(run, performance, refit.holdout if refit else None)
    if not row.is_baseline:
        yield from regions.plane_blocks(run, found, performance, refit)
        if refit:
            yield from anatomy.insides(refit, run.classes)
        else:
            yield missing("Decision regions and the fitted model's insides", outcome)


def _intro(run: Comparison) -> str:
    if not isinstance(run.diagnostics, Diagnostics):
        return ""
    return joined(
        "These are plain held-out predictions of each model's best setting, with no allowance for "
        "having picked it, so they can differ a little from the leaderboard.",
        when(
            run.splits.repeats > 1, "They come from the first repeat, so that each row counts once."
        ),
        one_seed(run),
        when(run.decision, "They are from before the operating point was set."),
        when(run.options.weight, "Rows count equally here, whatever their weights."),
        sampled(run.diagnostics.scored_rows, run.splits.scored_rows),
    )


def models_section(runs: Sequence[Comparison]) -> Section:
    choices = [
        Choice(row.model, list(_page(run, row)), when(len(runs) > 1, run.options.name))
        for run in runs
        for row in run.leaderboard
    ]
    selected = [row.model for row in runs[0].leaderboard].index(runs[0].winner)
    blocks = switch("Model", choices, selected, "model")
    return Section("models", "Each model", _intro(runs[0]), blocks)
