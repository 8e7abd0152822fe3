"""tepal beside AutoGluon, PyCaret and LazyPredict, on the same machine and splits.

    python benchmarks/versus.py [unseen] [suite] [others] [curves] [shapes] [thorough] [large]
        [--tables A B]

Times are of whole processes. The tools take turns on each table, since a machine's speed drifts.
"""

import argparse
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import tables
from harness import SHARED, Split, print_table, require_shared
from peers import run_peer
from run_tepal import run_tepal

CAP = 70  # seconds; AutoGluon takes many minutes on some shapes
Tool = Callable[[Split], dict[str, Any]]
Results = dict[str, pd.DataFrame]
FORMS = {
    "seconds": ("s", "{:.1f}"),
    "peak_mb": ("MB", "{:,.0f}"),
    "accuracy": ("accuracy", "{:.3f}"),
    "log_loss": ("log loss", "{:.4f}"),
}


def take_turns(splits: list[Split], tools: Mapping[str, Tool]) -> Results:
    turns = {split.name: {name: tool(split) for name, tool in tools.items()} for split in splits}
    by_tool = {name: {table: own[name] for table, own in turns.items()} for name in tools}
    return {
        name: pd.DataFrame(own).T.reindex(columns=[*FORMS, "claimed"]).astype(float)
        for name, own in by_tool.items()
    }


def with_first_runs(splits: list[Split], peers: Mapping[str, Tool]) -> Results:
    """Each table has a cache of its own: empty for the first run, and filled for the second."""
    with tempfile.TemporaryDirectory() as caches:

        def ours(split: Split) -> dict[str, Any]:
            return run_tepal(split, env={"XDG_CACHE_HOME": f"{caches}/{split.name}"})

        return take_turns(splits, {"first run": ours, **peers, "tepal": ours})


def by_table(results: Results, keys: tuple[str, ...] = ("seconds", "accuracy", "log_loss")) -> None:
    """A peer with a time but no scores failed, or was stopped at that time."""
    columns = {
        f"{name} {FORMS[key][0]}": frame[key].map(FORMS[key][1].format, na_action="ignore")
        for key in keys
        for name, frame in results.items()
    }
    cells = pd.DataFrame(columns).fillna("none").reset_index()
    print_table(["Table", *columns], cells.to_numpy().tolist())


def ratios(results: Results, pairs: list[tuple[str, str]]) -> None:
    """Each row covers the tables that the peer finished."""
    rows = []
    for ours, theirs in pairs:
        peer = results[theirs].dropna(subset="accuracy")
        own, scored = results[ours].loc[peer.index], peer["log_loss"].notna()
        times = peer["seconds"] / own["seconds"]
        flattery = (100 * (it["claimed"] - it["accuracy"]).mean() for it in (own, peer))
        rows.append(
            [
                f"{ours} / {theirs}",
                len(peer),
                *(
                    f"{it:.2f}×"
                    for it in (np.exp(np.log(times).mean()), times.median(), times.min())
                ),
                f"{own['peak_mb'].median():.0f} / {peer['peak_mb'].median():.0f}",
                f"{own['accuracy'].mean():.3f} / {peer['accuracy'].mean():.3f}",
                " / ".join(f"{it:+.1f}".replace("+nan", "none") for it in flattery),
                f"{own['log_loss'][scored].mean():.3f} / {peer['log_loss'].mean():.3f}",
                f"{(own['log_loss'] < peer['log_loss']).sum()} of {scored.sum()}",
            ]
        )
    header = ["", "Tables", "Times faster", "Median", "Least", "MB", "Accuracy", "Stated − test"]
    print_table([*header, "Log loss", "Lower on"], rows)


def against(peer: str, splits: list[Split]) -> Results:
    results = with_first_runs(splits, {"AutoGluon": partial(run_peer, peer)})
    ratios(results, [("tepal", "AutoGluon"), ("first run", "AutoGluon")])
    by_table({name: results[name] for name in ("tepal", "AutoGluon")})
    return results


def unseen(splits: list[Split]) -> None:
    against("autogluon-logloss", splits)


def suite(splits: list[Split]) -> None:
    """Against the default preset, and the recorded scores of AutoGluon aimed at log loss."""
    own = against("autogluon", splits)["tepal"]["log_loss"]
    recorded = pd.read_csv(SHARED / "data/suite-peers.csv", index_col="table")
    aimed = recorded[recorded["peer"] == "autogluon-logloss"]["log_loss"][own.index]
    row = [f"{own.mean():.3f}", f"{aimed.mean():.3f}", f"{(own < aimed).sum()} of {len(own)}"]
    print_table(["tepal's log loss", "AutoGluon's, aimed at it", "Lower on"], [row])


def others(splits: list[Split]) -> None:
    tools = {
        "PyCaret": partial(run_peer, "pycaret"),
        "tepal": run_tepal,
        "LazyPredict": partial(run_peer, "lazypredict"),
        "quick": lambda split: run_tepal(split, "--effort", "quick"),
    }
    pairs = [("tepal", "PyCaret"), ("tepal", "LazyPredict"), ("quick", "LazyPredict")]
    ratios(take_turns(splits, tools), pairs)


def curves(splits: list[Split]) -> None:
    peer = partial(run_peer, "autogluon-logloss")
    by_table(take_turns(splits, {"tepal": run_tepal, "AutoGluon": peer}))


def shapes(splits: list[Split]) -> None:
    peer = partial(run_peer, "autogluon", cap=CAP)
    by_table(take_turns(splits, {"tepal": run_tepal, "AutoGluon": peer}))


def with_twice_the_time(peer: str, splits: list[Split], *options: str) -> Results:
    taken = {}

    def ours(split: Split) -> dict[str, Any]:
        taken[split] = run_tepal(split, *options)
        return taken[split]

    def theirs(split: Split) -> dict[str, Any]:
        return run_peer(peer, split, seconds=2 * taken[split]["seconds"])

    return take_turns(splits, {"tepal": ours, "AutoGluon": theirs})


def thorough(splits: list[Split]) -> None:
    by_table(with_twice_the_time("autogluon-best", splits, "--effort", "thorough"))


def large(splits: list[Split]) -> None:
    by_table(with_twice_the_time("autogluon-limited", splits), ("seconds", "peak_mb", "log_loss"))


def large_tables() -> list[Split]:
    return [tables.large(*size) for size in ((10**4, 20), (10**4, 200), (10**5, 20), (10**6, 20))]


PARTS = {
    part.__name__: (part, source)
    for part, source in [
        (unseen, tables.unseen),
        (suite, tables.suite),
        (others, tables.suite),
        (curves, tables.curves),
        (shapes, tables.shapes),
        (thorough, tables.suite),
        (large, large_tables),
    ]
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--tables", nargs="+")
    arguments = parser.parse_args()
    require_shared()
    for name in arguments.parts:
        part, source = PARTS[name]
        print(f"## {name}\n")
        part([each for each in source() if each.name in (arguments.tables or [each.name])])
