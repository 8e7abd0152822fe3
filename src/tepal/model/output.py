"""The table that `predict` writes: the user's columns, then the answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tepal.data.matching import input_positions
from tepal.data.schema import Schema
from tepal.errors import InputError, unknown
from tepal.io.cells import Cells, as_texts, from_numpy, text_array, text_scalar
from tepal.io.table import Table
from tepal.io.writers import Part, free_names
from tepal.mentions import option
from tepal.model.explain import Explanation
from tepal.model.notes import notes_by_row
from tepal.model.scored import Scored
from tepal.model.sets import Cuts
from tepal.wording import printable, quoted, shortened

MOST_REASONS = 100
_SHOWN_CHARACTERS = 40
_ENDING = re.compile(
    r"\npredicted(_\d+)?(\np_.*){2,}(\npossible(_\d+)?)?(\nreason_[\d_]+)*\nnote(_\d+)?\Z"
)


def ends_with_answers(names: Sequence[str]) -> bool:
    return bool(_ENDING.search("\n".join(names)))


@dataclass(frozen=True)
class Output:
    schema: Schema
    explain: Callable[[Scored], Explanation]
    reasons: int = 0
    cuts: Cuts | None = None
    columns: Sequence[str] = ()  # such as `id,predicted=Survived`; by default all

    def __post_init__(self) -> None:
        if not 0 <= self.reasons <= MOST_REASONS:
            raise InputError(
                f"{option('explain')} cannot be {self.reasons}. Give a number of reasons from 1 to "
                f"{MOST_REASONS}."
            )

    def part_of(self, scored: Scored) -> Part:
        table, answers = scored.table, self._answers(scored)
        positions = zip(input_positions(table, self.schema), self.schema.columns, strict=True)
        kinds = {at: column.kind for at, column in positions}
        cells = [*table.columns, *answers.values()]
        own = table.headers if table.has_header else table.names
        chosen = list(enumerate([*own, *free_names(list(answers), table.names)]))
        if self.columns:
            chosen = self._chosen(table, list(answers))
        return Part(
            [name for _, name in chosen],
            [cells[at] for at, _ in chosen],
            {place: kinds[at] for place, (at, _) in enumerate(chosen) if at in kinds},
            table.separator and (table.decimal or "."),
        )

    def _answers(self, scored: Scored) -> dict[str, Cells]:
        classes, probabilities = self.schema.classes, scored.probabilities
        answers = {"predicted": text_array(classes).take(from_numpy(scored.labels))}
        answers |= {
            f"p_{name}": from_numpy(probabilities[:, at]) for at, name in enumerate(classes)
        }
        if self.cuts:
            answers["possible"] = text_array(self.cuts.texts(probabilities, classes))
        for number, texts in enumerate(self._reasons(scored) if self.reasons else (), 1):
            answers[f"reason_{number}"] = text_array(texts)
        notes = [""] * len(scored.table)
        for row, sentences in notes_by_row(scored.encoded.remarks).items():
            notes[row] = " ".join(sentences)
        return answers | {"note": text_array(notes).fill_null(text_scalar(""))}

    def _reasons(self, scored: Scored) -> list[list[str]]:
        """Reason × row, such as `income = 21000 (+0.124)`."""
        effects, table = self.explain(scored).effects, scored.table
        leading = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, : self.reasons]
        positions, is_blank = input_positions(table, self.schema), np.isnan(scored.encoded.values)
        cells = {at: as_texts(table.columns[positions[at]]) for at in np.unique(leading).tolist()}

        def reason(row: int, at: int) -> str:
            shown = printable(shortened(cells[at][row].strip(), _SHOWN_CHARACTERS))
            value = "is blank" if is_blank[row, at] else f"= {shown}"
            return (
                f"{self.schema.columns[at].name} {value} ({round(effects[row, at], 3) + 0.0:+.3f})"
            )

        texts = [
            list(map(reason, range(len(table)), own.tolist(), strict=True)) for own in leading.T
        ]
        return texts + [[""] * len(table)] * (self.reasons - len(texts))

    def _chosen(self, table: Table, answers: list[str]) -> list[tuple[int, str]]:
        """Each column's position and new name. A name means ours, if the table has it too."""

        def find(name: str) -> int | None:
            return len(table.names) + answers.index(name) if name in answers else table.find(name)

        names, chosen = [*table.names, *answers], list[tuple[int, str]]()
        for entry in self.columns:
            is_whole = find(entry) is not None or find(entry.rpartition("=")[0]) is not None
            for piece in [entry] if is_whole else filter(str.strip, entry.split(",")):
                name, _, new = piece.rpartition("=")
                if find(piece.strip()) is not None or not name:
                    name, new = piece, ""
                if (at := find(name.strip())) is None:
                    raise unknown(f"{option('columns')} column", name.strip(), names)
                chosen.append((at, new.strip() or names[at]))
        headers = [name for _, name in chosen]
        if repeated := [name for name in headers if headers.count(name) > 1]:
            raise InputError(
                f"{option('columns')} would write {quoted(repeated[0])} twice. Rename one, as in "
                "predicted=answer."
            )
        if not chosen:
            raise InputError(f"{option('columns')} names no column. Give some, as in id,predicted.")
        return chosen
