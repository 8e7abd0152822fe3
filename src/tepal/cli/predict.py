"""`predict`, and what the commands that use a saved model share."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import tepal
from tepal.cli.terminal import print_result, tell
from tepal.errors import InputError
from tepal.paths import expanded
from tepal.startup import load
from tepal.wording import quoted

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model.tepal file, or the folder that holds it.")
]
TablePath = Annotated[str, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook, by name or position.")]
Encoding = Annotated[str | None, typer.Option(help="The text's encoding, if detected wrongly.")]

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that this command did not write.")
]


def open_model(model: Path) -> tepal.Model:
    load("tepal.model.predictor")
    return tepal.load(model)


def _holds_predictions(path: Path) -> bool:
    """Whether a table ends with the columns that `predict` adds."""
    from tepal.io.read import stream_table
    from tepal.io.table import ExpectedColumns
    from tepal.model.output import ends_with_answers

    try:
        names = next(stream_table(path, ExpectedColumns(("predicted", "note"), True))).names
    except InputError:
        return False
    return ends_with_answers(names)


def predict(
    model: ModelPath,
    file: TablePath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write a .csv, .xlsx, .parquet or .json file."),
    ] = None,
    explain: Annotated[
        int, typer.Option(metavar="N", help="Add each row's N main reasons.", show_default=False)
    ] = 0,
    coverage: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Add the classes that cannot be ruled out, as in 0.9."),
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option(help="Write only these, as in id,predicted=Survived.")
    ] = None,
    overwrite: Overwrite = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Predict the class of each row, as CSV on standard output."""
    saved = open_model(model)
    from tepal.io.atomic import replacing
    from tepal.io.writers import writer_for

    write = partial(
        saved.write_predictions,
        file,
        sheet=sheet,
        encoding=encoding,
        explain=explain,
        coverage=coverage,
        columns=columns or (),
    )
    if output is None or str(output) == "-":
        # Held back until whole, so that a fault in a late row leaves no partial output.
        with tempfile.SpooledTemporaryFile(2**24) as draft:
            warnings = write(draft)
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
            warnings = write(target, output.suffix, for_excel=True)
        tell(f"Wrote {output}")
    if explain:
        positive = saved.manifest.positive
        towards = "the predicted class" if positive is None else quoted(positive)
        tell(f"A reason gives what its input adds to the probability of {towards}.")
    show_warnings(warnings)


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")
