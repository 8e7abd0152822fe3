"""Score a model's answers against the classes that a table gives."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.errors import InputError
from tepal.judge.metrics import score_predictions
from tepal.table.cells import distinct
from tepal.table.encode import Encoder
from tepal.table.matching import LevelMatcher, target_position
from tepal.table.table import Table
from tepal.table.wording import counted, named, quoted
from tepal.table.words import clean

_UNKNOWN, _NO_CLASS = -1, -2


def evaluate_parts(
    parts: Iterable[tuple[Table, Floats, Ints]], encoder: Encoder, positive: str | None
) -> dict[str, Any]:
    """Each part is a table with the probabilities and the labels predicted for it."""
    schema = encoder.schema
    matcher = LevelMatcher(schema.classes)
    strangers: Counter[str] = Counter()
    pieces = []
    for table, probabilities, predicted in parts:
        texts, codes = distinct(table.columns[target_position(table, schema)])
        found = []
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            label = matcher.find(text)
            if label is None:
                label = _NO_CLASS if encoder.is_gap(text) else _UNKNOWN
            if label == _UNKNOWN:
                strangers[clean(text)] += count
            found.append(label)
        pieces.append((np.array(found, np.intp)[codes], predicted, probabilities))
    labels, predicted, probabilities = (np.concatenate(it) for it in zip(*pieces, strict=True))
    scored = labels != _NO_CLASS
    if not scored.any():
        raise InputError(
            f"No row has a class in {quoted(schema.target)}, so there is nothing to score. "
            "Fill it in, or use `tepal predict`."
        )
    warnings = []
    if blank := int((~scored).sum()):
        warnings.append(f"Left out {counted(blank, 'row')} with no class.")
    if strangers:
        warnings.append(
            f"The model does not know the class of {counted(strangers.total(), 'row')} "
            f"({named(strangers)}). Each counts as an error."
        )
    labels, predicted = labels[scored], predicted[scored]
    scores = score_predictions(
        labels,
        predicted,
        probabilities[scored],
        positive=None if positive is None else matcher.find(positive),
    )
    size = len(schema.classes)
    # An unknown class is label -1, which lands in the extra last row.
    counts = np.bincount(labels % (size + 1) * size + predicted, minlength=(size + 1) * size)
    return {
        **scores,
        "rows": len(labels),
        "classes": list(schema.classes),
        "confusion": counts.reshape(size + 1, size)[:size].tolist(),
        "unknown_classes": dict(strangers),
        "warnings": warnings,
    }
