"""ARFF, as Weka and KEEL write it. What the library does not know is rewritten for it first."""

import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.cells import Cells, cell_text, text_array
from tepal.io.table import Table

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_DATE = re.compile(r"""date\b\s*["']?(.*?)["']?\s*$""", re.IGNORECASE)
_RANGED = re.compile(r"(numeric|real|integer)\s*[\[(].*", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data[ \t]*$", re.IGNORECASE | re.MULTILINE)
_WEIGHT = re.compile(r"[,\t] *\{ *[\d.eE+-]+ *\}[ \t]*$", re.MULTILINE)
_TAB = re.compile(r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")|^\t+|\t+$|( *,?\t[\t ]*,?)""", re.M)
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}
_WEIGHTS_FINDING = Finding(
    "row_weights",
    "The rows have weights in braces, which were not used. To use them, make them a column.",
    serious=True,
)


def _declarations(header: str) -> tuple[list[str], dict[int, str]]:
    """The attributes as the library takes them, and the formats of those that are dates."""
    lines, date_formats = list[str](), dict[int, str]()
    for found in filter(None, map(_ATTRIBUTE.match, header.splitlines())):
        name, kind = found[1], found[2].strip()
        if date := _DATE.match(kind):
            date_formats[len(lines)], kind = date[1], "STRING"
        kind = "NUMERIC" if _RANGED.match(kind) else kind.replace("\t", " ")
        lines.append(f"@attribute {name} {kind}")
    return lines, date_formats


def _as_dates(cells: Cells, java_format: str) -> Cells:
    """Under an unknown format they stay text, which is read like any other."""
    fields = re.sub("|".join(_JAVA_FIELDS), lambda it: _JAVA_FIELDS[it[0]], java_format)
    with suppress(pa.ArrowInvalid):
        return pc.strptime(cells, fields, "us") if "%Y" in fields else cells
    return cells


def _column(rows: list[Any], at: int, kind: str | list[str]) -> Cells:
    cells = pa.chunked_array([text_array([cell_text(row[at]) for row in rows])])
    if isinstance(kind, list):
        return cells.dictionary_encode()
    return cells if kind == "STRING" else cells.cast(pa.float64())


def read_arff(text: str, name: str) -> Table:
    import arff

    header, data = [*_DATA.split(text, maxsplit=1), ""][:2]
    declarations, date_formats = _declarations(header)
    data, weights = _WEIGHT.subn("", data) if "{" in data else (data, 0)
    if "\t" in data:
        data = _TAB.sub(lambda it: it[1] or ("," if it[2] else ""), data)
    # Comments take the place of other lines, so that a fault keeps its line number.
    padding = ["%"] * max(0, header.count("\n") - len(declarations) - 1)
    try:
        found = arff.loads("\n".join(["@relation table", *padding, *declarations, "@data" + data]))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(
            f"{name} is not ARFF that tepal reads ({error}). Correct that line, or save the table "
            "as CSV."
        ) from error
    headers, kinds = zip(*found["attributes"], strict=True)
    columns = [_column(found["data"], at, kind) for at, kind in enumerate(kinds)]
    for at, java_format in date_formats.items():
        columns[at] = _as_dates(columns[at], java_format)
    return Table(name, headers, tuple(columns), findings=(_WEIGHTS_FINDING,) * bool(weights))
