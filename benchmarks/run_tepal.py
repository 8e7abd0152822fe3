"""tepal's side of a comparison: the commands that a user would type, each a whole process."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from harness import TEPAL, Split, measure
from sklearn.metrics import log_loss

import tepal


def run_tepal(split: Split, *options: str, env: dict[str, str] | None = None) -> dict[str, Any]:
    """`compare`, with its report and saved model, and then `predict` on the test rows."""
    with tempfile.TemporaryDirectory() as folder:
        run, answers = Path(folder, "run"), Path(folder, "answers.csv")
        steps = [
            measure([TEPAL, *command], env=env)
            for command in (
                ["compare", split.train, "--target", split.target, "--out", run, *options],
                ["predict", run, split.test, "--output", answers],
            )
        ]
        if any(step.status for step in steps):
            raise SystemExit(f"tepal failed on {split.name}")
        model, rows = tepal.load(run), pd.read_csv(answers, dtype=str, keep_default_na=False)
    classes, labels = sorted(model.schema.classes), rows[split.target]
    probabilities = rows[[f"p_{each}" for each in classes]].to_numpy(float)
    return {
        "winner": model.manifest.winner,
        "claimed": model.manifest.expected["accuracy"].value,
        "accuracy": (rows["predicted"] == labels).mean(),
        "log_loss": log_loss(labels, probabilities / probabilities.sum(1)[:, None], labels=classes),
        "seconds": sum(step.seconds for step in steps),
        "peak_mb": max(step.peak_mb for step in steps),
    }
