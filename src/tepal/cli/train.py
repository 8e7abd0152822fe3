"""The commands that read a table: `compare`, `explore` and `study`; and `decide` and `report`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tepal
from tepal.cli.flags import with_flags
from tepal.cli.listings import list_studies
from tepal.cli.terminal import tell
from tepal.errors import InputError
from tepal.mentions import spelling
from tepal.options import AIMS, ExecutionOptions, RunOptions, TableOptions, as_study_key, flags_of
from tepal.paths import expanded
from tepal.startup import load

if TYPE_CHECKING:
    from tepal.cli.display import Listener
    from tepal.run import Exploration

_STARTED = time.monotonic()

_File = Annotated[
    str,
    Argument(
        metavar="[FILE]",
        help="A table, or - for standard input. Without one, Iris.",
        show_default=False,
    ),
]
_Open = Annotated[bool, Option("--open", help="Open the report in a browser.")]
_Run = Annotated[Path, Argument(metavar="RUN", help="The folder that a run wrote.")]
_DECIDE_FLAGS = [
    it
    for it in flags_of(RunOptions, ExecutionOptions)
    if it.name in (*AIMS, "positive", "out", "overwrite")
]
_EXPLORE_FLAGS = [it for it in flags_of(RunOptions, ExecutionOptions) if it.metadata["explore"]]


def _warm_up(jobs: int | None, scheduler: str | None, networks: bool) -> None:
    from tepal.execution import processes

    if not scheduler and 0 < (jobs or 1) <= processes.MOST_WORKERS:
        processes.warm_up(jobs or processes.default_count(), networks=networks)


def _open(report: Path) -> None:
    import webbrowser

    webbrowser.open(report.resolve().as_uri())


def _finish(work: Callable[[Listener], Exploration], open_report: bool) -> None:
    from tepal.cli.display import progress_bar, show

    load("tepal.api")
    with progress_bar() as on_event:
        run = work(on_event)
    assert run.folder
    show(run.record, run.folder)
    if open_report:
        _open(run.folder / "report.html")


@with_flags(flags_of(TableOptions, RunOptions, ExecutionOptions))
def compare(file: _File = "iris", *, open_report: _Open = False, **options: Any) -> None:
    """Tune and compare classifiers, save the best, and say how well it will do."""
    hurried = options["effort"] == "quick" or (options["time_limit"] or 60) < 10
    _warm_up(options["jobs"], options["scheduler"], networks=not (options["models"] or hurried))
    options |= {"out": options["out"] or True, "started": _STARTED}
    _finish(lambda on_event: tepal.compare(file, **options, on_event=on_event), open_report)


@with_flags(flags_of(TableOptions) + _EXPLORE_FLAGS)
def explore(file: _File = "iris", *, open_report: _Open = False, **options: Any) -> None:
    """Read, check and chart a table."""
    options["out"] = options["out"] or True
    _finish(lambda _: tepal.explore(file, **options), open_report)


@with_flags(flags_of(ExecutionOptions))
def study(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME or FILE.toml]", help="Without one, lists the built-in studies."),
    ] = None,
    *,
    data: Annotated[
        str | None, Option(metavar="FILE", help="The table, if the study's own has moved.")
    ] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="The test table, likewise.")] = None,
    open_report: _Open = False,
    **options: Any,
) -> None:
    """Run a built-in study, or repeat a run from its study.toml."""
    if name is None:
        list_studies()
        return
    _warm_up(options["jobs"], options["scheduler"], networks=False)
    options |= {"out": options["out"] or True, "started": _STARTED}
    with spelling(as_study_key):
        _finish(
            lambda on_event: tepal.study(name, data=data, test=test, **options, on_event=on_event),
            open_report,
        )


@with_flags(_DECIDE_FLAGS)
def decide(run: _Run, *, open_report: _Open = False, **options: Any) -> None:
    """Copy a run with another operating point. Trains nothing."""
    from tepal.cli.display import show_decision

    load("tepal.run")
    out, overwrite = options.pop("out"), options.pop("overwrite")
    if not isinstance(saved := tepal.load_run(run), tepal.Run):
        raise InputError(f"{run} holds no model. Give a folder that `tepal compare` wrote.")
    decided = saved.decide(**options)
    folder = decided.save(out, overwrite=overwrite)
    show_decision(decided.record, folder)
    if open_report:
        _open(folder / "report.html")


def report(
    run: _Run,
    open_report: _Open = False,
) -> None:
    """Write a run's report.html again, from its folder alone. Trains nothing."""
    from tepal.report.page import render_report
    from tepal.store.files import write_report
    from tepal.store.record_file import read_record

    folder = expanded(run)
    path = write_report(folder, render_report(read_record(folder)))
    tell(f"Wrote {path}")
    if open_report:
        _open(path)
