"""Whole-process time and memory of the remaining commands, on a small and a large table.

python benchmarks/commands.py
"""

import sys
import tempfile

import numpy as np
import pandas as pd
import tables
from harness import TEPAL, Split, measure, print_table

FIT = (
    "import sys, pandas, tepal; rows = pandas.read_csv(sys.argv[1]); "
    "tepal.TepalClassifier().fit(rows.drop(columns='label'), rows['label'])"
)


def run_commands(folder: str, table: Split) -> dict[str, list]:
    """What follows training. The model is the one of 500 × 20."""
    model, answers = f"{folder}/model", ["--output", f"{folder}/answers.csv"]
    rows = pd.read_csv(table.test)
    rows[:1000].to_csv(few := f"{folder}/few.csv", index=False)
    rows.assign(x3=None).to_csv(blanks := f"{folder}/blanks.csv", index=False)
    decide = ["--positive", "c1", "--recall", "0.9", "--out", f"{folder}/decided"]
    return {
        "`predict`, 100,000 rows": [TEPAL, "predict", model, table.test, *answers],
        "The same, with a blank in each": [TEPAL, "predict", model, blanks, *answers],
        "`predict --explain 3`, 1,000 rows": [TEPAL, "predict", model, few, "--explain", "3"],
        "`check`, 100,000 rows": [TEPAL, "check", model, table.test],
        "`report`": [TEPAL, "report", model],
        "`load_run`": [sys.executable, "-c", f"import tepal; tepal.load_run({model!r})"],
        "`decide`": [TEPAL, "decide", model, *decide],
    }


def structure_commands(folder: str, scratch: list[str]) -> dict[str, list]:
    """Tables in which subjects, or time, are to be found."""
    rows = tables.generated(2000, 20, seed=8)
    noise = np.random.default_rng(8).normal(0, 0.3, (2000, 20)).round(3)
    visits = rows.iloc[np.arange(2000) // 10].reset_index(drop=True)
    visits.iloc[:, :20] += noise
    days = pd.date_range("2020-01-01", periods=2000)
    made = {"subjects": visits.assign(patient=visits.index // 10), "time": visits.assign(date=days)}
    for name, frame in made.items():
        frame.to_csv(f"{folder}/{name}.csv", index=False)
    return {
        f"`compare`, 2,000 × 20 with {name}": [TEPAL, "compare", f"{folder}/{name}.csv", *scratch]
        for name in made
    }


if __name__ == "__main__":
    small, medium, large = (tables.large(rows) for rows in (500, 100_000, 1_000_000))
    with tempfile.TemporaryDirectory() as folder:
        model, scratch = f"{folder}/model", ["--out", f"{folder}/scratch", "--overwrite"]
        with open(f"{folder}/one.csv", "w") as one:  # noqa: PTH123
            one.write("sepal_length,sepal_width,petal_length,petal_width\n5,3,1.5,0.2\n")
        explored = ["--out", f"{folder}/explored", "--overwrite"]
        commands = {
            "`--help`": [TEPAL, "--help"],
            "`compare`, Iris": [TEPAL, "compare", *scratch],
            "`predict`, one Iris row": [TEPAL, "predict", scratch[1], one.name],
            "`export`, Iris": [TEPAL, "export", scratch[1], "--onnx", f"{folder}/model.onnx"],
            "`explore`, Iris": [TEPAL, "explore", *explored],
            "`explore`, 1,000,000 × 20": [TEPAL, "explore", large.train, *explored],
            "`compare`, 500 × 20": [TEPAL, "compare", small.train, "--out", model],
            "`TepalClassifier.fit`, 500 × 20": [sys.executable, "-c", FIT, small.train],
            "`evaluate` that model, 500 rows": [TEPAL, "evaluate", model, small.train],
            "`evaluate` that model, 100,000 rows": [TEPAL, "evaluate", model, small.test],
        }
        commands |= run_commands(folder, small) | structure_commands(folder, scratch)
        for name, table, limit in [
            ("500", small, 3),
            ("20,000", tables.large(20_000), 5),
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
