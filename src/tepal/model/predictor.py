"""A saved model at work. Needs only the table reader and onnxruntime."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput, cells_of
from tepal.data.encode import Encoder
from tepal.data.schema import Schema
from tepal.errors import InputError, warn
from tepal.io.atomic import replacing
from tepal.io.read import Upload, is_file, read_table, stream_table
from tepal.io.writers import free_names, writer_for
from tepal.mentions import spell
from tepal.model import archive as archives
from tepal.model.explain import Explainer, Explanation
from tepal.model.graph import INPUT, terms_input
from tepal.model.manifest import BLANK_DRAWS, rows_warning
from tepal.model.notes import CellError, Warnings, refuse_unreadable
from tepal.model.output import Output
from tepal.model.runtime import InferenceSession, SessionOptions
from tepal.model.scored import Answers, Scored
from tepal.model.sets import USUAL_COVERAGE, Cuts
from tepal.model.shift import Batch
from tepal.paths import expanded
from tepal.wording import quoted

if TYPE_CHECKING:
    import pandas as pd

    from tepal.model.evaluation import Labelled

__all__ = ["Answers", "CellError", "Model", "Upload", "load"]

# With the draws for blanks. kNN and SVM graphs hold a matrix of these × the training rows.
_BATCH_ROWS = 512
_TERMS_IN_A_ROW = 1000  # times classes: what takes as much memory as one more row
_FEWEST_WATCHED, _WATCHED = 30, 2000  # rows, to look for a shift in


def _stored[Stored](value: Stored | None, what: str) -> Stored:
    if value is None:
        raise InputError(
            f"This model was saved by an earlier tepal, without {what}. Train again: `tepal study` "
            "on its study.toml repeats the run."
        )
    return value


class Model:
    """A trained classifier, with its preprocessing. Get one from `load`, or as `Run.model`.

    The `rows` of each method may be a pandas or Polars frame, a dict, a list of dicts, a path, or
    an array or list of lists with the inputs in order. Named columns may come in any order.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.

    Examples
    --------
    >>> import tepal
    >>> model = tepal.compare("iris", models="lda").model
    >>> model.predict([[5.0, 3.4, 1.5, 0.2]])
    array(['setosa'], dtype=object)
    """

    def __init__(self, archive: archives.Archive, name: str = "The model") -> None:
        self.archive, self.manifest = archive, archive.manifest
        self.schema = self.manifest.schema
        try:
            self.encoder = Encoder(self.schema)
            self.classes_ = _typed_classes(self.schema)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise archives.damaged(name, f"its manifest cannot be read: {error}") from error
        self._with_bags = [at for at, it in enumerate(self.schema.columns) if it.has_bags]
        options = SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side instead
        options.log_severity_level = 4
        try:
            self._session = InferenceSession(
                archive.graph, options, providers=["CPUExecutionProvider"]
            )
            lasts = [
                len(it.levels) - 1 if it.kind == "category" else np.nan
                for it in self.schema.columns
            ]
            probabilities, _ = self._run_batch(np.array([lasts], float), {})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise archives.damaged(name, f"its graph cannot be run: {error}") from error
        if probabilities.shape != (1, len(self.classes_)):
            raise archives.damaged(name, "its graph and its classes disagree")

    def __reduce__(self) -> tuple[type[Model], tuple[archives.Archive]]:
        return Model, (self.archive,)

    def __repr__(self) -> str:
        schema = self.schema
        return (
            f"<tepal.Model {self.manifest.winner}: {schema.target!r}, "
            f"{len(schema.classes)} classes, {len(schema.columns)} inputs>"
        )

    def predict(self, rows: Any) -> NDArray[Any]:
        """Predict the class of each row.

        Parameters
        ----------
        rows : frame, array, dict, list or path

        Returns
        -------
        ndarray of shape (rows,)
            Labels from `classes_`. With a tuned decision rule, not always the likeliest.

        Warns
        -----
        TepalWarning
            For values that are unreadable, infinite, unseen or far outside the training range,
            and for a batch that has clearly shifted.
        """
        labels = [part.labels for part in self._score_and_warn(rows)]
        return np.asarray(self.classes_.take(np.concatenate(labels)))

    def predict_proba(self, rows: Any) -> Floats:
        """Give each row's calibrated probabilities. Warns as `predict` does.

        Parameters
        ----------
        rows : frame, array, dict, list or path

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.
        """
        return np.concatenate([part.probabilities for part in self._score_and_warn(rows)])

    def predict_set(self, rows: Any, coverage: float = USUAL_COVERAGE) -> list[list[Any]]:
        """Give the classes that cannot be ruled out for each row. Warns as `predict` does.

        Parameters
        ----------
        rows : frame, array, dict, list or path
        coverage : float, default=0.9
            The share of rows whose set should hold their true class, within each class.

        Returns
        -------
        list of lists
            Labels from `classes_`, the likeliest first. None is empty.
        """
        cuts, labels = self.cuts(coverage), self.classes_.tolist()
        for message in cuts.caveats(self.schema.classes):
            warn(message)
        return [[labels[at] for at in own] for own in cuts.listed(self.predict_proba(rows))]

    def explain(self, rows: Any) -> "pd.DataFrame":  # noqa: UP037 (for `inspect.signature`)
        """Say how much each input moves each row's probability. Warns as `predict` does.

        Parameters
        ----------
        rows : frame, array, dict, list or path

        Returns
        -------
        DataFrame
            A column of Shapley values for each input, and `base`. A row of it adds up to the
            probability of the positive class, or of the predicted one if there is none.
        """
        import pandas as pd

        parts = map(self.explanation, self._score_and_warn(rows))
        effects = np.vstack([np.column_stack([it.effects, it.base]) for it in parts])
        names = [column.name for column in self.schema.columns]
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(effects, index, [*names, *free_names(["base"], names)])

    def check(
        self, rows: Any, *, sheet: str | int | None = None, encoding: str | None = None
    ) -> dict[str, Any]:
        """Say whether rows are like those of training. They need no class.

        Parameters
        ----------
        rows : frame, array, dict, list or path
        sheet, encoding : optional
            As for `tepal.compare`.

        Returns
        -------
        dict
            `shifted` (each with its `column` and a `message`, the worst first), the `predicted`
            shares, `estimated_accuracy` and what it `assumes`, and `warnings`.
        """
        batch = Batch(self.manifest, _stored(self.manifest.reference, "the summaries to check by"))
        summary = Warnings()
        for part in self.score(rows, sheet=sheet, encoding=encoding, summary=summary):
            batch.add(part.encoded.values, part.encoded.bags, part.probabilities, part.labels)
        if not batch.rows:
            raise InputError("There are no rows to check. Give at least one.")
        return batch.to_json() | {"warnings": list(map(spell, summary.messages(only_serious=True)))}

    def write_predictions(
        self,
        source: Any,
        file: IO[bytes],
        file_format: str = "csv",
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        for_excel: bool = False,
        explain: int = 0,
        coverage: float | str | None = None,
        columns: str | Sequence[str] = (),
    ) -> list[str]:
        """Write the table, then `predicted`, `p_<class>` and `note`. Returns the warnings.

        `source` may also be an `Upload`. The formats are csv, xlsx, parquet and json. After an
        error, `file` may hold the first rows. `for_excel` marks a CSV file as UTF-8 if it needs it.
        `explain`, `coverage` and `columns` are as for `tepal predict`.
        """
        write = writer_for(file_format, for_excel=for_excel)
        cuts = None if coverage is None else self.cuts(coverage)
        chosen = [columns] if isinstance(columns, str) else columns
        output = Output(self.schema, self.explanation, explain, cuts, chosen)
        source, summary = source if is_file(source) else read_table(source), Warnings()
        scored = self.score(source, sheet=sheet, encoding=encoding, summary=summary)
        write(map(output.part_of, self._watched(scored, summary)), file)
        caveats = cuts.caveats(self.schema.classes) if cuts else []
        return list(map(spell, summary.messages() + caveats))

    def evaluate(
        self,
        rows: Any,
        *,
        by: str | int | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Score the model on rows whose class is known. Warns as `predict` does.

        Parameters
        ----------
        rows : frame, array, dict, list or path
        by : str or int, optional
            A column of `rows`, to score each of its values apart.
        sheet, encoding : optional
            As for `tepal.compare`.

        Returns
        -------
        dict
            Each metric, `recall`, `precision`, `calibration`, `cost`, their `intervals`, `rows`,
            `classes`, `confusion` (true × predicted), `unknown_classes` and `warnings`. With `by`,
            that key holds the same for each value.
        """
        summary, column = Warnings(), None if by is None else str(by)
        found = self.labelled(rows, summary, sheet=sheet, encoding=encoding, by=column)
        for message in summary.messages(only_serious=True):
            warn(message)
        groups = {it: found.evaluation(self.manifest, it).to_json() for it in found.subgroups}
        return found.evaluation(self.manifest).to_json() | ({"by": groups} if groups else {})

    def labelled(
        self,
        rows: Any,
        summary: Warnings,
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        weight: str | None = None,
        by: str | None = None,
    ) -> Labelled:
        """What `evaluate` scores, with no warning raised."""
        from tepal.model.evaluation import labelled_rows

        scored = self.score(rows, sheet=sheet, encoding=encoding, summary=summary)
        found = labelled_rows(scored, self.schema, weight, by)
        return replace(found, warnings=found.warnings + summary.messages())

    def answer(self, rows: Any, *, strict: bool = False) -> Answers:
        """Labels as text, probabilities, and each row's notes.

        With `strict`, a word in place of a number or date, or a dict that lacks an input, raises
        `CellError` rather than counting as a gap.
        """
        return Answers.of(list(self.score(rows, strict=strict)), self.schema.classes)

    def cuts(self, coverage: float | str) -> Cuts:
        scores = _stored(self.manifest.class_scores, "the held-out scores that sets are made by")
        return Cuts.of(scores, coverage)

    def explanation(self, part: Scored) -> Explanation:
        encoded = part.encoded
        return self._explainer.explain(
            encoded.values, encoded.bags, part.probabilities, part.labels
        )

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.manifest, self.run)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to a file, or as `model.tepal` in a folder that exists."""
        path = expanded(path)
        path = path / archives.FILE_NAME if path.is_dir() else path
        with replacing(path) as file:
            file.write(archives.pack(self.archive))
        if self.manifest.holds_rows:
            warn(rows_warning(self.manifest.holds_rows))
        return path

    def run(self, values: Floats, bags: BagsByInput) -> tuple[Floats, Ints]:
        """Probabilities and class indices for typed values (row × input; see `Column`)."""
        if not len(values):
            return np.empty((0, len(self.classes_))), np.empty(0, np.int64)
        if len(values) * (1 + BLANK_DRAWS) <= _BATCH_ROWS and (len(values) == 1 or not bags):
            return self._run_batch(values, bags)
        has_blank = np.isnan(values)[:, self.manifest.drawn_inputs or []].any(1)
        terms = np.zeros(len(values), int)
        for at, own in bags.items():
            terms += np.append(own.sizes, [0])[cells_of(values[:, at])]
        costs = 1 + BLANK_DRAWS * has_blank + terms * len(self.classes_) // _TERMS_IN_A_ROW
        # Texts of like length go together, since each is padded to its batch's longest.
        order = np.argsort(terms, kind="stable")
        numbers = (np.cumsum(costs[order]) - 1) // _BATCH_ROWS
        batches = np.split(values[order] if bags else values, np.flatnonzero(np.diff(numbers)) + 1)
        with ThreadPoolExecutor(min(len(batches), os.cpu_count() or 1, 8)) as pool:
            run = pool.map if len(batches) > 1 else map
            probabilities, labels = zip(*run(self._run_batch, batches, repeat(bags)), strict=True)
        back = np.argsort(order, kind="stable")
        return np.concatenate(probabilities)[back], np.concatenate(labels)[back]

    def _run_batch(self, values: Floats, bags: BagsByInput) -> tuple[Floats, Ints]:
        feed: dict[str, NDArray[Any]] = {INPUT: np.array(values, np.float64, order="C")}
        for at in self._with_bags:  # each batch brings its own cells, numbered afresh
            filled = ~np.isnan(values[:, at])
            cells, feed[INPUT][filled, at] = np.unique(
                cells_of(values[filled, at]), return_inverse=True
            )
            feed[terms_input(at)] = (
                bags[at].padded(cells) if len(cells) else np.zeros((1, 1), np.int64)
            )
        probabilities, labels = self._session.run(["probabilities", "label"], feed)
        probabilities = probabilities.astype(np.float64)
        return probabilities / probabilities.sum(axis=1, keepdims=True), labels.reshape(-1)

    def score(
        self,
        rows: Any,
        *,
        strict: bool = False,
        sheet: str | int | None = None,
        encoding: str | None = None,
        summary: Warnings | None = None,
    ) -> Iterator[Scored]:
        """A table's parts with their answers. `summary` gathers what was odd."""
        if strict and isinstance(rows, list):
            self._require_fields(rows)
        day_first: dict[str, bool] = {}
        tables = stream_table(rows, self.schema.expected_columns, sheet=sheet, encoding=encoding)
        for number, table in enumerate(tables):
            if not table.columns:
                raise InputError("There are no rows to predict. Give at least one.")
            encoded = self.encoder.encode(table, day_first)
            if number == 0 or strict:
                refuse_unreadable(encoded.remarks, len(table), strict=strict)
            if summary:
                summary.add(table, encoded.remarks)
            yield Scored(table, encoded, *self.run(encoded.values, encoded.bags))

    def _watched(self, parts: Iterator[Scored], summary: Warnings) -> Iterator[Scored]:
        """Adds a clear shift to `summary`, judged on a sample of each large part."""
        reference, batch = self.manifest.reference, None
        for part in parts:
            if reference and (batch or len(part.labels) >= _FEWEST_WATCHED):
                batch, size = batch or Batch(self.manifest, reference), len(part.labels)
                some = np.random.default_rng(0).permutation(size)[: max(_WATCHED, size // 20)]
                values, bags = part.encoded.values[some], part.encoded.bags
                batch.add(values, bags, part.probabilities[some], part.labels[some])
            yield part
        summary.of_the_whole += batch.warnings() if batch else []

    def _score_and_warn(self, rows: Any) -> Iterator[Scored]:
        summary = Warnings()
        yield from self._watched(self.score(rows, summary=summary), summary)
        for message in summary.messages(only_serious=True):
            warn(message)

    def _require_fields(self, rows: list[Any]) -> None:
        names = {column.name for column in self.schema.columns}
        for number, row in enumerate(rows):
            if isinstance(row, Mapping) and not row.keys() >= names:
                name = next(it.name for it in self.schema.columns if it.name not in row)
                message = f"Row {number + 1:,} lacks {quoted(name)}. Give it, or null for a gap."
                raise CellError(message, number, name)


def _typed_classes(schema: Schema) -> NDArray[Any]:
    if schema.label_type == "bool":
        return np.array([label == "True" for label in schema.classes])
    if schema.label_type == "int":
        return np.array([int(label) for label in schema.classes])
    return np.array(schema.classes, float if schema.label_type == "float" else object)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. No code in the file is run, and no training library is imported.

    Parameters
    ----------
    path : str or path
        A `model.tepal` file, or the folder that holds one.

    Returns
    -------
    Model

    Examples
    --------
    >>> import tepal
    >>> run = tepal.compare("iris", models="lda", out="flowers")
    >>> tepal.load("flowers").classes_.tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    return Model(archives.read_archive(expanded(path)), str(path))
