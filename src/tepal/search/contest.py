"""The models in a run, the settings that each tries, and the state of the search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families import ALL_FAMILIES
from tepal.families.base import Family
from tepal.families.settings import Settings
from tepal.search.jobs import Job, Material, Split
from tepal.search.workers import Workers

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def silent(stage: str, share: float) -> None:
    pass


@dataclass(frozen=True)
class Contender:
    name: str
    family: str
    grid: list[Settings]
    named: bool = False  # asked for, so it is never dropped as a loser
    exhaustive: bool = False  # its grid was given, so no setting is dropped either


@dataclass(frozen=True)
class Candidate:
    model: str
    family: str
    settings: Settings

    def job(
        self,
        splits: Sequence[Split],
        seed: int,
        graph_name: str | None = None,
        details: bool = False,
    ) -> Job:
        return Job(self.family, (self.settings,), tuple(splits), seed, graph_name, details)


@dataclass(frozen=True)
class Group:
    """Candidates that one fit serves."""

    contender: Contender
    candidates: tuple[int, ...]
    settings: tuple[Settings, ...] = field(compare=False)

    @property
    def family(self) -> Family:
        return ALL_FAMILIES[self.contender.family]

    def work(self, rows: int) -> float:
        return max(self.family.work(self.family.complete(each), rows) for each in self.settings)

    def part(self, places: slice) -> "Group":
        return Group(self.contender, self.candidates[places], self.settings[places])

    def job(self, splits: Sequence[Split], seed: int) -> Job:
        return Job(self.contender.family, self.settings, tuple(splits), seed)


def line_up(contenders: Sequence[Contender]) -> tuple[list[Candidate], list[Group]]:
    candidates: list[Candidate] = []
    groups = []
    for contender in contenders:
        shared = ALL_FAMILIES[contender.family].shared
        alike: dict[str, list[int]] = {}
        for settings in contender.grid:
            key = repr(sorted(item for item in settings.items() if item[0] not in shared))
            alike.setdefault(key, []).append(len(candidates))
            candidates.append(Candidate(contender.name, contender.family, settings))
        for indices in alike.values():
            groups.append(
                Group(contender, tuple(indices), tuple(candidates[i].settings for i in indices))
            )
    return candidates, groups


def first_groups(groups: list[Group]) -> dict[str, Group]:
    return {group.contender.name: group for group in reversed(groups)}


def in_order(groups: list[Group], hurried: bool) -> list[Group]:
    """Long jobs first finish soonest. In a hurry, each family's first group comes first."""
    if not hurried:
        return sorted(groups, key=lambda group: (not group.family.network, -group.family.cost))
    firsts = first_groups(groups)
    return sorted(groups, key=lambda g: (g is not firsts[g.contender.name], g.family.cost))


@dataclass(frozen=True)
class Arena:
    """What every stage that trains needs."""

    workers: Workers
    material: Material
    seed: int
    deadline: float = float("inf")  # of the whole run, by `time.monotonic`
    progress: Progress = silent


@dataclass
class Sweep:
    candidates: list[Candidate]
    # Repeat × position in `Folds.rows` × class, as logs, for candidates that ran on every fold.
    scores: dict[int, Floats] = field(default_factory=dict)
    seconds: dict[int, float] = field(default_factory=dict)  # a shared fit's time is divided
    stopped: dict[int, str] = field(default_factory=dict)  # why a candidate has no `scores`
    race_scores: dict[int, Floats] = field(default_factory=dict)  # on `race_rows`
    race_rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    most_training_rows: int | None = None  # when time or memory allows only a sample

    def spend(self, group: Group, seconds: float) -> None:
        for index in group.candidates:
            self.seconds[index] = self.seconds.get(index, 0) + seconds / len(group.candidates)

    def stop(self, group: Group, reason: str) -> None:
        self.stopped |= dict.fromkeys(group.candidates, reason)
