"""The commands that read a table: `compare`, `explore` and `study`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tepal
from tepal.startup import load

if TYPE_CHECKING:
    from tepal.run.result import Exploration

_STARTED = time.monotonic()

_File = Annotated[
    str,
    Argument(
        metavar="[FILE]",
        help="A table, or - for standard input. Without one, Iris.",
        show_default=False,
    ),
]
_Target = Annotated[str | None, Option(help="The class column: a name, or a position from 1.")]
_Drop = Annotated[list[str] | None, Option(help="Columns to leave out, separated by commas.")]
_Keep = Annotated[list[str] | None, Option(help="Columns to use even if the audit objects.")]
_Missing = Annotated[list[str] | None, Option(help="The marks for a gap, separated by commas.")]
_Sheet = Annotated[str | None, Option(help="The sheet of a workbook, by name or position.")]
_Encoding = Annotated[str | None, Option(help="The text's encoding, if detected wrongly.")]
_Decimal = Annotated[str | None, Option(help="point or comma, if 1,234 could be either.")]
_Dates = Annotated[str | None, Option(help="day-first or month-first, if 01/02 could be either.")]
_Weight = Annotated[str | None, Option(help="A column of row weights, or `balanced`.")]
_Group = Annotated[str | None, Option(help="A column whose rows stay together, or `none`.")]
_Time = Annotated[str | None, Option("--time", help="A column of times: train on the past only.")]
_Outliers = Annotated[str | None, Option(help="keep (default), drop or drop-everywhere.")]
_Out = Annotated[Path | None, Option(help="The folder to write. [default: tepal-runs/<table>-<n>]")]
_Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier run in --out.")]
_Open = Annotated[bool, Option("--open", help="Open the report in a browser.")]
_Jobs = Annotated[int | None, Option(help="Worker processes. [default: by cores and table size]")]
_Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to train on.")]


def _warm_up(jobs: int | None, scheduler: str | None, networks: bool) -> None:
    from tepal.search import processes

    if not scheduler and 0 < (jobs or 1) <= processes.MOST_WORKERS:
        processes.warm_up(jobs or processes.default_count(), networks=networks)


def _finish(work: Callable[..., "Exploration"], out: Path | None, open_it: bool) -> None:
    from tepal.cli.display import progress_bar, show

    load("tepal.report.page")  # with all that a run needs
    with progress_bar() as progress:
        run = work(progress)
        progress("Writing the report", 0.9)
        folder = out or run.save()
    show(run, folder)
    if open_it:
        import webbrowser

        webbrowser.open((folder / "report.html").resolve().as_uri())


def compare(
    file: _File = "iris",
    target: _Target = None,
    drop: _Drop = None,
    keep: _Keep = None,
    missing: _Missing = None,
    sheet: _Sheet = None,
    encoding: _Encoding = None,
    decimal: _Decimal = None,
    dates: _Dates = None,
    out: _Out = None,
    overwrite: _Overwrite = False,
    open_report: _Open = False,
    models: Annotated[
        str | None, Option(help="Families, separated by commas. See `tepal models`.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(help="log_loss (default), accuracy, balanced_accuracy, f1, roc_auc or mcc."),
    ] = None,
    positive: Annotated[str | None, Option(help="The positive class, for F1 and ROC AUC.")] = None,
    weight: _Weight = None,
    group: _Group = None,
    time: _Time = None,
    folds: Annotated[
        str | None, Option(help="A number of folds, or a column that gives them.")
    ] = None,
    holdout: Annotated[
        float | None, Option(help="A share of rows to score once at the end.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="A table to score once at the end.")
    ] = None,
    outliers: _Outliers = None,
    pick: Annotated[str | None, Option(help="The leaderboard row to save, or `simplest`.")] = None,
    seed: Annotated[int, Option(help="Seeds every random choice.")] = 0,
    effort: Annotated[str, Option(help="quick, normal or thorough.")] = "normal",
    jobs: _Jobs = None,
    time_limit: Annotated[float | None, Option(help="Seconds for the whole run.")] = None,
    scheduler: _Scheduler = None,
) -> None:
    """Tune and compare classifiers, save the best, and say how well it will do."""
    options: dict[str, Any] = dict(locals())
    del options["file"], options["open_report"]
    hurried = effort == "quick" or (time_limit or 60) < 10
    _warm_up(jobs, scheduler, networks=not (models or hurried))
    _finish(
        lambda progress: tepal.compare(file, **options, progress=progress, started=_STARTED),
        out,
        open_report,
    )


def explore(
    file: _File = "iris",
    target: _Target = None,
    drop: _Drop = None,
    keep: _Keep = None,
    missing: _Missing = None,
    sheet: _Sheet = None,
    encoding: _Encoding = None,
    decimal: _Decimal = None,
    dates: _Dates = None,
    weight: _Weight = None,
    group: _Group = None,
    time: _Time = None,
    outliers: _Outliers = None,
    out: _Out = None,
    overwrite: _Overwrite = False,
    open_report: _Open = False,
) -> None:
    """Read, check and chart a table. Trains nothing."""
    options: dict[str, Any] = dict(locals())
    del options["file"], options["open_report"]
    _finish(lambda progress: tepal.explore(file, **options), out, open_report)


def study(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME or FILE.toml]", help="Without one, lists the built-in studies."),
    ] = None,
    out: _Out = None,
    overwrite: _Overwrite = False,
    open_report: _Open = False,
    jobs: _Jobs = None,
    scheduler: _Scheduler = None,
) -> None:
    """Run a built-in study, or repeat a run from its study.toml."""
    if name is None:
        from tepal.cli.listings import list_studies

        list_studies()
        return
    options: dict[str, Any] = {
        "out": out,
        "overwrite": overwrite,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    _warm_up(jobs, scheduler, networks=False)
    _finish(
        lambda progress: tepal.study(name, **options, progress=progress, started=_STARTED),
        out,
        open_report,
    )
