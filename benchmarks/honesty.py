"""Is the stated accuracy true? Train on small samples, and take the truth from fresh rows.

    python benchmarks/honesty.py [--trials 200] [--sizes 60 150 500] [--first 0]

Every trial is a whole default `compare`. Exits with 1 if a bound is missed.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from harness import SHARED, print_table, require_shared

import tepal
from tepal.execution.processes import core_count

FRESH_ROWS = 3000
Draw = Callable[[int, np.random.Generator], tuple[pd.DataFrame, pd.DataFrame]]


@cache
def _suite_table(name: str, target: str, classes: str = "") -> pd.DataFrame:
    frame = pd.read_csv(SHARED / f"data/suite/{name}.csv").rename(columns={target: "label"})
    return frame[frame["label"].isin(list(classes))] if classes else frame


def real(name: str, target: str, classes: str = "") -> Draw:
    def draw(rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        frame = _suite_table(name, target, classes).sample(frac=1, random_state=random)
        return frame[:rows], frame[rows : rows + FRESH_ROWS]

    return draw


def _table(values: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values.round(4)).add_prefix("x").assign(label=np.where(labels, "b", "a"))


def _weak(
    rows: int, random: np.random.Generator, share: float = 0.5, gap: float = 0.6
) -> pd.DataFrame:
    labels = random.random(rows) < share
    labels[:6] = [True, False] * 3  # never a single class
    return _table(
        random.normal(size=(rows, 8)) + gap * labels[:, None] * (np.arange(8) < 4), labels
    )


def _repeated(rows: int, random: np.random.Generator) -> pd.DataFrame:
    return _weak(rows // 2, random).sample(rows, replace=True, random_state=random)


def _subjects(rows: int, random: np.random.Generator, size: int | None = None) -> pd.DataFrame:
    """Each subject has one class and a look of its own. The audit must find the column itself."""
    subject = np.arange(rows) // (size or max(2, rows // 40))
    frame = _weak(subject[-1] + 1, random).iloc[subject].reset_index(drop=True)
    frame.iloc[:, :8] += 0.3 * random.normal(size=(rows, 8))
    return frame.assign(
        subject=[f"s{random_tag}" for random_tag in subject + random.integers(10**9)]
    )


def generated(
    make: Callable[..., pd.DataFrame], fresh: Callable[..., pd.DataFrame] | None = None
) -> Draw:
    return lambda rows, random: (make(rows, random), (fresh or make)(FRESH_ROWS, random))


SOURCES: dict[str, Draw] = {
    "phoneme": real("phoneme", "vowel"),
    "letter (B, D, O, Q, R)": real("letter", "letter", "BDOQR"),
    "segment": real("segment", "class"),
    "car": real("car", "acceptability"),
    "yeast": real("yeast", "site"),
    "noise": generated(partial(_weak, gap=0)),
    "imbalance": generated(partial(_weak, share=0.12, gap=0.8)),
    "repeated rows": generated(_repeated, _weak),
    "groups": generated(_subjects, partial(_subjects, size=1)),
}
# Noise has a bound of its own, so it is drawn twice as often.
ROTATION = [*SOURCES, "noise"]


def trial(rows: int, number: int, source: str | None = None) -> dict[str, object]:
    source = source or ROTATION[number % len(ROTATION)]
    train, fresh = SOURCES[source](rows, np.random.default_rng([rows, number]))
    warnings.simplefilter("ignore", tepal.TepalWarning)
    run = tepal.compare(train, "label", seed=number, jobs=1, diagnostics=False)
    return {
        "rows": rows,
        "source": source,
        **run.expected["accuracy"],
        "best": max(row["accuracy"] or 0 for row in run.candidates),
        "truth": float((run.model.predict(fresh) == fresh["label"]).mean()),
    }


def in_points(errors: pd.Series) -> str:
    return f"{100 * errors.mean():+.1f} ± {100 * errors.sem():.1f}"


def report(trials: pd.DataFrame) -> bool:
    trials = trials.assign(error=trials["value"] - trials["truth"])
    rows, passed = [], True
    for size, own in trials.groupby("rows"):
        held = own["truth"].between(own["low"], own["high"]).mean()
        below = (own["truth"] < own["low"]).mean()
        noise = own[own["source"] == "noise"]
        met = -0.03 <= own["error"].mean() <= (0.01 if size <= 60 else 0.005)
        met &= held >= 0.9 and below <= 0.05 and not abs(noise["value"].mean() - 0.5) > 0.03
        passed &= met
        errors = in_points(own["error"]), in_points(own["best"] - own["truth"])
        claims = f"{noise['value'].mean():.1%}", f"{noise['best'].mean():.1%}"
        rows.append(
            [
                size,
                len(own),
                *errors,
                f"{held:.1%}",
                f"{below:.1%}",
                *claims,
                "yes" if met else "no",
            ]
        )
    header = ["Rows", "Trials", "Stated − truth", "Best CV score − truth", "Interval holds"]
    print_table([*header, "Truth below", "Claim on noise", "Best CV on noise", "Bounds met"], rows)
    by_source = trials.groupby(["source", "rows"], sort=False)["error"].agg(in_points).unstack()
    print_table(
        ["Stated − truth", *map(str, by_source.columns)],
        by_source.reset_index().to_numpy().tolist(),
    )
    return bool(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--sizes", type=int, nargs="+", default=[60, 150, 500])
    parser.add_argument("--first", type=int, default=0, help="for trials not drawn before")
    parser.add_argument("--source", choices=SOURCES, help="draw from this one alone")
    arguments = parser.parse_args()
    require_shared()
    numbers = range(arguments.first, arguments.first + arguments.trials)
    tasks = [(rows, number, arguments.source) for rows in arguments.sizes for number in numbers]
    with ProcessPoolExecutor(core_count()) as pool:
        results = pd.DataFrame(pool.map(trial, *zip(*tasks, strict=True)))
    sys.exit(not report(results))
