"""The one training loop: epochs, batches, validation and early stopping."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from math import ceil, prod
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import PreparedRows
from tepal.families.bins import Bins, fit_bins
from tepal.families.network import steps
from tepal.families.network.layers import Architecture, Weights, as_inputs
from tepal.families.settings import Settings
from tepal.model.graph import Graph
from tepal.record.internals import LayerSummary, NetworkSummary, ValidationScore

_STEPS_PER_CALL = 64
_MOST_MONITORED_ROWS = 5000
_MOST_KEPT, _LARGEST_KEPT = 40, 200_000  # networks; and cells or weights


def _logits(snapshots: Sequence[Weights], bins: Bins, x: Floats) -> list[Floats]:
    blocks = (as_inputs(bins.apply(block)) for block in np.array_split(x, 1 + len(x) // 2048))
    by_block = [[weights.logits(block) for weights in snapshots] for block in blocks]
    return [np.concatenate(own, dtype=float) for own in zip(*by_block, strict=True)]


@dataclass(frozen=True)
class Network:
    snapshots: list[Weights]  # one for each setting
    bins: Bins
    width: int  # with the bins
    lengths: list[int]  # of each snapshot's training, in epochs
    losses: list[float]
    validation: list[ValidationScore]

    def only(self, places: Sequence[int]) -> Network:
        """As if just those settings had been asked for."""
        snapshots = [self.snapshots[at] for at in places]
        lengths = [self.lengths[at] for at in places]
        losses = self.losses[: max(lengths)]
        return replace(self, snapshots=snapshots, lengths=lengths, losses=losses)

    def log_proba(self, x: Floats) -> list[Floats]:
        return _logits(self.snapshots, self.bins, x)

    def graph(self, graph: Graph, x: str) -> str:
        weights, x = self.snapshots[0], self.bins.graph(graph, x)
        return weights.architecture.graph(graph, weights.layers, weights.running, x)

    def internals(self, question: object = None, classes: object = None) -> NetworkSummary:
        weights = self.snapshots[0]
        layers = weights.architecture.summary(weights.layers, self.width)
        if len(self.bins.sources):
            layers.insert(0, LayerSummary("bins", [], [self.width], 0))
        return NetworkSummary(layers, self.losses, self.validation)


def _padded_size(size: int) -> int:
    return max(8, 1 << (size - 1).bit_length()) if size <= 64 else 64 * ceil(size / 64)


def _pad(array: Any, shape: Sequence[int]) -> Any:
    if array.shape == tuple(shape):
        return array
    padded = np.zeros(shape, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded


class _FoldTrainer:
    """One fold's rows, its own random stream, and its progress."""

    def __init__(
        self, architecture: Architecture, training: PreparedRows, group: Sequence[Settings]
    ):
        self.architecture, self.training, self.settings = architecture, training, group[0]
        self.random = np.random.default_rng(training.seed)
        self.bins = fit_bins(training.x, self.settings.get("bins", 0))
        self.width = training.x.shape[1] + len(self.bins.sources)
        self.initial = architecture.initial(self.width, training.classes, self.random)
        # The same rows as scikit-learn's `train_test_split` takes with this seed.
        order = np.random.RandomState(training.seed).permutation(len(training.y))
        share = self.settings["validation"] or (0.15 if self.settings["patience"] else 0)
        aside, self.rows = np.split(order, [min(ceil(share * len(order)), len(order) - 1)])
        self.monitored = (training.x[aside], training.y[aside]) if share else training.monitored
        per_epoch = ceil(len(self.rows) / self.settings["batch_size"])
        self.lengths = [max(each["epochs"], ceil(each["steps"] / per_epoch)) for each in group]
        every = self.settings["validate_every"] or ceil(max(self.lengths) / 30)
        every = 1 if self.settings["patience"] and not self.settings["validate_every"] else every
        self.checks = set(range(every, max(self.lengths) + 1, every) if self.monitored else ())
        if self.checks and self.settings["validate_every"] and not self.settings["patience"]:
            self.checks.add(1)  # so that a log shows where it starts
        self.pauses = sorted(self.checks | set(self.lengths))
        self.losses: list[float] = []
        self.validation: list[ValidationScore] = []
        self.snapshots: dict[int, Weights] = {}
        self.best: tuple[float, int, Weights] | None = None

    def start(self, width: int, classes: int) -> tuple[steps.Constants, steps.State]:
        """Padded to this width and number of classes."""
        shapes = self.architecture.weight_shapes(width, classes)
        layers = [
            {name: _pad(value, shape[-value.ndim :]) for name, value in layer.items()}
            for layer, shape in zip(self.initial, shapes, strict=True)
        ]
        moments = [(each["shift"], each["gain"]) for each in layers if "gain" in each]
        self.packings = steps.Packing.of(layers), steps.Packing.of(moments)
        constants = steps.Constants(
            real_columns=np.arange(width) < self.width,
            real_classes=np.arange(classes) < self.training.classes,
            noise=self._noise(),
            learning_rate=np.float32(self.settings["learning_rate"]),
            weight_decay=steps.decays(layers, self.settings["weight_decay"]),
        )
        return constants, steps.start(layers, moments)

    def order(self) -> Any:
        """Step × row indices up to the next pause, with -1 to fill each epoch's last batch."""
        size = self.settings["batch_size"]
        epochs = self.pauses[0] - len(self.losses) if self.pauses else 0
        order = np.full((epochs, size * ceil(len(self.rows) / size)), -1, np.int32)
        for epoch in order:
            epoch[: len(self.rows)] = self.random.permutation(self.rows)
        return order.reshape(-1, size)

    def _noise(self) -> Any:
        if not (rate := self.architecture.dropout):
            return np.zeros(0, np.float32)
        size = self.settings["batch_size"] * sum(self.architecture.layers) + steps.NOISE_PLACES
        return (self.random.random(size, np.float32) >= rate) / np.float32(1 - rate)

    def batches(self, order: Any, first: int, width: int) -> steps.Batches:
        order = order[first : first + _STEPS_PER_CALL]
        training, shape = self.training, (_STEPS_PER_CALL, order.shape[1])
        x = as_inputs(self.bins.apply(training.x[order].astype(np.float32)))
        y = training.y[order].astype(np.int32)
        real = order >= 0
        weights = (training.weights[order] * real / real.sum(1, keepdims=True)).astype(np.float32)
        padded = _pad(x, (*shape, width)), _pad(y, shape), _pad(weights, shape)
        return steps.Batches(*padded, np.int32(len(order)))

    def pause(self, losses: Floats, packed: Sequence[Floats]) -> None:
        """`losses` are summed over each step's rows."""
        epoch = self.pauses.pop(0)
        layers, moments = (p.unpack(np, v) for p, v in zip(self.packings, packed, strict=True))
        by_epoch = losses.reshape(epoch - len(self.losses), -1).sum(1) / len(self.rows)
        if not np.isfinite(by_epoch).all():
            raise FloatingPointError("its loss stopped being finite; lower its learning_rate")
        self.losses += by_epoch.tolist()
        real = [
            {name: layer[name][tuple(map(slice, value.shape))] for name, value in first.items()}
            for layer, first in zip(layers, self.initial, strict=True)
        ]
        weights = Weights(self.architecture, real, moments)
        if epoch in self.checks:
            self._validate(epoch, weights)
        for length in self.lengths:
            if length == epoch or (length > epoch and not self.pauses):
                self.snapshots[length] = self.best[2] if self.best else weights

    def _validate(self, epoch: int, weights: Weights) -> None:
        assert self.monitored
        x, y = self.monitored[0][:_MOST_MONITORED_ROWS], self.monitored[1][:_MOST_MONITORED_ROWS]
        (logits,) = _logits([weights], self.bins, x)
        loss = float((np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(y)), y]).mean())
        accuracy = float((logits.argmax(1) == y).mean())
        self.validation.append(ValidationScore(epoch, loss, accuracy))
        if patience := self.settings["patience"]:
            if not self.best or loss < self.best[0]:
                self.best = (loss, epoch, weights)
            elif epoch - self.best[1] >= patience:
                self.pauses = []

    def result(self) -> Network:
        snapshots = [self.snapshots[length] for length in self.lengths]
        return Network(snapshots, self.bins, self.width, self.lengths, self.losses, self.validation)


def train_together(
    architecture: Architecture, trainings: Sequence[PreparedRows], group: Sequence[Settings]
) -> list[Network]:
    """Train one network for each fold, all in step. No fold can affect another."""
    import jax

    def stacked(items: Sequence[Any]) -> Any:
        return jax.tree.map(lambda *each: np.stack(each), *items)

    folds = [_FoldTrainer(architecture, training, group) for training in trainings]
    width = _padded_size(max(fold.width for fold in folds))
    classes = _padded_size(max(training.classes for training in trainings))
    constants, state = stacked([fold.start(width, classes) for fold in folds])
    constants, run = jax.device_put(constants), None
    while any(fold.pauses for fold in folds):
        orders, losses = [fold.order() for fold in folds], []
        for first in range(0, max(map(len, orders)), _STEPS_PER_CALL):
            pairs = zip(folds, orders, strict=True)
            batches = stacked([fold.batches(order, first, width) for fold, order in pairs])
            run = run or steps.compiled(
                architecture, folds[0].packings[0], constants, state, batches
            )
            state, loss = run(constants, state, batches)
            losses.append(np.asarray(loss))
        now = state.averaged if group[0]["average"] else (state.layers, state.moments)
        packed = jax.device_get(now)
        for lane, (fold, order) in enumerate(zip(folds, orders, strict=True)):
            if fold.pauses:
                means = np.hstack([loss[lane] for loss in losses])[: len(order)]
                fold.pause(means * (order >= 0).sum(1), [vector[lane] for vector in packed])
    return [fold.result() for fold in folds]


_recent: deque[tuple[bytes, Sequence[Settings], Network]] = deque(maxlen=_MOST_KEPT)


def _train_or_recall(
    architecture: Architecture, training: PreparedRows, group: Sequence[Settings]
) -> Network:
    """Diagnostics ask again for the folds' networks, so the latest small ones are kept."""
    shapes = architecture.weight_shapes(training.x.shape[1], training.classes)
    size = max(training.x.size, len(group) * sum(map(prod, shapes)))
    if training.monitored or size > _LARGEST_KEPT:
        return train_together(architecture, [training], group)[0]
    arrays = (each.tobytes() for each in (training.x, training.y, training.weights))
    key = sha256(b"".join([*arrays, repr((architecture, training.seed)).encode()])).digest()
    for known, settings, network in _recent.copy():
        if known == key and all(each in settings for each in group):
            return network.only([settings.index(each) for each in group])
    (network,) = train_together(architecture, [training], group)
    if not network.validation:  # whose epochs depend on the longest setting
        _recent.append((key, group, network))
    return network


def train(
    architecture: Architecture, trainings: Sequence[PreparedRows], group: Sequence[Settings]
) -> Iterable[Network]:
    """On a CPU the folds go in turn: `vmap` saves less there than its own compilation costs."""
    if trainings and steps.on_accelerator():
        return train_together(architecture, trainings, group)
    return (_train_or_recall(architecture, training, group) for training in trainings)
