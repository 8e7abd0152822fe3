"""The command line: thin commands over the Python interface. Each imports its work when run."""

import os
import signal
import sys
from typing import Annotated

import typer

import tepal
from tepal.cli.listings import models
from tepal.cli.predict import evaluate, predict
from tepal.cli.serve import export, serve
from tepal.cli.train import compare, explore, study
from tepal.errors import InputError, RunError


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
    for command in (compare, explore, predict, evaluate, serve, study, export, models):
        app.command()(command)
    return app


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Exiting by an exception lets workers be stopped and drafts be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _app()(prog_name="tepal")
    except InputError as error:
        _fail(str(error), 2)
    except (RunError, OSError) as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("Out of memory. Use fewer rows or columns, or a lower --jobs.", 1)
    except Exception as error:
        if os.environ.get("TEPAL_DEBUG"):
            raise
        _fail(
            f"{type(error).__name__}: {error}. This is a fault in tepal; "
            "set TEPAL_DEBUG=1 to see where it arose.",
            1,
        )
