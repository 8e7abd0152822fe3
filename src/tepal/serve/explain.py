"""Which inputs drive an answer, and whether its row is unlike those of training."""

import math
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.data.bags import BagsByInput
from tepal.io.frames import table_of
from tepal.model.predictor import Model
from tepal.model.profile import ClassDistances, ColumnProfile, Profile
from tepal.serve.rows import Row

_MOST_RIVALS = 2
_TRIAL_ROWS = 500  # few enough to keep up with a slider
_MOST_TRIAL_CELLS = 1_000_000


class Explainer:
    def __init__(self, model: Model, profile: Profile) -> None:
        self._model = model
        self._distances, self._reach = ClassDistances(profile["columns"]), profile["reach"]
        self._typical = np.array([_typical_values(column) for column in profile["columns"]]).T
        spans = [(it.high or 0) - (it.low or 0) for it in model.schema.columns]
        self._spans = np.array([span or 1 for span in spans])

    def explain(self, row: Row) -> dict[str, Any]:
        encoded = self._model.encoder.encode(table_of([row]))
        values, bags = encoded.values, encoded.bags
        (probabilities,), (label,) = self._model.run(values, bags)
        rivals = [at for at in np.argsort(-probabilities).tolist() if at != label][:_MOST_RIVALS]
        effects = np.mean(
            [self._effects(values[0], bags, label, rival) for rival in rivals], axis=0
        )
        schema = self._model.schema
        return {
            "unusual": bool(0 < self._reach < self._distances.remoteness(values)[0]),
            "rivals": [schema.classes[rival] for rival in rivals],
            "drivers": [
                {"input": schema.columns[at].name, "effect": float(effects[at])}
                for at in np.argsort(-np.abs(effects), kind="stable").tolist()
                if effects[at]
            ],
        }

    def _effects(self, values: Floats, bags: BagsByInput, label: int, rival: int) -> Floats:
        """Sampled Shapley values: turn the rival's typical row into ours, an input at a time in
        many orders, and credit each input with the rise in the label's probability.

        No text or list is typical, so those start blank.
        """
        start, width = self._typical[rival], len(values)
        budget = min(_TRIAL_ROWS, _MOST_TRIAL_CELLS // width) // _MOST_RIVALS
        with np.errstate(all="ignore"):
            differences = np.nan_to_num(np.abs(values - start) / self._spans, nan=1)
        differences[np.isnan(values)] = 0
        count = min(int(np.count_nonzero(differences)), budget // 2)
        varied = np.argsort(-differences, kind="stable")[:count]
        # A fixed seed keeps the bars still. Each order also runs backwards, which steadies them.
        draws = np.random.default_rng(0).random((max(1, budget // (count + 1) // 2), count))
        turns = np.vstack([draws, -draws]).argsort(axis=1).argsort(axis=1)  # order × input
        trials = np.tile(values, (len(turns), count + 1, 1))
        has_turned = turns[:, None, :] < np.arange(count + 1)[:, None]
        trials[:, :, varied] = np.where(has_turned, values[varied], start[varied])
        chances = self._model.run(trials.reshape(-1, width), bags)[0][:, label]
        rises = np.diff(chances.reshape(len(turns), count + 1), axis=1)
        effects = np.zeros(width)
        effects[varied] = np.take_along_axis(rises, turns, axis=1).mean(axis=0)
        return effects


def _typical_values(column: ColumnProfile) -> list[float]:
    """For each class. One too small to have a summary borrows that of all rows."""
    return [(it or column["all"] or {}).get("typical", math.nan) for it in column["classes"]]
