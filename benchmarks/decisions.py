"""Whether what comes after the model can be trusted, beside scikit-learn, MAPIE and SHAP.

    pip install mapie shap
    python benchmarks/decisions.py [points] [tuned] [sets] [shift] [reasons] [inputs] [--trials N]

Each trial trains on a sample of a public table, and takes the truth from its other rows.
"""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
import tables
from harness import print_table, require_shared
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

import tepal
from tepal.model import shapley

BINARY = ("lending_club", "taxi", "wa_churn", "stackoverflow", "mlc_churn", "credit_data")
COSTS = {"miss": 10, "false_alarm": 1}
AIMS = {"cost": COSTS, "flag": 0.1, "recall": 0.8, "precision": 0.5}


def samples(
    names: tuple[str, ...], trials: int, sizes: tuple[int, ...] = (400, 1000)
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    splits = {each.name: each for each in tables.unseen()}
    for trial, name in zip(range(trials), cycle(names)):
        frame = pd.concat(map(pd.read_csv, (splits[name].train, splits[name].test)))
        frame = frame.sample(frac=1, random_state=1000 + trial, ignore_index=True)
        size = sizes[trial // len(names) % len(sizes)]
        yield frame[:size], frame[size:]


def coded(*frames: pd.DataFrame) -> list[np.ndarray]:
    """For peers that take only numbers: each frame's inputs, and its classes from the commonest."""
    whole = pd.concat(frames)
    labels = whole.pop("label")
    x = whole.apply(lambda it: it if it.dtype.kind in "if" else it.astype("category").cat.codes)
    y = labels.map({name: at for at, name in enumerate(labels.value_counts().index)})
    cuts = np.cumsum([len(each) for each in frames[:-1]])
    return [*np.split(x.fillna(x.median()).to_numpy(float), cuts), *np.split(y.to_numpy(), cuts)]


def points(trials: int) -> None:
    results = defaultdict(list)
    for train, rest in samples(BINARY, trials):
        rare = train["label"].value_counts().index[-1]
        run = tepal.compare(train, "label", positive=rare, diagnostics=False)
        for aim, target in AIMS.items():
            decided = run.decide(**{aim: target})
            truth = decided.model.evaluate(rest)
            for name in ("cost", "recall", "precision"):
                if (stated := decided.decision[name]) and truth[name] is not None:
                    holds = stated["low"] <= truth[name] <= stated["high"]
                    facts = (stated["value"], truth[name], stated["high"] - stated["low"], holds)
                    results[aim, name].append(facts)
    rows = [
        [*key, len(own), *(f"{it:.3f}" for it in np.mean(own, 0)[:3]), f"{np.mean(own, 0)[3]:.0%}"]
        for key, own in results.items()
    ]
    print_table(["Aim", "Figure", "Trials", "Stated", "Truth", "Width", "Interval holds"], rows)


def _cost(true: np.ndarray, said: np.ndarray) -> float:
    return float(np.mean(COSTS["miss"] * (true > said) + COSTS["false_alarm"] * (true < said)))


def tuned(trials: int) -> None:
    rows, scorer = [], make_scorer(_cost, greater_is_better=False)
    for family in ("logistic", "lightgbm"):
        costs = []
        for train, rest in samples(BINARY, trials // 2):
            x, new_x, y, new_y = coded(train, rest)
            model = tepal.TepalClassifier(models=family, effort="quick", group="none", time="none")
            theirs = TunedThresholdClassifierCV(model, scoring=scorer).fit(x, y)
            ours = model.set_params(cost=COSTS, positive=1).fit(x, y)
            costs.append([_cost(new_y, each.predict(new_x)) for each in (ours, theirs)])
        ours, theirs = np.array(costs).T
        gap = f"{np.mean(ours - theirs):+.3f} ± {np.std(ours - theirs) / len(ours) ** 0.5:.3f}"
        rows.append([family, len(ours), f"{ours.mean():.3f}", f"{theirs.mean():.3f}", gap])
    print_table(["Cost for each row", "Trials", "tepal", "scikit-learn", "Difference"], rows)


def _mapie_sets(x: np.ndarray, y: np.ndarray, new_x: np.ndarray) -> np.ndarray:
    """Its guarantee is by class if each class is calibrated apart, on rows set aside for that."""
    from mapie.classification import SplitConformalClassifier

    cut, kept = len(y) * 3 // 5, []
    model = tepal.TepalClassifier(effort="quick").fit(x[:cut], y[:cut])
    for code in model.classes_:
        own = cut + np.flatnonzero(y[cut:] == code)
        peer = SplitConformalClassifier(model, confidence_level=0.9).conformalize(x[own], y[own])
        kept.append(peer.predict_set(new_x)[1][:, code, 0])
    return np.transpose(kept)


def sets(trials: int) -> None:
    names, results = (*BINARY, "hpc_data"), defaultdict(list)
    for name, (train, rest) in zip(cycle(names), samples(names, trials, (1000,))):
        x, new_x, y, new_y = coded(train, rest)
        fitted = tepal.TepalClassifier(effort="quick").fit(x, y)
        listed = fitted.run_.model.predict_set(pd.DataFrame(new_x).add_prefix("x"), 0.9)
        ours = np.array(
            [[str(code) in map(str, own) for code in fitted.classes_] for own in listed]
        )
        for tool, kept in (("tepal", ours), ("MAPIE", _mapie_sets(x, y, new_x))):
            covered = kept[np.arange(len(new_y)), new_y]
            by_class = np.bincount(new_y, covered) / np.bincount(new_y)
            results[name, tool].append([covered.mean(), kept.sum(1).mean(), *by_class])
    rows = []
    for name in names:
        ours, theirs = (np.mean(results[name, tool], 0) for tool in ("tepal", "MAPIE"))
        classes = ", ".join(f"{it:.1%}" for it in ours[2:])
        rows.append(
            [
                name,
                f"{ours[0]:.1%}",
                classes,
                f"{ours[1]:.2f}",
                f"{theirs[0]:.1%}",
                f"{theirs[1]:.2f}",
            ]
        )
    print_table(["Table", "Covers", "By class", "Size", "MAPIE covers", "MAPIE's size"], rows)


def shift(trials: int) -> None:
    random, alarms, found = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for train, rest in samples(BINARY, 5 * trials, (150, 400, 1000)):
        model = tepal.compare(train, "label", models="lda", effort="quick", diagnostics=False).model
        for size in (1, 10, 100, 500, 3000):
            batch = rest.sample(size, random_state=random)
            alarms[len(train), size].append(bool(model.check(batch)["shifted"]))
        name = random.choice([it.name for it in model.schema.columns if it.kind == "number"])
        batch = rest.sample(500, random_state=random)
        batch[name] = batch[name] + random.choice([-0.5, 0.5]) * rest[name].std()
        found[len(train)].append(name in [it["column"] for it in model.check(batch)["shifted"]])
    sizes = sorted({size for _, size in alarms})
    rows = [
        [
            rows,
            len(own),
            *(f"{np.mean(alarms[rows, it]):.0%}" for it in sizes),
            f"{np.mean(own):.0%}",
        ]
        for rows, own in found.items()
    ]
    print_table(["Training rows", "Trials", *(f"Alarms at {it:,}" for it in sizes), "Finds"], rows)


def _shap_at(model: tepal.Model, values: np.ndarray, evaluations: int) -> tuple[np.ndarray, float]:
    """On the same two typical rows and shares. It is given the graph, with no reading of cells."""
    import shap

    profile, positive = model.manifest.profile, model.manifest.positive_code
    typical = np.array([[own["typical"] for own in it["classes"]] for it in profile["columns"]]).T
    effects, seconds = 0, 0.0
    for row, share in zip(
        typical, np.divide(profile["counts"], sum(profile["counts"])), strict=True
    ):
        peer = shap.PermutationExplainer(
            lambda x: model.run(x, {})[0][:, positive], row[None], seed=0
        )
        least = max(round(evaluations * share), 2 * values.shape[1] + 1)
        peer(values[:2], max_evals=least, silent=True)  # it compiles on first use
        start = time.perf_counter()
        effects = effects + share * peer(values, max_evals=least, silent=True).values
        seconds += time.perf_counter() - start
    return effects, seconds


def reasons(_: int) -> None:
    rows, usual = [], shapley.MOST_EXACT
    for name, inputs in (("wa_churn", 12), ("mlc_churn", 12), ("cells", 12), ("credit_data", 13)):
        ((train, rest),) = samples((name,), 1, (1000,))
        x, new_x, y, _ = coded(train, rest)
        frame, new = (pd.DataFrame(it[:, -inputs:]).add_prefix("x") for it in (x, new_x[:100]))
        model = tepal.compare(
            frame.assign(y=y), "y", type=dict.fromkeys(frame, "number"), keep=list(frame)
        ).model
        shapley.MOST_EXACT = inputs
        exact = model.explain(new).to_numpy()[:, :-1]
        shapley.MOST_EXACT, start = usual, time.perf_counter()
        error = np.abs(model.explain(new).to_numpy()[:, :-1] - exact).mean()
        ours = time.perf_counter() - start
        for evaluations in (50 * 1.3 ** np.arange(20)).astype(int):
            effects, theirs = _shap_at(model, new.to_numpy(), evaluations)
            if np.abs(effects - exact).mean() <= error:
                break
        rows.append(
            [
                name,
                f"{np.abs(exact).mean():.4f}",
                f"{error:.4f}",
                f"{ours:.2f}",
                f"{theirs:.2f}",
                f"{theirs / ours:.1f}×",
            ]
        )
    print_table(
        ["100 rows", "Mean effect", "Mean error", "tepal s", "SHAP s", "Times faster"], rows
    )
    frame = tables.generated(4000, 20, seed=7)
    model, start = tepal.compare(frame[:3000], "label").model, time.perf_counter()
    model.explain(frame[3000:])
    print(f"1,000 rows of 20 inputs: {time.perf_counter() - start:.1f} s\n")


def inputs(trials: int) -> None:
    rows = []
    for size, width in ((60, 2000), (200, 200)):
        claims = []
        for trial in range(trials // 2):
            noise = np.random.default_rng([size, trial]).normal(size=(size, width))
            frame = pd.DataFrame(noise).add_prefix("x").assign(label=np.arange(size) % 2)
            run = tepal.compare(frame, "label", max_inputs=5, effort="quick", diagnostics=False)
            claims.append(run.expected["accuracy"]["value"])
        error = np.std(claims) / len(claims) ** 0.5
        rows.append([f"{size} × {width:,}", len(claims), f"{np.mean(claims):.1%} ± {error:.1%}"])
    print_table(["Noise, with 5 inputs kept", "Trials", "Stated accuracy"], rows)


PARTS = {part.__name__: part for part in (points, tuned, sets, shift, reasons, inputs)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--trials", type=int, default=60)
    arguments = parser.parse_args()
    require_shared()
    warnings.simplefilter("ignore")
    for part in arguments.parts:
        print(f"## {part}\n")
        PARTS[part](arguments.trials)
