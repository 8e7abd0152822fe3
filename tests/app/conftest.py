import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect
from support.examples import TEPAL

from tepal.app.runs import runs_in

expect.set_options(timeout=60_000)


@contextmanager
def _app(folder):
    command = [*TEPAL, "app", folder, "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
            for run in runs_in(folder):
                run.job.cancel()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def launch(folder):
    """Starts the app, and gives its process and the address that it prints."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(_app(folder))
