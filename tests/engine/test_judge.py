import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from tepal.arrays import softmax
from tepal.judge.choice import Aim, Ensemble
from tepal.judge.evidence import Evidence
from tepal.judge.intervals import is_tie, wilson
from tepal.judge.metrics import score_predictions
from tepal.judge.verdict import judge


def evidence(scores, labels, units=None):
    rows = np.arange(len(labels))
    everything = [np.zeros_like(scores[0]), *scores]
    return Evidence(
        scores={index: each[None].astype(np.float32) for index, each in enumerate(everything)},
        labels=labels,
        weights=np.ones(len(labels)),
        units=rows if units is None else units,
        folds=(rows % 5)[None],
        taught=np.ones((1, len(labels)), bool),
        countable=np.ones(len(labels), bool),
    )


def verdict_on(held, aim=None, ensembles=(), **options):
    names = [f"m{index}" for index in range(1, len(held.scores))]
    models = {name: [index] for index, name in enumerate(["baseline", *names])}
    combined = [Ensemble(kind, kind, tuple(names)) for kind in ensembles]
    options = {"eligible": [*names, *ensembles]} | options
    return judge(held, models, combined, aim or Aim(), **options)


def signal(random, labels, strength, classes=2):
    """True log-probabilities, up to a constant."""
    return strength * (
        strength * np.eye(classes)[labels] + random.normal(size=(len(labels), classes))
    )


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_metrics_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    labels, weights = np.arange(40) % classes, random.uniform(0.1, 3, 40)
    given = softmax(random.normal(size=(40, classes)).round())
    predicted, binary = given.argmax(1), classes == 2
    ours = score_predictions(
        labels, predicted, given, positive=1 if binary else None, weights=weights
    )
    hard, options = (labels, predicted), {"sample_weight": weights}
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*hard, **options),
            "balanced_accuracy": metrics.balanced_accuracy_score(*hard, **options),
            "f1": metrics.f1_score(*hard, average="binary" if binary else "macro", **options),
            "mcc": metrics.matthews_corrcoef(*hard, **options),
            "log_loss": metrics.log_loss(labels, given, **options),
            "roc_auc": metrics.roc_auc_score(
                labels, given[:, 1] if binary else given, multi_class="ovr", **options
            ),
        }
    )


def test_roc_auc_of_one_class_is_not_available():
    ones = np.ones(4, int)
    assert score_predictions(ones, ones, np.full((4, 2), 0.5))["roc_auc"] is None


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_matches_scipy(count, share):
    hits = round(share * count)
    theirs = binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(hits / count, count) == pytest.approx(tuple(theirs), abs=1e-6)


def test_the_best_of_many_guessers_is_not_believed():
    best, claimed, trusted = [], [], []
    for seed in range(20):
        random, labels = np.random.default_rng(seed), np.arange(80) % 2
        scores = random.normal(size=(30, 80, 2))
        verdict = verdict_on(evidence(scores, labels), Aim("accuracy"), ["blend"])
        best.append((scores.argmax(2) == labels).mean(1).max())
        claimed.append(verdict.expected["accuracy"].value)
        trusted.append(verdict.beats_guessing)
    assert np.mean(best) > 0.59
    assert abs(np.mean(claimed) - 0.5) < 0.03
    assert sum(trusted) <= 1


def test_calibration_undoes_overconfidence():
    random, labels = np.random.default_rng(0), np.arange(3000) % 2
    verdict = verdict_on(evidence([5 * signal(random, labels, 1.0)], labels))
    assert verdict.winner.recipe.members[0].sharpness == pytest.approx(1 / 5, rel=0.2)


def test_ensembles_gain_from_members_with_unrelated_errors():
    random, labels = np.random.default_rng(0), np.arange(1500) % 3
    scores = [signal(random, labels, strength, 3) for strength in (1.2, 1.2, 1.2, 0.01)]
    verdict = verdict_on(evidence(scores, labels), ensembles=["voting", "stacking", "blend"])
    assert {entry.name for entry in verdict.entries[:3]} == {"voting", "stacking", "blend"}
    blend = next(entry for entry in verdict.entries if entry.name == "blend")
    assert {member.candidate for member in blend.recipe.members} == {1, 2, 3}


def test_simplest_takes_the_first_that_ties():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    good = signal(random, labels, 2.0)
    scores = [signal(random, labels, 0.3), good + 0.1 * random.normal(size=good.shape), good]
    verdict = verdict_on(evidence(scores, labels), favoured=["m1", "m2", "m3"])
    assert verdict.winner.name == "m2"
    assert {entry.name for entry in verdict.entries if entry.tied_with_best} == {"m2", "m3"}


def test_a_tie_allows_for_overlapping_folds():
    # A plain t-test calls this gap real (t = 3.0); the corrected one does not (t = 1.6).
    gaps = 1 + np.tile([-1.0, 1.0], 5)
    assert is_tie(gaps, 5)
    assert not is_tie(gaps + 1, 5)


def test_the_interval_counts_groups_and_is_never_narrower_than_wilson():
    labels = np.arange(400) // 20 % 2
    perfect = [10.0 * np.eye(2)[labels]]
    by_row = verdict_on(evidence(perfect, labels)).expected["accuracy"]
    by_group = verdict_on(evidence(perfect, labels, np.arange(400) // 20)).expected["accuracy"]
    assert by_row.low == pytest.approx(wilson(1, 400)[0], abs=1e-3)
    assert by_group.low == pytest.approx(wilson(1, 20)[0], abs=1e-3)


def test_rows_that_decided_a_race_do_not_count():
    labels = np.arange(400) % 2
    held = evidence([4.0 * np.eye(2)[np.where(np.arange(400) < 300, labels, 1 - labels)]], labels)
    held.countable[300:] = False
    assert verdict_on(held).expected["accuracy"].value > 0.99


def test_a_thinned_sample_keeps_rare_rows_and_the_shares():
    labels = (np.arange(200_000) % 1000 == 0).astype(int)
    thinned = evidence([np.zeros((200_000, 2))], labels).thinned(0)
    assert len(thinned.labels) < 70_000
    assert thinned.labels.sum() == 200
    assert np.average(thinned.labels, weights=thinned.weights) == pytest.approx(0.001, rel=0.03)
