"""How many workers, and how many rows, fit in memory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from tepal.errors import InputError
from tepal.families.base import Shape

_WORKER_BYTES = 250e6
_COPIES_IN_A_FIT = 4
_KEPT_CANDIDATES = 12
_USABLE = 0.9
FEWEST_SAMPLED_ROWS = 2000  # neither memory nor time cuts a fit below this
# By controller, for versions 2 and 1: the limit, the use, and the part of that which is only cache.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def _room_in_cgroups(root: Path) -> Iterator[int]:
    """A container limits this process's own group, and Slurm one of those above it."""
    own = root / "proc/self/cgroup"
    for line in own.read_text().splitlines() if own.is_file() else ():
        _, controller, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents) if controller in _CGROUP_FILES else ():
            base = root / "sys/fs/cgroup" / controller / folder.relative_to("/")
            limit, use, cache = _CGROUP_FILES[controller]
            with suppress(OSError, ValueError, KeyError):  # no such group here, or no limit
                facts = dict(it.split() for it in (base / "memory.stat").read_text().splitlines())
                yield (
                    int((base / limit).read_text())
                    - int((base / use).read_text())
                    + int(facts[cache])
                )


def free_bytes(root: Path = Path("/")) -> float:
    rooms = [psutil.virtual_memory().available, *_room_in_cgroups(root)]
    if (granted := os.environ.get("SLURM_MEM_PER_NODE", "")).isdecimal() and int(granted):
        rooms.append(int(granted) * 2**20 - psutil.Process().memory_info().rss)
    return float(min(rooms))


def _needed(shape: Shape, table_bytes: int, workers: int, rows: int) -> float:
    fit = 8 * _COPIES_IN_A_FIT * (shape.width + shape.classes) * rows
    kept = _KEPT_CANDIDATES * 4 * shape.rows * shape.classes
    return (workers * (_WORKER_BYTES + table_bytes + fit) + kept) / _USABLE


def affordable(shape: Shape, table_bytes: int, workers: int, free: float) -> tuple[int, int | None]:
    """The workers to use, and the most rows for one fit, or None if all fit.

    Fewer workers cost only time, so rows are sampled only when a single one is left.
    """
    for count in range(workers, 0, -1):
        if _needed(shape, table_bytes, count, shape.rows) <= free:
            return count, None
    if (least := _needed(shape, table_bytes, 1, min(shape.rows, FEWEST_SAMPLED_ROWS))) > free:
        raise InputError(
            f"This run needs about {least / 2**30:.1f} GB of memory and {free / 2**30:.1f} GB is "
            "free, so it was refused. Close other programs, or use fewer rows or columns."
        )
    fixed, with_one = (_needed(shape, table_bytes, 1, rows) for rows in (0, 1))
    return 1, int((free - fixed) / (with_one - fixed))
