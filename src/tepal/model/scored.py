"""One part of a table, with the model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.encode import Encoded
from tepal.io.table import Table
from tepal.model.notes import notes_by_row


@dataclass(frozen=True)
class Scored:
    table: Table
    encoded: Encoded
    probabilities: Floats
    labels: Ints


@dataclass(frozen=True)
class Answers:
    labels: list[str]
    probabilities: Floats  # row × class, in the order of `schema.classes`
    notes: list[list[str]]  # each row's warnings

    @classmethod
    def of(cls, parts: Sequence[Scored], classes: Sequence[str]) -> Answers:
        labels, notes = [], []
        for part in parts:
            by_row = notes_by_row(part.encoded.remarks)
            labels += [classes[label] for label in part.labels.tolist()]
            notes += [by_row.get(row, []) for row in range(len(part.labels))]
        return cls(labels, np.concatenate([part.probabilities for part in parts]), notes)
