"""Text files: split them into cells, a block at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO

import pyarrow as pa
import pyarrow.csv

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io import limits
from tepal.io.cells import Cells, text_array
from tepal.io.decoding import encoding_findings, encoding_of, undecodable
from tepal.io.layout import find_layout, names_matched
from tepal.io.numbers import is_number
from tepal.io.row_profile import HEAD_ROWS, Row, filled
from tepal.io.table import Hints, Table
from tepal.wording import counted, listed

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_PADDINGS: dict[str, list[str | None]] = {" ": ["[ \t]+", "[ \t]{2,}|\t"], "\t": [None, "\t+"]}
_BLOCK_CHARACTERS = 2**22
_HEAD_CHARACTERS = 2**20
_COMMA_NUMBER = re.compile(r"(?<!\S)[-+]?\d+,\d+(?!\S)")
_SNIFFED_CHARACTERS = 10_000
_NO_SEPARATOR = "\x1f"
_END = "\uffff"  # fed after the last line: it ends up inside a cell if a quote is left open


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None
    padding: str | None = None  # a pattern for the runs of blanks that align the columns

    def mixes_quotes(self, block: str) -> bool:
        return self.quote == "'" and '"' in block


def _with_one_quote(block: str, dialect: _Dialect) -> str:
    """Among cells in apostrophes, one in quotation marks is rewritten to match."""
    if not dialect.mixes_quotes(block):
        return block
    edge = f"[^{re.escape(dialect.separator)}\n]"
    cell = re.compile(f"""(?<!{edge})(?:'(?:[^']|'')*'|"((?:[^"]|"")*)")(?!{edge})""")

    def rewritten(found: re.Match[str]) -> str:
        inside = found[1]
        return (
            found[0] if inside is None else "'" + inside.replace('""', '"').replace("'", "''") + "'"
        )

    return cell.sub(rewritten, block)


def _sniff(lines: Sequence[str]) -> _Dialect:
    lines = [re.sub("[ \0]+", " ", line.strip(" \n")) for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    count = max(4, _SNIFFED_CHARACTERS * len(lines) // sum(map(len, lines)))
    sample = "\n".join(line[:_SNIFFED_CHARACTERS] for line in lines[:count])
    # Where every line is like `1,5 2,25 oak`, the commas are decimal marks.
    spaced = all(" " in line and "," not in _COMMA_NUMBER.sub("", line) for line in lines[:count])
    separators = [each for each in _SEPARATORS if not (spaced and each == ",")]
    present = [each for each in separators if each != " " and each in sample]
    counts = {line.count(each) for each in present for line in lines[:count]}
    if len(present) == len(counts) == 1 and min(counts) > 1 and not set("'\\") & set(sample):
        return _Dialect(present[0])
    import clevercsv  # only where there is a choice, as it takes a fifth of a small `predict`

    found = clevercsv.Sniffer().sniff(sample, delimiters=separators)
    if found is None:
        raise InputError(
            "The separator between the columns is unclear. Save the table with commas or tabs "
            "between them, or add a first line such as sep=;"
        )
    escape = "\\" if found.escapechar == "\\" and f"\\{found.quotechar}" in sample else None
    return _Dialect(found.delimiter or ",", found.quotechar or '"', escape)


def _with_padding(dialect: _Dialect, lines: Sequence[str]) -> _Dialect:
    """Tabs and spaces may come in runs. The reading that gives the most even rows wins."""

    def evenness(padding: str | None) -> int:
        gap = re.compile(padding or "\t")
        bare = (re.sub('"[^"]*"', "x", line.strip(None if padding else "\n")) for line in lines)
        widths = Counter(len(gap.findall(line)) for line in bare)
        return max((count for gaps, count in widths.items() if gaps), default=0)

    choices = _PADDINGS.get(dialect.separator, [None])
    return replace(dialect, padding=max(choices, key=evenness))


class DelimitedFile:
    """Arrow splits the blocks whose rows are even, and Python's reader those that are not."""

    def __init__(self, file: IO[bytes], name: str, hints: Hints) -> None:
        self._name, self._hints = name, hints
        self._encoding = encoding_of(file, hints.encoding)
        self._text = io.TextIOWrapper(file, self._encoding)
        self._dialect = _Dialect(",")
        self._lines_read = 0
        self._width = 0
        self._named_width = 0  # without the unnamed columns that a trailing separator makes
        self._short_lines: list[int] = []

    def tables(self) -> Iterator[Table]:
        try:
            table = self._first_table()
            yield table
            while block := self._completed(self._text.read(_BLOCK_CHARACTERS) + self._line()):
                columns = self._even_columns(block) or self._columns(self._rows(block))
                self._lines_read += block.count("\n")
                yield replace(table, columns=columns, findings=self._short_findings())
        except UnicodeError as error:
            raise undecodable(self._name, self._encoding, error) from error
        finally:
            self._text.close()

    def _line(self) -> str:
        line = self._text.readline(limits.MOST_LINE_CHARACTERS)
        if len(line) == limits.MOST_LINE_CHARACTERS:
            raise InputError(
                f"{self._name} has a line longer than the limit of {len(line):,} characters. "
                "Check that it is a table with one row on each line."
            )
        return line

    def _completed(self, block: str) -> str:
        """The block, and the further lines of a quoted cell that it ends in."""
        parts = [block]
        quotes = block.count(self._dialect.quote)
        while quotes % 2 and len(parts) < 1_000:
            parts.append(self._line())
            quotes += parts[-1].count(self._dialect.quote)
        return "".join(parts)

    def _head(self) -> list[str]:
        lines: list[str] = []
        rows = size = 0
        while rows < HEAD_ROWS and (size < _HEAD_CHARACTERS or rows < 10):
            if not (line := self._line()):
                break
            lines.append(line if lines else line.lstrip("\ufeff"))
            rows += bool(line.strip()) and len(lines) >= (self._hints.header or 0)
            size += len(line)
        return lines

    def _first_table(self) -> Table:
        lines, expected, header = self._head(), self._hints.expected, self._hints.header
        if not any(line.strip() for line in lines):
            raise _empty_file(self._name)
        if declared := re.fullmatch(r'"?sep=(.)"?[,;]*\n', lines[0], re.IGNORECASE):
            lines[0], self._dialect = "\n", _Dialect(declared[1])
        elif expected and names_matched([lines[0].strip().strip('"')], expected):
            self._dialect = _Dialect(_NO_SEPARATOR)  # one column, whose cells may hold any
        else:
            own = (
                lines[header - 1 :]
                if header and any(map(str.strip, lines[header - 1 :]))
                else lines
            )
            self._dialect = _with_padding(_sniff(own), own)
        head = self._completed("".join(lines))
        numbered = self._rows(head)
        rows = [row for _, row in numbered]
        limits.check_columns(self._name, max(map(len, rows), default=0))
        if not any(map(filled, rows)):
            raise _empty_file(self._name)
        layout = find_layout(rows, [line for line, _ in numbered], self._hints)
        headers = self._fitted_headers(layout.headers, rows[layout.first_row :])
        self._width = len(headers)
        self._named_width = max(
            (at for at, it in enumerate(headers, 1) if it), default=len(headers)
        )
        columns = self._columns(numbered[layout.first_row :])
        self._lines_read = head.count("\n")
        findings = (*encoding_findings(self._encoding), *layout.findings, *self._short_findings())
        if layout.headers and len(headers) > len(layout.headers):
            message = (
                "Each row has one cell more than the header, so the first was taken as the row's "
                "name. If instead some values hold the separator, put quotes round them."
            )
            findings += (Finding("row_names", message),)
        separator = self._dialect.separator
        return Table(self._name, tuple(headers), columns, separator=separator, findings=findings)

    def _fitted_headers(self, headers: Row | None, rows: Sequence[Row]) -> Row:
        rows = [row for row in rows if filled(row)]
        usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        if headers is None:
            return [""] * usual
        if headers[0] == "#" and len(headers) == usual + 1:
            return headers[1:]  # as NumPy writes them
        if len(headers) == usual - 1 and len({row[0] for row in rows}) == len(rows):
            full = [row for row in rows if len(row) == usual and row[-1].strip()]
            if len(full) * 2 > len(rows) and len(rows) > 2:
                return ["", *headers]  # R writes no name above its row names
        return headers

    def _rows(self, block: str) -> list[tuple[int, Row]]:
        """Each row with the number of its first line."""
        dialect = self._dialect
        lines = _with_one_quote(block, dialect).removesuffix("\n").split("\n")
        if dialect.padding:
            gap = re.compile(f'("[^"]*")|{dialect.padding}')
            lines = [gap.sub(lambda it: it[1] or "\t", line.strip()) for line in lines]
        reader = csv.reader(
            (f"{line}\n" for line in [*lines, _END]),
            delimiter="\t" if dialect.padding else dialect.separator,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=f"{dialect.separator} {dialect.quote}" in block,
        )
        rows = []
        line = self._lines_read + 1
        try:
            for row in reader:
                rows.append((line, row))
                after = self._lines_read + reader.line_num + 1
                own = lines[line - self._lines_read - 1 : after - self._lines_read - 1]
                if after > line + 1 and self._swallows_rows(own, row):
                    raise InputError(
                        f"Line {line:,} of {self._name} opens a quotation mark that is not closed "
                        "in its row. Close it or remove it."
                    )
                line = after
        except csv.Error as error:
            raise limits.cell_too_long(f"Line {line:,} of {self._name}") from error
        return rows[:-1]

    def _swallows_rows(self, lines: Sequence[str], row: Row) -> bool:
        """Whether each line of a row that has several would be a whole row by itself."""
        gaps = {line.count(self._dialect.separator) for line in lines if line}
        is_rows = len(row) > 2 and len(lines) > 2 and gaps == {len(row) - 1}
        return is_rows or any(_END in cell for cell in row)

    def _even_columns(self, block: str) -> tuple[Cells, ...] | None:
        dialect = self._dialect
        if dialect.quote in block and (
            block.count(dialect.quote) % 2
            or (dialect.separator != " " and f"{dialect.separator} {dialect.quote}" in block)
        ):
            return None
        if (dialect.padding and dialect.separator * 2 in block) or dialect.mixes_quotes(block):
            return None
        names = [str(at) for at in range(self._width)]
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_CHARACTERS // 2),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.separator,
                    quote_char=dialect.quote,
                    escape_char=dialect.escape or False,
                    newlines_in_values=dialect.quote in block,
                    ignore_empty_lines=self._width > 1,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
            return tuple(table.columns)
        return None

    def _columns(self, numbered: Sequence[tuple[int, Row]]) -> tuple[Cells, ...]:
        rows = (
            row if len(row) == self._width else self._fitted(line, row) for line, row in numbered
        )
        return _columns_of(list(filter(None, rows)), self._width)

    def _fitted(self, line: int, row: Row) -> Row:
        """Empty for a comment or a blank line. Separators alone make a row of gaps."""
        cells = filled(row)
        if not cells:
            return [""] * self._width if len(row) > 1 or self._width == 1 else []
        if cells[0].startswith("# " if len(row) > 1 else "#"):
            return []
        if len(row) > self._width and not filled(row[self._width :]):
            return row[: self._width]
        if self._dialect.separator == "\t" and len(cells) == self._width:
            return cells
        is_sentence = not any(map(is_number, cells))
        if self._dialect.separator == " " and is_sentence and len(cells) != self._width - 1:
            row = [" ".join(cells)]
        elif len(row) > self._width or self._dialect.separator == " ":
            between = _SEPARATORS.get(self._dialect.separator, "separators")
            raise InputError(
                f"Line {line:,} of {self._name} has {counted(len(row), 'cell')} between {between}, "
                f"but the table has {counted(self._width, 'column')}. Put quotes round any value "
                f"that holds {between}, and give every row a cell for each column."
            )
        if len(cells) > 1 and len(row) < self._named_width:
            self._short_lines.append(line)
        return row + [""] * (self._width - len(row))

    def _short_findings(self) -> tuple[Finding, ...]:
        lines, self._short_lines = self._short_lines, []
        if not lines:
            return ()
        message = (
            f"{counted(len(lines), 'row')} had too few cells (line {listed(map(str, lines), 4)}). "
            "The last columns were read as gaps there; check that no cell is missing earlier on."
        )
        return (Finding("short_rows", message, serious=True),)


def _columns_of(rows: Sequence[Row], width: int) -> tuple[Cells, ...]:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return tuple(pa.chunked_array([text_array(cells)]) for cells in columns)


def _empty_file(name: str) -> InputError:
    return InputError(f"{name} is empty. Give a table with one row for each case.")
