import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from tepal.search import folds as folding

SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(2, 6), st.integers(12, 200))
def test_each_row_is_held_out_once_and_classes_are_spread_evenly(seed, count, size):
    rows, labels = np.arange(size), np.random.default_rng(seed).integers(4, size=size)
    folds = folding.stratified(rows, labels, None, count=count, repeats=2, seed=seed)
    for repeat in range(2):
        own = [fold for fold in folds.each if fold.repeat == repeat]
        assert sorted(np.concatenate([fold.held_out for fold in own])) == list(rows)
        assert (
            np.ptp([np.bincount(labels[fold.held_out], minlength=4) for fold in own], 0).max() <= 1
        )
    assert all(sorted([*fold.train, *fold.held_out]) == list(rows) for fold in folds.each)


@given(SEEDS, st.integers(2, 5))
def test_a_group_never_sits_on_both_sides(seed, count):
    random, rows = np.random.default_rng(seed), np.arange(90)
    labels, groups = random.integers(3, size=90), (20 * random.random(90) ** 2).astype(int)
    folds = folding.stratified(rows, labels, groups, count=count, repeats=1, seed=seed)
    aside = folding.hold_out(rows, labels, groups, None, share=0.3, stratify=True, seed=seed)
    assert len(folds.each) == count
    for train, held in [aside, *((fold.train, fold.held_out) for fold in folds.each)]:
        assert not set(groups[train]) & set(groups[held])


@given(SEEDS, st.integers(4, 50))
def test_time_folds_train_on_the_past_only(seed, moments):
    times = np.random.default_rng(seed).integers(moments, size=100).astype(float)
    folds = folding.in_time_order(np.arange(100), times, None, count=5)
    assert all(times[fold.train].max() < times[fold.held_out].min() for fold in folds.each)
    assert times[folds.each[-1].held_out].max() == times.max()


@given(SEEDS)
def test_a_plain_holdout_is_scikit_learns(seed):
    rows = np.arange(146)
    ours = folding.hold_out(rows, rows % 3, None, None, share=0.15, stratify=False, seed=seed)
    theirs = train_test_split(rows, test_size=0.15, random_state=seed)
    assert [list(part) for part in ours] == [list(part) for part in theirs]


@given(SEEDS, st.integers(5, 200))
def test_a_sample_loses_no_class(seed, size):
    labels = np.repeat([0, 1, 2], [500, 1, 300])
    assert set(labels[folding.sample(np.arange(801), labels, size, seed)]) == {0, 1, 2}
