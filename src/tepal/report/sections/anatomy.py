"""What is inside one model: its members, its tree or its layers, and two of its answers."""

from collections.abc import Iterator, Sequence

import numpy as np

from tepal.record.comparison import LeaderboardRow
from tepal.record.diagnostics import (
    Example,
    Monitored,
    Refit,
)
from tepal.record.internals import NetworkSummary, Tree
from tepal.report.blocks import Block, Cell, Chart, Key, TableBlock
from tepal.report.charts import trends
from tepal.report.charts.tree import MOST_LEAVES, tree
from tepal.report.equation import condition
from tepal.report.wording import class_cell, count_cell, joined, score_cell, settings, when
from tepal.wording import counted, quoted

_POOLS = {
    "mean": "It averages the probabilities of",
    "product": "It adds up the weighted log-probabilities of",
    "vote": "It counts the votes of",
}
_MONITORED: dict[Monitored, str] = {
    "validation": "its validation rows",
    "unseen": "rows that it did not train on",
    "training": "its training rows",
    "fold": "one fold's held-out rows",
}
_MOST_LISTED_CLASSES = 3


def sample_note(refit: Refit) -> str:
    return when(refit.is_sample, f"This fit used a sample of {refit.rows:,} rows.")


def _bar(share: float) -> tuple[float, float, float]:
    return 0, max(share, 0), max(share, 0)


def members(row: LeaderboardRow) -> Iterator[TableBlock]:
    if row.pooling == "single":
        return
    first, equal = row.members[0], np.isclose(row.members[0].weight, row.members[-1].weight)
    yield TableBlock(
        "Members and weights",
        f"{_POOLS[row.pooling]} {counted(len(row.members), 'member')}, "
        + ("each with an equal say." if equal else f"and {first.model} has the largest say."),
        ["Member", "Weight", "Settings"],
        [
            [
                Cell(member.model),
                Cell(
                    f"{member.weight:.2f}", member.weight, span=_bar(member.weight / first.weight)
                ),
                Cell("", note=settings(member.settings)),
            ]
            for member in row.members
        ],
    )


def _tree(fitted: Tree, classes: Sequence[str], note: str) -> Chart:
    leaves = sum(node.question is None for node in fitted.nodes.values())
    sentence = "It asks no question, and gives every row the same answer."
    if first := fitted.nodes[0].question:
        asked = f"{quoted(first.column)} {condition(first)}"
        sentence = f"It has {leaves:,} leaves. Its first question is whether {asked}."
    cut = "Shows the questions that the most rows meet; … marks a branch that goes on."
    footnote = joined(
        "Bars show the classes that reach a node.", when(leaves > MOST_LEAVES, cut), note
    )
    return Chart("The tree", sentence, [tree(fitted, classes)], by_class=True, footnote=footnote)


def layers(network: NetworkSummary) -> TableBlock:
    def shape(sizes: list[int]) -> Cell:
        return Cell(" × ".join(map(str, sizes)) or "–", is_number=True)

    return TableBlock(
        "Layers",
        f"It has {network.parameters:,} trainable parameters.",
        ["Layer", "Weights", "Output", "Parameters"],
        [
            [Cell(it.kind), shape(it.weights), shape(it.output), count_cell(it.parameters)]
            for it in network.layers
        ],
        width="half",
        sortable=False,
    )


def training(network: NetworkSummary, monitored: Monitored | None, note: str) -> Chart:
    losses, checks = network.losses, network.validation
    sentence = (
        f"Over {counted(len(losses), 'epoch')} the training loss goes from {losses[0]:.3f} to "
        f"{losses[-1]:.3f}."
    )
    keys = [Key("Training loss", "accent", "bar")]
    name = "End-of-epoch training" if monitored == "training" else "Validation"
    if checks and monitored:
        sentence += f" On {_MONITORED[monitored]}, accuracy ends at {checks[-1].accuracy:.1%}."
        keys += [Key(f"{name} loss", "muted", "bar"), Key(f"{name} accuracy", "alert", "bar")]
    panels = [trends.training_curves(losses, checks, name)]
    return Chart("Training curves", sentence, panels, keys=keys, width="half", footnote=note)


def examples(shown: Sequence[Example], names: Sequence[str]) -> TableBlock:
    rows = []
    for each in shown:
        own = np.array(each.probabilities)
        likeliest = np.argsort(-own)[:_MOST_LISTED_CLASSES].tolist()
        others = [it for it in likeliest if it != each.predicted]
        rows.append(
            [
                count_cell(each.row_number),
                class_cell(names, each.label),
                class_cell(names, each.predicted),
                score_cell("accuracy", each.probabilities[each.predicted]),
                Cell("", note=", ".join(f"{names[code]} {own[code]:.1%}" for code in others)),
            ]
        )
    right = ("neither", "one of the two", "both")[sum(it.predicted == it.label for it in shown)]
    return TableBlock(
        "The first and the last row",
        f"It gets {right} right. It may have trained on them, so take this as an example only.",
        ["Row", "Class", "Predicted", "Probability", "Next likeliest"],
        rows,
        sortable=False,
    )


def insides(refit: Refit, classes: Sequence[str]) -> Iterator[Block]:
    note = sample_note(refit)
    if isinstance(refit.internals, Tree):
        yield _tree(refit.internals, classes, note)
    elif isinstance(refit.internals, NetworkSummary):
        yield layers(refit.internals)
        yield training(refit.internals, refit.monitored, note)
    yield examples(refit.examples, classes)
