"""The command line: thin commands over the Python interface. Each imports its work when run."""

import signal
import sys
import warnings
from typing import Annotated

import typer

import tepal
from tepal.cli.app import app as browser_app
from tepal.cli.judge import check, evaluate
from tepal.cli.listings import models
from tepal.cli.predict import predict
from tepal.cli.serve import export, serve
from tepal.cli.terminal import tell
from tepal.cli.train import compare, decide, explore, report, study
from tepal.errors import InputError, RunError, TepalWarning, is_debugging
from tepal.mentions import as_flag, spelling


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tepal {tepal.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """From a table of measurements to a classifier you can trust."""


def _app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    app.command()(browser_app)
    for command in (
        compare,
        explore,
        decide,
        predict,
        evaluate,
        check,
        serve,
        study,
        report,
        export,
        models,
    ):
        app.command()(command)
    return app


def _explained(error: Exception) -> tuple[str, int]:
    """The message and the exit status."""
    if isinstance(error, InputError):
        return str(error), 2
    if isinstance(error, RunError | OSError):
        return str(error), 1
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or columns, or a lower --jobs.", 1
    if is_debugging():
        raise error
    advice = "This is a fault in tepal; set TEPAL_DEBUG=1 to see where it arose."
    return f"{type(error).__name__}: {error}. {advice}", 1


def _print_notes(error: BaseException | None) -> None:
    """Such as where the model is. Typer raises an exit of its own for Ctrl-C."""
    while error:
        for note in getattr(error, "__notes__", ()):
            tell(note)
        error = error.__context__


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Exiting by an exception lets workers be stopped and drafts be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.simplefilter("ignore", TepalWarning)  # the commands print them in their own way
    try:
        with spelling(as_flag):
            _app()(prog_name="tepal")
    except SystemExit as stop:
        _print_notes(stop)
        raise
    except Exception as error:
        message, status = _explained(error)
        tell(f"Error: {message}")
        _print_notes(error)
        sys.exit(status)
