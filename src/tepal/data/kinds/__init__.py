"""The kinds of column. Each file has `infer`, for training, and `encode`, for new rows."""

from dataclasses import replace

from tepal.data.kinds import category, code, date, number, option_list, text
from tepal.data.kinds.typed import RawColumn, TypedColumn
from tepal.data.schema import joined_marks
from tepal.errors import InputError
from tepal.io.cells import distinct
from tepal.mentions import option
from tepal.wording import named, quoted

_STATED = {
    "number": number.infer,
    "date": date.infer,
    "category": category.infer,
    "text": text.infer,
    "list": option_list.infer,
}
_GUESSED = (option_list.infer, date.infer, code.infer, number.infer, text.infer, category.infer)


def type_column(raw: RawColumn) -> TypedColumn:
    """Decide, once, what a column of a training table is."""
    for infer in (_STATED[raw.stated_kind],) if raw.stated_kind else _GUESSED:
        if typed := infer(raw):
            marks = joined_marks(raw.own_marks, typed.column.missing)
            return replace(typed, column=replace(typed.column, missing=marks))
    raise InputError(
        f"{quoted(raw.name)} holds no {raw.stated_kind}: it has "
        f"{named([it for it in distinct(raw.cells)[0] if it][:3]) or 'only gaps'}. Give it "
        f"another {option('type')}."
    )
