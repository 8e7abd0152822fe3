"""The settings and defaults that every network family has."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from math import prod

from tepal.errors import InputError
from tepal.families.base import Family, Fitted, PreparedRows, Shape
from tepal.families.network.layers import Architecture
from tepal.families.settings import Setting, Settings, choice, number, sizes, whole
from tepal.startup import NETWORKS, load

_MOST_PARAMETERS = 20_000_000

_TRAINING = {
    "activation": choice("relu", "silu", "tanh"),
    "epochs": whole(100, 1, 20_000),
    "steps": whole(0, 0, 10**6),
    "batch_size": whole(32, 1, 4096),
    "learning_rate": number(0.001, 1e-9, 1e30),
    "weight_decay": number(0.0, 0, 100),
    "average": choice(False, True),
    "validation": number(0.0, 0, 0.5),
    "validate_every": whole(0, 0, 20_000),
    "patience": whole(0, 0, 20_000),
    "output_relu": choice(False, True),
}
_HOW_IT_TRAINS = (
    " It trains with Adam (`learning_rate`, `batch_size`, `weight_decay`) for `epochs` passes over "
    "the rows, or more if that is fewer than `steps` batches. `average` keeps the mean of the late "
    "weights. `validation` sets a share of the training rows aside, and `patience` stops after "
    "that many epochs without a gain on them."
)


def layer_sizes(*default: int) -> Setting:
    return sizes(list(default), most=20, largest=4096)


def architecture_of(settings: Settings) -> Architecture:
    chosen = {
        each.name: settings[each.name] for each in fields(Architecture) if each.name in settings
    }
    chosen["layers"] = tuple(settings["layers"])
    return Architecture(**chosen)


def schedule(shape: Shape, steps: int) -> list[Settings]:
    """Three lengths of one run, the longest of about `steps` batches on a small table."""
    batch = 32 if shape.rows < 1000 else 128 if shape.rows < 20_000 else 256
    batch *= 1 + (shape.rows >= 50_000)
    steps = round(steps * shape.by_effort(0.5, 1, 2))
    epochs = round(shape.by_effort(16, 48, 96) * min(1, 10_000 / shape.rows) ** 0.5)
    return [
        {
            "batch_size": batch,
            "average": True,
            "epochs": max(1, epochs // part),
            "steps": steps // part,
        }
        for part in (9, 3, 1)
    ]


def leaves_bins_to_dropout(shape: Shape) -> bool:
    """A stack gains from one network with bins and one without. On few rows, bins need dropout."""
    return shape.is_brief and shape.rows < 2000


def _check_size(settings: Settings, shape: Shape) -> None:
    shapes = architecture_of(settings).weight_shapes(shape.width, shape.classes)
    if (count := sum(map(prod, shapes))) > _MOST_PARAMETERS:
        raise InputError(
            f"It has {count:,} weights, and the limit is {_MOST_PARAMETERS:,}. "
            "Give it smaller `layers`."
        )


def _fit(trainings: Sequence[PreparedRows], group: Sequence[Settings]) -> Iterable[Fitted]:
    load(NETWORKS)
    from tepal.families.network.training import train

    return train(architecture_of(group[0]), trainings, group)


def network_family(
    name: str,
    title: str,
    description: str,
    settings: Mapping[str, Setting],
    grid: Callable[[Shape], list[Settings]],
    too_large: Callable[[Shape], str | None],
    *,
    needs_many_rows: bool = False,
    first_in_a_hurry: bool = False,
    tries_curve_forms: bool = False,
) -> Family:
    def left_out(shape: Shape) -> str | None:
        quick = shape.effort == "quick"
        return "slow to start, so quick effort leaves it out" if quick else too_large(shape)

    return Family(
        name=name,
        title=title,
        description=description + _HOW_IT_TRAINS,
        settings={**settings, **_TRAINING},
        shared=("epochs", "steps"),
        grid=grid,
        fit=_fit,
        left_out=left_out,
        cost=3,
        check=_check_size,
        library=NETWORKS,
        needs_many_rows=needs_many_rows,
        first_in_a_hurry=first_in_a_hurry,
        tries_curve_forms=tries_curve_forms,
        has_internals=True,
        work=lambda each, rows: max(each["epochs"] * rows, each["steps"] * each["batch_size"]),
    )
