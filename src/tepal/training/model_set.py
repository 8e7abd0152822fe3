"""Check a run's models and settings, and turn them into the set of models to compare."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import prod

from tepal.errors import InputError, unknown
from tepal.families import ALL_FAMILIES, BASELINE, ENSEMBLES, FAMILIES
from tepal.families.base import Family, Shape, combinations
from tepal.families.settings import Settings
from tepal.mentions import option
from tepal.options import ModelOptions, RunOptions, given
from tepal.preprocessing.curve import CURVE_FORMS
from tepal.reasons import Reason, Unsuited
from tepal.search.candidates import ModelConfig
from tepal.selection.tuning import EnsembleConfig

MOST_CANDIDATES = 2000


@dataclass(frozen=True)
class ModelSet:
    singles: list[ModelConfig]  # the baseline first
    ensembles: list[EnsembleConfig]
    skipped: dict[str, Reason]

    @property
    def rivals_only(self) -> set[str]:
        return {each.name for each in self.singles if each.is_rival_only}

    def family_of(self, name: str) -> str:
        singles = {each.name: each.family for each in self.singles}
        return (singles | {each.name: each.kind for each in self.ensembles})[name]

    def ensembles_among(self, able: Collection[str]) -> list[EnsembleConfig]:
        """Those that still have two members, with the others taken out."""
        cut = [
            replace(each, members=tuple(name for name in each.members if name in able))
            for each in self.ensembles
        ]
        return [each for each in cut if len(each.members) > 1]

    def needed_for(self, pick: str | None) -> list[str]:
        """The models without which `pick` could not be saved."""
        costs = {each.name: ALL_FAMILIES[each.family].cost for each in self.singles[1:]}
        for ensemble in (each for each in self.ensembles if each.name == pick):
            return sorted(ensemble.members, key=costs.__getitem__)[:2]
        return [name for name in costs if name == pick]


def _given_grid(model: ModelOptions) -> list[Settings]:
    grids = model.grid if isinstance(model.grid, list) else [model.grid or {}]
    size = sum(prod(map(len, grid.values())) for grid in grids)
    if not 0 < size <= MOST_CANDIDATES:
        raise InputError(
            f"The `grid` of model '{model.label}' has {size:,} combinations. "
            f"It must have from 1 to {MOST_CANDIDATES:,}."
        )
    return [(model.settings or {}) | each for grid in grids for each in combinations(**grid)]


def _is_rival_only(family: Family, grid: list[Settings], run: RunOptions, named: bool) -> bool:
    stores_rows = any(family.stores_rows(family.complete(settings)) for settings in grid)
    return stores_rows and not (named or run.store_rows)


def _usual_grid(family: Family, run: RunOptions, shape: Shape, named: bool) -> list[Settings]:
    """A model that cannot be saved needs only enough settings to show where it stands."""
    grid = family.grid(replace(shape, is_one_of_many=not named))
    if shape.effort == "normal" and _is_rival_only(family, grid, run, named):
        return family.grid(replace(shape, effort="quick"))
    forms = CURVE_FORMS if shape.has_curve and family.tries_curve_forms else ()
    return grid + [each | {"curve": form} for form in forms for each in grid]


def _config(model: ModelOptions, run: RunOptions, shape: Shape, named: bool) -> ModelConfig:
    family = ALL_FAMILIES[model.family]
    has_grid = model.settings is not None or model.grid is not None
    grid = _given_grid(model) if has_grid else _usual_grid(family, run, shape, named)
    if (scale := run.scale if model.scale is None else model.scale) is not None:
        grid = [{"scale": scale} | each if has_grid else each | {"scale": scale} for each in grid]
    if family.network and run.validation:
        grid = [{"validation": run.validation} | each for each in grid]
    grid = list({repr(sorted(each.items())): each for each in grid}.values())
    try:
        for settings in () if family.is_users_own else grid:
            family.validate(settings, shape)
    except InputError as error:
        raise InputError(f"In model '{model.label}': {error}") from None
    is_rival_only = _is_rival_only(family, grid, run, named)
    return ModelConfig(model.label, family.name, grid, named, has_grid, is_rival_only)


def _ensemble(model: ModelOptions, names: list[str]) -> EnsembleConfig:
    for member in model.members or ():
        if member not in names:
            raise InputError(f"In model '{model.label}': {unknown('member', member, names)}")
    members = tuple(dict.fromkeys(names if model.members is None else model.members))
    if len(members) < 2:
        raise InputError(f"'{model.label}' combines models, so it needs at least two. Name more.")
    return EnsembleConfig(model.label, model.family, members, model.hard, model.members is not None)


def _check_keys(model: ModelOptions) -> None:
    own_estimator = hasattr((model.settings or {}).get("estimator"), "fit")
    if model.family not in FAMILIES | ENSEMBLES and not own_estimator:
        raise unknown("family", model.family, [*FAMILIES, *ENSEMBLES])
    allowed = {"voting": {"members", "hard"}, "stacking": {"members"}, "blend": {"members"}}
    keys = {"name", "family"} | allowed.get(model.family, {"scale", "settings", "grid"})
    for key in sorted(given(model).keys() - keys):
        raise InputError(f"In model '{model.label}': {unknown('key', key, sorted(keys))}")


def model_set_of(run: RunOptions, shape: Shape) -> ModelSet:
    labels = [BASELINE, "simplest"]
    for model in run.models:
        _check_keys(model)
        if model.label in labels:
            raise InputError(f"The name '{model.label}' is taken. Give the model another `name`.")
        labels.append(model.label)
    named = [model for model in run.models if model.family not in ENSEMBLES]
    combined = [model for model in run.models if model.family in ENSEMBLES]
    singles = [_config(model, run, shape, named=True) for model in named]
    skipped: dict[str, Reason] = {}
    wanted = {run.pick, *(member for model in combined for member in model.members or ())}
    for name, family in () if named else FAMILIES.items():
        if not family.applies(shape) and name not in wanted:
            continue
        if name != run.pick and (reason := family.left_out(shape)):
            skipped[name] = Unsuited(reason)
        else:
            singles.append(_config(ModelOptions(family=name), run, shape, name in wanted))
    if (total := sum(len(each.grid) for each in singles)) > MOST_CANDIDATES:
        raise InputError(
            f"The grids have {total:,} combinations in all, and the limit is "
            f"{MOST_CANDIDATES:,}. Make them smaller."
        )
    names = [model.name for model in singles]
    usual = not run.models if run.ensembles is None else run.ensembles
    if usual and not combined and len(names) > 1:
        combined = [ModelOptions(family=kind) for kind in ENSEMBLES if kind not in names]
    saveable = [model.name for model in singles if not model.is_rival_only]
    ensembles = [_ensemble(model, saveable) for model in combined]
    picks = [*names, *(each.name for each in ensembles), BASELINE, "simplest"]
    if run.pick and run.pick not in picks:
        raise unknown(option("pick"), run.pick, picks)
    return ModelSet([ModelConfig(BASELINE, BASELINE, [{}]), *singles], ensembles, skipped)
