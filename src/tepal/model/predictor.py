"""A saved model at work. Needs only the table reader and onnxruntime."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tepal.arrays import Floats, Ints
from tepal.errors import InputError
from tepal.model import archive as archives
from tepal.model.notes import CellError, Summary, notes_by_row, refuse_unreadable
from tepal.model.output import Part, free_names, replacing, writer_for
from tepal.model.runtime import InferenceSession, SessionOptions
from tepal.table.cells import from_numpy, text_array, text_scalar
from tepal.table.encode import Encoder, Remark
from tepal.table.matching import input_positions
from tepal.table.read import Upload, is_file, read_table, stream_table
from tepal.table.schema import Schema
from tepal.table.table import Table
from tepal.table.wording import quoted

__all__ = ["Answers", "CellError", "Model", "Upload", "load"]

# kNN and SVM graphs hold a matrix of these rows × the training rows.
_BATCH_ROWS = 512


@dataclass(frozen=True)
class Answers:
    labels: list[str]
    probabilities: Floats  # row × class, in the order of `schema.classes`
    notes: list[list[str]]  # each row's warnings


@dataclass(frozen=True)
class _Scored:
    table: Table
    probabilities: Floats
    labels: Ints
    remarks: list[Remark]


class Model:
    """A trained classifier, with its preparation.

    `rows` may be a pandas or Polars frame, a dict, a list of dicts, a path, or an array or list
    of lists with the inputs in order. Named columns may come in any order.
    """

    def __init__(self, archive: archives.Archive, name: str = "The model") -> None:
        self.archive = archive
        try:
            self.schema = Schema.from_json(archive.manifest["schema"])
            self._encoder = Encoder(self.schema)
            self.classes_ = _typed_classes(self.schema)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise archives.damaged(name, f"its manifest cannot be read: {error}") from error
        options = SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side instead
        options.log_severity_level = 4
        try:
            self._session = InferenceSession(
                archive.graph, options, providers=["CPUExecutionProvider"]
            )
            probabilities, _ = self._run_batch(np.full((1, len(self.schema.columns)), np.nan))
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise archives.damaged(name, f"its graph cannot be run: {error}") from error
        if probabilities.shape != (1, len(self.classes_)):
            raise archives.damaged(name, "its graph and its classes disagree")

    def __reduce__(self) -> tuple[type["Model"], tuple[archives.Archive]]:
        return Model, (self.archive,)

    def __repr__(self) -> str:
        schema = self.schema
        return (
            f"<tepal.Model {self.archive.manifest.get('winner')}: {schema.target!r}, "
            f"{len(schema.classes)} classes, {len(schema.columns)} inputs>"
        )

    def predict(self, rows: Any) -> NDArray[Any]:
        """The class of each row, taken from `classes_`."""
        return self.classes_.take(np.concatenate([part.labels for part in self._score(rows)]))

    def predict_proba(self, rows: Any) -> Floats:
        """Row × class, in the order of `classes_`."""
        return np.concatenate([part.probabilities for part in self._score(rows)])

    def answer(self, rows: Any, *, strict: bool = False) -> Answers:
        """Labels as text, probabilities, and each row's notes.

        With `strict`, a word in place of a number or date, or a dict that lacks an input, raises
        `CellError` rather than counting as a gap.
        """
        if strict and isinstance(rows, list):
            self._require_fields(rows)
        labels, probabilities, notes = [], [], []
        for part in self._score(rows, strict=strict):
            by_row = notes_by_row(part.remarks)
            labels += [self.schema.classes[label] for label in part.labels.tolist()]
            notes += [by_row.get(row, []) for row in range(len(part.labels))]
            probabilities.append(part.probabilities)
        return Answers(labels, np.concatenate(probabilities), notes)

    def write_predictions(
        self,
        source: Any,
        file: IO[bytes],
        file_format: str = "csv",
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> list[str]:
        """Write the table, then `predicted`, `p_<class>` and `note`. Returns the warnings.

        `source` may also be an `Upload`. The formats are csv, xlsx, parquet and json. After an
        error, `file` may hold the first rows.
        """
        write = writer_for(file_format)
        summary = Summary()
        source = source if is_file(source) else read_table(source)
        scored = self._score(source, sheet=sheet, encoding=encoding, summary=summary)
        write(map(self._part_of, scored), file)
        return summary.warnings()

    def evaluate(
        self, rows: Any, *, sheet: str | int | None = None, encoding: str | None = None
    ) -> dict[str, Any]:
        """Scores on labelled rows, with `rows`, `warnings` and `confusion` (true × predicted)."""
        from tepal.model.evaluation import evaluate_parts

        summary = Summary()
        scored = self._score(rows, sheet=sheet, encoding=encoding, summary=summary)
        parts = ((part.table, part.probabilities, part.labels) for part in scored)
        result = evaluate_parts(parts, self._encoder, self.archive.manifest.get("positive"))
        return result | {"warnings": result["warnings"] + summary.warnings()}

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to a file, or as `model.tepal` in a folder that exists."""
        path = Path(path) / archives.FILE_NAME if Path(path).is_dir() else Path(path)
        with replacing(path) as file:
            file.write(archives.pack(self.archive))
        return path

    def run(self, values: Floats) -> tuple[Floats, Ints]:
        """Probabilities and class indices for typed values (row × input; see `Column`)."""
        if not len(values):
            return np.empty((0, len(self.classes_))), np.empty(0, np.int64)
        if len(values) <= _BATCH_ROWS:
            return self._run_batch(values)
        batches = [values[at : at + _BATCH_ROWS] for at in range(0, len(values), _BATCH_ROWS)]
        with ThreadPoolExecutor(min(len(batches), os.cpu_count() or 1, 8)) as pool:
            probabilities, labels = zip(*pool.map(self._run_batch, batches), strict=True)
        return np.concatenate(probabilities), np.concatenate(labels)

    def _run_batch(self, values: Floats) -> tuple[Floats, Ints]:
        feed = {"values": np.ascontiguousarray(values, np.float64)}
        probabilities, labels = self._session.run(["probabilities", "label"], feed)
        probabilities = probabilities.astype(np.float64)
        return probabilities / probabilities.sum(axis=1, keepdims=True), labels.reshape(-1)

    def _score(
        self,
        rows: Any,
        *,
        strict: bool = False,
        sheet: str | int | None = None,
        encoding: str | None = None,
        summary: Summary | None = None,
    ) -> Iterator[_Scored]:
        day_first: dict[str, bool] = {}
        tables = stream_table(rows, self.schema, sheet=sheet, encoding=encoding)
        for number, table in enumerate(tables):
            if not table.columns:
                raise InputError("There are no rows to predict. Give at least one.")
            encoded = self._encoder.encode(table, day_first)
            if number == 0 or strict:
                refuse_unreadable(encoded.remarks, len(table), strict=strict)
            if summary:
                summary.add(encoded.remarks, len(table))
                told = [it.message for it in table.findings if it.kind != "header"]
                summary.messages |= dict.fromkeys(told)
            yield _Scored(table, *self.run(encoded.values), encoded.remarks)

    def _require_fields(self, rows: list[Any]) -> None:
        names = {column.name for column in self.schema.columns}
        for number, row in enumerate(rows):
            if isinstance(row, Mapping) and not row.keys() >= names:
                name = next(it.name for it in self.schema.columns if it.name not in row)
                message = f"Row {number + 1:,} lacks {quoted(name)}. Give it, or null for a gap."
                raise CellError(message, number, name)

    def _part_of(self, scored: _Scored) -> Part:
        table, classes = scored.table, self.schema.classes
        notes = [""] * len(table)
        for row, sentences in notes_by_row(scored.remarks).items():
            notes[row] = " ".join(sentences)
        ours = ["predicted", *(f"p_{label}" for label in classes), "note"]
        positions = zip(input_positions(table, self.schema), self.schema.columns, strict=True)
        return Part(
            [*(table.headers if table.has_header else table.names), *free_names(ours, table.names)],
            [
                *table.columns,
                text_array(classes).take(from_numpy(scored.labels)),
                *map(from_numpy, scored.probabilities.T),
                text_array(notes).fill_null(text_scalar("")),
            ],
            {at for at, column in positions if column.kind == "number"},
        )


def _typed_classes(schema: Schema) -> NDArray[Any]:
    if schema.label_type == "bool":
        return np.array([label == "True" for label in schema.classes])
    if schema.label_type == "int":
        return np.array([int(label) for label in schema.classes])
    return np.array(schema.classes, float if schema.label_type == "float" else object)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a `model.tepal` file, or the folder that holds one. No code in the file is run."""
    return Model(archives.read_archive(Path(path).expanduser()), str(path))
