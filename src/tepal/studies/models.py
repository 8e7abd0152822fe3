"""Check a run's models and settings, and turn them into contenders and ensembles."""

from dataclasses import dataclass
from math import prod

from tepal.errors import InputError, unknown
from tepal.families import ALL_FAMILIES, ENSEMBLES, FAMILIES
from tepal.families.base import SCALE, Family, Shape, combinations
from tepal.families.network.family import MOST_PARAMETERS, architecture_of
from tepal.families.settings import Settings
from tepal.judge.choice import Ensemble
from tepal.search.contest import Contender
from tepal.studies.spec import ModelSpec, RunSpec

MOST_CANDIDATES = 2000


@dataclass(frozen=True)
class Field:
    contenders: list[Contender]  # the baseline first
    ensembles: list[Ensemble]
    skipped: dict[str, str]

    def needed_for(self, pick: str | None) -> list[str]:
        """The models without which `pick` could not be saved."""
        costs = {each.name: ALL_FAMILIES[each.family].cost for each in self.contenders[1:]}
        for ensemble in (each for each in self.ensembles if each.name == pick):
            return sorted(ensemble.members, key=costs.__getitem__)[:2]
        return [name for name in costs if name == pick]


def _check_settings(family: Family, settings: Settings, model: str, shape: Shape) -> None:
    known = {"scale": SCALE, **family.settings}
    for name, value in settings.items():
        if name not in known:
            raise InputError(f"In model '{model}': {unknown('setting', name, known)}")
        if not known[name].accepts(value):
            raise InputError(
                f"In model '{model}', `{name}` cannot be {value!r}. "
                f"It must be {known[name].wanted}."
            )
    settings = family.complete(settings)
    if family.name == "bagging":
        bases = [name for name in FAMILIES if name != "bagging"]
        if settings["base"] not in bases:
            raise InputError(f"In model '{model}': {unknown('base', settings['base'], bases)}")
        _check_settings(FAMILIES[settings["base"]], settings["base_settings"], model, shape)
    if family.network:
        shapes = architecture_of(settings).weight_shapes(shape.width, shape.classes)
        if (count := sum(map(prod, shapes))) > MOST_PARAMETERS:
            raise InputError(
                f"Model '{model}' has {count:,} weights, and the limit is {MOST_PARAMETERS:,}. "
                "Give it smaller `layers`."
            )


def _given_grid(model: ModelSpec) -> list[Settings]:
    grids = model.grid if isinstance(model.grid, list) else [model.grid or {}]
    size = sum(prod(map(len, grid.values())) for grid in grids)
    if not 0 < size <= MOST_CANDIDATES:
        raise InputError(
            f"The `grid` of model '{model.label}' has {size:,} combinations. "
            f"It must have from 1 to {MOST_CANDIDATES:,}."
        )
    return [(model.settings or {}) | each for grid in grids for each in combinations(**grid)]


def _contender(model: ModelSpec, run: RunSpec, shape: Shape, named: bool) -> Contender:
    family = ALL_FAMILIES[model.family]
    given = model.settings is not None or model.grid is not None
    grid = _given_grid(model) if given else family.grid(shape)
    if (scale := run.scale if model.scale is None else model.scale) is not None:
        grid = [{"scale": scale} | each if given else each | {"scale": scale} for each in grid]
    if family.network and run.validation:
        grid = [{"validation": run.validation} | each for each in grid]
    grid = list({repr(sorted(each.items())): each for each in grid}.values())
    if family.name != "estimator":
        for settings in grid:
            _check_settings(family, settings, model.label, shape)
    return Contender(model.label, family.name, grid, named=named, exhaustive=given)


def _ensemble(model: ModelSpec, names: list[str]) -> Ensemble:
    for member in model.members or ():
        if member not in names:
            raise InputError(f"In model '{model.label}': {unknown('member', member, names)}")
    members = tuple(dict.fromkeys(names if model.members is None else model.members))
    if len(members) < 2:
        raise InputError(f"'{model.label}' combines models, so it needs at least two. Name more.")
    return Ensemble(model.label, model.family, members, model.hard, model.members is not None)


def _check_keys(model: ModelSpec) -> None:
    own_estimator = hasattr((model.settings or {}).get("estimator"), "fit")
    if model.family not in FAMILIES | ENSEMBLES and not own_estimator:
        raise unknown("family", model.family, [*FAMILIES, *ENSEMBLES])
    allowed = {"voting": {"members", "hard"}, "stacking": {"members"}, "blend": {"members"}}
    keys = {"name", "family"} | allowed.get(model.family, {"scale", "settings", "grid"})
    for key in sorted(model.model_fields_set - keys):
        raise InputError(f"In model '{model.label}': {unknown('key', key, sorted(keys))}")


def field_of(run: RunSpec, shape: Shape) -> Field:
    labels = ["baseline", "simplest"]
    for model in run.models:
        _check_keys(model)
        if model.label in labels:
            raise InputError(f"The name '{model.label}' is taken. Give the model another `name`.")
        labels.append(model.label)
    singles = [model for model in run.models if model.family not in ENSEMBLES]
    combined = [model for model in run.models if model.family in ENSEMBLES]
    contenders = [_contender(model, run, shape, named=True) for model in singles]
    skipped = {}
    for name, family in () if singles else FAMILIES.items():
        if name != run.pick and (reason := family.left_out(shape)):
            skipped[name] = f"{reason}; --models {name} brings it back"
        else:
            contenders.append(_contender(ModelSpec(family=name), run, shape, name == run.pick))
    if (total := sum(len(each.grid) for each in contenders)) > MOST_CANDIDATES:
        raise InputError(
            f"The grids have {total:,} combinations in all, and the limit is "
            f"{MOST_CANDIDATES:,}. Make them smaller."
        )
    names = [contender.name for contender in contenders]
    usual = not run.models if run.ensembles is None else run.ensembles
    if usual and not combined and len(names) > 1:
        combined = [ModelSpec(family=kind) for kind in ENSEMBLES if kind not in names]
    ensembles = [_ensemble(model, names) for model in combined]
    picks = [*names, *(each.name for each in ensembles), "baseline", "simplest"]
    if run.pick and run.pick not in picks:
        raise unknown("--pick", run.pick, picks)
    return Field([Contender("baseline", "baseline", [{}]), *contenders], ensembles, skipped)
