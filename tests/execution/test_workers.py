import importlib
import os
import re
import sys
from functools import partial

import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, SplineTransformer, StandardScaler
from support.examples import blobs, command, not_on_windows

import tepal
from tepal.execution.memory import affordable, free_bytes
from tepal.execution.processes import core_count, stop_idle, warm_up
from tepal.execution.workers import open_local
from tepal.families.base import Shape
from tepal.startup import LIGHTGBM, SCIKIT_LEARN


def test_too_little_memory_uses_fewer_workers_then_samples_then_refuses():
    assert affordable(Shape(2000, 10, 2), 160_000, 16, free=4e9) == (14, None)
    shape = Shape(10**6, 100, 2)
    assert affordable(shape, 8 * 10**8, 2, free=20e9) == (2, None)
    workers, rows = affordable(shape, 8 * 10**8, 2, free=4e9)
    assert (workers, 2000 < rows < 10**6) == (1, True)
    with pytest.raises(tepal.InputError, match="refused"):
        affordable(shape, 8 * 10**8, 2, free=1e9)


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "0::/slurm/job_1/step_0",
            "slurm/job_1",
            ("memory.max", "memory.current", "inactive_file"),
        ),
        (
            "4:memory:/docker/ab",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_or_a_jobs_memory_limit_counts(tmp_path, line, folder, files):
    for each in ("proc/self", group := f"sys/fs/cgroup/{folder}"):
        (tmp_path / each).mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"{line}\n")
    for name, text in {
        files[0]: "9000",
        files[1]: "5000",
        "memory.stat": f"{files[2]} 2000",
    }.items():
        (tmp_path / group / name).write_text(text + "\n")
    assert free_bytes(tmp_path) == 6000


def test_slurms_grants_count(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    assert (core_count(), free_bytes() < 100 * 2**20) == (1, True)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "print('no licence', file=sys.stderr, flush=True); os._exit(3)",
            "exit status 3; no licence",
        ),
        pytest.param("os.kill(os.getpid(), 11)", "Segmentation fault", marks=not_on_windows),
        pytest.param("os.kill(os.getpid(), 9)", "memory runs out", marks=not_on_windows),
    ],
)
def test_a_workers_death_is_put_down_to_its_cause(code, cause):
    class Fatal(BaseEstimator):
        def fit(self, x, y):
            exec(f"import os, sys; {code}")

    run = tepal.compare(blobs(), "label", models=["lda", Fatal()], diagnostics=False)
    assert run.winner == "lda"
    assert cause in run.skipped["Fatal"]
    assert ("memory" in run.skipped["Fatal"]) == ("memory" in cause)


def test_an_edited_estimator_on_a_path_object_is_the_one_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [tmp_path, str(tmp_path), *sys.path])
    for message in ("first", "the second"):
        code = f"class Mine(B):\n    def fit(self, x, y):\n        raise ValueError('{message}')"
        (tmp_path / "mine.py").write_text(f"from sklearn.base import BaseEstimator as B\n{code}")
        mine = importlib.reload(importlib.import_module("mine")).Mine()
        run = tepal.compare(blobs(), "label", models=["lda", mine], jobs=-2, diagnostics=False)
        assert run.skipped["Mine"] == f"failed: {message}"


def without(library, tmp_path, code):
    """The command, where importing that library runs this code instead."""
    (tmp_path / f"{library}.py").write_text(code)
    return partial(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})


def test_lightgbm_without_openmp_gets_a_warning_with_the_remedy(tmp_path):
    run = without("lightgbm", tmp_path, "raise OSError('Library not loaded: @rpath/libomp.dylib')")
    done = run("compare", "--effort", "quick")
    assert done.returncode == 0
    assert re.search("Warning: .*OpenMP library. Install that", done.stderr)


def test_an_estimator_can_use_pandas_in_a_worker_that_started_without_it():
    tepal.compare(blobs(), "label", models="logistic", jobs=1)
    with_frames = make_pipeline(
        StandardScaler().set_output(transform="pandas"), LogisticRegression()
    )
    run = tepal.compare(blobs(), "label", models=["lda", with_frames], jobs=1)
    assert run.leaderboard.set_index("model")["accuracy"]["Pipeline"] > 0.7


def test_an_estimator_gets_the_whole_of_libraries_that_a_worker_loaded_in_part():
    tepal.compare(blobs(), "label", models="lightgbm", jobs=1)
    tepal.compare(blobs(), "label", models="logistic", jobs=1)
    normal = QuantileTransformer(n_quantiles=20, output_distribution="normal")
    models = [
        LGBMClassifier(verbose=-1),
        make_pipeline(normal, SplineTransformer(), LogisticRegression()),
    ]
    run = tepal.compare(blobs(), "label", models=["lda", *models], jobs=1, diagnostics=False)
    assert (
        run.leaderboard.set_index("model")["accuracy"][["LGBMClassifier", "Pipeline"]].min() > 0.7
    )


def test_a_job_waits_for_the_worker_with_its_library_unless_the_queue_is_long():
    stop_idle()
    warm_up(2, networks=False)
    with open_local(2) as workers:
        trees = dict.fromkeys(range(10), SCIKIT_LEARN)
        assert workers._next(0, trees | {10: LIGHTGBM}, job_seconds=1) == 10
        assert workers._next(0, trees, job_seconds=0.01) is None
        assert workers._next(0, trees, job_seconds=1) == workers._next(1, trees, 0.01) == 0
