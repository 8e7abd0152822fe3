"""The commands that use a saved model."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

import tepal
from tepal.cli.terminal import print_result, tell
from tepal.errors import InputError
from tepal.paths import expanded
from tepal.startup import load
from tepal.wording import printable

_Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model.tepal file, or the folder that holds it.")
]
_File = Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
_Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook, by name or position.")]
_Encoding = Annotated[str | None, typer.Option(help="The text's encoding, if detected wrongly.")]

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that this command did not write.")
]

_SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "log_loss": "Log loss",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "mcc": "Matthews correlation",
}
_MOST_CLASSES_SHOWN = 30


def _open(model: Path) -> "tepal.Model":
    load("tepal.model.predictor")
    return tepal.load(model)


def _holds_predictions(path: Path) -> bool:
    """Whether a table ends with the columns that `predict` adds."""
    from tepal.io.read import stream_table
    from tepal.io.table import ExpectedColumns

    try:
        names = next(stream_table(path, ExpectedColumns(("predicted", "note"), True))).names
    except InputError:
        return False
    return bool(re.search(r"\npredicted(_\d+)?(\np_.*){2,}\nnote(_\d+)?\Z", "\n".join(names)))


def predict(
    model: _Model,
    file: _File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write a .csv, .xlsx, .parquet or .json file."),
    ] = None,
    overwrite: Overwrite = False,
    sheet: _Sheet = None,
    encoding: _Encoding = None,
) -> None:
    """Predict the class of each row, as CSV on standard output."""
    saved = _open(model)
    from tepal.io.atomic import replacing
    from tepal.io.writers import writer_for

    if output is None or str(output) == "-":
        # Held back until whole, so that a fault in a late row leaves no partial output.
        with tempfile.SpooledTemporaryFile(2**24) as draft:
            warnings = saved.write_predictions(file, draft, sheet=sheet, encoding=encoding)
            draft.seek(0)
            if sys.stdout.isatty():
                print_result(draft.read().decode())
            shutil.copyfileobj(draft, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    else:
        from tepal.store.folder import check_replaceable

        writer_for(output.suffix)
        path, sources = expanded(output), [expanded(file), expanded(model)]
        check_replaceable(path, sources, is_allowed=lambda: overwrite or _holds_predictions(path))
        with replacing(path) as target:
            warnings = saved.write_predictions(
                file, target, output.suffix, sheet=sheet, encoding=encoding, for_excel=True
            )
        tell(f"Wrote {output}")
    _warn(warnings)


def evaluate(
    model: _Model,
    file: _File,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    sheet: _Sheet = None,
    encoding: _Encoding = None,
) -> None:
    """Score a saved model on rows whose class is known."""
    result = _open(model).evaluate(file, sheet=sheet, encoding=encoding)
    _warn(result["warnings"])
    text = json.dumps(result, ensure_ascii=False, indent=2) if as_json else _in_words(result)
    print_result(f"{text}\n")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")


def _in_words(result: dict[str, Any]) -> str:
    lines = [f"{'Rows':<22}{result['rows']:,}"]
    for key, title in _SCORES.items():
        absent = "not available: it needs rows of at least two known classes"
        lines.append(f"{title:<22}{absent if result[key] is None else format(result[key], '.4f')}")
    if len(result["classes"]) <= _MOST_CLASSES_SHOWN:
        names = list(map(printable, result["classes"]))
        rows = [["true \\ predicted", *names]]
        rows += [[name, *map(str, it)] for name, it in zip(names, result["confusion"], strict=True)]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines.append("")
        for name, *counts in rows:
            lines.append("  ".join([name.ljust(first), *map(str.rjust, counts, widths)]))
    return "\n".join(lines)
