"""The public functions, which the commands call too."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, Literal

from tepal.decision.costs import read_costs
from tepal.errors import InputError, warn
from tepal.events import Event, Monitor, Progress, Stage
from tepal.execution.processes import MOST_WORKERS, core_count
from tepal.keywords import study_of
from tepal.mentions import option
from tepal.options import Effort, Metric, Outliers, Scale, Study
from tepal.paths import expanded
from tepal.pipeline import Conditions, explore_table, run_pipeline
from tepal.run import Exploration, Run
from tepal.store.files import EXPLORATION_FILES, RUN_FILES, Destination
from tepal.store.folder import check_folder
from tepal.store.origin import Origins

Folder = str | os.PathLike[str]
Names = str | Sequence[str | int]
ByColumn = Mapping[Any, Any]


def compare(
    data: Any = "iris",
    target: str | int | None = None,
    *,
    drop: Names | None = None,
    keep: Names | None = None,
    missing: Names | ByColumn | None = None,
    type: Names | ByColumn | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    keep_every_class: bool = False,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    outliers: Outliers = "keep",
    models: str | Sequence[Any] | None = None,
    ensembles: bool | None = None,
    metric: Metric = "log_loss",
    positive: str | int | None = None,
    cost: Any = None,
    flag: float | str | None = None,
    recall: float | str | None = None,
    precision: float | str | None = None,
    threshold: float | str | None = None,
    max_inputs: int | None = None,
    id: str | int | None = None,
    folds: int | str | list[list[int | str]] | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    stratify: bool = True,
    test: Any = None,
    validation: float | None = None,
    scale: Scale | None = None,
    calibrate: bool = True,
    pick: str | None = None,
    store_rows: bool = False,
    seed: int = 0,
    seeds: int = 1,
    effort: Effort = "normal",
    time_limit: float | None = None,
    name: str = "main",
    about: str = "",
    out: Folder | Literal[True] | None = None,
    overwrite: bool = False,
    copy_table: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    diagnostics: bool = True,
    progress: Callable[[str, float], object] | None = None,
    on_event: Callable[[Event], object] | None = None,
    cancel: threading.Event | None = None,
    started: float | None = None,
) -> Run:
    """Tune and compare classifiers on a table, and estimate how the best will do on new rows.

    Parameters
    ----------
    data : path, frame or array, default="iris"
        The table, with its class column.
    target : str or int, optional
        The class column: a name, or a position from 1. Needed unless one is evidently the class.
    drop, keep : str or list, optional
        Columns to leave out, or to use although the audit would not.
    missing : str, list or dict, optional
        The marks for a gap. `{"age": -9}` or `"age=-9"` is for one column.
    type : dict, str or list, optional
        Kinds of columns, as in `{"zip": "category"}` or `"zip=category"`: number, category, date,
        text or list.
    header : int, optional
        The line of the file that holds the names; 0 for none.
    sheet : str or int, optional
        The sheet of a workbook.
    encoding : str, optional
        The text's encoding, if it is detected wrongly.
    decimal : {"point", "comma"}, optional
        Settles numbers such as `1,234`.
    dates : {"day-first", "month-first"}, optional
        Settles dates such as `01/02/2024`.
    keep_every_class : bool, default=False
        Keep the labels exactly as given, and classes with one row.
    weight : str, optional
        A column of row weights, or "balanced".
    group : str, optional
        A column whose rows stay together in the folds. "none" turns detection off.
    time : str, optional
        A column of times: each block is scored by a model of the earlier ones. "none" turns
        detection off.
    outliers : {"keep", "drop", "drop-everywhere"}, default="keep"
        "drop" leaves rows beyond 1.5 IQR out of training only.
    models : str or list, optional
        Family names, scikit-learn estimators, `(estimator, grid)` or `(name, estimator, grid)`.
        By default, every family that suits the table.
    ensembles : bool, optional
        False leaves out voting, stacking and the blend.
    metric : {"log_loss", "accuracy", "balanced_accuracy", "f1", "roc_auc", "mcc"}
        What the models are tuned and ranked by. The default is log loss.
    positive : str or int, optional
        The class to find: for the threshold, the reasons, F1 and ROC AUC.
    cost : dict, str, path or frame, optional
        Answer at the least expected cost: `{"miss": 10, "false_alarm": 1}`, or a cost for each true
        and predicted class, as a dict of dicts, a frame or a CSV file.
    flag, recall, precision, threshold : float or str, optional
        Or else set the threshold to flag that share of rows, to find that share of the positive
        class, to be right that often when it flags, or at that probability. Give 0.05 or "5%".
    max_inputs : int, optional
        The saved model needs at most this many columns. Each fold chooses its own.
    id : str or int, optional
        A column that names the rows. It is never an input.
    folds : int, str or list, optional
        A number of folds, a column that gives them, or each fold's rows.
    repeats : int, optional
        Of the folds. By default, small tables repeat them.
    holdout : float, optional
        A share of rows to score once, after the choice.
    stratify : bool, default=True
        False makes `holdout` the split of scikit-learn's `train_test_split`.
    test : path or frame, optional
        A second table to score once, after the choice.
    validation : float, optional
        The share of its training rows that each network sets aside.
    scale : bool or "robust", optional
        Overrides each family's own scaling.
    calibrate : bool, default=True
        Fit temperatures and tune the decision rule.
    pick : str, optional
        The leaderboard row to save, or "simplest" for the simplest that ties with the best.
    store_rows : bool, default=False
        Let the chosen model have members that hold training rows, as kNN and SVM do. Those named
        in `models` or `pick` always may.
    seed : int, default=0
        Seeds every random choice.
    seeds : int, default=1
        Also repeat the split, tuning and training over this many seeds, for the report.
    effort : {"quick", "normal", "thorough"}, default="normal"
        The size of the grids, and the number of repeats.
    time_limit : float, optional
        Seconds for the whole run.
    name, about : str, optional
        Text for the report.
    out : path or True, optional
        The folder to write; True makes a new one under `tepal-runs`. By default nothing is written.
    overwrite : bool, default=False
        Replace an earlier run in `out`.
    copy_table : bool, default=False
        Put the columns that the run used into `out`, so that its study file needs nothing else.
    jobs : int, optional
        Worker processes; -1 for one on each core, -2 for all but one.
    scheduler : str, optional
        The address of a Dask scheduler to train on.
    diagnostics : bool, default=True
        False skips the further fits behind importances, the learning curve and decision regions.
    progress : callable, optional
        Called with a stage's description and the share of it that is done.
    on_event : callable, optional
        Called with each `Progress` and `ModelSaved` event.
    cancel : threading.Event, optional
        Set it, from any thread, to stop the run.
    started : float, optional
        The `time.monotonic()` from which `time_limit` counts.

    Returns
    -------
    Run

    Raises
    ------
    InputError
        For a fault in the table or the options.
    Cancelled
        If `cancel` is set. A model already saved to `out` stays there.

    Warns
    -----
    TepalWarning
        For each serious finding, such as a column that gives the class away.

    Examples
    --------
    >>> import tepal
    >>> run = tepal.compare("iris", "species", models=["lda", "knn"])
    >>> run.expected["accuracy"]["value"] > 0.9
    True
    """
    study = study_of(locals())
    conditions = conditions_of(
        out,
        overwrite,
        copy_table,
        jobs,
        scheduler,
        diagnostics,
        progress,
        on_event,
        cancel,
        started,
    )
    return run_study(study, conditions, data=data, test=test)


def explore(
    data: Any = "iris",
    target: str | int | None = None,
    *,
    drop: Names | None = None,
    keep: Names | None = None,
    missing: Names | ByColumn | None = None,
    type: Names | ByColumn | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    keep_every_class: bool = False,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    outliers: Outliers = "keep",
    out: Folder | Literal[True] | None = None,
    overwrite: bool = False,
) -> Exploration:
    """Read, check and chart a table.

    Parameters
    ----------
    data : path, frame or array, default="iris"
        The table, with its class column.
    target, drop, keep, missing, type, header, sheet, encoding, decimal, dates : optional
        How to read it, as for `compare`.
    keep_every_class, weight, group, time, outliers, out, overwrite : optional
        As for `compare`.

    Returns
    -------
    Exploration

    Warns
    -----
    TepalWarning
        For each serious finding.

    Examples
    --------
    >>> import tepal
    >>> tepal.explore("iris")
    <Exploration: iris has 150 rows, 4 inputs and 3 classes in 'species'.>
    """
    study, destination = study_of(locals()), _destination(out, overwrite, EXPLORATION_FILES)
    return _warned(explore_table(study, Origins.of(study, Path(), data), destination))


def conditions_of(
    out: Folder | Literal[True] | None,
    overwrite: bool,
    copy_table: bool,
    jobs: int | None,
    scheduler: str | None,
    diagnostics: bool,
    progress: Callable[[str, float], object] | None,
    on_event: Callable[[Event], object] | None,
    cancel: threading.Event | None,
    started: float | None,
) -> Conditions:
    def listen(event: Event) -> None:
        if on_event:
            on_event(event)
        if progress and isinstance(event, Progress):
            progress(str(event), event.share)

    if jobs is not None and not (jobs and jobs <= MOST_WORKERS):
        raise InputError(
            f"{option('jobs')} cannot be {jobs}. Give 1 to {MOST_WORKERS}, -1 for every core, "
            "or -2 for all but one."
        )
    return Conditions(
        started=started or monotonic(),
        destination=_destination(out, overwrite, RUN_FILES, copy_table),
        jobs=max(1, core_count() + 1 + jobs) if jobs and jobs < 0 else jobs,
        scheduler=scheduler,
        diagnostics=diagnostics,
        monitor=Monitor(listen, cancel),
    )


def run_study(
    study: Study, conditions: Conditions, folder: Path = Path(), data: Any = None, test: Any = None
) -> Run:
    """The study's paths start at `folder`. `data` and `test` stand in for those that it names."""
    conditions.monitor.emit(Progress(Stage.LOAD))
    runs = [replace(run, cost=read_costs(run.cost, folder)) for run in study.runs]
    study = replace(study, runs=runs)
    return _warned(run_pipeline(study, Origins.of(study, folder, data, test), conditions))


def _destination(
    out: Folder | Literal[True] | None,
    overwrite: bool,
    names: Sequence[str],
    copy_table: bool = False,
) -> Destination | None:
    """The folder is checked now, so that a wrong one costs no training."""
    if out is None or out is True:
        return out and Destination(None, copies_tables=copy_table)
    check_folder(expanded(out), names, overwrite)
    return Destination(expanded(out), overwrite, copy_table)


def _warned[Result: Exploration](result: Result) -> Result:
    for finding in result.record.findings:
        if finding.serious or (finding.kind == "stores_rows" and result.folder):
            warn(finding.message)
    return result
