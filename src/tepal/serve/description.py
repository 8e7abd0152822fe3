"""What the server tells of its model: facts and class summaries, never training rows."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from tepal.model.predictor import Model
from tepal.model.profile import ColumnProfile, Profile
from tepal.serve.iris import flower_of
from tepal.serve.limits import Limits

_FACTS = ("winner", "metric", "positive", "expected", "expected_for", "guessing", "rows")
_COLUMN_FACTS = ("name", "kind", "levels", "low", "high", "unit", "limits")


def saved_profile(model: Model) -> Profile:
    """A model saved without one gets a profile with no summaries."""
    schema = model.schema
    blank: ColumnProfile = {"decimals": 3, "all": None, "classes": [None] * len(schema.classes)}
    empty: Profile = {"counts": None, "columns": [blank] * len(schema.columns), "reach": 0}
    return model.manifest.profile or empty


def describe(model: Model, limits: Limits, pictured: Collection[int]) -> dict[str, Any]:
    schema, profile = model.schema, saved_profile(model)
    manifest = model.manifest.to_json()
    return {
        "target": schema.target,
        "classes": schema.classes,
        "counts": profile["counts"],
        "features": [column.name for column in schema.columns],
        **{fact: manifest[fact] for fact in _FACTS},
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
