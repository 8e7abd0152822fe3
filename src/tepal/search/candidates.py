"""The models in a run, the settings that each tries, and which of those share a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tepal.execution.jobs import Job, Split
from tepal.families import ALL_FAMILIES
from tepal.families.base import Family
from tepal.families.settings import Settings


@dataclass(frozen=True)
class ModelConfig:
    name: str
    family: str
    grid: list[Settings]
    named: bool = False  # asked for, so it is never eliminated
    exhaustive: bool = False  # its grid was given, so none of its settings is eliminated either
    is_rival_only: bool = False  # it would hold training rows, so it is ranked but never saved


@dataclass(frozen=True)
class Candidate:
    """One setting of one model."""

    model: str
    family: str
    settings: Settings

    @property
    def stores_rows(self) -> bool:
        family = ALL_FAMILIES[self.family]
        return family.stores_rows(family.complete(self.settings))


@dataclass(frozen=True)
class SharedFit:
    """Candidates that one fit serves."""

    model: ModelConfig
    candidates: tuple[int, ...]
    settings: tuple[Settings, ...] = field(compare=False)

    @property
    def family(self) -> Family:
        return ALL_FAMILIES[self.model.family]

    def work(self, rows: int) -> float:
        return max(self.family.work(self.family.complete(each), rows) for each in self.settings)

    def first(self, count: int) -> SharedFit:
        return SharedFit(self.model, self.candidates[:count], self.settings[:count])

    def job(self, splits: Sequence[Split], seed: int) -> Job:
        return Job(self.model.family, self.settings, tuple(splits), seed)


def expand_grids(models: Sequence[ModelConfig]) -> tuple[list[Candidate], list[SharedFit]]:
    candidates: list[Candidate] = []
    fits = []
    for model in models:
        shared = ALL_FAMILIES[model.family].shared
        alike: dict[str, list[int]] = {}
        for settings in model.grid:
            key = repr(sorted(item for item in settings.items() if item[0] not in shared))
            alike.setdefault(key, []).append(len(candidates))
            candidates.append(Candidate(model.name, model.family, settings))
        for indices in alike.values():
            own = tuple(candidates[index].settings for index in indices)
            fits.append(SharedFit(model, tuple(indices), own))
    return candidates, fits


class _OfModel(Protocol):
    @property
    def model(self) -> ModelConfig: ...


def first_by_model[Item: _OfModel](items: Iterable[Item]) -> dict[str, Item]:
    firsts: dict[str, Item] = {}
    for item in items:
        firsts.setdefault(item.model.name, item)
    return firsts


def in_running_order(fits: list[SharedFit], has_time_limit: bool) -> list[SharedFit]:
    """Long jobs first finish soonest. Under a time limit, each model's first fit comes first."""
    if not has_time_limit:
        return sorted(fits, key=lambda fit: (not fit.family.network, -fit.family.cost))
    firsts = first_by_model(fits)
    return sorted(fits, key=lambda fit: (fit is not firsts[fit.model.name], fit.family.cost))
