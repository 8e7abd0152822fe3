"""A table after its audit: typed inputs, classes, and what the folds must respect."""

from dataclasses import dataclass, field

from tepal.arrays import Bools, Floats, Ints
from tepal.data.schema import Schema
from tepal.findings import Finding


@dataclass(frozen=True)
class Dataset:
    """Every array has one entry for each row used, in file order."""

    name: str  # the file's name without folder or suffix
    sha256: str
    schema: Schema
    values: Floats  # row × input, float64; see `Column`
    labels: Ints  # index into `schema.classes`
    row_numbers: Ints  # among the file's data rows, from 1
    outliers: Bools  # row × input: beyond 1.5 IQR
    fold_groups: Ints | None = None  # rows with one code share a fold: a subject, or repeats
    group: str | None = None  # the column behind `fold_groups`, if there is one
    group_detected: bool = False  # the audit chose `group`, and it is still an input
    times: Floats | None = None
    weights: Floats | None = None  # from a column; positive
    given_folds: Ints | None = None  # from a column, coded from 0
    dropped: dict[str, str] = field(default_factory=dict)  # column: reason
    findings: tuple[Finding, ...] = ()
