"""The program of a local worker: pickled requests on standard input, answers on standard output."""

import os
import pickle
import queue
import sys
import threading
from typing import Any

from tepal.startup import load, spare_pandas


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)  # the parent has gone, so stop even in the middle of a fit


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # libraries print, and must not spoil the answers
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    spare_pandas()
    load("tepal.execution.jobs")
    from tepal.execution.jobs import Job, run_job

    data: Any = None
    while True:
        request = pickle.loads(requests.get())
        if isinstance(request, Job):
            pickle.dump(run_job(data, request), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        elif isinstance(request, str):
            load(request)
        else:
            data = request
        del request


if __name__ == "__main__":
    main()
