"""The program of one run: `python -m tepal.app.job FOLDER`. It tells of itself in a file."""

import signal
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import tepal
from tepal.app.controls import as_control
from tepal.app.jobs import Job
from tepal.events import Event, Progress
from tepal.execution import processes
from tepal.mentions import spelling

_SECONDS_BETWEEN_NOTES = 0.2


class _Follower:
    def __init__(self, job: Job) -> None:
        self._job, self._noted = job, 0.0
        self.progress: dict[str, Any] = {"stage": "Starting", "share": 0, "models": {}}

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Progress):
            return
        is_news = str(event) != self.progress["stage"] or event.finished
        self.progress |= {"stage": str(event), "share": event.share}
        if score := event.finished:
            models = self.progress["models"]
            models[score.model] = max(score.accuracy, models.get(score.model, 0))
        if is_news or time.monotonic() > self._noted + _SECONDS_BETWEEN_NOTES:
            self._noted = time.monotonic()
            with suppress(tepal.RunError):  # Windows refuses while the app is reading it
                self._job.note(self.progress)


def main() -> None:
    started, job = time.monotonic(), Job(Path(sys.argv[1]))
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.simplefilter("ignore", tepal.TepalWarning)
    processes.warm_up(processes.default_count(), networks=False)
    follower, request = _Follower(job), job.request
    common: dict[str, Any] = {"out": job.folder, "on_event": follower, "started": started}
    try:
        with spelling(as_control):
            if request.get("study"):
                tepal.study(request["study"], **common)
            else:
                tepal.compare(job.table or request["table"], **request["options"], **common)
    except MemoryError:
        job.note(follower.progress | {"fault": "Memory ran out. Use fewer rows or columns."})
    except Exception as error:  # whatever it is, the page must be able to say
        is_ours = isinstance(error, tepal.InputError | tepal.RunError)
        job.note(follower.progress | {"fault": str(error) if is_ours else repr(error)})


if __name__ == "__main__":
    main()
