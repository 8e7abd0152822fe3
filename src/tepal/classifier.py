"""tepal as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tepal.api import ByColumn, Names, compare
from tepal.arrays import Floats, Ints
from tepal.errors import InputError
from tepal.io.cells import cell_text, from_numpy, text_array
from tepal.io.frames import table_of
from tepal.io.table import Table
from tepal.io.writers import free_names
from tepal.mentions import as_keyword, spelling
from tepal.reasons import NotRequested

_OPTION_OF = {"random_state": "seed", "n_jobs": "jobs"}  # scikit-learn's names for them


class TepalClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tune and compare many classifiers, and predict with the best.

    `X` may be a pandas or Polars frame or an array, with gaps, text and dates. Parameters that name
    columns know an array's as `x0`, `x1` and so on.

    Parameters
    ----------
    models, metric, effort, time_limit, folds, holdout, pick, store_rows, positive : optional
        What to compare and how to judge it, as for `tepal.compare`.
    cost, flag, recall, precision, threshold, max_inputs : optional
        The operating point, and the limit on inputs, as for `tepal.compare`.
    weight, group, time, drop, keep, missing, type, decimal, dates, outliers, scheduler : optional
        As for `tepal.compare`.
    diagnostics : bool, default=False
        True makes the further fits behind `run_.importances` and some charts of the report.
    random_state : int, RandomState or None, default=0
        The `seed` of `tepal.compare`.
    n_jobs : int, optional
        The `jobs` of `tepal.compare`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted, in the type that they came in.
    run_ : Run
        The whole run, with `expected`, `leaderboard` and `findings`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from tepal import TepalClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> TepalClassifier(models=["lda", "knn"]).fit(X, y).predict(X[:2])
    array([0, 0])
    """

    def __init__(
        self,
        *,
        models: str | Sequence[Any] | None = None,
        metric: str = "log_loss",
        effort: str = "normal",
        time_limit: float | None = None,
        folds: int | str | None = None,
        holdout: float | None = None,
        pick: str | None = None,
        store_rows: bool = False,
        positive: Any = None,
        cost: Any = None,
        flag: float | str | None = None,
        recall: float | str | None = None,
        precision: float | str | None = None,
        threshold: float | str | None = None,
        max_inputs: int | None = None,
        weight: str | None = None,
        group: str | None = None,
        time: str | None = None,
        drop: Names | None = None,
        keep: Names | None = None,
        missing: Names | ByColumn | None = None,
        type: Names | ByColumn | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        outliers: str = "keep",
        scheduler: str | None = None,
        diagnostics: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.models = models
        self.metric = metric
        self.effort = effort
        self.time_limit = time_limit
        self.folds = folds
        self.holdout = holdout
        self.pick = pick
        self.store_rows = store_rows
        self.positive = positive
        self.cost = cost
        self.flag = flag
        self.recall = recall
        self.precision = precision
        self.threshold = threshold
        self.max_inputs = max_inputs
        self.weight = weight
        self.group = group
        self.time = time
        self.drop = drop
        self.keep = keep
        self.missing = missing
        self.type = type
        self.decimal = decimal
        self.dates = dates
        self.outliers = outliers
        self.scheduler = scheduler
        self.diagnostics = diagnostics
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Compare the models, and refit the best on all the rows.

        Parameters
        ----------
        X : frame or array of shape (rows, inputs)
        y : array-like of shape (rows,)
        sample_weight : array-like of shape (rows,), optional
            Weights for training and for every metric; `weight="balanced"` multiplies them. A row
            of weight 2 is not quite a repeated row, since it falls in one fold.

        Returns
        -------
        self
        """
        labels = validate_data(self, y=y)
        table = self._table(X, reset=True)
        check_consistent_length(range(len(table)), labels)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        texts = _texts_of(self.classes_)
        positions = [f"x{at}" for at in range(len(table.columns))]
        self._names = list(table.names) if table.has_header else positions
        target, weight = free_names(["class", "sample_weight"], self._names)
        columns = dict(zip(self._names, table.columns, strict=True))
        columns[target] = text_array(texts).take(from_numpy(codes))
        options = {
            _OPTION_OF.get(it, it): value for it, value in self.get_params(deep=False).items()
        }
        options["seed"] = _seed_from(self.random_state)
        options["positive"] = self._text_of_positive(self.positive, texts)
        if sample_weight is not None:
            columns[weight], options["weight"] = (
                from_numpy(self._weights(sample_weight, codes)),
                weight,
            )
        with spelling(_as_parameter):
            self.run_ = compare(pa.table(columns), target, keep_every_class=True, **options)
        # tepal orders the classes by their text, and loses one whose rows all have weight 0.
        self._places = np.array([texts.index(it) for it in self.run_.model.schema.classes])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row. Under a `cost` or some `metric`s, not always the likeliest."""
        rows = self._rows(X)
        model = self.run_.model
        labels = dict(zip(model.classes_, self._places, strict=True))
        chosen: NDArray[Any] = self.classes_[[labels[it] for it in model.predict(rows)]]
        return chosen

    def predict_proba(self, X: Any) -> Floats:
        """Row × class, in the order of `classes_`."""
        rows = self._rows(X)
        probabilities = np.zeros((len(rows), len(self.classes_)))
        probabilities[:, self._places] = self.run_.model.predict_proba(rows)
        return probabilities

    def __getstate__(self) -> dict[str, Any]:
        """Without the rows that the run keeps for its report."""
        state = dict(super().__getstate__())
        if run := state.get("run_"):
            runs = [replace(each, diagnostics=NotRequested()) for each in run.record.comparisons]
            record = replace(run.record, profile=NotRequested(), comparisons=runs)
            state["run_"] = replace(run, record=record)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.time_limit is not None
        return tags

    def _table(self, X: Any, *, reset: bool) -> Table:
        if not hasattr(X, "columns"):  # a frame keeps the type of each column
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        return table_of(validate_data(self, X, reset=reset, skip_check_array=True))

    def _weights(self, sample_weight: ArrayLike, codes: Ints) -> Floats:
        if self.weight not in (None, "balanced"):
            raise InputError("Give `sample_weight` or a `weight` column, not both.")
        weights: Floats = check_array(
            sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
        )
        if weights.shape != codes.shape:
            raise InputError(
                f"`sample_weight` has shape {weights.shape}, but there are {len(codes)} rows. "
                "Give one weight for each."
            )
        if not weights.any():
            raise InputError("`sample_weight` is zero in every row. Give some weights above 0.")
        totals = np.bincount(codes, weights)
        return weights / np.where(totals > 0, totals, 1)[codes] if self.weight else weights

    def _rows(self, X: Any) -> pa.Table:
        check_is_fitted(self, "run_")
        return pa.table(list(self._table(X, reset=False).columns), names=self._names)

    def _text_of_positive(self, positive: Any, texts: list[str]) -> str | None:
        labels = self.classes_.tolist()
        if positive is not None and positive not in labels:
            raise InputError(f"`positive` is {positive!r}, which is none of the classes {labels}.")
        return None if positive is None else texts[labels.index(positive)]


def _as_parameter(name: str, value: str | None) -> str:
    return as_keyword(next((it for it in _OPTION_OF if _OPTION_OF[it] == name), name), value)


def _texts_of(classes: NDArray[Any]) -> list[str]:
    """A different text for each class, and none empty, which would count as no class."""
    return free_names([cell_text(label) or "(blank)" for label in classes], ())


def _seed_from(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**31:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
