"""Does the stated accuracy hold on subjects and in time, and are independent rows left alone?

    python benchmarks/structure.py [--trials 24] [--sizes 60 200 600] [--first 0] [--kinds ...]
    python benchmarks/structure.py --independent 400

Every trial is a whole default `compare`. The truth is from new subjects or from the rows that come
next. Exits with 1 if a bound is missed.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from harness import print_table
from honesty import FRESH_ROWS, SOURCES, in_points
from scipy.signal import lfilter

import tepal
from tepal.execution.processes import core_count

Random = np.random.Generator
WIDTH = 6


@dataclass(frozen=True)
class Sample:
    train: pd.DataFrame
    fresh: pd.DataFrame
    options: dict[str, object] = field(default_factory=dict)


def _frame(values: np.ndarray, labels: np.ndarray, **columns: object) -> pd.DataFrame:
    frame = pd.DataFrame(values.round(3)).add_prefix("x")
    return frame.assign(**columns, label=[f"c{int(code)}" for code in labels])


def subjects(rows: int, random: Random, *, naming: str, mixed: bool, few: bool = False) -> Sample:
    """Each subject has a look of its own, and a class or a leaning to one."""
    count = int(random.integers(6, 17)) if few else rows // int(random.integers(2, 3 + rows // 60))
    signal, noise = random.choice([0, 0.5, 1.0]), random.choice([0.2, 0.5, 1.0])

    def draw(subject: np.ndarray) -> pd.DataFrame:
        leanings = random.normal(size=subject.max() + 1)
        leanings[:4] = np.abs(leanings[:4]) * [1, -1, 1, -1]  # never a single class
        labels = 2 * leanings[subject] + mixed * random.logistic(size=len(subject)) > 0
        values = random.normal(size=(len(leanings), WIDTH))[subject]
        values += noise * random.normal(size=values.shape)
        values[:, :3] += signal * labels[:, None]
        names = {
            "name": [f"rec_S{it:03}_{row}.wav" for row, it in enumerate(subject)],
            "rig": [f"R{it}" for it in subject],
        }
        return _frame(values, labels, **{naming: names.get(naming, subject + 101)})

    train = draw(np.arange(rows) * count // rows)
    train = train.sample(frac=1, random_state=random) if random.random() < 0.5 else train
    options = {"drop": naming} if random.random() < 0.25 else {}
    return Sample(train, draw(np.arange(FRESH_ROWS)).assign(rig="new"), options)


def in_time(rows: int, random: Random, *, cause: str) -> Sample:
    """The truth is from as many rows again."""
    total, memory = 2 * rows, random.choice([0.8, 0.95, 0.99])

    def wandering(width: int) -> np.ndarray:
        steps = random.normal(size=(total + 500, width)) * np.sqrt(1 - memory**2)
        return lfilter([1], [1, -memory], steps, axis=0)[500:]

    values = wandering(WIDTH)
    if cause == "drift":  # independent inputs, and a boundary that turns
        values, angles = random.normal(size=values.shape), wandering(1)[:, 0] * 1.5
        evidence = 3 * (values[:, 0] * np.cos(angles) + values[:, 1] * np.sin(angles))
    else:
        hidden = wandering(1)[:, 0]
        evidence = 4 * (hidden - np.median(hidden[:rows])) + 4 * (cause == "inputs") * values[:, 0]
    labels = evidence + 0.5 * random.logistic(size=total) > 0
    labels[[0, 1, 2, 3]] = [0, 1, 0, 1]
    steps = pd.to_timedelta(np.arange(total), str(random.choice(["D", "min"])))
    frame = _frame(values, labels, when=pd.Timestamp("2020-01-01") + steps)
    orders = (frame[:rows], frame[:rows][::-1], frame[:rows].sample(frac=1, random_state=random))
    return Sample(
        orders[random.integers(3)], frame[rows:], {"drop": "when"} if random.random() < 0.25 else {}
    )


def zeros(rows: int, random: Random) -> Sample:
    share = random.choice([0.15, 0.3, 0.5])

    def draw(size: int) -> pd.DataFrame:
        labels, idle = random.random(size) < 0.6, random.random(size) < share
        values = random.normal(size=(size, WIDTH)) + 0.8 * labels[:, None]
        return _frame(values * ~idle[:, None], labels & ~idle)

    return Sample(draw(rows), draw(FRESH_ROWS))


def rotation(rows: int, random: Random) -> Sample:
    purity = random.choice([0.5, 0.75])

    def draw(size: int) -> pd.DataFrame:
        labels = np.arange(size) % 5
        own = labels * 8 + random.integers(8, size=size)
        levels = np.where(random.random(size) < purity, own, random.integers(40, size=size))
        values = random.normal(size=(size, WIDTH)) + 0.3 * labels[:, None]
        return _frame(values, labels, shop=[f"shop {it}" for it in levels])

    return Sample(draw(rows), draw(FRESH_ROWS))


KINDS: dict[str, Callable[[int, Random], Sample]] = {
    "patients": partial(subjects, naming="patient_id", mixed=False),
    "few-subjects": partial(subjects, naming="subject", mixed=False, few=True),
    "mixed-batches": partial(subjects, naming="batch", mixed=True),
    "name-stems": partial(subjects, naming="name", mixed=False),
    "unnamed-codes": partial(subjects, naming="rig", mixed=False),
    "unrelated-in-time": partial(in_time, cause="none"),
    "related-in-time": partial(in_time, cause="inputs"),
    "drift": partial(in_time, cause="drift"),
    "zero-rows": zeros,
    "rotation": rotation,
}


def trial(kind: str, rows: int, number: int) -> dict[str, object]:
    warnings.simplefilter("ignore", tepal.TepalWarning)
    sample = KINDS[kind](rows, np.random.default_rng([list(KINDS).index(kind), rows, number]))
    run = tepal.compare(sample.train, "label", **sample.options, jobs=1, diagnostics=False)
    truth = float((run.model.predict(sample.fresh) == sample.fresh["label"]).mean())
    stated = run.expected["accuracy"]
    shuffled = (run.expected_shuffled or run.expected)["accuracy"]["value"]
    facts = {"kind": kind, "rows": rows, "number": number, "folds": run.validation["kind"]}
    return facts | stated | {"shuffled": shuffled, "truth": truth}


def report(trials: pd.DataFrame) -> bool:
    trials = trials.assign(error=trials["value"] - trials["truth"])
    rows, passed = [], True
    for kind, own in trials.groupby("kind", sort=False):
        held = own["truth"].between(own["low"], own["high"]).mean()
        met = abs(own["error"].mean()) <= 0.03 and held >= 0.9
        passed &= met
        by_size = own.groupby("rows")["error"].agg(in_points).tolist()
        errors = in_points(own["shuffled"] - own["truth"]), in_points(own["error"])
        changed, width = (own["folds"] != "shuffled").mean(), (own["high"] - own["low"]).mean()
        rows.append(
            [
                kind,
                f"{changed:.0%}",
                *errors,
                *by_size,
                f"{held:.0%}",
                f"{100 * width:.0f}",
                "yes" if met else "no",
            ]
        )
    sizes = [f"At {size} rows" for size in sorted(set(trials["rows"]))]
    header = ["Kind", "Folds changed", "Shuffled − truth", "Stated − truth", *sizes]
    print_table([*header, "Interval holds", "Width", "Bounds met"], rows)
    return bool(passed)


def independent(number: int) -> tuple[bool, bool]:
    """Whether the folds change, and whether the order is called into question, by mistake.

    The rows are independent, with columns that could mislead: a date, a repeating customer, a state
    that bears on the class, and numbered names. Half the tables are sorted by something.
    """
    warnings.simplefilter("ignore", tepal.TepalWarning)
    random, rows = np.random.default_rng([99, number]), (60, 150, 500, 1000)[number // 7 % 4]
    source = [name for name in SOURCES if name not in ("groups", "repeated rows")][number % 7]
    frame = SOURCES[source](rows, random)[0].reset_index(drop=True)
    codes = pd.factorize(frame["label"])[0]
    frame = frame.assign(
        seen=pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(rows) // 2, "D"),
        customer_id=random.integers(rows // 3, size=rows),
        state=[f"state {it}" for it in (codes * 3 + random.integers(12, size=rows)) % 30],
        file=[f"scan_{row // 4}_{row % 4}" for row in range(rows)],
    )
    key = random.choice(["seen", "seen", "label", frame.columns[0]])
    table = tepal.explore(frame.sort_values(key, kind="stable"), "label")
    return table.validation["kind"] != "shuffled", any(
        it.kind == "row_order" for it in table.findings
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=24, help="for each kind and size")
    parser.add_argument("--sizes", type=int, nargs="+", default=[60, 200, 600])
    parser.add_argument("--first", type=int, default=0, help="for trials not drawn before")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--independent", type=int, help="this many tables of independent rows")
    parser.add_argument("--save", help="a CSV file for the single trials")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(core_count()) as pool:
        if count := arguments.independent:
            found = np.array(
                list(pool.map(independent, range(arguments.first, arguments.first + count)))
            )
            print_table(["Tables", "Folds changed", "Order questioned"], [[count, *found.sum(0)]])
            sys.exit(bool(found[:, 0].mean() > 0.02))
        numbers = range(arguments.first, arguments.first + arguments.trials)
        tasks = [
            (it, rows, at) for it in arguments.kinds for rows in arguments.sizes for at in numbers
        ]
        results = pd.DataFrame(pool.map(trial, *zip(*tasks, strict=True)))
    if arguments.save:
        results.to_csv(arguments.save, index=False)
    sys.exit(not report(results))
