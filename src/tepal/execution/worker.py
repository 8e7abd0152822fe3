"""The program of a local worker: pickled requests on standard input, answers on standard output."""

import os
import pickle
import queue
import threading
from contextlib import suppress
from typing import IO, Any

from tepal.startup import be_frugal, load


def _listen(pipe: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)  # the parent has gone, so stop even in the middle of a fit


def main() -> None:
    pipe, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Libraries print, which would spoil the answers. On Windows they also ask about standard input
    # as they load, which would wait for as long as our own read of it.
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    be_frugal()
    load("tepal.execution.jobs")
    from tepal.execution.jobs import Job, run_job

    data: Any = None
    while True:
        request = pickle.loads(requests.get())
        if isinstance(request, Job):
            pickle.dump(run_job(data, request), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        elif isinstance(request, str):
            with suppress(ImportError, OSError):  # a job that needs it will say so
                load(request)
        else:
            data = request
        del request


if __name__ == "__main__":
    main()
