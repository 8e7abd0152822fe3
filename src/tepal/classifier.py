"""tepal as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tepal.arrays import Floats
from tepal.errors import InputError
from tepal.model.output import free_names
from tepal.run.api import Names, compare
from tepal.table.cells import cell_text, from_numpy, text_array
from tepal.table.frames import table_of
from tepal.table.table import Table


class TepalClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tune and compare many classifiers, and predict with the best.

    `X` may be a pandas or Polars frame or an array, with gaps, text and dates. The arguments are
    the options of `tepal.compare`, with `random_state` for its `seed` and `n_jobs` for its `jobs`.
    Those that name columns know an array's as `x0`, `x1` and so on.

    `fit` takes no `sample_weight`. scikit-learn requires a weight of 2 to act as a repeated row,
    which cannot hold where rows are dealt into folds. Give `weight` a column's name or "balanced".

    Attributes
    ----------
    classes_ : the labels, sorted, in the type that they came in.
    run_ : the whole `Run`, with `expected`, `leaderboard`, `findings` and the training rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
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
        pick: str | None = None,
        positive: Any = None,
        weight: str | None = None,
        group: str | None = None,
        time: str | None = None,
        drop: Names | None = None,
        keep: Names | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.models = models
        self.metric = metric
        self.effort = effort
        self.time_limit = time_limit
        self.folds = folds
        self.pick = pick
        self.positive = positive
        self.weight = weight
        self.group = group
        self.time = time
        self.drop = drop
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        labels = validate_data(self, y=y)
        table = self._table(X, reset=True)
        check_consistent_length(range(len(table)), labels)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        texts = _texts_of(self.classes_)
        positions = [f"x{at}" for at in range(len(table.columns))]
        self._names = list(table.names) if table.has_header else positions
        (target,) = free_names(["class"], self._names)
        columns = [*table.columns, text_array(texts).take(from_numpy(codes))]
        options = self.get_params(deep=False)
        self.run_ = compare(
            pa.table(columns, names=[*self._names, target]),
            target,
            keep_every_class=True,
            seed=_seed_from(options.pop("random_state")),
            jobs=options.pop("n_jobs"),
            positive=self._text_of_positive(options.pop("positive"), texts),
            **options,
        )
        # tepal orders the classes by their text, and loses one whose rows all have weight 0.
        self._places = np.array([texts.index(it) for it in self.run_.model.schema.classes])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row. Under a `metric` such as "f1" it need not be the likeliest."""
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.time_limit is not None
        return tags

    def _table(self, X: Any, *, reset: bool) -> Table:
        if not hasattr(X, "columns"):  # a frame keeps the type of each column
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        return table_of(validate_data(self, X, reset=reset, skip_check_array=True))

    def _rows(self, X: Any) -> pa.Table:
        check_is_fitted(self, "run_")
        return pa.table(list(self._table(X, reset=False).columns), names=self._names)

    def _text_of_positive(self, positive: Any, texts: list[str]) -> str | None:
        labels = self.classes_.tolist()
        if positive is not None and positive not in labels:
            raise InputError(f"`positive` is {positive!r}, which is none of the classes {labels}.")
        return None if positive is None else texts[labels.index(positive)]


def _texts_of(classes: NDArray[Any]) -> list[str]:
    """A different text for each class, and none empty, which would count as no class."""
    return free_names([cell_text(label) or "(blank)" for label in classes], ())


def _seed_from(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**31:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
