"""From probabilities to decisions: the threshold, the gains, and the sure and unsure rows."""

from collections.abc import Iterator
from typing import Any

from tepal.decision.curves import SetSummary, ThresholdCurve, set_summaries, threshold_curve
from tepal.decision.wording import probability, scale_for
from tepal.mentions import as_flag
from tepal.metrics import confusion_counts
from tepal.model.sets import USUAL_COVERAGE
from tepal.record.comparison import Comparison
from tepal.report.blocks import Block, Cell, Chart, Section, TableBlock, ThresholdSlider
from tepal.report.sections.errors import confusion_chart
from tepal.report.summary import one_seed
from tepal.report.wording import figure_cell, joined, when
from tepal.wording import named, quoted, shell_word


def slider_data(run: Comparison, curve: ThresholdCurve) -> dict[str, Any]:
    own, costs, point = run.sought or 0, [1.0, 1.0], run.decision
    if point and point.costs:
        other = int(own == 0)
        costs = [point.costs[own][other], point.costs[other][own]]
    name = run.classes[own]
    aim = [as_flag("positive"), shell_word(name), as_flag("threshold")]
    return {
        "name": name,
        "thresholds": [float(f"{it:.7g}") for it in curve.thresholds],
        "hits": curve.hits.round(7).tolist(),
        "false_alarms": curve.false_alarms.round(7).tolist(),
        "start": curve.start,
        "scale": scale_for(float(curve.hits[-1])),
        "costs": costs,
        "command": " ".join(["tepal decide RUN", *aim]),
    }


def _slider(run: Comparison, curve: ThresholdCurve) -> ThresholdSlider:
    point = run.decision or run.suggested
    start = "one half"
    if point and point.threshold is not None:
        start = "the saved threshold" if run.decision else "a suggestion, which is not saved"
    return ThresholdSlider(
        "Move the threshold",
        f"A row is flagged as {quoted(run.classes[run.sought or 0])} when its probability reaches "
        f"the threshold. The slider starts at {start}.",
        slider_data(run, curve),
        "The command saves the slider's threshold in a new run; RUN is this report's folder. These "
        "are plain counts of held-out rows. The verdict also allows for luck in choosing a "
        "threshold, so it can differ a little.",
    )


def _gains(run: Comparison, curve: ThresholdCurve) -> TableBlock:
    name, share = quoted(run.classes[run.sought or 0]), float(curve.hits[-1])
    typical = min(curve.gains, key=lambda gain: abs(gain.flagged - max(share, 0.1)))
    return TableBlock(
        "Gains",
        f"The {typical.flagged:.0%} of rows that it finds likeliest hold "
        f"{typical.recall.value:.0%} of those that are {name}.",
        ["Top rows", "Threshold", "Recall", "Precision", "Lift"],
        [
            [
                Cell(
                    f"{gain.flagged:.0%}" if gain.flagged > 0.0095 else f"{gain.flagged:.1%}",
                    is_number=True,
                ),
                Cell(probability(gain.threshold), is_number=True),
                figure_cell(gain.recall),
                figure_cell(gain.precision),
                Cell(f"{gain.precision.value / share:.1f}×", is_number=True),
            ]
            for gain in curve.gains
        ],
        width="half",
        sortable=False,
        name="gains",
        footnote=f"With 95% intervals. Lift compares precision with the {share:.1%} of all rows.",
    )


def _sets(run: Comparison, summaries: list[SetSummary]) -> TableBlock:
    usual = min(summaries, key=lambda each: abs(each.coverage - USUAL_COVERAGE))
    sentence = f"At {usual.coverage:.0%} coverage, no row is narrowed to one class."
    if usual.right_when_single:
        sentence = (
            f"At {usual.coverage:.0%} coverage, {usual.single.value:.0%} of rows get one class, "
            f"and {usual.right_when_single.value:.0%} of those are right."
        )
    return TableBlock(
        "Sure and unsure rows",
        sentence,
        ["Coverage", "Rows with one class", "Right among those", "Classes in a set"],
        [
            [
                Cell(f"{each.coverage:.0%}", is_number=True),
                figure_cell(each.single),
                figure_cell(each.right_when_single),
                Cell(f"{each.mean_size:.2f}", is_number=True),
            ]
            for each in summaries
        ],
        width="half",
        sortable=False,
        name="sets",
        footnote=joined(
            "A prediction set lists the classes that cannot be ruled out. Coverage is the least "
            "share of each class's rows whose set should hold it.",
            when(
                usual.pooled,
                f"At {usual.coverage:.0%}, the rows of "
                f"{named(run.classes[at] for at in usual.pooled)} are too few for that, and it "
                "holds only overall.",
            ),
            "hard_rows.csv lists the unsure rows of this table.",
        ),
    )


def decided_confusion(run: Comparison) -> Chart:
    held_out = run.out_of_fold
    table = confusion_counts(held_out.labels.astype(int), held_out.predicted[0], len(run.classes))
    return confusion_chart(table, run.classes, "held-out rows", "Answers at the operating point")


def _blocks(run: Comparison) -> Iterator[Block]:
    if curve := threshold_curve(run):
        yield _slider(run, curve)
        yield _gains(run, curve)
    if run.cross_fitted and (summaries := set_summaries(run.cross_fitted)):
        yield _sets(run, summaries)
    if run.decision:
        yield decided_confusion(run)


def decision_section(run: Comparison) -> Section | None:
    blocks = list(_blocks(run))
    return (
        Section("decision", "From probabilities to decisions", one_seed(run), blocks)
        if blocks
        else None
    )
