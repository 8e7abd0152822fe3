from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support.examples import blobs, data_from, mixed

from tepal.arrays import softmax
from tepal.data.schema import Schema
from tepal.execution.jobs import Job, Split, run_job
from tepal.families import FAMILIES
from tepal.families.base import PreparedRows, Shape, combinations
from tepal.families.bins import fit_bins
from tepal.model.graph import FLOAT, INPUT, MEMBER_INPUT, Graph
from tepal.model.graph_proto import to_proto
from tepal.search.candidates import ModelConfig, expand_grids

TRAIN, HELD = np.arange(120), np.arange(120, 160)
SMALL_NETWORK = {"layers": [8], "batch_size": 32}
# For each family, settings that share one fit.
SHARED = {
    "logistic": combinations(C=[0.01, 1, 30]),
    "sparse_logistic": combinations(C=[1, 10]),
    "lda": combinations(shrinkage=[0.001, 0.5]),
    "qda": combinations(reg_param=[0.01, 0.5]),
    "naive_bayes": combinations(var_smoothing=[0.001, 0.3]),
    "knn": combinations(k=[1, 4, 15], weights=["uniform", "distance"]),
    "svm": combinations(C=[0.1, 10]),
    "tree": combinations(max_depth=[1, 2, 0], min_samples_split=[30, 45]),
    "forest": combinations(n_estimators=[3, 10]),
    "extra_trees": combinations(n_estimators=[3, 10]),
    "adaboost": combinations(n_estimators=[3, 10]),
    "bagging": combinations(n_estimators=[2, 5], max_features=[0.7]),
    "lightgbm": combinations(n_estimators=[5, 20], min_child_samples=[5]),
    **{
        name: [SMALL_NETWORK | {"epochs": epochs} for epochs in (2, 5)]
        for name in ("mlp", "dropout_net", "cnn")
    },
}
OTHER_GRAPHS = [
    ("svm", {"whiten": True}),
    ("svm", {"whiten": True, "bins": 8, "scale": "robust"}),
    ("mlp", SMALL_NETWORK | {"epochs": 3, "bins": 8}),
    ("mlp", SMALL_NETWORK | {"epochs": 3, "bins": 1}),
    ("knn", {"k": 7, "weights": "distance", "scale": "robust"}),
    *(("svm", {"kernel": kernel, "coef0": 0.5}) for kernel in ("linear", "poly", "sigmoid")),
    ("forest", {"n_estimators": 5, "min_samples_split": 20, "scale": False}),
    ("lightgbm", {"n_estimators": 3, "min_child_samples": 500}),
    *(("bagging", {"base": base, "n_estimators": 2}) for base in ("svm", "knn", "lda", "lightgbm")),
    ("mlp", SMALL_NETWORK | {"epochs": 3, "activation": "silu", "output_relu": True}),
]


def fitted(data, family, group, query=HELD, train=TRAIN, graph=None):
    result = run_job(data, Job(family, tuple(group), (Split(train, query),), 0, graph))
    assert result.failure is None
    return result


def probabilities(data, family, group):
    return softmax(fitted(data, family, group).log_proba[0].astype(float))


def test_every_family_is_covered():
    assert {*SHARED, "text_linear"} == set(FAMILIES)  # which has a file of its own


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("family", SHARED)
def test_shared_work_equals_fitting_each_setting_alone(family, classes):
    data = data_from(blobs(160, classes))
    assert len(expand_grids([ModelConfig(family, family, SHARED[family])])[1]) == 1
    together = probabilities(data, family, SHARED[family])
    alone = [probabilities(data, family, [settings])[0] for settings in SHARED[family]]
    # A warm start stops at another point within the solver's tolerance.
    np.testing.assert_allclose(together, alone, atol=5e-3 if family == "logistic" else 1e-5)
    assert np.abs(together[0] - together[-1]).max() > 0.01


@pytest.mark.parametrize("family", ["forest", "extra_trees"])
def test_cutting_a_forest_back_is_like_growing_it_small(family):
    # Deeper trees draw more random numbers, so the forests agree only as two seeds would.
    data = data_from(blobs(160))
    group = combinations(n_estimators=[400], min_samples_split=[2, 30])
    deep, cut = probabilities(data, family, group)
    grown = probabilities(data, family, group[1:])[0]
    assert np.abs(cut - grown).mean() < 0.015 < np.abs(deep - grown).mean()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("family", "settings"), [(name, group[-1]) for name, group in SHARED.items()] + OTHER_GRAPHS
)
def test_graph_matches_the_trained_model(family, settings, classes):
    data = data_from(mixed(160, classes))
    data = replace(data, weights=np.linspace(0.5, 1.5, 160))
    first = data.values[0]
    odd = [np.full(6, np.nan), [1e300, -1e300, first[2], -1, -1, first[5]]]
    values = np.vstack([data.values, odd])
    result = fitted(data, family, [settings], values, graph="m")
    (graph := Graph("whole")).alias(INPUT, MEMBER_INPUT)
    own, scores = result.graph
    graph.join(own)
    outputs = (
        graph.cast(graph.op("Softmax", scores), FLOAT),
        graph.op("ArgMax", scores, axis=1, keepdims=0),
    )
    proto = to_proto(graph, *outputs, Schema(data.columns, "label", ("",) * classes))
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    (saved,) = session.run(["probabilities"], {"values": values})
    np.testing.assert_allclose(saved, softmax(result.log_proba[0][0]), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("family", "settings", "reference"),
    [
        ("logistic", {"C": 0.3}, LogisticRegression(alpha=1 / 0.3)),
        ("lda", {"shrinkage": 0.3}, LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3)),
        ("qda", {"reg_param": 0.2}, QuadraticDiscriminantAnalysis(reg_param=0.2)),
        ("naive_bayes", {"var_smoothing": 0.1}, GaussianNB(var_smoothing=0.1)),
        ("knn", {"k": 6, "weights": "distance"}, KNeighborsClassifier(6, weights="distance")),
        ("tree", {"max_depth": 3}, DecisionTreeClassifier(max_depth=3, random_state=0)),
    ],
)
def test_probabilities_match_scikit_learn(family, settings, reference, classes):
    data = data_from(blobs(160, classes))
    x, y = data.values, data.labels
    ours = probabilities(data, family, [settings | {"scale": False}])[0]
    theirs = reference.fit(x[TRAIN], y[TRAIN]).predict_proba(x[HELD])
    np.testing.assert_allclose(ours, theirs, atol=0.01)


@pytest.mark.parametrize(
    ("family", "settings", "reference"),
    [
        *(
            ("svm", {"kernel": kernel}, SVC(kernel=kernel))
            for kernel in ("linear", "poly", "rbf", "sigmoid")
        ),
        ("adaboost", {"n_estimators": 10}, AdaBoostClassifier(n_estimators=10, random_state=0)),
    ],
)
def test_predictions_match_scikit_learn(family, settings, reference):
    data = data_from(blobs(160, 2))
    x, y = data.values, data.labels
    ours = probabilities(data, family, [settings | {"scale": False}])[0].argmax(1)
    assert (ours == reference.fit(x[TRAIN], y[TRAIN]).predict(x[HELD])).all()


@pytest.mark.parametrize("classes", [2, 4])
def test_adaboost_weighs_its_rounds_as_scikit_learn_does(classes):
    data = data_from(blobs(160, classes, spread=3))
    x, y = data.values, data.labels
    training = PreparedRows(x, y, np.ones(160), classes, 0)
    family = FAMILIES["adaboost"]
    (ours,) = family.fit([training], [family.complete({"n_estimators": 8, "learning_rate": 0.7})])
    theirs = AdaBoostClassifier(n_estimators=8, learning_rate=0.7, random_state=0).fit(x, y)
    np.testing.assert_allclose(ours.tree_weights, theirs.estimator_weights_)


def test_svm_penalties_that_never_bind_give_the_separate_fits():
    data = data_from(blobs(160, 3, spread=0.2))
    group = combinations(C=[1000, 0.05, 100])
    alone = [probabilities(data, "svm", [settings])[0] for settings in group]
    np.testing.assert_allclose(probabilities(data, "svm", group), alone, atol=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_bins_rise_in_order_and_stay_few(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(5, 300), random.integers(1, 200)
    x = random.lognormal(size=(rows, width)).round(seed % 3) * (random.random((rows, width)) < 0.6)
    bins = fit_bins(x, 8)
    ramps = bins.apply(x)[:, width:]
    assert ramps.shape[1] <= 256
    np.testing.assert_allclose(np.ptp(ramps, axis=0), 1)
    for ramp, source in zip(ramps.T, bins.sources, strict=True):
        assert (np.diff(ramp[x[:, source].argsort()]) >= 0).all()


@pytest.mark.parametrize("family", SHARED)
def test_nothing_is_learned_from_held_out_rows(family):
    """Wreck every held-out row but one, values and classes alike: that one's scores must stay."""
    data = replace(data_from(mixed(160)), drop_outliers=True)
    values, labels, weights = data.values.copy(), data.labels.copy(), np.ones(160)
    values[HELD[1:], :3] = 1e4 * np.random.default_rng(1).normal(size=(39, 3))
    values[HELD[1:], 3:5] = 0
    values[HELD[20:], 1] = np.nan
    labels[HELD], weights[HELD] = 0, 50
    wrecked = replace(data, values=values, labels=labels, weights=weights, cache={})
    group = (SHARED[family][-1] | ({"patience": 1} if FAMILIES[family].network else {}),)
    job = Job(family, group, (Split(TRAIN, HELD, monitor=HELD),), 0)
    before, after = (run_job(each, job).log_proba[0][0] for each in (data, wrecked))
    np.testing.assert_allclose(before[0], after[0], atol=1e-6)
    assert not np.allclose(before[1:], after[1:])


@pytest.mark.parametrize("family", SHARED)
def test_weights_reach_training(family):
    data = data_from(blobs(160, 2, spread=2))
    heavy = replace(data, weights=np.where(data.labels == 1, 20.0, 1.0), cache={})
    settings = SHARED[family][-1] | ({"epochs": 60} if FAMILIES[family].network else {})
    settings |= {"min_samples_leaf": 8} if family in ("forest", "extra_trees") else {}
    settings |= {"base": "lda"} if family == "bagging" else {}
    plain, weighted = (probabilities(each, family, [settings])[0] for each in (data, heavy))
    assert weighted[:, 1].mean() > plain[:, 1].mean() + 0.03


@pytest.mark.parametrize("family", SHARED)
def test_classes_that_one_threshold_parts_break_nothing(family):
    data = data_from(blobs(160, 2, spread=0.01))
    settings = SHARED[family][-1] | ({"epochs": 100} if FAMILIES[family].network else {})
    result = fitted(data, family, [settings], graph="m")
    assert (result.log_proba[0][0].argmax(1) == data.labels[HELD]).all()


@pytest.mark.parametrize("kept", [[0, 2], [1]])
def test_a_class_missing_from_training_gets_almost_no_probability(kept):
    data = data_from(blobs(160))
    train = TRAIN[np.isin(data.labels[TRAIN], kept)]
    scores = fitted(data, "svm", [{}], train=train).log_proba[0][0]
    assert softmax(scores)[:, kept].sum(1).min() > 0.999


@pytest.mark.parametrize("effort", ["quick", "normal", "thorough"])
@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_default_grids_hold_only_valid_settings(family, effort):
    for shape in (Shape(6, 1, 2, effort), Shape(10**6, 5000, 50, effort)):
        for settings in family.grid(shape):
            own = {name: value for name, value in settings.items() if name != "scale"}
            assert all(family.settings[name].accepts(value) for name, value in own.items())
