"""Whether a run fits in memory."""

from pathlib import Path

import psutil

from tepal.errors import InputError
from tepal.families.base import Shape
from tepal.mentions import option

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_WORKER_BYTES = 250e6
_COPIES_IN_A_FIT = 4
_KEPT_CANDIDATES = 12
FEWEST_SAMPLED_ROWS = 2000  # neither memory nor time cuts a fit below this


def free_bytes() -> float:
    free = float(psutil.virtual_memory().available)
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        return min(free, float(int(limit) - psutil.Process().memory_info().rss))
    return free


def affordable_rows(shape: Shape, table_bytes: int, workers: int, free: float) -> int | None:
    """The most rows that one fit may train on, or None if all fit."""
    fixed = (
        workers * (_WORKER_BYTES + table_bytes) + _KEPT_CANDIDATES * 4 * shape.rows * shape.classes
    )
    per_row = workers * 8 * _COPIES_IN_A_FIT * (shape.width + shape.classes)
    rows = int((0.9 * free - fixed) / per_row)
    if rows < min(shape.rows, FEWEST_SAMPLED_ROWS):
        needed = (fixed + per_row * min(shape.rows, FEWEST_SAMPLED_ROWS)) / 0.9
        raise InputError(
            f"This run needs about {needed / 2**30:.1f} GB of memory and {free / 2**30:.1f} GB is "
            f"free, so it was refused. Use a lower {option('jobs')}, or fewer rows or columns."
        )
    return rows if rows < shape.rows else None
