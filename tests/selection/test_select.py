from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, t

from tepal.metrics import Interval
from tepal.scoring.intervals import for_a_period, interval, t_quantile, wilson, with_all_rows
from tepal.selection.out_of_fold import OutOfFold
from tepal.selection.select import select
from tepal.selection.tuning import EnsembleConfig, Objective


def out_of_fold(log_proba, labels, groups=None):
    rows = np.arange(len(labels))
    everything = [np.zeros_like(log_proba[0]), *log_proba]
    return OutOfFold(
        log_proba={index: each[None].astype(np.float32) for index, each in enumerate(everything)},
        labels=labels,
        weights=np.ones(len(labels)),
        groups=rows if groups is None else groups,
        folds=(rows % 5)[None],
        class_seen=np.ones((1, len(labels)), bool),
        countable=np.ones(len(labels), bool),
    )


def selection_on(held, objective=None, ensembles=(), **options):
    names = [f"m{index}" for index in range(1, len(held.log_proba))]
    models = {name: [index] for index, name in enumerate(["baseline", *names])}
    combined = [EnsembleConfig(kind, kind, tuple(names)) for kind in ensembles]
    options = {"eligible": [*names, *ensembles]} | options
    return select(held, models, combined, objective or Objective(), **options)


def signal(random, labels, strength, classes=2):
    """True log-probabilities, up to a constant."""
    return strength * (
        strength * np.eye(classes)[labels] + random.normal(size=(len(labels), classes))
    )


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_matches_scipy(count, share):
    hits = round(share * count)
    theirs = binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(hits / count, count) == pytest.approx(tuple(theirs), abs=1e-6)


@given(st.integers(1, 2000))
def test_the_t_quantile_matches_scipy(degrees):
    assert t_quantile(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=0.002)


def test_the_best_of_many_guessers_is_not_believed():
    best, claimed, trusted = [], [], []
    for seed in range(20):
        random, labels = np.random.default_rng(seed), np.arange(80) % 2
        log_proba = random.normal(size=(30, 80, 2))
        selection = selection_on(out_of_fold(log_proba, labels), Objective("accuracy"), ["blend"])
        best.append((log_proba.argmax(2) == labels).mean(1).max())
        claimed.append(selection.expected["accuracy"].value)
        trusted.append(selection.beats_guessing)
    assert np.mean(best) > 0.59
    assert abs(np.mean(claimed) - 0.5) < 0.03
    assert sum(trusted) <= 1


def test_calibration_undoes_overconfidence():
    random, labels = np.random.default_rng(0), np.arange(3000) % 2
    selection = selection_on(out_of_fold([5 * signal(random, labels, 1.0)], labels))
    assert selection.winner.ensemble.members[0].inverse_temperature == pytest.approx(1 / 5, rel=0.2)


def test_ensembles_gain_from_members_with_unrelated_errors():
    random, labels = np.random.default_rng(0), np.arange(1500) % 3
    log_proba = [signal(random, labels, strength, 3) for strength in (1.2, 1.2, 1.2, 0.01)]
    selection = selection_on(
        out_of_fold(log_proba, labels), ensembles=["voting", "stacking", "blend"]
    )
    assert {ranked.name for ranked in selection.ranking[:3]} == {"voting", "stacking", "blend"}
    blend = next(ranked for ranked in selection.ranking if ranked.name == "blend")
    assert {member.candidate for member in blend.ensemble.members} == {1, 2, 3}


def test_simplest_takes_the_first_that_ties():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    good = signal(random, labels, 2.0)
    log_proba = [signal(random, labels, 0.3), good + 0.1 * random.normal(size=good.shape), good]
    selection = selection_on(out_of_fold(log_proba, labels), favoured=["m1", "m2", "m3"])
    assert selection.winner.name == "m2"
    assert {ranked.name for ranked in selection.ranking if ranked.tied_with_best} == {"m2", "m3"}


@pytest.mark.parametrize("metric", ["log_loss", "accuracy"])
@pytest.mark.parametrize("seed", range(6))
def test_ties_are_the_top_of_the_ranking_and_never_far_from_it(seed, metric):
    random = np.random.default_rng(seed)
    labels = np.arange(random.integers(60, 900)) % 3
    shared = signal(random, labels, 2.0, 3)
    log_proba = [
        shared + random.normal(0, size, shared.shape) for size in (0, 0.2, 0.5, 1, 2, 4, 9)
    ]
    ranking = selection_on(out_of_fold(log_proba, labels), Objective(metric)).ranking
    tied = [each.tied_with_best for each in ranking]
    assert tied == sorted(tied, reverse=True)
    assert tied[1] and not tied[-2]
    best = ranking[0].estimates["accuracy"]
    assert all(
        each.estimates["accuracy"].high >= best.low for each in ranking if each.tied_with_best
    )


def test_a_small_but_steady_difference_is_no_tie():
    random, labels = np.random.default_rng(0), np.arange(4000) % 2
    good = signal(random, labels, 1.0)
    best, second, _ = selection_on(
        out_of_fold([good, good + random.normal(0, 0.35, good.shape)], labels)
    ).ranking
    assert second.estimates["log_loss"].low < best.estimates["log_loss"].high
    assert not second.tied_with_best


@given(st.floats(0.01, 0.99), st.floats(0, 0.5), st.integers(5, 5000))
def test_an_interval_stays_inside_its_scale_and_leans_away_from_the_end(value, margin, size):
    share, loss = (
        interval("accuracy", value, margin, size),
        interval("log_loss", value, margin, size),
    )
    assert 0 < share.low < value < share.high < 1
    assert (share.high + share.low - 2 * value) * (value - 0.5) <= 1e-12
    assert 0 < loss.low <= value < loss.high
    assert loss.high - value >= value - loss.low


def test_blocks_of_time_that_differ_widen_the_interval():
    random, labels = np.random.default_rng(0), np.arange(2000) % 2

    def width(strengths):
        log_proba = np.vstack([signal(random, labels[:400], each) for each in strengths])
        blocks = replace(
            out_of_fold([log_proba], labels), folds=np.arange(2000)[None] // 400, in_time_order=True
        )
        accuracy = selection_on(blocks).expected["accuracy"]
        return accuracy.high - accuracy.low

    assert width([1.0] * 5) < 0.15 < 0.3 < width([1.0, 0.2, 1.8, 0.4, 1.6])


def test_a_clear_ranking_beats_guessing_though_no_rare_row_is_found():
    random, labels = np.random.default_rng(0), (np.arange(1500) % 50 == 0).astype(int)
    selection = selection_on(out_of_fold([signal(random, labels, 0.8) + np.log([49, 1])], labels))
    assert selection.expected["accuracy"].value <= selection.guessing["accuracy"] + 0.002
    assert selection.expected["roc_auc"].low > 0.5
    assert selection.beats_guessing


def test_the_interval_counts_groups_and_is_never_narrower_than_wilson():
    labels = np.arange(400) // 20 % 2
    perfect = [10.0 * np.eye(2)[labels]]
    by_row = selection_on(out_of_fold(perfect, labels)).expected["accuracy"]
    by_group = selection_on(out_of_fold(perfect, labels, np.arange(400) // 20)).expected["accuracy"]
    assert by_row.low == pytest.approx(wilson(1, 400)[0], abs=1e-3)
    assert by_group.low == pytest.approx(wilson(1, 20)[0], abs=1e-3)


def test_rows_that_judged_the_halving_do_not_count():
    labels = np.arange(400) % 2
    held = out_of_fold(
        [4.0 * np.eye(2)[np.where(np.arange(400) < 300, labels, 1 - labels)]], labels
    )
    held.countable[300:] = False
    assert selection_on(held).expected["accuracy"].value > 0.99


def test_a_subsample_keeps_rare_rows_and_the_shares():
    labels = (np.arange(200_000) % 1000 == 0).astype(int)
    subsampled = out_of_fold([np.zeros((200_000, 2))], labels).subsampled(50_000, 0)
    assert len(subsampled.labels) < 60_000
    assert subsampled.labels.sum() == 200
    assert np.average(subsampled.labels, weights=subsampled.weights) == pytest.approx(
        0.001, rel=0.03
    )


def test_an_interval_allows_for_more_rows_and_for_an_erratic_period():
    assert with_all_rows("accuracy", Interval(0.97, 0.95, 0.98), 0.2).high == pytest.approx(0.986)
    assert with_all_rows("accuracy", Interval(0.96, 0.9, 0.996), 0.2).high < 1
    assert for_a_period("accuracy", Interval(0.6, 0.2, 0.9), 0.7) == Interval(0.6, 0, 1)
