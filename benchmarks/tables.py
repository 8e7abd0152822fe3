"""The tables, each split 60/40: the public suite, and generated ones of awkward shapes."""

import csv
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, WORK
from sklearn.datasets import load_digits, make_classification


@dataclass(frozen=True)
class Split:
    name: str
    train: Path
    test: Path
    target: str


def generated(rows: int, columns: int, *, seed: int = 0, **shape: object) -> pd.DataFrame:
    shape = {"n_informative": min(10, columns - 2), "n_clusters_per_class": 3} | shape
    values, classes = make_classification(rows, columns, random_state=seed, **shape)
    frame = pd.DataFrame(values.round(4)).add_prefix("x")
    return frame.assign(label=[f"c{code}" for code in classes])


def _many_categories() -> pd.DataFrame:
    random = np.random.default_rng(1)
    frame, evidence = pd.DataFrame({"amount": random.normal(size=4000).round(3)}), 0.0
    for levels in (5, 12, 40, 150, 400):
        codes = (levels * random.random(4000) ** 2).astype(int)
        frame[f"of_{levels}"] = [f"v{code}" for code in codes]
        evidence = evidence + random.normal(size=levels)[codes]
    evidence = evidence + frame["amount"] + random.logistic(size=4000)
    return frame.assign(label=np.where(evidence > evidence.median(), "yes", "no"))


def _mostly_gaps() -> pd.DataFrame:
    frame = generated(2000, 30, seed=2, n_redundant=15)
    gaps = np.random.default_rng(2).random((2000, 30)) < 0.6
    return frame.drop(columns="label").mask(gaps).assign(label=frame["label"])


def _digits() -> pd.DataFrame:
    return load_digits(as_frame=True).frame.rename(columns={"target": "label"})


SHAPES = {
    "wide": lambda: generated(500, 1000, seed=3, n_redundant=30),
    "many_classes": lambda: generated(
        3000, 20, seed=4, n_classes=40, n_clusters_per_class=1, class_sep=1.5
    ),
    "many_categories": _many_categories,
    "mostly_gaps": _mostly_gaps,
    "imbalanced": lambda: generated(5000, 15, seed=5, weights=[0.97]),
    "digits": _digits,
}


def _split(source: Path) -> list[Split]:
    out = WORK / "splits" / source.name
    if not out.exists():
        subprocess.run([sys.executable, SHARED / "tools/split.py", source, out], check=True)
    with (out / "manifest.csv").open(encoding="utf-8") as manifest:
        targets = {Path(row["file"]).stem: row["target"] for row in csv.DictReader(manifest)}
    return [
        Split(name, out / f"{name}.train.csv", out / f"{name}.test.csv", target)
        for name, target in targets.items()
    ]


def suite() -> list[Split]:
    return _split(SHARED / "data/suite")


def shapes() -> list[Split]:
    source = WORK / "shapes"
    if not source.exists():
        source.mkdir(parents=True)
        for name, make in SHAPES.items():
            make().to_csv(source / f"{name}.csv", index=False)
        manifest = pd.DataFrame({"file": [f"{name}.csv" for name in SHAPES], "target": "label"})
        manifest.to_csv(source / "manifest.csv", index=False)
    return _split(source)


def large(rows: int = 1_000_000, columns: int = 20) -> Split:
    """`rows` rows to train on and 100,000 more to test on."""
    name = f"{rows}x{columns}"
    split = Split(name, WORK / f"{name}.train.csv", WORK / f"{name}.test.csv", "label")
    if not split.test.exists():
        frame = generated(rows + 100_000, columns, seed=6, n_classes=3)
        frame[:rows].to_csv(split.train, index=False)
        frame[rows:].to_csv(split.test, index=False)
    return split
