"""`result.json` and the tables of a run, as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tepal.arrays import Ints
from tepal.io.writers import free_names
from tepal.mentions import as_flag, option, spell
from tepal.metrics import Estimates
from tepal.model.sets import class_scores, usual_cuts
from tepal.reasons import why_skipped
from tepal.record.comparison import Comparison, LeaderboardRow
from tepal.record.record import Record

FORMAT = 1
Row = dict[str, Any]


def _settings(row: LeaderboardRow) -> dict[str, Any]:
    if row.pooling == "single":
        return row.members[0].settings
    return {"members": {member.model: round(member.weight, 3) for member in row.members}}


def leaderboard_rows(run: Comparison) -> list[Row]:
    return [
        {
            "model": row.model,
            "settings": _settings(row),
            **dict.fromkeys(["accuracy", "balanced_accuracy"]),  # they come first
            **dict[str, Any](row.metrics.items()),
            "accuracy_low": row.accuracy.low,
            "accuracy_high": row.accuracy.high,
            "tied_with_best": row.tied_with_best,
            "seconds": row.seconds,
        }
        for row in run.leaderboard
    ]


def candidate_rows(run: Comparison) -> list[Row]:
    return [
        {
            "model": each.model,
            "settings": each.settings,
            **dict[str, Any](each.metrics.items()),
            "seconds": each.seconds,
            "status": each.status,
        }
        for each in run.candidates
    ]


def out_of_fold_columns(run: Comparison) -> dict[str, Any]:
    """Arrays, with `class` and `predicted` as indices into the classes."""
    held_out = run.out_of_fold
    repeats, rows = held_out.folds.shape
    probabilities = held_out.probabilities.reshape(-1, len(run.classes))
    columns = {
        "repeat": np.repeat(np.arange(repeats), rows) + 1,
        "fold": held_out.folds.ravel() + 1,
        "class": np.tile(held_out.labels, repeats),
        "predicted": held_out.predicted.ravel(),
        **{f"p_{name}": probabilities[:, at] for at, name in enumerate(run.classes)},
    }
    return _named_rows(run, np.tile(np.arange(rows), repeats), columns)


def _named_rows(run: Comparison, places: Ints, columns: dict[str, Any]) -> dict[str, Any]:
    held_out = run.out_of_fold
    start: dict[str, Any] = {"row": held_out.row_numbers[places]}
    if held_out.ids:
        (name,) = free_names([held_out.id_column], {*start, *columns})
        start[name] = [held_out.ids[at] for at in places.tolist()]
    return start | columns


def hard_row_columns(run: Comparison) -> dict[str, Any]:
    """As `out_of_fold_columns`: the hard rows, then those with several classes in their set."""
    held_out, probabilities = run.out_of_fold, run.out_of_fold.probabilities[0]
    hard = held_out.hard.places if held_out.hard else np.empty(0, int)
    cuts = run.cross_fitted and usual_cuts(class_scores(run.cross_fitted))
    is_unsure = cuts.possible(probabilities).sum(1) > 1 if cuts else np.zeros(0, bool)
    unsure = np.setdiff1d(np.flatnonzero(is_unsure), hard)
    places = np.append(hard, unsure[np.argsort(probabilities[unsure].max(1), kind="stable")])
    columns = {
        "kind": ["hard"] * len(hard) + ["unsure"] * len(unsure),
        "class": held_out.labels[places],
        "predicted": held_out.predicted[0, places],
        "probability": probabilities[places, held_out.labels[places]],
        "possible": cuts.texts(probabilities[places], run.classes) if cuts else [""] * len(places),
    }
    return _named_rows(run, places, columns)


def figures_of(estimates: Estimates) -> dict[str, dict[str, float]]:
    return {name: asdict(interval) for name, interval in estimates.items()}


def _comparison(run: Comparison) -> Row:
    estimates = {
        "expected": run.expected,
        "expected_shuffled": run.expected_shuffled,
        "expected_in_blocks": run.expected_in_blocks,
    }
    return {
        "metric": run.options.metric,
        "positive": None if run.sought is None else run.classes[run.sought],
        "winner": run.winner,
        **{name: figures_of(own) for name, own in estimates.items() if own},
        **({"decision": run.decision.to_json()} if run.decision else {}),
        "guessing": dict(run.guessing),
        **{name: check.to_json(as_flag) for name, check in run.checks.items()},
        "leaderboard": leaderboard_rows(run),
        "skipped": {it: spell(why_skipped(it, why), as_flag) for it, why in run.skipped.items()},
    }


def result_json(record: Record) -> Row:
    """A run's files name options as flags, whichever interface made it."""
    table = record.table
    chosen = record.comparisons[0].chosen_inputs if record.comparisons else None
    inputs = {name: table.inputs[name] for name in chosen or table.inputs}
    unchosen = [name for name in table.inputs if name not in inputs]
    dropped = table.dropped | dict.fromkeys(
        unchosen, f"was not chosen under {option('max_inputs')}"
    )
    result = {
        "format": FORMAT,
        "seed": record.study.runs[0].seed,
        "rows": table.rows,
        "target": table.target,
        "classes": dict(table.classes),
        "features": list(inputs),
        "kinds": inputs,
        "validation": {"kind": table.validation.kind, "column": table.validation.column},
        "dropped": {name: spell(why, as_flag) for name, why in dropped.items()},
        "findings": [asdict(finding.spelled(as_flag)) for finding in record.findings],
    }
    if record.comparisons:
        result |= _comparison(record.comparisons[0])
    if record.figures:
        result["figures"] = {
            name: asdict(figure) | {"note": spell(figure.note, as_flag)}
            for name, figure in record.figures.items()
        }
    return result
