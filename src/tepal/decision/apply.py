"""Give a run, and its model, the operating point that its options ask for."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.decision.aim import Aim, aim_of
from tepal.decision.estimate import Decided, decide
from tepal.findings import Finding
from tepal.mentions import option, spell, unsaid
from tepal.metrics import (
    DOMINANT_SHARE,
    RULE_METRICS,
    Estimates,
    Interval,
    area_under_roc,
    best_guess,
    placements,
)
from tepal.model.archive import Archive
from tepal.model.rule import with_rule
from tepal.operating_point import OperatingPoint
from tepal.record.comparison import Comparison
from tepal.scoring.evaluation import evaluation_of
from tepal.scoring.intervals import interval, sample_size, wilson
from tepal.wording import quoted

_OF_THE_RULE = ("dominant_class", "below_estimate", "target_missed")
# fmt: off
_ABOUT_TRUST = (
    *_OF_THE_RULE, "no_signal", "near_perfect", "marks_class", "class_copy", "class_not_taught",
    "tiny_table", "small_class", "outliers", "repeats", "row_order", "no_group", "sampled",
)
# fmt: on


def tilt_of(run: Comparison) -> Floats | None:
    counts = np.array(run.splits.used)
    return counts.clip(1) / counts.sum() if run.options.weight == "balanced" else None


def with_operating_point(run: Comparison) -> Comparison:
    """With no aim, a rare class gets a suggestion, and the rule stays as it is."""
    assert run.cross_fitted
    rows, seed = run.cross_fitted, run.options.seed
    if aim := aim_of(run.options, run.classes, run.splits.used):
        run = _under(run, decide(rows, aim, tilt_of(run), seed))
    elif run.positive is not None and run.options.metric not in RULE_METRICS:
        share = float(np.average(rows.labels == run.positive, weights=rows.weights))
        if 0 < share <= 1 - DOMINANT_SHARE and run.beats_guessing:
            suggestion = Aim("flag", run.positive, float(f"{share:.2g}"))
            run = replace(run, suggested=decide(rows, suggestion, None, seed).point)
    return replace(run, findings=[*run.findings, *_below_estimate(run)])


def finished_archive(archive: Archive, run: Comparison) -> Archive:
    """With the run's operating point and warnings, which are known only after the refit."""
    doubts = [it.message for it in run.findings if it.serious and it.kind in _ABOUT_TRUST]
    manifest = replace(archive.manifest, warnings=[spell(it, unsaid) for it in doubts] or None)
    if not (point := run.decision):
        return Archive(manifest, archive.graph)
    manifest = replace(
        manifest,
        decision=point,
        rule=None,
        expected=run.expected,
        positive=None if run.sought is None else run.classes[run.sought],
    )
    if manifest.reference and run.cross_fitted:
        answers = manifest.reference.answers.under(point, run.cross_fitted)
        manifest = replace(manifest, reference=replace(manifest.reference, answers=answers))
    return Archive(manifest, with_rule(archive.graph, point))


def _under(run: Comparison, decided: Decided) -> Comparison:
    point, held_out = decided.point, run.out_of_fold
    checks = {}
    for name, rows in run.checked_rows.items():
        answered = replace(rows, predicted=point.predict(rows.probabilities))
        scores, before = (
            evaluation_of(answered, run.classes, point.positive, point.costs),
            run.checks[name],
        )
        checks[name] = replace(
            scores, unknown_classes=before.unknown_classes, warnings=before.warnings
        )
    kept = [each for each in run.findings if each.kind not in _OF_THE_RULE]
    tilt = tilt_of(run)
    shares = np.array(point.shares) / (1 if tilt is None else tilt)
    return replace(
        run,
        decision=point,
        suggested=None,
        expected=run.expected | decided.metrics | _ranked_for(run, point),
        expected_shuffled=_of_probabilities(run.expected_shuffled),
        expected_in_blocks=_of_probabilities(run.expected_in_blocks),
        guessing=run.guessing | {"f1": best_guess("f1", shares / shares.sum(), point.positive)},
        checks=checks,
        out_of_fold=replace(
            held_out, predicted=point.predict(held_out.probabilities).astype(np.int16)
        ),
        findings=kept if decided.is_met else [*kept, _target_missed(run, point)],
    )


def _of_probabilities(estimates: Estimates | None) -> Estimates | None:
    """The other folds' predictions are not kept, so their figures for another rule must go."""
    return estimates and {name: it for name, it in estimates.items() if name not in RULE_METRICS}


def _ranked_for(run: Comparison, point: OperatingPoint) -> Estimates:
    """ROC AUC, if it is now for another of several classes."""
    rows = run.cross_fitted
    if not rows or point.positive == run.sought or len(run.classes) == 2:
        return {}
    labels, weights = rows.spread_labels, rows.spread_weights(rows.countable.astype(float))
    placed = placements(labels, rows.probabilities.T, weights)
    if np.isnan(area := area_under_roc(labels, placed, weights, point.positive)):
        return {}
    size = sample_size("roc_auc", (rows.labels == point.positive) * 1, rows.weights, rows.groups)
    return {"roc_auc": interval("roc_auc", area, 0.0, size)}


def _target_missed(run: Comparison, point: OperatingPoint) -> Finding:
    options, name = run.options, quoted(run.classes[point.positive or 0])

    def expect(figure: Interval | None) -> str:
        if figure is None:
            return "no held-out row was flagged"
        return f"expect {figure.value:.1%} ({figure.low:.1%} to {figure.high:.1%})"

    if options.flag:
        message = (
            f"No threshold flags {100 * options.flag:g}% of rows, as too few differ in their "
            f"probability. The nearest is saved: {expect(point.expected['flagged'])}."
        )
    elif options.recall:
        message = (
            f"A recall of {100 * options.recall:g}% cannot be met for sure, on so few rows of "
            f"{name}. The saved threshold found all of them; on new rows, "
            f"{expect(point.expected.get('recall'))}."
        )
    else:
        message = (
            f"A precision of {100 * (options.precision or 0):g}% for {name} cannot be met on these "
            f"rows. The nearest threshold is saved: {expect(point.expected.get('precision'))}. "
            f"Give a lower {option('precision')}, or add more telling columns."
        )
    return Finding("target_missed", message, serious=True)


def _below_estimate(run: Comparison) -> Iterator[Finding]:
    """Over several seeds, one unlucky split is no news."""
    expected = run.expected["accuracy"]
    for name, check in run.checks.items():
        is_comparable = name == "holdout" or check.is_weighted or not run.options.weight
        is_below = check.accuracy < expected.low
        is_below &= name == "test" or run.options.seeds == 1
        if is_comparable and is_below and wilson(check.accuracy, check.rows)[1] < expected.value:
            yield Finding(
                "below_estimate",
                f"The {name} accuracy of {check.accuracy:.1%} is below the estimate's interval. "
                "Either the split was unlucky or those rows differ from the rest; trust the lower "
                "figure.",
                serious=True,
            )
