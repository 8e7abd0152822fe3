"""Run the built-in studies, and print their times and the published figures beside ours.

python benchmarks/studies.py
"""

import json
import tempfile
from pathlib import Path

from harness import TEPAL, measure, print_table

from tepal.studies.files import built_in


def spelled(number: float | None) -> str:
    return "" if number is None else f"{number:,}" if isinstance(number, int) else f"{number:.3f}"


if __name__ == "__main__":
    times = []
    for study in built_in():
        with tempfile.TemporaryDirectory() as folder:
            times.append(
                [study, f"{measure([TEPAL, 'study', study, '--out', folder]).seconds:.1f}"]
            )
            figures = json.loads(Path(folder, "result.json").read_text("utf-8"))["figures"]
        rows = [
            [
                f"`{name}`",
                spelled(each["published"]),
                spelled(each["value"]),
                f"{each['low']:.3f} to {each['high']:.3f}" if each["low"] != each["high"] else "",
                each["note"],
            ]
            for name, each in figures.items()
        ]
        print(f"## {study}\n")
        print_table(["Figure", "Published", "Ours", "Range", "Note"], rows)
    print_table(["Study", "Seconds"], times)
