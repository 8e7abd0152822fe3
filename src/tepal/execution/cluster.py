"""The same jobs on an existing Dask cluster."""

import queue
from asyncio import CancelledError
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tepal.errors import InputError, RunError
from tepal.execution.jobs import Job, JobResult, TrainingData, run_job
from tepal.execution.workers import POLL_SECONDS, never
from tepal.mentions import option
from tepal.reasons import Failed

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 20
_MOST_TRIES = 5


def _run_on_one_thread(data: TrainingData, job: Job) -> JobResult:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # sums come out as they do locally
        return run_job(data, job)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: tuple[TrainingData, Any] | None = None
        self.count = self._await_workers()

    def _await_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (TimeoutError, OSError) as error:
            raise RunError(
                "The Dask cluster has no workers, or has gone. Start one with "
                "`dask worker ADDRESS`, where tepal is installed."
            ) from error
        return int(sum(self._client.nthreads().values()))

    def _copy_of(self, data: TrainingData) -> Any:
        """Dask thins the copies of an idle table to one, so it is sent again if that is lost."""
        if self._sent is None or self._sent[0] is not data or self._sent[1].status != "finished":
            self._await_workers()
            self._sent = (data, self._client.scatter([data], hash=False)[0])
        return self._sent[1]

    def run(
        self, data: TrainingData, jobs: Sequence[Job], stop: Callable[[], bool] = never
    ) -> Iterator[tuple[int, JobResult]]:
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        waiting, tries = {}, Counter[int]()

        def submit(index: int) -> None:
            copy, tries[index] = self._copy_of(data), tries[index] + 1
            future = self._client.submit(
                _run_on_one_thread, copy, jobs[index], pure=False, priority=-index
            )
            waiting[future] = index
            future.add_done_callback(ended.put)

        try:
            for index in range(len(jobs)):
                submit(index)
            while waiting and not stop():
                try:
                    future = ended.get(timeout=POLL_SECONDS * 10)
                except queue.Empty:
                    self._await_workers()
                    continue
                index = waiting.pop(future)
                if future.cancelled() and tries[index] < _MOST_TRIES:
                    submit(index)
                else:
                    yield index, _result_of(future)
        finally:
            if waiting and self._client.status == "running":
                self._client.cancel(list(waiting))


def _result_of(future: Any) -> JobResult:
    from distributed import KilledWorker

    try:
        result: JobResult = future.result()
    except KilledWorker:
        return JobResult(failure=Failed("every worker that tried it died; their logs say why"))
    except (Exception, CancelledError) as error:
        raise RunError(
            f"The Dask cluster could not run a task ({error}). Check that it is still up and "
            "that every worker has this version of tepal."
        ) from error
    return result


@contextmanager
def open_cluster(address: str) -> Iterator[_Cluster]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            f'{option("scheduler")} needs Dask. In tepal\'s folder, run `pip install ".[cluster]"`.'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with client:
        yield _Cluster(client)
