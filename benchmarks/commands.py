"""Whole-process time and memory of the remaining commands, on a small and a large table.

python benchmarks/commands.py
"""

import sys
import tempfile

import tables
from harness import TEPAL, measure, print_table

FIT = (
    "import sys, pandas, tepal; rows = pandas.read_csv(sys.argv[1]); "
    "tepal.TepalClassifier().fit(rows.drop(columns='label'), rows['label'])"
)

if __name__ == "__main__":
    small, medium, large = (tables.large(rows) for rows in (500, 100_000, 1_000_000))
    with tempfile.TemporaryDirectory() as folder:
        model, scratch = f"{folder}/model", ["--out", f"{folder}/scratch", "--overwrite"]
        with open(f"{folder}/one.csv", "w") as one:  # noqa: PTH123
            one.write("sepal_length,sepal_width,petal_length,petal_width\n5,3,1.5,0.2\n")
        commands = {
            "`--help`": [TEPAL, "--help"],
            "`compare`, Iris": [TEPAL, "compare", *scratch],
            "`predict`, one Iris row": [TEPAL, "predict", scratch[1], one.name],
            "`export`, Iris": [TEPAL, "export", scratch[1], "--onnx", f"{folder}/model.onnx"],
            "`explore`, Iris": [TEPAL, "explore", *scratch],
            "`explore`, 1,000,000 × 20": [TEPAL, "explore", large.train, *scratch],
            "`compare`, 500 × 20": [TEPAL, "compare", small.train, "--out", model],
            "`TepalClassifier.fit`, 500 × 20": [sys.executable, "-c", FIT, small.train],
            "`evaluate` that model, 500 rows": [TEPAL, "evaluate", model, small.train],
            "`evaluate` that model, 100,000 rows": [TEPAL, "evaluate", model, small.test],
        }
        for name, table, limit in [
            ("500", small, 3),
            ("100,000", medium, 10),
            ("1,000,000", large, 30),
        ]:
            limited = [TEPAL, "compare", table.train, *scratch, "--time-limit", str(limit)]
            commands[f"`compare --time-limit {limit}`, {name} × 20"] = limited
        rows = []
        for name, command in commands.items():
            run = measure(command)
            rows.append(
                [name, "failed" if run.status else f"{run.seconds:.2f}", f"{run.peak_mb:.0f}"]
            )
    print_table(["Command", "Seconds", "All processes, MB"], rows)
