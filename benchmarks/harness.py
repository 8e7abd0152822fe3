"""What every benchmark shares: where files live, and how a whole process is measured."""

import compileall
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from platformdirs import user_cache_path

SHARED = Path(__file__).resolve().parents[2] / "shared"
WORK = user_cache_path("tepal-bench")
TEPAL = str(Path(sys.executable).with_name("tepal"))

# An installed copy has its bytecode, as the peers do. A clone may be set never to write any.
compileall.compile_dir(Path(__file__).resolve().parents[1] / "src", quiet=1)


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    stdout: str
    status: int | None  # None: stopped at the cap


@dataclass(frozen=True)
class Split:
    name: str
    train: Path
    test: Path
    target: str


def require_shared() -> None:
    if not SHARED.is_dir():
        print("Skipped: this benchmark needs the test material in ../shared.")
        sys.exit(0)


def _memory_mb(root: psutil.Process) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            total += process.memory_full_info().pss  # shared libraries count once
    return total / 2**20


def measure(
    command: list[str | Path], *, cap: float = 3600, env: dict[str, str] | None = None
) -> Measured:
    """Run a command to its end. Memory is summed over its processes, four times a second.

    Sampling more often would take a tenth of the machine from a tool that keeps every core busy.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdout:
        start = time.perf_counter()
        process = psutil.Popen(
            command, stdout=stdout, stderr=subprocess.DEVNULL, env=os.environ | (env or {})
        )
        peak, status, sampled = 0.0, None, 0.0
        while (now := time.perf_counter() - start) < cap and (status := process.poll()) is None:
            if now - sampled > 0.25:
                peak, sampled = max(peak, _memory_mb(process)), now
            time.sleep(0.005)
        if status is None:
            for each in [*process.children(recursive=True), process]:
                each.kill()
        stdout.seek(0)
        return Measured(now, peak, stdout.read(), status)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """Print Markdown, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
