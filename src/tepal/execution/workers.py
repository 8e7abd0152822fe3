"""Hand jobs to local workers and collect what they give back."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Protocol

from tepal.execution import processes
from tepal.execution.jobs import Job, JobResult, TrainingData
from tepal.families import ALL_FAMILIES
from tepal.reasons import Failed

POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.4  # for jobs under way: a worker that is killed must import everything again
_ROWS_WORTH_LOADING_JAX = 4000


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def run(
        self, data: TrainingData, jobs: Sequence[Job], stop: Callable[[], bool] = ...
    ) -> Iterator[tuple[int, JobResult]]:
        """Each job's index and result as it ends. Once `stop()` holds, the rest are abandoned."""


def never() -> bool:
    return False


def _ask(process: processes.Process, data: TrainingData, job: Job) -> JobResult | None:
    """None if the worker died."""
    process.has_users_code |= ALL_FAMILIES[job.family].is_users_own
    try:
        if process.holds is not data:
            process.send(data)
            process.holds = data
        process.send(job)
        result: JobResult = process.receive()
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        return None
    return result


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._processes = processes.borrow(count)

    def _next(self, slot: int, waiting: list[int], jobs: Sequence[Job]) -> int | None:
        """Small networks all go to the first worker, so that only it pays for loading JAX."""
        for index in waiting:
            job = jobs[index]
            small = len(job.splits[0].train) < _ROWS_WORTH_LOADING_JAX
            if not (ALL_FAMILIES[job.family].network and small and slot and len(waiting) < 100):
                return index
        return None

    def _replace(self, slot: int) -> None:
        self._processes[slot].stop()
        self._processes[slot] = processes.Process()

    def run(
        self, data: TrainingData, jobs: Sequence[Job], stop: Callable[[], bool] = never
    ) -> Iterator[tuple[int, JobResult]]:
        waiting, retried = list(range(len(jobs))), set()
        running: dict[Future[JobResult | None], tuple[int, int]] = {}
        cut_off = float("inf")
        with ThreadPoolExecutor(self.count) as threads:
            try:
                while (waiting or running) and time.monotonic() < cut_off:
                    if stop():
                        waiting, cut_off = [], min(cut_off, time.monotonic() + _GRACE_SECONDS)
                    for slot in sorted(set(range(self.count)) - {s for s, _ in running.values()}):
                        if (index := self._next(slot, waiting, jobs)) is not None:
                            waiting.remove(index)
                            asked = threads.submit(_ask, self._processes[slot], data, jobs[index])
                            running[asked] = (slot, index)
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        slot, index = running.pop(future)
                        if (result := future.result()) is None:
                            cause = self._processes[slot].cause_of_death()
                            self._replace(slot)
                        if result or index in retried:
                            yield (
                                index,
                                result
                                or JobResult(failure=Failed(f"its worker died twice ({cause})")),
                            )
                        else:
                            retried.add(index)
                            waiting.insert(0, index)
            finally:
                for slot, _ in running.values():
                    self._replace(slot)

    def close(self, *, keep: bool) -> None:
        for process in self._processes:
            process.holds = None
            with suppress(OSError):
                process.send(None) if keep else process.stop()
        if keep:
            processes.give_back(self._processes)


@contextmanager
def open_local(jobs: int | None) -> Iterator[Workers]:
    workers, finished = LocalWorkers(jobs or processes.default_count()), False
    try:
        yield workers
        finished = True
    finally:
        workers.close(keep=finished)
