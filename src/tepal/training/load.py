"""The first stage: read and audit each run's tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow

from tepal.data.bags import comparable
from tepal.data.dataset import Dataset
from tepal.data.encode import Encoder
from tepal.data.load import load_dataset
from tepal.data.matching import target_position
from tepal.data.structure.evidence import Probe
from tepal.data.structure.repeats import row_hashes
from tepal.errors import InputError
from tepal.findings import Finding
from tepal.io.read import stream_table
from tepal.mentions import option
from tepal.options import TABLE_KEYS, RunOptions, Study
from tepal.store.origin import Origin, Origins
from tepal.wording import counted, named

_OUTLIER_ACTIONS = {
    "keep": f"They were kept; {option('outliers', 'drop')} leaves them out of training.",
    "drop": "They were left out of training but still count in the scores; "
    f"{option('outliers', 'keep')} trains on them.",
    "drop-everywhere": "They were left out of training and of scoring, which flatters the scores, "
    f"since new rows will have outliers too; {option('outliers', 'drop')} avoids that.",
}


@dataclass(frozen=True)
class LoadedTable:
    """The table as one run reads it."""

    options: RunOptions
    dataset: Dataset
    test: Origin | None
    findings: tuple[Finding, ...]


def load(study: Study, origins: Origins, probe: Probe) -> list[LoadedTable]:
    return [
        _load(study, options, origins.table, test, probe)
        for options, test in zip(study.runs, origins.tests, strict=True)
    ]


def _load(
    study: Study, options: RunOptions, origin: Origin, test: Origin | None, probe: Probe
) -> LoadedTable:
    dataset = load_dataset(
        origin.source,
        **{name: getattr(study, name) for name in TABLE_KEYS},
        group=options.group,
        time=options.time,
        weight=None if options.weight == "balanced" else options.weight,
        folds=options.folds if isinstance(options.folds, str) else None,
        id=options.id,
        has_own_folds=isinstance(options.folds, list),
        probe=probe,
    )
    pyarrow.default_memory_pool().release_unused()  # the cells, which were several times the values
    findings = (
        *_hash_findings(study, dataset),
        *dataset.findings,
        *_outlier_findings(dataset, options),
        *(_test_findings(dataset, test, study.encoding) if test else ()),
    )
    return LoadedTable(options, dataset, test, findings)


def _hash_findings(study: Study, dataset: Dataset) -> Iterator[Finding]:
    if study.sha256 not in (None, dataset.sha256):
        message = (
            "The table has changed since this study was written: its hash differs. "
            "The run went on with the new table, so the results may differ too."
        )
        yield Finding("table_changed", message, serious=True)


def _outlier_findings(dataset: Dataset, options: RunOptions) -> Iterator[Finding]:
    if rows := int(dataset.outliers.any(1).sum()):
        flags = zip(dataset.schema.columns, np.max(dataset.outliers, 0), strict=True)
        columns = named([column.name for column, flagged in flags if flagged])
        yield Finding(
            "outliers",
            f"Outliers, beyond 1.5 IQR, are in {counted(rows, 'row')}: see {columns}. "
            + _OUTLIER_ACTIONS[options.outliers],
            serious=options.outliers == "drop-everywhere",
        )


def _test_findings(dataset: Dataset, test: Origin, encoding: str | None) -> Iterator[Finding]:
    """Its first part is read before training, so that a wrong file does not waste the run."""
    schema = dataset.schema
    try:
        first = next(stream_table(test.source, schema.expected_columns, encoding=encoding))
        encoded = Encoder(schema).encode(first)
        target_position(first, schema)
    except InputError as error:
        raise InputError(f"In the {option('test')} table: {error}") from error
    ours, theirs = (row_hashes(comparable(it.values, it.bags).T) for it in (dataset, encoded))
    counts = np.unique(ours, return_counts=True)[1]
    shared, natural = np.isin(theirs, ours).mean(), counts[counts > 1].sum() / len(ours)
    if shared > 1.5 * natural + 0.05:
        message = (
            f"{shared:.0%} of the test rows are also training rows, so the test score flatters. "
            f"Give {option('test')} rows that the model has not seen, or use {option('holdout')}."
        )
        yield Finding("test_overlap", message, serious=True)
