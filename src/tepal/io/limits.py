"""The largest input that tepal accepts."""

from tepal.errors import InputError

MOST_COLUMNS = 50_000
MOST_CLASSES = 1_000
MOST_LEVELS = 10_000
MOST_CELL_CHARACTERS = 100_000
MOST_LINE_CHARACTERS = 10_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_UNPACKED_BYTES = 2**31
MOST_PACKING_RATIO = 500  # applies once `SMALL_UNPACKED_BYTES` is passed
SMALL_UNPACKED_BYTES = 2**26


def check_columns(name: str, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer "
            "columns, and check that each row is one case."
        )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    most = min(MOST_UNPACKED_BYTES, max(SMALL_UNPACKED_BYTES, packed * MOST_PACKING_RATIO))
    if unpacked > most:
        raise InputError(
            f"{name} unpacks to more than {most / 2**20:,.0f} MB, the limit for a packed file of "
            "its size. If it is a real table, unpack it or save it as CSV first."
        )


def cell_too_long(place: str) -> InputError:
    return InputError(
        f"{place} has a cell longer than the limit of {MOST_CELL_CHARACTERS:,} characters. "
        "Shorten it, or look for a quotation mark that is never closed."
    )
