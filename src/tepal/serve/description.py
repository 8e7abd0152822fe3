"""What the server tells of its model: facts and class summaries, never training rows."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from tepal.decision.wording import in_words
from tepal.model.predictor import Model
from tepal.model.profile import profile_or_blank
from tepal.model.sets import usual_cuts
from tepal.serve.iris import flower_of
from tepal.serve.limits import Limits

_FACTS = ("winner", "metric", "positive", "expected", "expected_for", "guessing", "rows")
_COLUMN_FACTS = ("name", "kind", "levels", "low", "high", "unit", "limits")


def describe(model: Model, limits: Limits, pictured: Collection[int]) -> dict[str, Any]:
    schema, profile = model.schema, profile_or_blank(model.manifest.profile, model.schema)
    manifest, point = model.manifest.to_json(), model.manifest.decision
    cuts = usual_cuts(model.manifest.class_scores or [])
    return {
        "target": schema.target,
        "classes": schema.classes,
        "counts": profile["counts"],
        "features": [column.name for column in schema.columns],
        **{fact: manifest[fact] for fact in _FACTS},
        "decision": point and point.to_json() | {"sentences": in_words(point, schema.classes)},
        "warnings": model.manifest.warnings or [],
        "coverage": cuts and cuts.coverage,
        "inputs": [
            {fact: getattr(column, fact) for fact in _COLUMN_FACTS} | dict(summaries)
            for column, summaries in zip(schema.columns, profile["columns"], strict=True)
        ],
        "flower": flower_of(schema),
        "pictures": [
            f"pictures/{at}" if at in pictured else None for at in range(len(schema.classes))
        ],
        "limits": asdict(limits),
    }
