"""A table after its audit: typed inputs, classes, and what the folds must respect."""

from dataclasses import dataclass, field, replace

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import BagsByInput, bags_among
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
    bags: BagsByInput = field(default_factory=dict)
    fold_groups: Ints | None = None  # rows with one code share a fold: a subject, or repeats
    group: str | None = None  # the column behind `fold_groups`, if there is one
    group_stem: str | None = None  # an example, if the groups are the stems of its values
    time: str | None = None  # the column behind `times`
    times: Floats | None = None
    is_detected: bool = False  # no option asked for `group` or `time`
    file_places: Floats | None = None  # from 0 to 1, if only the file's order hints at structure
    weight: str | None = None  # the column behind `weights`
    weights: Floats | None = None  # positive
    fold_column: str | None = None
    given_folds: Ints | None = None  # from that column, coded from 0
    id_column: str | None = None
    ids: list[str] | None = None  # its cells
    dropped: dict[str, str] = field(default_factory=dict)  # column: reason
    findings: tuple[Finding, ...] = ()

    def with_inputs(self, kept: Ints) -> Dataset:
        columns = tuple(self.schema.columns[at] for at in kept)
        return replace(
            self,
            schema=replace(self.schema, columns=columns),
            values=self.values[:, kept],
            outliers=self.outliers[:, kept],
            bags=bags_among(self.bags, kept),
        )
