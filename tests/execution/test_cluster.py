import json
import os
import socket
import subprocess
import sys
import time

import pytest
from support.examples import mixed

import tepal

DASK = [sys.executable, "-m", "dask"]
OPTIONS = {"models": "lda,svm,forest,lightgbm,mlp"}


@pytest.fixture
def cluster(tmp_path):
    found, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    started = [
        subprocess.Popen(
            [*DASK, "scheduler", *local, "--port", "0", "--scheduler-file", found], **quiet
        )
    ]
    try:
        for _ in range(600):
            if found.exists() and found.stat().st_size:
                break
            time.sleep(0.1)
        address = json.loads(found.read_text())["address"]
        worker = [*DASK, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        started += [subprocess.Popen(worker, **quiet) for _ in range(2)]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def ranking(run):
    return (
        [row | {"seconds": 0} for row in run.to_json()["leaderboard"]],
        run.expected,
        run.model.archive.graph,
    )


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(cluster):
    address, workers = cluster
    local = ranking(tepal.compare(mixed(), "label", **OPTIONS))
    assert ranking(tepal.compare(mixed(), "label", **OPTIONS, scheduler=address)) == local

    def kill_one_midway(stage, share):
        if stage == "Cross-validating" and share > 0.2:
            workers[0].kill()

    run = tepal.compare(mixed(), "label", **OPTIONS, scheduler=address, progress=kill_one_midway)
    assert workers[0].wait(5) != 0
    assert ranking(run) == local


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as ours:  # bound but not listening, so that it refuses
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(tepal.InputError, match=f"No Dask scheduler answers at {address}"):
            tepal.compare(scheduler=address)


def test_the_run_survives_losing_the_only_copy_of_the_table(cluster):
    from distributed import Client

    address, workers = cluster
    killed = []

    def kill_the_holder(stage, _):
        if stage == "Choosing" and not killed:
            with Client(address, set_as_default=False) as client:
                client.amm.run_once()  # what Dask does by itself after a few idle seconds
                time.sleep(1)
                holders = [its for key, its in client.who_has().items() if "TrainingData" in key]
                killed.extend(client.run(os.getpid, workers=holders[0][:1]).values())
            next(each for each in workers if each.pid in killed).kill()

    options = {"models": "lda,tree", "progress": kill_the_holder}
    run = tepal.compare(mixed(), "label", **options, scheduler=address)
    assert killed
    assert ranking(run) == ranking(tepal.compare(mixed(), "label", models="lda,tree"))
