"""Made-up tables, and the command line as a user runs it."""

import subprocess
import sys

import numpy as np
import pandas as pd

from tepal.search.jobs import Material
from tepal.table.load import load_dataset

TEPAL = [sys.executable, "-m", "tepal"]


def command(*arguments, **options):
    return subprocess.run(
        [*TEPAL, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def blobs(rows=120, classes=3, spread=1.0, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    centres = np.stack([np.cos(labels * 2.0), np.sin(labels * 2.0), 0 * labels], axis=1) * 1.5
    frame = pd.DataFrame(centres + spread * random.normal(size=(rows, 3)), columns=list("xyz"))
    return frame.assign(label=[f"c{code}" for code in labels])


def mixed(rows=160, classes=3, seed=0):
    """Numbers with gaps and ties, a small and a large category, and a date."""
    random, frame = np.random.default_rng(seed), blobs(rows, classes, seed=seed)
    frame["x"] = frame["x"].mask(random.random(rows) < 0.1)
    frame["z"] = frame["z"].round() * 1e6
    frame["finish"] = random.choice(["matt", "gloss", None], rows)
    frame["town"] = [f"town {code}" for code in random.integers(32, size=rows)]
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(900, size=rows), "D"
    )
    return frame


def material_from(frame):
    dataset = load_dataset(frame, target="label", keep=list(frame.columns.drop("label")))
    schema, weights = dataset.schema, np.ones(len(frame))
    return Material(dataset.values, dataset.labels, weights, schema.columns, len(schema.classes))
