"""The compiled part of training: a run of Adam steps on ready-made batches, for many folds at once.

Shapes depend on neither the number of rows nor the exact number of columns and classes, so one
compilation serves every fold and, through the cache on disk, most later tables. On a small table
compiling outlasts training, and it costs about the same for every array that a step makes. So the
optimiser sees all parameters as one vector, and dropout reads noise drawn beforehand.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

# Only workers import this file, and each has one core. XLA reads these as it loads.
os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(user_cache_path("tepal") / "networks"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")

import jax
import jax.numpy as jnp
import optax

from tepal.families.network.layers import Architecture, Layer, Moments
from tepal.startup import off_the_clock

NOISE_PLACES = 65_521  # where a step may start to read the noise; a prime, so all are visited

_NOISE_STRIDE = 1009
_ADAM = optax.scale_by_adam()
_NORM_MOMENTUM = 0.9
_SMALL_STEP = 1_000_000  # parameters × rows
# A small network spends longer compiling than training.
_HASTY: dict[str, Any] = {"xla_cpu_opt_preset": "CPU_OPT_PRESET_FAST_COMPILE"}


@dataclass(frozen=True)
class Packing:
    """Where the arrays of some layers, or of their moments, lie in one vector."""

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, tree: Any) -> Packing:
        arrays, structure = jax.tree.flatten(tree)
        return cls(structure, tuple(array.shape for array in arrays))

    def unpack(self, xp: Any, vector: Any) -> Any:
        parts = xp.split(vector, np.cumsum([prod(shape) for shape in self.shapes], dtype=int))
        arrays = (part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=False))
        return jax.tree.unflatten(self.structure, arrays)


def _pack(xp: Any, tree: Any) -> Any:
    return xp.concatenate([np.zeros(0, np.float32), *map(xp.ravel, jax.tree.leaves(tree))])


class State(NamedTuple):
    """Packed vectors."""

    layers: Any
    moments: Any
    averaged: tuple[Any, Any]
    adam: Any


class Constants(NamedTuple):
    real_columns: Any
    real_classes: Any
    noise: Any  # what dropout multiplies units by
    learning_rate: Any
    weight_decay: Any  # for each parameter


class Batches(NamedTuple):
    """Step × row. Rows that only fill a batch have weight 0, and steps past `count` never run."""

    x: Any
    y: Any
    weights: Any  # divided by the step's number of rows
    count: Any


# Runs the batches' steps, and also gives each one's mean loss. Arrays have the folds as first axis.
Program = Callable[[Constants, State, Batches], tuple[State, Any]]


def on_accelerator() -> bool:
    return bool(jax.default_backend() != "cpu")


def start(layers: list[Layer], moments: Moments) -> State:
    # Built in NumPy, since JAX would compile a program to make each array of zeros.
    packed = _pack(np, layers), _pack(np, moments)
    zeros = np.zeros_like(packed[0])
    return State(*packed, packed, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros))


def decays(layers: list[Layer], rate: float) -> Any:
    """Only weight matrices decay."""
    return _pack(np, jax.tree.map(lambda each: np.full_like(each, rate * (each.ndim > 1)), layers))


@dataclass
class _Learning:
    real_rows: Any
    constants: Constants
    offset: Any  # into the noise
    seen: Moments = field(default_factory=list)

    def moments(self, index: int, x: Any) -> tuple[Any, Any]:
        share = self.real_rows / self.real_rows.sum()
        mean = share @ x
        self.seen.append((mean, share @ (x - mean) ** 2))
        return self.seen[-1]

    def drop(self, x: Any) -> Any:
        if not self.constants.noise.size:
            return x
        factors = jax.lax.dynamic_slice(self.constants.noise, [self.offset], [x.size])
        self.offset += x.size
        return x * factors.reshape(x.shape)

    def real_columns(self, x: Any) -> Any:
        return x * self.constants.real_columns[:, None]


def _step(
    architecture: Architecture,
    packing: Packing,
    constants: Constants,
    batches: Batches,
    index: Any,
    state: State,
) -> tuple[State, Any]:
    x, y, weights = batches.x[index], batches.y[index], batches.weights[index]

    def loss(packed: Any) -> tuple[Any, Moments]:
        real_rows = (weights > 0).astype(x.dtype)
        offset = state.adam.count % NOISE_PLACES * _NOISE_STRIDE % NOISE_PLACES
        mode = _Learning(real_rows, constants, offset)
        logits = architecture.forward(jnp, packing.unpack(jnp, packed), x, mode)
        logits = jnp.where(constants.real_classes, logits, -1e9)
        losses = optax.softmax_cross_entropy(logits, jax.nn.one_hot(y, logits.shape[1]))
        return weights @ losses, mode.seen

    (value, seen), gradients = jax.value_and_grad(loss, has_aux=True)(state.layers)
    directions, adam = _ADAM.update(gradients, state.adam)
    directions += constants.weight_decay * state.layers
    layers = state.layers - constants.learning_rate * directions
    moments = optax.incremental_update(_pack(jnp, seen), state.moments, 1 - _NORM_MOMENTUM)
    # This average spans roughly the last sixth of the steps, however many there have been.
    averaged = optax.incremental_update((layers, moments), state.averaged, 6 / (adam.count + 5))
    return State(layers, moments, averaged, adam), value


def _program(architecture: Architecture, packing: Packing) -> Program:
    def one_fold(constants: Constants, state: State, batches: Batches) -> tuple[State, Any]:
        def advance(index: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
            state, loss = _step(architecture, packing, constants, batches, index, carried[0])
            return state, carried[1].at[index].set(loss)

        result: tuple[State, Any] = jax.lax.fori_loop(
            0, batches.count, advance, (state, jnp.zeros(len(batches.y)))
        )
        return result

    def all_folds(constants: Constants, state: State, batches: Batches) -> tuple[State, Any]:
        if len(batches.count) > 1:
            return jax.vmap(one_fold)(constants, state, batches)
        # Under `vmap` every step copies the whole state, in case some fold has finished.
        alone = one_fold(*jax.tree.map(lambda each: each[0], (constants, state, batches)))
        result: tuple[State, Any] = jax.tree.map(lambda each: each[None], alone)
        return result

    return all_folds


@cache
def _compile(architecture: Architecture, packing: Packing, structure: Any, kinds: Any) -> Program:
    constants, state, batches = jax.tree.unflatten(structure, kinds)
    small = state.layers.shape[1] * batches.y.shape[2] < _SMALL_STEP
    hasty = small and not on_accelerator()
    with off_the_clock():
        lowered = jax.jit(_program(architecture, packing)).lower(constants, state, batches)
        return lowered.compile(_HASTY if hasty else None)


def compiled(architecture: Architecture, packing: Packing, *arguments: Any) -> Program:
    """The program for arguments of these shapes."""
    arrays, structure = jax.tree.flatten(arguments)
    kinds = tuple(jax.ShapeDtypeStruct(array.shape, array.dtype) for array in arrays)  # type: ignore[no-untyped-call]
    return _compile(architecture, packing, structure, kinds)
