"""What every stage that trains needs: the workers, the data, the seed and the clock."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from tepal.events import Monitor
from tepal.execution.cluster import open_cluster
from tepal.execution.jobs import Job, JobResult, TrainingData
from tepal.execution.workers import Workers, open_local
from tepal.reasons import OutOfTime


def open_workers(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    return open_cluster(scheduler) if scheduler else open_local(jobs)


@dataclass(frozen=True)
class SearchContext:
    workers: Workers
    data: TrainingData
    seed: int
    deadline: float = math.inf  # of the whole run, by `time.monotonic`
    monitor: Monitor = field(default_factory=Monitor)

    @property
    def has_time_limit(self) -> bool:
        return self.deadline < math.inf

    def run(self, jobs: Sequence[Job], stop: Callable[[], bool]) -> Iterator[tuple[int, JobResult]]:
        """As `Workers.run`, but a cancelled run raises at once."""

        def should_stop() -> bool:
            self.monitor.raise_if_cancelled()
            return stop()

        return self.workers.run(self.data, jobs, should_stop)

    def gather(self, jobs: Sequence[Job], deadline: float = math.inf) -> list[JobResult]:
        """The results in order. A job unfinished at `deadline` is out of time."""
        is_late = time.monotonic() > deadline
        ended = {} if is_late else dict(self.run(jobs, lambda: time.monotonic() > deadline))
        return [ended.get(index, JobResult(failure=OutOfTime())) for index in range(len(jobs))]
