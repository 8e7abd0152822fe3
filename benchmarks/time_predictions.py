"""Time one tool's predictions, in that tool's own environment.

python time_predictions.py tepal|autogluon TRAIN TARGET LARGE_FILE
"""

import json
import statistics
import sys
import tempfile
import time

import pandas as pd

if __name__ == "__main__":
    tool, train, target, large = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        if tool == "tepal":
            import tepal

            model = tepal.compare(train, target).model
        else:
            from autogluon.tabular import TabularPredictor

            model = TabularPredictor(target, path=f"{folder}/model").fit(pd.read_csv(train))
            model.persist()  # or it would load its models from disk for every call
        row, times = pd.read_csv(large, nrows=1), []
        for _ in range(100):
            start = time.perf_counter()
            model.predict_proba(row)
            times.append(time.perf_counter() - start)
        start = time.perf_counter()
        with open(f"{folder}/out.csv", "wb") as out:  # noqa: PTH123
            if tool == "tepal":
                model.write_predictions(large, out)
            else:
                rows = pd.read_csv(large)
                rows.join(model.predict_proba(rows), rsuffix="_p").to_csv(out, index=False)
        print(json.dumps({"row": statistics.median(times), "file": time.perf_counter() - start}))
