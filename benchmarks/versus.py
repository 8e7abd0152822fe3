"""tepal beside AutoGluon, PyCaret and LazyPredict, on the same machine and splits.

    python benchmarks/versus.py [suite] [cold] [quick] [unseen] [shapes] [thorough] [large]
        [--tables A B]

Times are of whole processes. Peers' results are kept in the user's cache folder, under
`tepal-bench/peers`; delete that to run them again.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tables
from harness import SHARED, Split, measure, print_table, require_shared
from peers import run_peer

SHAPE_CAP = 70  # seconds; AutoGluon takes many minutes on some shapes


def run_tepal(split: Split, *options: str, env: dict[str, str] | None = None) -> dict[str, Any]:
    runner = Path(__file__).with_name("run_tepal.py")
    run = measure(
        [sys.executable, runner, split.train, split.test, split.target, *options], env=env
    )
    if run.status:
        sys.exit(f"tepal failed on {split.name}")
    return json.loads(run.stdout) | {"seconds": run.seconds, "peak_mb": run.peak_mb}


def frame_of(results: dict[str, dict[str, Any]]) -> pd.DataFrame:
    columns = ["seconds", "peak_mb", "peak_rss_mb", "accuracy", "log_loss", "claimed"]
    return pd.DataFrame(results).T.reindex(columns=columns).astype(float)


def ours(splits: list[Split], *options: str) -> pd.DataFrame:
    return frame_of({split.name: run_tepal(split, *options) for split in splits})


def theirs(peer: str, splits: list[Split], **options: float) -> pd.DataFrame:
    return frame_of({split.name: run_peer(peer, split, **options) for split in splits})


def by_table(results: dict[str, pd.DataFrame]) -> None:
    """A peer with a time but no scores failed, or was stopped at that time."""
    forms = {
        "seconds": ("s", "{:.1f}"),
        "accuracy": ("accuracy", "{:.3f}"),
        "log_loss": ("log loss", "{:.3f}"),
    }
    columns = {
        f"{name} {title}": frame[key].map(form.format, na_action="ignore").fillna("none")
        for key, (title, form) in forms.items()
        for name, frame in results.items()
        if key in frame
    }
    print_table(["Table", *columns], pd.DataFrame(columns).reset_index().to_numpy().tolist())


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def ratios(tepal: pd.DataFrame, peers: dict[str, pd.DataFrame]) -> None:
    """Each row covers the tables that the peer finished."""
    rows = []
    for name, peer in peers.items():
        peer = peer.dropna(subset="accuracy")
        own, scored = tepal.loc[peer.index], peer["log_loss"].notna()
        row = [name, len(peer)]
        if "seconds" in peer:
            times = peer["seconds"] / own["seconds"]
            row.append(f"{geometric_mean(times):.2f}× (least {times.min():.2f}×)")
            row += [
                f"{own[key].median():.0f} / {peer[key].median():.0f}"
                for key in ("peak_rss_mb", "peak_mb")
            ]
        else:
            row += [""] * 3
        row.append(f"{own['accuracy'].mean():.3f} / {peer['accuracy'].mean():.3f}")
        row.append(f"{own['log_loss'][scored].mean():.3f} / {peer['log_loss'].mean():.3f}")
        rows.append([*row, f"{(own['log_loss'] < peer['log_loss']).sum()} of {scored.sum()}"])
    header = ["tepal / peer", "Tables", "Times faster", "Largest process, MB", "All processes, MB"]
    print_table([*header, "Accuracy", "Log loss", "Lower log loss"], rows)


def suite(splits: list[Split]) -> None:
    recorded = pd.read_csv(SHARED / "data/suite-peers.csv", index_col="table")
    aimed = recorded[recorded["peer"] == "autogluon-logloss"].loc[[each.name for each in splits]]
    peers = {peer: theirs(peer, splits) for peer in ("autogluon", "pycaret", "lazypredict")}
    peers["autogluon-logloss"] = aimed[["accuracy", "log_loss"]]
    tepal = ours(splits)
    by_table(
        {
            "tepal": tepal,
            "AutoGluon": peers["autogluon"][["seconds", "accuracy"]],
            "PyCaret": peers["pycaret"][["seconds"]],
            "AutoGluon for log loss": aimed[["log_loss"]],
        }
    )
    ratios(tepal, peers)
    flattery = {
        name: (each["claimed"] - each["accuracy"]).mean()
        for name, each in ({"tepal": tepal} | peers).items()
        if "claimed" in each
    }
    print_table(
        ["Stated − test accuracy", *flattery],
        [["Points", *(f"{100 * each:+.1f}" for each in flattery.values())]],
    )


def cold(splits: list[Split]) -> None:
    """A first run, with nothing in tepal's cache."""
    results = {}
    for split in splits:
        with tempfile.TemporaryDirectory() as empty:
            results[split.name] = run_tepal(split, env={"XDG_CACHE_HOME": empty})
    ratios(frame_of(results), {peer: theirs(peer, splits) for peer in ("autogluon", "pycaret")})


def quick(splits: list[Split]) -> None:
    ratios(ours(splits, "--effort", "quick"), {"lazypredict": theirs("lazypredict", splits)})


def unseen(splits: list[Split]) -> None:
    """Real tables that played no part in settling any default."""
    tepal, peer = ours(splits), theirs("autogluon-logloss", splits)
    by_table({"tepal": tepal, "AutoGluon": peer})
    ratios(tepal, {"autogluon-logloss": peer})


def shapes(splits: list[Split]) -> None:
    by_table({"tepal": ours(splits), "AutoGluon": theirs("autogluon", splits, cap=SHAPE_CAP)})


def thorough(splits: list[Split]) -> None:
    tepal = ours(splits, "--effort", "thorough")
    best = {
        s.name: run_peer("autogluon-best", s, seconds=2 * tepal["seconds"][s.name]) for s in splits
    }
    by_table({"tepal": tepal, "best_quality": frame_of(best)})


def large(splits: list[Split]) -> None:
    tepal = ours(splits)
    tepal_rows = [
        [name, f"{row.seconds:.0f}", f"{row.peak_mb:.0f}", f"{row.log_loss:.4f}"]
        for name, row in tepal.iterrows()
    ]
    print_table(["Rows × columns", "Seconds", "All processes, MB", "Log loss"], tepal_rows)
    twice = 2 * tepal["seconds"].iloc[0]
    by_table({"AutoGluon": theirs("autogluon-limited", splits[:1], seconds=twice)})


def large_tables() -> list[Split]:
    return [tables.large(*size) for size in ((10**6, 20), (10**4, 20), (10**5, 20), (10**4, 200))]


PARTS = {part.__name__: part for part in (suite, cold, quick, unseen, shapes, thorough, large)}
SOURCES = {"unseen": tables.unseen, "shapes": tables.shapes, "large": large_tables}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--tables", nargs="+")
    arguments = parser.parse_args()
    require_shared()
    for name in arguments.parts:
        splits = SOURCES.get(name, tables.suite)()
        print(f"## {name}\n")
        PARTS[name]([each for each in splits if each.name in (arguments.tables or [each.name])])
