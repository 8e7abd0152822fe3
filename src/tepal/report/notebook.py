"""A run as a notebook shows it: sentences and the leaderboard, then the report's main charts."""

from collections.abc import Iterator
from html import escape

from tepal.mentions import spell
from tepal.options import Metric
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Diagnostics
from tepal.record.profile import DataProfile
from tepal.record.record import Record
from tepal.report.blocks import Block
from tepal.report.page import render_template, with_code
from tepal.report.sections import errors, inputs, table, why
from tepal.report.sections.decision import decided_confusion
from tepal.report.summary import (
    further_sentences,
    leaderboard_key,
    mark_of,
    saved_first,
    table_sentence,
    verdict_sentence,
)
from tepal.report.wording import metric_title, score, when

_METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "log_loss")


def _leaderboard(run: Comparison) -> str:
    metrics = list(dict.fromkeys([*_METRICS, run.options.metric]))
    rows = [["Rank", "Model", *map(metric_title, metrics), ""]]
    for rank, row in saved_first(run):
        scores = (score(metric, row.metrics[metric]) for metric in metrics)
        rows.append([str(rank), row.model, *scores, mark_of(run, row)])
    tags = ["th", *["td"] * len(run.leaderboard)]
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
        for tag, cells in zip(tags, rows, strict=True)
    )
    return (
        "<table>"
        + "".join(f"<tr>{line}</tr>" for line in lines)
        + f"</table><p>{escape(leaderboard_key(run))}</p>"
    )


def _charts(record: Record) -> Iterator[Block]:
    if not record.comparisons:
        yield table.class_counts(record.table, "full")
        if isinstance(record.profile, DataProfile) and record.profile.distributions:
            yield inputs.histograms(record.profile)
        return
    run = record.comparisons[0]
    if isinstance(found := run.diagnostics, Diagnostics) and found.chosen:
        plain = errors.confusion_chart(
            found.performance[run.winner].confusion, run.classes, "held-out rows"
        )
        yield decided_confusion(run) if run.decision else plain
        yield why.importance(run, found.chosen.importance, found.inputs)
        yield why.learning_curve(found.chosen.learning_curve, found.inputs)


def render_notebook(record: Record) -> str:
    """The charts are in a frame, so that their styles and scripts leave the notebook alone."""
    sentences, leaderboard = [table_sentence(record)], ""
    for run in record.comparisons[:1]:
        sentences = [verdict_sentence(run), *further_sentences(run), *sentences]
        leaderboard = _leaderboard(run)
    findings = "".join(
        f"<li>{when(it.serious, '<strong>Warning:</strong> ')}{with_code(spell(it.message))}</li>"
        for it in record.findings
    )
    html = f"<p>{with_code(' '.join(sentences))}</p><ul>{findings}</ul>{leaderboard}"
    if charts := list(_charts(record)):
        page = render_template("notebook.html", record, ["inline.js"], charts=charts)
        style = "width:100%;height:780px;border:0"
        html += f'<iframe title="Charts" style="{style}" srcdoc="{escape(page)}"></iframe>'
    return html
