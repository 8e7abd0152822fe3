"""What the report adds to a default run. It may take 1.5 s or a fifth of the run, if that is more.

python benchmarks/report.py [iris] [letter] [million]
"""

import sys
import tempfile
import time
from pathlib import Path

from harness import SHARED, measure, print_table, require_shared

_ALWAYS_ALLOWED = 1.5


def _time_one(*table: str) -> None:
    """Runs in a process of its own, so that imports count as they do in a command."""
    start = time.perf_counter()
    import tepal

    saved = []  # when the model was on disk; all that follows is for the report

    def listen(event: object) -> None:
        if isinstance(event, tepal.ModelSaved):
            saved.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        tepal.compare(*table, out=folder, on_event=listen)
        size = Path(folder, "report.html").stat().st_size
        print(saved[0] - start, time.perf_counter() - saved[0], size)


def _table(name: str) -> list[str]:
    if name == "letter":
        require_shared()
        return [str(SHARED / "data/suite/letter.csv"), "letter"]
    if name == "million":
        from tables import large

        split = large()
        return [str(split.train), split.target]
    return [name]


def main(names: list[str]) -> None:
    rows = []
    for name in names:
        output = measure([sys.executable, __file__, "--one", *_table(name)]).stdout
        training, report, size = map(float, output.split())
        allowed = max(_ALWAYS_ALLOWED, (training + report) / 5)
        figures = (training + report, report, allowed, size / 1e6)
        rows.append([name, *(f"{it:.1f}" for it in figures), "yes" if report <= allowed else "no"])
    print_table(["Table", "Run, s", "Report, s", "Allowed, s", "Size, MB", "Within"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        _time_one(*sys.argv[2:])
    else:
        main(sys.argv[1:] or ["iris", "letter"])
