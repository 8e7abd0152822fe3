"""Ask every question that needs a fitted model, within the time that is left."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from tepal.inspect.fits import Batch
from tepal.inspect.importance import Shuffles
from tepal.inspect.learning import Lessons
from tepal.inspect.planes import Plane, planes_of
from tepal.inspect.portraits import Portraits
from tepal.inspect.survey import Survey
from tepal.run.result import Run
from tepal.search.workers import open_workers

_SHORTEST_WORTHWHILE = 0.3  # seconds


@dataclass(frozen=True)
class Inspection:
    """Each part raises `Unanswered` when asked for something that could not be fitted."""

    planes: list[Plane]
    portraits: list[Portraits]  # by run
    shuffles: Shuffles
    lessons: Lessons


def _closing_seconds(run: Run) -> float:
    """Roughly what drawing the report and writing the files take."""
    return 1.0 + 1e-6 * run.plan.shape.rows * (run.plan.shape.classes + 2)


def inspect(runs: Sequence[Run], survey: Survey) -> Inspection:
    """The first run's winner is the chosen model."""
    batches, planes = [Batch(run) for run in runs], planes_of(survey)
    shuffles, lessons = Shuffles(batches[0], survey), Lessons(batches[0])
    portraits = [Portraits(batch, planes) for batch in batches]
    deadline = max(run.deadline for run in runs) - _closing_seconds(runs[0])
    if deadline - time.monotonic() > _SHORTEST_WORTHWHILE:
        with open_workers(runs[0].jobs, None) as workers:
            for batch in batches:
                batch.carry_out(workers, deadline)
    return Inspection(planes, portraits, shuffles, lessons)
