"""Which inputs drive an answer, and whether its row is unlike those of training."""

from typing import Any

import numpy as np

from tepal.model.explain import rivals_of
from tepal.model.predictor import Model
from tepal.model.profile import ClassDistances, profile_or_blank
from tepal.model.scored import Scored


class Drivers:
    def __init__(self, model: Model) -> None:
        profile = profile_or_blank(model.manifest.profile, model.schema)
        self._model = model
        self._distances, self._reach = ClassDistances(profile["columns"]), profile["reach"]

    def of(self, row: Scored) -> dict[str, Any]:
        schema, found = self._model.schema, self._model.explanation(row)
        (effects,), (rivals,) = found.effects, rivals_of(row.probabilities, row.labels)
        return {
            "unusual": bool(0 < self._reach < self._distances.remoteness(row.encoded.values)[0]),
            "rivals": [schema.classes[rival] for rival in rivals],
            "towards": schema.classes[found.towards[0]],
            "base": float(found.base[0]),
            "drivers": [
                {"input": schema.columns[at].name, "effect": float(effects[at])}
                for at in np.argsort(-np.abs(effects), kind="stable").tolist()
                if effects[at]
            ],
        }
