"""The most that one request may hold."""

from dataclasses import dataclass

from tepal.data.schema import Schema

PATIENCE_SECONDS = 10  # with a client that sends or reads nothing
_MOST_ROWS = 50_000
_MOST_PROBABILITIES = 2_000_000


@dataclass(frozen=True)
class Limits:
    rows: int
    body_bytes: int = 10 * 2**20
    upload_bytes: int = 50 * 2**20

    @classmethod
    def of(cls, schema: Schema) -> Limits:
        return cls(rows=min(_MOST_ROWS, _MOST_PROBABILITIES // len(schema.classes)))


def in_megabytes(size: int) -> str:
    return f"{size / 2**20:g} MB"
