"""Hand jobs to local workers and collect what they give back."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Protocol

from tepal.families import ALL_FAMILIES
from tepal.search import processes
from tepal.search.jobs import Job, Material, Outcome

POLL_SECONDS = 0.05
OUT_OF_TIME = "time ran out"
_GRACE_SECONDS = 0.4  # for jobs under way: a worker that is killed must import everything again
_ROWS_WORTH_LOADING_JAX = 4000
_LOST = "its worker died twice, most likely for lack of memory"


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def run(
        self, material: Material, jobs: Sequence[Job], stop: Callable[[], bool] = ...
    ) -> Iterator[tuple[int, Outcome]]:
        """Each job's index and outcome as it ends. Once `stop()` holds, the rest are abandoned."""


def never() -> bool:
    return False


def gather(
    workers: Workers, material: Material, jobs: Sequence[Job], deadline: float = float("inf")
) -> list[Outcome]:
    """The outcomes in order. A job unfinished at `deadline` (`time.monotonic`) has an error."""
    ended = dict(workers.run(material, jobs, lambda: time.monotonic() > deadline))
    return [ended.get(index, Outcome(error=OUT_OF_TIME)) for index in range(len(jobs))]


def _ask(process: processes.Process, material: Material, job: Job) -> Outcome | None:
    """None if the worker died."""
    try:
        if process.holds is not material:
            process.send(material)
            process.holds = material
        process.send(job)
        outcome: Outcome = process.receive()
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        return None
    return outcome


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
        self, material: Material, jobs: Sequence[Job], stop: Callable[[], bool] = never
    ) -> Iterator[tuple[int, Outcome]]:
        waiting, retried = list(range(len(jobs))), set()
        running: dict[Future[Outcome | None], tuple[int, int]] = {}
        cut_off = float("inf")
        with ThreadPoolExecutor(self.count) as threads:
            try:
                while (waiting or running) and time.monotonic() < cut_off:
                    if stop():
                        waiting, cut_off = [], min(cut_off, time.monotonic() + _GRACE_SECONDS)
                    for slot in sorted(set(range(self.count)) - {s for s, _ in running.values()}):
                        if (index := self._next(slot, waiting, jobs)) is not None:
                            waiting.remove(index)
                            asked = threads.submit(
                                _ask, self._processes[slot], material, jobs[index]
                            )
                            running[asked] = (slot, index)
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        slot, index = running.pop(future)
                        if (outcome := future.result()) is None:
                            self._replace(slot)
                        if outcome or index in retried:
                            yield index, outcome or Outcome(error=_LOST)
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
def open_workers(jobs: int | None, scheduler: str | None, cells: int = 0) -> Iterator[Workers]:
    if scheduler:
        from tepal.search.cluster import open_cluster

        with open_cluster(scheduler) as cluster:
            yield cluster
        return
    workers, finished = LocalWorkers(jobs or processes.default_count(cells)), False
    try:
        yield workers
        finished = True
    finally:
        workers.close(keep=finished)
