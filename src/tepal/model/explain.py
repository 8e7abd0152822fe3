"""Which inputs move each row's answer, against typical rows of the classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.model.manifest import Manifest
from tepal.model.profile import ColumnProfile, profile_or_blank
from tepal.model.shapley import MOST_EXACT, shapley_values

MOST_RIVALS = 2
_MOST_PLAYERS = 128
_TRIAL_ROWS = 160  # for each row: about 1,000 rows of 20 inputs in three seconds
_BLOCK_CELLS = 2_000_000

Run = Callable[[Floats, BagsByInput], tuple[Floats, Ints]]


@dataclass(frozen=True)
class Explanation:
    """A row's `base` and `effects` add up to its probability of the class `towards`."""

    towards: Ints
    base: Floats
    effects: Floats  # row × input


def rivals_of(probabilities: Floats, labels: Ints) -> Ints:
    """Row × the likeliest other classes."""
    others = np.where(np.arange(probabilities.shape[1]) == labels[:, None], -1, probabilities)
    count = min(MOST_RIVALS, probabilities.shape[1] - 1)
    return np.argsort(-others, axis=1, kind="stable")[:, :count]


def _typical_values(column: ColumnProfile) -> list[float]:
    """For each class. One too small to have a summary borrows that of all rows."""
    return [(it or column["all"] or {}).get("typical", math.nan) for it in column["classes"]]


class Explainer:
    """With a positive class, effects are towards it, from typical rows of it and of the largest
    other classes, by their shares. Otherwise they are towards the answer, from its rivals' rows.
    No text or list is typical, so those start blank.
    """

    def __init__(self, manifest: Manifest, run: Run) -> None:
        schema, profile = manifest.schema, profile_or_blank(manifest.profile, manifest.schema)
        self._run, self._positive = run, manifest.positive_code
        self._typical = np.array([_typical_values(column) for column in profile["columns"]]).T
        self._spans = np.array([(it.high or 0) - (it.low or 0) or 1 for it in schema.columns])
        self._counts = np.array(profile["counts"] or [1] * len(schema.classes), float)

    def explain(
        self, values: Floats, bags: BagsByInput, probabilities: Floats, labels: Ints
    ) -> Explanation:
        if self._positive is None:
            towards, references = labels, rivals_of(probabilities, labels)
            weights = np.ones(references.shape[1])
        else:
            own = np.array([self._positive])
            classes = np.append(own, rivals_of(self._counts[None], own))
            towards, references = own.repeat(len(labels)), np.tile(classes, (len(labels), 1))
            weights = self._counts[classes] + 1e-9
        base, effects = np.zeros(len(values)), np.zeros(values.shape)
        players = min(values.shape[1], _MOST_PLAYERS)
        for weight, codes in zip(weights / weights.sum(), references.T, strict=True):
            pairs = max(1, round(weight * _TRIAL_ROWS / (2 * players)))
            trials = 2**players if players <= MOST_EXACT else 2 * pairs * (players + 1)
            step = max(1, _BLOCK_CELLS // (max(trials, 200) * values.shape[1]))
            for rows in (slice(at, at + step) for at in range(0, len(values), step)):
                starts = self._typical[codes[rows]]
                varied = self._varied(values[rows], starts, players)
                game = partial(self._worths, values[rows], starts, varied, towards[rows], bags)
                own_base, own_effects = shapley_values(game, players, pairs)
                base[rows] += weight * own_base
                effects[rows][np.arange(len(varied))[:, None], varied] += weight * own_effects
        return Explanation(towards, base, np.where(np.abs(effects) < 1e-7, 0, effects))

    def _varied(self, values: Floats, starts: Floats, players: int) -> Ints:
        """Row × player. On a wide table, the inputs that are far from the start and tell most."""
        if players == values.shape[1]:
            return np.tile(np.arange(players), (len(values), 1))
        with np.errstate(all="ignore"):
            distances = np.nan_to_num(np.abs(values - starts) / self._spans, nan=1)
            telling = np.nan_to_num(np.ptp(self._typical, axis=0) / self._spans, nan=1)
        return np.argsort(-distances * (telling + 0.01), axis=1, kind="stable")[:, :players]

    def _worths(
        self,
        values: Floats,
        starts: Floats,
        varied: Ints,
        towards: Ints,
        bags: BagsByInput,
        members: Bools,
    ) -> Floats:
        """Row × coalition. An input that equals its start changes nothing, so is not run again."""
        rows = np.arange(len(values))[:, None]
        is_same = (values == starts) | (np.isnan(values) & np.isnan(starts))
        is_reset = ~members & ~is_same[rows, varied][:, None]
        keys = np.packbits(is_reset, axis=2)
        numbers = np.arange(len(values), dtype=">u4").view(np.uint8).reshape(-1, 1, 4)
        keys = np.concatenate([np.broadcast_to(numbers, (*keys.shape[:2], 4)), keys], axis=2)
        flat = np.ascontiguousarray(keys).view(f"V{keys.shape[2]}").ravel()
        _, firsts, places = np.unique(flat, return_index=True, return_inverse=True)
        owners = firsts // keys.shape[1]
        mask = np.zeros((len(firsts), values.shape[1]), bool)
        mask[np.arange(len(firsts))[:, None], varied[owners]] = is_reset.reshape(len(flat), -1)[
            firsts
        ]
        probabilities, _ = self._run(np.where(mask, starts[owners], values[owners]), bags)
        worths: Floats = probabilities[np.arange(len(firsts)), towards[owners]]
        return worths[places].reshape(keys.shape[:2])
