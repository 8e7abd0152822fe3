"""Prediction with each tool's default model: one row in Python, and a large CSV file to another.

python benchmarks/predicting.py
"""

import json
import sys
from pathlib import Path

import pandas as pd
import tables
from harness import WORK, measure, print_table, require_shared
from peers import python_of

ROWS = 500_000

if __name__ == "__main__":
    require_shared()
    rows, timer, large = [], Path(__file__).with_name("time_predictions.py"), WORK / "new-rows.csv"
    for split in tables.suite():
        if split.name in ("titanic", "vehicle", "phoneme"):
            new = pd.read_csv(split.test).drop(columns=split.target)
            new.sample(ROWS, replace=True, random_state=0).to_csv(large, index=False)
            own, other = (
                json.loads(measure([python, timer, tool, split.train, split.target, large]).stdout)
                for tool, python in (
                    ("tepal", sys.executable),
                    ("autogluon", python_of("autogluon")),
                )
            )
            one = f"{1e3 * own['row']:.2f} / {1e3 * other['row']:.1f}"
            one += f" ({other['row'] / own['row']:.0f}×)"
            many = f"{own['file']:.1f} / {other['file']:.1f} ({other['file'] / own['file']:.1f}×)"
            rows.append([split.name, one, many])
    print_table(["tepal / AutoGluon", "One row, ms", f"{ROWS:,} rows, s"], rows)
