"""What the report adds to a default run. It may take 1.5 s or a fifth of the run, if that is more.

python benchmarks/report.py [iris] [letter] [million]
"""

import sys
import time

from harness import SHARED, measure, print_table, require_shared

_ALWAYS_ALLOWED = 1.5


def _time_one(*table: str) -> None:
    """Runs in a process of its own, so that imports count as they do in a command."""
    start = time.perf_counter()
    import tepal

    run = tepal.compare(*table)
    _ = run.standings, run.candidates  # the CSV files need these too
    trained = time.perf_counter()
    from tepal.report import render_report

    size = len(render_report(run).encode())
    print(trained - start, time.perf_counter() - trained, size)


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
