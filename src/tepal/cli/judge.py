"""The commands that judge a saved model on new rows: `evaluate` and `check`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from tepal.cli.predict import Encoding, ModelPath, Sheet, TablePath, open_model, show_warnings
from tepal.cli.terminal import print_result
from tepal.wording import counted, printable, quoted

_Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
_SHIFTED = 3  # the exit status
_SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "log_loss": "Log loss",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "mcc": "Matthews correlation",
}
_FIGURES = ("accuracy", "recall", "precision", "calibration", "cost")
_MOST_SHOWN = 30


def evaluate(
    model: ModelPath,
    file: TablePath,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also score each value of this column.")
    ] = None,
    as_json: _Json = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Score a saved model on rows whose class is known."""
    saved = open_model(model)
    result = saved.evaluate(file, by=by, sheet=sheet, encoding=encoding)
    _show(result, as_json, [*_scores(result), "", *_subgroups(result, by, saved.manifest.positive)])


def check(
    model: ModelPath,
    file: TablePath,
    as_json: _Json = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Say whether rows are like the training rows. The exit status is 3 if they are not."""
    result = open_model(model).check(file, sheet=sheet, encoding=encoding)
    _show(result, as_json, _shift(result))
    if result["shifted"]:
        raise typer.Exit(_SHIFTED)


def _show(result: dict[str, Any], as_json: bool, lines: list[str]) -> None:
    show_warnings(result["warnings"])
    text = json.dumps(result, ensure_ascii=False, indent=2) if as_json else "\n".join(lines)
    print_result(f"{text}\n")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [list(map(printable, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths, strict=True)])
        for name, *rest in cells
    ]


def _scores(result: dict[str, Any]) -> list[str]:
    lines = [f"{'Rows':<22}{result['rows']:,}"]
    for key, title in _SCORES.items():
        absent = "not available: it needs rows of at least two known classes"
        lines.append(f"{title:<22}{absent if result[key] is None else format(result[key], '.4f')}")
    if len(names := result["classes"]) <= _MOST_SHOWN:
        rows = [[name, *map(str, it)] for name, it in zip(names, result["confusion"], strict=True)]
        lines += ["", *_aligned([["true \\ predicted", *names], *rows])]
    return lines


def _figure(result: dict[str, Any], name: str) -> str:
    if not (figure := result["intervals"].get(name)):
        return "n/a"
    factor, form = (
        (1, ".3g") if name == "cost" else (100, "+.1f" if name == "calibration" else ".1f")
    )
    value, low, high = (format(factor * figure[end], form) for end in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def _subgroups(result: dict[str, Any], by: str | None, positive: str | None) -> list[str]:
    names = [name for name in _FIGURES if name != "cost" or result["cost"] is not None]
    rows = [[by or "", "rows", *names]]
    for value, own in [("(all)", result), *result.get("by", {}).items()]:
        rows.append([value, f"{own['rows']:,}", *(_figure(own, name) for name in names)])
    whose, what = "are means over the classes", "its answer"
    if positive is not None:
        whose, what = f"are of {quoted(positive)}", "that class"
    return [
        *_aligned(rows),
        f"Figures are in percent{', but cost is for each row' * ('cost' in names)}, with 95% "
        f"intervals. Recall and precision {whose}. Calibration is the mean probability of {what}, "
        "less how often it was so.",
    ]


def _shift(result: dict[str, Any]) -> list[str]:
    rows, shifted = counted(result["rows"], "row"), result["shifted"]
    lines = [f"In {rows}, no column differs from training by more than chance or a trifle."]
    if shifted:
        lines = [f"In {rows}, {counted(len(shifted), 'column')} shifted from training:"]
        lines += [f"- {each['message']}" for each in shifted[:_MOST_SHOWN]]
        lines += ["- More are in --json."] * (len(shifted) > _MOST_SHOWN)
    shares = sorted(
        result["predicted"].items(), key=lambda it: -abs(it[1]["batch"] - it[1]["training"])
    )
    table = [
        [name, f"{it['training']:.1%}", f"{it['batch']:.1%}"] for name, it in shares[:_MOST_SHOWN]
    ]
    accuracy = result["intervals"]["estimated_accuracy"]
    return [
        *lines,
        "",
        *_aligned([["predicted", "in training", "here"], *table]),
        "",
        f"Judging by its probabilities, the model gets about {accuracy['value']:.1%} of these rows "
        f"right ({accuracy['low']:.1%} to {accuracy['high']:.1%}), against "
        f"{result['expected_accuracy']:.1%} expected in training.",
        result["assumes"],
    ]
