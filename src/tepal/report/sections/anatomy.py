"""What is inside one model: its members, its tree or its layers, and two of its answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.inspect.portraits import Portrait
from tepal.judge.recipe import Recipe
from tepal.report.blocks import Block, Cell, Chart, Key, Table
from tepal.report.charts import trends
from tepal.report.charts.tree import MOST_LEAVES, question, tree
from tepal.report.wording import class_cell, count_cell, joined, score_cell, settings, when
from tepal.run.result import Run
from tepal.table.wording import counted, quoted

_POOLS = {
    "mean": "It averages the probabilities of",
    "product": "It adds up the weighted log-probabilities of",
    "vote": "It counts the votes of",
}
_MOST_LISTED_CLASSES = 3


def sample_note(run: Run, portrait: Portrait) -> str:
    rows = len(portrait.trained_on)
    return when(rows < len(run.plan.train), f"This fit used a sample of {rows:,} rows.")


def _bar(share: float) -> tuple[float, float, float]:
    return 0, max(share, 0), max(share, 0)


def members(run: Run, recipe: Recipe) -> Iterator[Table]:
    if recipe.pool == "single":
        return
    ordered = sorted(recipe.members, key=lambda member: -member.weight)
    names, top = [run.sweep.candidates[it.candidate].model for it in ordered], ordered[0].weight
    equal = np.isclose(top, ordered[-1].weight)
    yield Table(
        "Members and weights",
        f"{_POOLS[recipe.pool]} {counted(len(ordered), 'member')}, "
        + ("each with an equal say." if equal else f"and {names[0]} has the largest say."),
        ["Member", "Weight", "Settings"],
        [
            [
                Cell(name),
                Cell(
                    f"{member.weight:.2f}",
                    member.weight,
                    span=_bar(member.weight / top),
                ),
                Cell("", note=settings(run.settings_of(member.candidate))),
            ]
            for name, member in zip(names, ordered, strict=True)
        ],
    )


def _tree(run: Run, nodes: list[dict[str, Any]], note: str) -> Chart:
    schema, leaves = run.dataset.schema, sum("left" not in node for node in nodes)
    sentence = "It asks no question, and gives every row the same answer."
    if leaves > 1:
        name, test = question(nodes[0], schema)
        sentence = f"It has {leaves:,} leaves. Its first question is whether {quoted(name)} {test}."
    cut = "Shows the questions that the most rows meet; … marks a branch that goes on."
    footnote = joined(
        "Bars show the classes that reach a node.", when(leaves > MOST_LEAVES, cut), note
    )
    return Chart("The tree", sentence, [tree(nodes, schema)], by_class=True, footnote=footnote)


def _layers(details: dict[str, Any]) -> Table:
    def shape(sizes: list[int]) -> Cell:
        return Cell(" × ".join(map(str, sizes)) or "–", is_number=True)

    return Table(
        "Layers",
        f"It has {details['parameters']:,} trainable parameters.",
        ["Layer", "Weights", "Output", "Parameters"],
        [
            [
                Cell(it["layer"]),
                shape(it["weights"]),
                shape(it["output"]),
                count_cell(it["parameters"]),
            ]
            for it in details["layers"]
        ],
        width="half",
        sortable=False,
    )


def _training(portrait: Portrait, note: str) -> Chart:
    losses, checks = portrait.details["loss"], portrait.details["validation"]
    sentence = (
        f"Over {counted(len(losses), 'epoch')} the training loss goes from {losses[0]:.3f} to "
        f"{losses[-1]:.3f}."
    )
    keys = [Key("Training loss", "accent", "bar")]
    if checks:
        sentence += f" On {portrait.watched}, accuracy ends at {checks[-1]['accuracy']:.1%}."
        keys += [Key("Loss on those rows", "muted", "bar"), Key("Accuracy on them", "alert", "bar")]
    panels = [trends.training_curves(losses, checks)]
    return Chart("Training curves", sentence, panels, keys=keys, width="half", footnote=note)


def _ends(run: Run, recipe: Recipe, portrait: Portrait) -> Table:
    dataset, names, rows = run.dataset, run.dataset.schema.classes, []
    predicted = recipe.predict(portrait.ends)
    for row, said, own in zip((0, -1), predicted.tolist(), portrait.ends, strict=True):
        others = [code for code in np.argsort(-own)[:_MOST_LISTED_CLASSES] if code != said]
        rows.append(
            [
                count_cell(int(dataset.row_numbers[row])),
                class_cell(names, int(dataset.labels[row])),
                class_cell(names, said),
                score_cell("accuracy", float(own[said])),
                Cell("", note=", ".join(f"{names[code]} {own[code]:.1%}" for code in others)),
            ]
        )
    right = ("neither", "one of the two", "both")[(predicted == dataset.labels[[0, -1]]).sum()]
    return Table(
        "The first and the last row",
        f"It gets {right} right. It may have trained on them, so take this as an example only.",
        ["Row", "Class", "Predicted", "Probability", "Next likeliest"],
        rows,
        sortable=False,
    )


def insides(run: Run, recipe: Recipe, portrait: Portrait) -> Iterator[Block]:
    note = sample_note(run, portrait)
    if "tree" in portrait.details:
        yield _tree(run, portrait.details["tree"], note)
    if "layers" in portrait.details:
        yield _layers(portrait.details)
        yield _training(portrait, note)
    yield _ends(run, recipe, portrait)
