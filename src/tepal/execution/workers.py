"""Hand jobs to local workers and collect what they give back."""

import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Protocol

from tepal.execution import processes
from tepal.execution.jobs import Job, JobResult, TrainingData
from tepal.families import ALL_FAMILIES
from tepal.families.base import Family
from tepal.reasons import Failed
from tepal.startup import LIGHTGBM

POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.4  # for jobs under way: a worker that is killed must import everything again
_SECONDS_A_ROW = 5e-5  # of a fit, until some have been timed
_WORTH_LOADING_SECONDS = 0.9  # of waiting work; loading a library takes about half as long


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
    try:
        if process.holds is not data:
            process.send(data)
            process.holds = data
        process.send(job)
        result: JobResult = process.receive()
    except EOFError, OSError, ValueError, pickle.UnpicklingError:
        return None
    return result


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._processes = processes.borrow(count)

    def _next(self, slot: int, waiting: dict[int, str], job_seconds: float) -> int | None:
        """A job goes to a worker that has its library, unless those have too much to do."""
        holders = Counter(library for each in self._processes for library in each.libraries)
        queued, own = Counter(waiting.values()), self._processes[slot].libraries
        wanted = {library for library in queued if library in own or not holders[library]} or {
            library
            for library, count in queued.items()
            if library == LIGHTGBM  # which loads in a moment
            or count * job_seconds > holders[library] * _WORTH_LOADING_SECONDS
        }
        return next((index for index, library in waiting.items() if library in wanted), None)

    def _ready_for(self, slot: int, family: Family) -> processes.Process:
        process = self._processes[slot]
        if family.is_users_own and not process.has_users_code and LIGHTGBM in process.libraries:
            self._replace(slot)  # its LightGBM was loaded without the estimator classes
        process = self._processes[slot]
        process.has_users_code |= family.is_users_own
        process.libraries.add(family.library)
        return process

    def _replace(self, slot: int) -> None:
        self._processes[slot].stop()
        self._processes[slot] = processes.Process()

    def run(
        self, data: TrainingData, jobs: Sequence[Job], stop: Callable[[], bool] = never
    ) -> Iterator[tuple[int, JobResult]]:
        families = [ALL_FAMILIES[job.family] for job in jobs]
        waiting, retried = {at: family.library for at, family in enumerate(families)}, set()
        running: dict[Future[JobResult | None], tuple[int, int]] = {}
        likely = _SECONDS_A_ROW * max((len(job.splits[0].train) for job in jobs), default=0)
        started, cut_off = time.monotonic(), float("inf")
        with ThreadPoolExecutor(self.count) as threads:
            try:
                while (waiting or running) and time.monotonic() < cut_off:
                    if stop():
                        waiting, cut_off = {}, min(cut_off, time.monotonic() + _GRACE_SECONDS)
                    begun = max(len(jobs) - len(waiting), 1)
                    job_seconds = max(likely, (time.monotonic() - started) * self.count / begun)
                    for slot in sorted(set(range(self.count)) - {s for s, _ in running.values()}):
                        if (index := self._next(slot, waiting, job_seconds)) is not None:
                            del waiting[index]
                            process = self._ready_for(slot, families[index])
                            running[threads.submit(_ask, process, data, jobs[index])] = slot, index
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        slot, index = running.pop(future)
                        if (result := future.result()) is None:
                            cause = self._processes[slot].cause_of_death()
                            self._replace(slot)
                            result = JobResult(failure=Failed(f"its worker died twice ({cause})"))
                            if index not in retried:
                                retried.add(index)
                                waiting = {index: families[index].library} | waiting
                                continue
                        yield index, result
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
