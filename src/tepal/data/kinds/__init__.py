"""The kinds of column. Each file has `infer`, for training, and `encode`, for new rows."""

from collections.abc import Sequence

from tepal.data.kinds import category, date, number
from tepal.data.kinds.typed import RawColumn, TypedColumn
from tepal.io.cells import Cells
from tepal.io.table import Table


def type_column(
    name: str, cells: Cells, table: Table, missing: Sequence[str] | None
) -> TypedColumn:
    """Decide, once, what a column of a training table is."""
    raw = RawColumn(name, cells, table, missing)
    return number.infer(raw) or date.infer(raw) or category.infer(raw)
