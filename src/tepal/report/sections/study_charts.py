"""The charts that a study names, brought together from the models' pages."""

from collections.abc import Iterator
from dataclasses import replace

from tepal.options import ChartOptions, StudyChart
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import Diagnostics, Refit
from tepal.record.internals import NetworkSummary
from tepal.record.record import Record
from tepal.report.blocks import Block, Chart, TableBlock, missing
from tepal.report.sections import anatomy, errors, regions
from tepal.report.sections.comparison import overfitting
from tepal.report.sections.tuning import model_tuning
from tepal.report.summary import one_seed
from tepal.report.wording import joined


def _of_model(kind: StudyChart, run: Comparison, found: Diagnostics, model: str) -> list[Block]:
    performance, refit = found.performance[model], found.refits[model]
    if kind == "confusion":
        return [errors.confusion_chart(performance.confusion, run.classes, "held-out rows")]
    if kind == "by_class":
        return [errors.class_table(run.classes, performance.confusion, performance.curves)]
    if kind == "roc":
        return [
            replace(errors.curve_chart(run.classes, performance.curves, roc=True), width="half")
        ]
    if kind == "tuning":
        return model_tuning(run, model)
    if not isinstance(refit, Refit):
        return [missing(model, refit)]
    if kind == "regions":
        return regions.plane_charts(run, found, performance, refit)[-1:]
    if kind == "examples":
        return [anatomy.examples(refit.examples, run.classes)]
    if not isinstance(refit.internals, NetworkSummary):
        return [missing(model, "it is not a network")]
    if kind == "layers":
        return [anatomy.layers(refit.internals)]
    return [anatomy.training(refit.internals, refit.monitored, anatomy.sample_note(refit))]


def _blocks(asked: ChartOptions, run: Comparison) -> Iterator[Block]:
    ranked = [row.model for row in run.leaderboard]
    models = [it for it in asked.models if it in ranked] if asked.models else [run.winner]
    if not isinstance(found := run.diagnostics, Diagnostics):
        yield missing("", found)
    elif asked.chart == "overfitting":
        yield overfitting(run)
    elif asked.chart == "regions" and len(models) > 1:
        yield regions.side_by_side(run, found, models)
    else:
        for model in models:
            for block in _of_model(asked.chart, run, found, model):
                if isinstance(block, Chart | TableBlock) and asked.chart != "tuning":
                    block = replace(block, title=f"{block.title}: {model}")
                yield block


def study_charts(record: Record) -> Iterator[Block]:
    runs = {run.options.name: run for run in record.comparisons}
    for asked in record.study.charts if runs else ():
        run = runs[asked.run] if asked.run else record.comparisons[0]
        origin = joined(
            f"From the run '{run.options.name}'." if len(runs) > 1 else "", one_seed(run)
        )
        for block in _blocks(asked, run):
            if isinstance(block, Chart | TableBlock):
                block = replace(block, footnote=joined(origin, block.footnote))
            yield block
