"""The compiled part of training: a run of Adam steps on ready-made batches, for many folds at once.

Shapes depend on neither the number of rows nor the exact number of columns and classes, so one
compilation serves every fold and, through the cache on disk, most later tables.
"""

import os
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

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

_ADAM = optax.scale_by_adam()
_NORM_MOMENTUM = 0.9


class State(NamedTuple):
    layers: list[Layer]
    moments: Moments
    averaged: tuple[list[Layer], Moments]
    adam: Any


class Constants(NamedTuple):
    real_columns: Any
    real_classes: Any
    key: Any
    learning_rate: Any
    weight_decay: Any


class Batches(NamedTuple):
    """Step × row. Rows that only fill a batch have weight 0, and steps past `count` never run."""

    x: Any
    y: Any
    weights: Any
    count: Any


def on_accelerator() -> bool:
    return bool(jax.default_backend() != "cpu")


def start(layers: list[Layer], moments: Moments) -> State:
    import numpy as np

    # Built in NumPy, since JAX would compile a program to make each array of zeros.
    zeros = jax.tree.map(np.zeros_like, layers)
    adam = optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros)
    return State(layers, moments, (layers, moments), adam)


@dataclass
class _Learning:
    dropout: float
    real_rows: Any
    constants: Constants
    key: Any
    seen: Moments = field(default_factory=list)

    def moments(self, index: int, x: Any) -> tuple[Any, Any]:
        share = self.real_rows / self.real_rows.sum()
        mean = share @ x
        self.seen.append((mean, share @ (x - mean) ** 2))
        return self.seen[-1]

    def drop(self, index: int, x: Any) -> Any:
        if not self.dropout:
            return x
        keep = jax.random.bernoulli(jax.random.fold_in(self.key, index), 1 - self.dropout, x.shape)
        return jnp.where(keep, x / (1 - self.dropout), 0)

    def real_columns(self, x: Any) -> Any:
        return x * self.constants.real_columns[:, None]


def _step(
    architecture: Architecture, constants: Constants, state: State, x: Any, y: Any, weights: Any
) -> tuple[State, Any]:
    real_rows = (weights > 0).astype(x.dtype)

    def loss(layers: list[Layer]) -> tuple[Any, Moments]:
        key = jax.random.fold_in(constants.key, state.adam.count) if architecture.dropout else None
        mode = _Learning(architecture.dropout, real_rows, constants, key)
        logits = jnp.where(constants.real_classes, architecture.forward(jnp, layers, x, mode), -1e9)
        losses = optax.softmax_cross_entropy(logits, jax.nn.one_hot(y, logits.shape[1]))
        return weights @ losses / real_rows.sum(), mode.seen

    (value, seen), gradients = jax.value_and_grad(loss, has_aux=True)(state.layers)
    directions, adam = _ADAM.update(gradients, state.adam)
    layers = jax.tree.map(
        lambda now, way: (
            now - constants.learning_rate * (way + constants.weight_decay * (now.ndim > 1) * now)
        ),
        state.layers,
        directions,
    )
    moments = optax.incremental_update(seen, state.moments, 1 - _NORM_MOMENTUM)
    # This average spans roughly the last sixth of the steps, however many there have been.
    averaged = optax.incremental_update((layers, moments), state.averaged, 6 / (adam.count + 5))
    return State(layers, moments, averaged, adam), value * real_rows.sum()


def _run(
    architecture: Architecture, constants: Constants, state: State, batches: Batches
) -> tuple[State, Any]:
    def advance(index: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
        batch = (batches.x[index], batches.y[index], batches.weights[index])
        state, loss = _step(architecture, constants, carried[0], *batch)
        return state, carried[1].at[index].set(loss)

    result: tuple[State, Any] = jax.lax.fori_loop(
        0, batches.count, advance, (state, jnp.zeros(len(batches.y)))
    )
    return result


@partial(jax.jit, static_argnums=0)
def run_steps(
    architecture: Architecture, constants: Constants, state: State, batches: Batches
) -> tuple[State, Any]:
    """Every argument has the folds as its first axis. Also gives each step's summed loss."""
    run = partial(_run, architecture)
    if len(batches.count) > 1:
        return jax.vmap(run)(constants, state, batches)
    # Under `vmap` every step copies the whole state, in case some fold has finished.
    alone = run(*jax.tree.map(lambda each: each[0], (constants, state, batches)))
    result: tuple[State, Any] = jax.tree.map(lambda each: each[None], alone)
    return result
