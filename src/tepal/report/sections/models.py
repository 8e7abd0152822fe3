"""A page for each model, behind a selector."""

from collections.abc import Iterator, Sequence

from tepal.families import ALL_FAMILIES, ENSEMBLES
from tepal.inspect.fits import Unanswered
from tepal.inspect.inspection import Inspection
from tepal.inspect.planes import Plane
from tepal.inspect.portraits import Portraits
from tepal.judge.verdict import Entry
from tepal.report.blocks import Block, Option, Section, Text, missing, switch
from tepal.report.predictions import Predictions, predictions_of, shown_places
from tepal.report.sections import anatomy, errors, regions
from tepal.report.sections.verdict import family_of, title_of
from tepal.report.wording import joined, sampled, setting, when
from tepal.run.result import Run


def _introduction(run: Run, entry: Entry) -> Text:
    family, recipe = family_of(run, entry.name), entry.recipe
    chosen = run.settings_of(recipe.members[0].candidate) if recipe.pool == "single" else {}
    return Text(
        f"{entry.name}: {title_of(run, entry.name)}",
        [f"Run {run.spec.name}: {run.spec.about}"] if run.spec.about else [],
        manual=ENSEMBLES.get(family) or ALL_FAMILIES[family].description,
        facts=[(name, setting(value)) for name, value in chosen.items()],
    )


def _page(
    run: Run, entry: Entry, held: Predictions, portraits: Portraits, planes: Sequence[Plane]
) -> Iterator[Block]:
    yield _introduction(run, entry)
    yield from anatomy.members(run, entry.recipe)
    try:
        portrait, reason = portraits.of(entry.recipe), None
    except Unanswered as unanswered:
        portrait, reason = None, unanswered
    yield from errors.confusions(run, held, portrait.holdout if portrait else None)
    yield from errors.by_class(run, held)
    if entry.name != "baseline":
        yield from regions.plane_blocks(run, entry.recipe, held, planes, portrait)
        if portrait:
            yield from anatomy.insides(run, entry.recipe, portrait)
        else:
            yield missing("Decision regions and the fitted model's insides", reason)


def models_section(runs: Sequence[Run], inspection: Inspection) -> Section:
    options, first = [], runs[0]
    for run, portraits in zip(runs, inspection.portraits, strict=True):
        places, group = shown_places(run), when(len(runs) > 1, run.spec.name)
        for entry in run.verdict.entries:
            held = predictions_of(run, entry.recipe, places)
            blocks = list(_page(run, entry, held, portraits, inspection.planes))
            options.append(Option(entry.name, blocks, group))
    folds = first.plan.folds
    intro = joined(
        "These are plain held-out predictions of each model's best setting, with no allowance for "
        "having picked it, so they can differ a little from the leaderboard.",
        when(folds.repeats > 1, "They come from the first repeat, so that each row counts once."),
        when(first.spec.weight, "Rows count equally here, whatever their weights."),
        sampled(len(shown_places(first)), len(folds.rows)),
    )
    selected = [entry.name for entry in first.verdict.entries].index(first.winner)
    return Section("models", "Each model", intro, switch("Model", options, selected, "model"))
