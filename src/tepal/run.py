"""What `explore`, `compare` and `study` give back: a view of the record."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tepal.decision.redecide import redecided
from tepal.errors import warn
from tepal.findings import Finding
from tepal.mentions import spell
from tepal.metrics import Z
from tepal.model.archive import Archive
from tepal.model.manifest import rows_warning
from tepal.model.predictor import Model, load
from tepal.paths import expanded
from tepal.reasons import why_skipped
from tepal.record.comparison import Comparison
from tepal.record.diagnostics import (
    ChosenModelDiagnostics,
    Diagnostics,
    LearningCurve,
    PermutationImportance,
)
from tepal.record.record import Record
from tepal.report.card import render_card
from tepal.report.equation import coefficient_rows
from tepal.report.notebook import render_notebook
from tepal.report.page import render_report
from tepal.report.summary import table_sentence, verdict_sentence
from tepal.store.files import CARD, EXPLORATION_FILES, REPORT, RUN_FILES, Destination, write_run
from tepal.store.origin import Origins
from tepal.store.record_file import read_record
from tepal.store.result import (
    candidate_rows,
    figures_of,
    hard_row_columns,
    leaderboard_rows,
    out_of_fold_columns,
    result_json,
)

if TYPE_CHECKING:
    import pandas as pd


def _frame(data: Any) -> pd.DataFrame:
    import pandas as pd  # only here, since it adds a quarter of a second to a command

    return pd.DataFrame(data)


@dataclass(frozen=True, repr=False, eq=False)
class Exploration:
    """A table, read and checked.

    Attributes
    ----------
    folder : Path or None
        Where the call that made it wrote it, or where it was loaded from.
    """

    record: Record
    _origins: Origins
    folder: Path | None

    @property
    def findings(self) -> list[Finding]:
        """Each with a `kind`, a `message`, and whether it is `serious`."""
        return [finding.spelled() for finding in self.record.findings]

    @property
    def validation(self) -> dict[str, str | None]:
        """The `kind` of folds ("shuffled", "group", "time" or "given"), and their `column`."""
        folds = self.record.table.validation
        return {"kind": folds.kind, "column": folds.column}

    def to_json(self) -> dict[str, Any]:
        """The contents of `result.json`, without its list of `files`."""
        return result_json(self.record)

    def save(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        overwrite: bool = False,
        copy_table: bool = False,
    ) -> Path:
        """Write the report and the other files. Trains nothing.

        Parameters
        ----------
        folder : str or path, optional
            By default a new `tepal-runs/<table>-<n>`.
        overwrite : bool, default=False
            Replace an earlier run in `folder`.
        copy_table : bool, default=False
            As for `compare`.

        Returns
        -------
        Path
            The folder.
        """
        path, model = None if folder is None else expanded(folder), self._archive
        destination = Destination(path, overwrite, copy_table and model is not None)
        names, pages = (
            RUN_FILES if model else EXPLORATION_FILES,
            {REPORT: render_report(self.record)},
        )
        pages |= {CARD: render_card(self.record)} if model else {}
        with destination.claimed(self.record.table.name, names) as own:
            written = write_run(own, self.record, self._origins, model, pages)
        if model and model.manifest.holds_rows:
            warn(rows_warning(model.manifest.holds_rows))
        return written

    @property
    def _archive(self) -> Archive | None:
        return None

    def _repr_html_(self) -> str:
        return render_notebook(self.record)

    def __repr__(self) -> str:
        return f"<Exploration: {table_sentence(self.record)}>"


@dataclass(frozen=True, repr=False, eq=False)
class Run(Exploration):
    """A finished comparison. For a study, the attributes are those of its first run.

    Attributes
    ----------
    model : Model
        The chosen model, trained on all the training rows.

    Examples
    --------
    >>> import tepal
    >>> run = tepal.compare("iris", models=["lda", "tree"])
    >>> run.leaderboard["model"].iloc[-1]
    'baseline'
    >>> run.importances["input"].iloc[0]
    'petal_length'
    >>> run.out_of_fold.columns[:6].tolist()
    ['row', 'repeat', 'fold', 'class', 'predicted', 'p_setosa']
    """

    model: Model

    @property
    def winner(self) -> str:
        """The chosen model's name."""
        return self._first.winner

    @property
    def expected(self) -> dict[str, dict[str, float]]:
        """For each metric, the `value` to expect on new rows, between `low` and `high`."""
        return figures_of(self._first.expected)

    @property
    def expected_shuffled(self) -> dict[str, dict[str, float]] | None:
        """`expected` under shuffled folds, if tepal chose group or time folds by itself."""
        return figures_of(self._first.expected_shuffled or {}) or None

    @property
    def expected_in_blocks(self) -> dict[str, dict[str, float]] | None:
        """`expected` under blocks of neighbouring rows, if only their order hints at structure."""
        return figures_of(self._first.expected_in_blocks or {}) or None

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each family's best setting and each ensemble, best first."""
        return _frame(leaderboard_rows(self._first))

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """Every setting tried, with its plain scores and its `status`."""
        return candidate_rows(self._first)

    @property
    def cv_results(self) -> pd.DataFrame:
        """`candidates` as a frame."""
        return _frame(self.candidates)

    @property
    def out_of_fold(self) -> pd.DataFrame:
        """The chosen model's held-out prediction for each `row` and `repeat`."""
        return self._rows(out_of_fold_columns(self._first))

    @property
    def hard_rows(self) -> pd.DataFrame:
        """Every row that looks unlike its class (`kind` "hard"), then every "unsure" one."""
        return self._rows(hard_row_columns(self._first))

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's log-odds `coefficient` and `odds_ratio` for each `input` and `term`.

        They are in the table's own units, for `class` as `against` another. None for other models.
        """
        rows = coefficient_rows(self._first)
        return _frame(rows) if rows else None

    @property
    def decision(self) -> dict[str, Any] | None:
        """The `threshold`, and figures for `flagged`, `precision`, `recall` and `cost`; or None."""
        return self._first.decision.to_json() if self._first.decision else None

    def decide(
        self,
        *,
        cost: Any = None,
        flag: float | str | None = None,
        recall: float | str | None = None,
        precision: float | str | None = None,
        threshold: float | str | None = None,
        positive: str | int | None = None,
    ) -> Run:
        """The same run at another operating point. Trains nothing, and writes nothing.

        Parameters
        ----------
        cost, flag, recall, precision, threshold : optional
            Exactly one, as for `tepal.compare`.
        positive : str or int, optional
            The class to find. By default the run's.

        Returns
        -------
        Run

        Examples
        --------
        >>> import tepal
        >>> run = tepal.compare("iris", models="lda").decide(recall=0.95, positive="virginica")
        >>> run.decision["recall"]["value"] > 0.9
        True
        """
        given = {name: it for name, it in locals().items() if name != "self"}
        record, archive = redecided(self.record, self.model.archive, given)
        for finding in record.findings:
            if finding.kind == "target_missed":
                warn(finding.message)
        return Run(record, self._origins, None, Model(archive))

    def _rows(self, columns: dict[str, Any]) -> pd.DataFrame:
        classes = self.model.classes_
        return _frame(columns | {name: classes[columns[name]] for name in ("class", "predicted")})

    @property
    def importances(self) -> pd.DataFrame | None:
        """Permutation `importance` by `input`, largest first; None if it was not computed.

        It is the rise in log loss when the input is shuffled, between `low` and `high`.
        """
        found = self._chosen and self._chosen.importance
        if not isinstance(found, PermutationImportance):
            return None
        ends = {"low": found.rises - Z * found.errors, "high": found.rises + Z * found.errors}
        frame = _frame({"input": found.inputs, "importance": found.rises, **ends})
        return frame.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    @property
    def learning_curve(self) -> pd.DataFrame | None:
        """The `score` in `metric` by training `rows`, between `low` and `high`; or None."""
        curve = self._chosen and self._chosen.learning_curve
        if not isinstance(curve, LearningCurve):
            return None
        ends = {"low": curve.bounds[:, 0], "high": curve.bounds[:, 1]}
        return _frame({"rows": curve.sizes, "score": curve.scores, **ends, "metric": curve.metric})

    @property
    def skipped(self) -> dict[str, str]:
        """Each model that has no leaderboard row, and why."""
        return {name: spell(why_skipped(name, why)) for name, why in self._first.skipped.items()}

    @property
    def checks(self) -> dict[str, dict[str, Any]]:
        """The saved model's scores on the `holdout` and `test` rows, if there were any."""
        return {name: check.to_json() for name, check in self._first.checks.items()}

    @property
    def figures(self) -> dict[str, dict[str, Any]]:
        """A study's figures, by name."""
        figures = self.record.figures
        return {name: asdict(it) | {"note": spell(it.note)} for name, it in figures.items()}

    @property
    def _first(self) -> Comparison:
        return self.record.comparisons[0]

    @property
    def _chosen(self) -> ChosenModelDiagnostics | None:
        diagnostics = self._first.diagnostics
        return diagnostics.chosen if isinstance(diagnostics, Diagnostics) else None

    @property
    def _archive(self) -> Archive:
        return self.model.archive

    def __repr__(self) -> str:
        return f"<Run: {verdict_sentence(self._first)}>"


def load_run(folder: str | os.PathLike[str]) -> Run | Exploration:
    """Open a run from its folder alone. Trains nothing, and does not need the table.

    Parameters
    ----------
    folder : str or path
        As written by `compare`, `study`, `explore` or `save`.

    Returns
    -------
    Run or Exploration
        What the call that wrote the folder gave.

    Examples
    --------
    >>> import tepal
    >>> run = tepal.compare("iris", models="lda", out="iris-run")
    >>> tepal.load_run("iris-run").expected == run.expected
    True
    """
    path = expanded(folder)
    record = read_record(path)
    origins = Origins.saved_in(record.study, path)
    if not record.comparisons:
        return Exploration(record, origins, path)
    return Run(record, origins, path, load(path))
