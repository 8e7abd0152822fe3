"""Made-up tables, and the command line as a user runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tepal.data.load import load_dataset
from tepal.data.structure.evidence import no_probe
from tepal.execution.context import SearchContext, open_workers
from tepal.execution.jobs import TrainingData
from tepal.keywords import study_of
from tepal.search.search import search
from tepal.store.origin import Origins
from tepal.training.final import select_and_refit
from tepal.training.load import load
from tepal.training.plan import make_plan

TEPAL = [sys.executable, "-m", "tepal"]
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX")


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


def loans(rows=1000, seed=0):
    """About 7% are bad. The class depends on `rate`, `income` and `home`, and not on `age`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 0.5, rows).round(),
            "rate": random.normal(12, 3, rows).round(2),
            "age": random.integers(20, 70, rows),
            "home": random.choice(["rent", "own", "other"], rows, p=[0.5, 0.4, 0.1]),
        }
    )
    odds = 0.4 * (frame["rate"] - 12) - frame["income"] / 30_000 - (frame["home"] == "own") - 2
    return frame.assign(status=np.where(odds + random.logistic(size=rows) > 0, "bad", "good"))


def subjects(count=30, each=8, mixed=False, seed=0):
    """Each subject has its own look, and a class that has nothing to do with it."""
    random, subject = np.random.default_rng(seed), np.arange(count * each) // each
    values = random.normal(size=(count, 4))[subject] + 0.2 * random.normal(size=(len(subject), 4))
    labels = subject % 2 ^ (mixed & (random.random(len(subject)) < 0.3))
    return pd.DataFrame(values, columns=list("abcd")).assign(label=labels)


def in_time(rows=400, seed=0):
    """Random walks, and a class that changes now and then for reasons of its own."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).cumsum(0), columns=list("abcd"))
    labels = np.cumsum(random.random(rows) < 0.05) % 2
    return frame.assign(seen=pd.date_range("2024", periods=rows), label=labels)


def reviews(rows=300, seed=0):
    """A text, a list and a number, which each tell something of the class."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=rows)
    moods = [["dreadful", "awful", "poor"], ["splendid", "lovely", "great"]]
    filler = [
        "the",
        "it",
        "was",
        "and",
        "this",
        "thing",
        "we",
        "very",
        "bought",
        "so",
        "they",
        "came",
        "in",
        "box",
        "with",
        "my",
    ]

    def review(label):
        mood = moods[label if random.random() < 0.8 else 1 - label]
        return " ".join(random.permutation([*random.choice(mood, 2), *random.choice(filler, 6)]))

    def travel(label):
        chosen = random.random(4) < [0.2 + 0.6 * label, 0.5, 0.5, 0.5]
        return ";".join(np.array(["Bus", "Car", "Tram", "Boat"])[chosen]) or "Car"

    cells = {"review": list(map(review, labels)), "travel": list(map(travel, labels))}
    price = (random.normal(size=rows) + 1.5 * labels).round(2)
    return pd.DataFrame(cells).assign(price=price, label=np.array(["bad", "good"])[labels])


def data_from(frame):
    dataset = load_dataset(frame, target="label", keep=list(frame.columns.drop("label")))
    schema, weights = dataset.schema, np.ones(len(frame))
    return TrainingData(
        dataset.values,
        dataset.labels,
        weights,
        schema.columns,
        len(schema.classes),
        bags=dataset.bags,
    )


def trained(data, target="label", **options):
    """The stages up to the final model, for tests of what a `Run` does not keep."""
    study = study_of({"target": target, **options})
    (table,) = load(study, Origins.of(study, Path(), data), no_probe)
    plan = make_plan(table.dataset, table.options, table.options.seed)
    with open_workers(None, None) as workers:
        context = SearchContext(workers, plan.data, plan.seed)
        found = search(context, plan.models.singles, plan.folds, plan.shape)
        return select_and_refit(context, plan, found)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
