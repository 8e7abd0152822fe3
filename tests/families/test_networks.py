import numpy as np
import pytest
from support.examples import blobs

import tepal
from tepal.families import FAMILIES
from tepal.families.base import PreparedRows
from tepal.families.network import training as training_module
from tepal.families.network.family import architecture_of
from tepal.families.network.training import train_together


def fold(rows, width, classes, seed):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    x = random.normal(size=(rows, width)) + y[:, None]
    return PreparedRows(x, y, np.ones(rows), classes, seed)


def trained(family, folds, **changes):
    settings = FAMILIES[family].complete({"layers": [8], "epochs": 6} | changes)
    return train_together(architecture_of(settings), folds, [settings])


@pytest.mark.parametrize("family", ["mlp", "dropout_net", "cnn"])
def test_all_folds_at_once_equals_each_alone(family):
    # The folds differ in rows, columns and classes, so each is padded to the others' size.
    folds = [fold(70, 3, 2, 0), fold(131, 11, 3, 1), fold(40, 5, 9, 2)]
    for each, network in zip(folds, trained(family, folds, validation=0.2), strict=True):
        (alone,) = trained(family, [each], validation=0.2)
        np.testing.assert_allclose(network.losses, alone.losses, atol=1e-4)
        # Batch normalisation cancels a bias, so Adam follows rounding noise in its gradient.
        tolerance = 0.02 if family == "dropout_net" else 1e-4
        np.testing.assert_allclose(
            network.log_proba(each.x), alone.log_proba(each.x), atol=tolerance
        )


@pytest.mark.parametrize("family", ["mlp", "dropout_net"])
def test_a_folds_network_is_recalled_just_as_it_would_be_trained(family, monkeypatch):
    rows, other = fold(70, 3, 2, 0), fold(70, 3, 2, 1)
    group = [FAMILIES[family].complete({"layers": [8], "epochs": it}) for it in (2, 6, 40)]
    (fresh,) = trained(family, [rows])
    list(FAMILIES[family].fit([rows], group))
    monkeypatch.setattr(training_module, "train_together", None)
    (recalled,) = FAMILIES[family].fit([rows], group[1:2])
    assert recalled.losses == fresh.losses
    np.testing.assert_array_equal(recalled.log_proba(rows.x), fresh.log_proba(rows.x))
    for training, settings in ((other, group[1]), (rows, group[1] | {"learning_rate": 0.1})):
        with pytest.raises(TypeError):
            list(FAMILIES[family].fit([training], [settings]))


def test_padding_changes_nothing(monkeypatch):
    rows = fold(50, 3, 3, 0)
    (padded,) = trained("cnn", [rows])
    monkeypatch.setattr(training_module, "_padded_size", lambda size: size)
    (exact,) = trained("cnn", [rows])
    np.testing.assert_allclose(padded.log_proba(rows.x), exact.log_proba(rows.x), atol=1e-4)


def test_early_stopping_keeps_the_best_epoch():
    random = np.random.default_rng(0)
    noise = PreparedRows(random.normal(size=(80, 6)), np.arange(80) % 2, np.ones(80), 2, 0)
    (stopped,) = trained("mlp", [noise], epochs=500, patience=3, learning_rate=0.03)
    checks = stopped.validation
    best = min(checks, key=lambda check: check.loss).epoch
    assert len(stopped.losses) == best + 3 < 500
    (exact,) = trained("mlp", [noise], epochs=best, validation=0.15, learning_rate=0.03)
    np.testing.assert_allclose(stopped.log_proba(noise.x), exact.log_proba(noise.x), atol=1e-5)


def test_the_layer_table_counts_parameters():
    (network,) = trained("mlp", [fold(30, 4, 3, 0)], layers=[25, 15], epochs=1)
    dense = [row for row in network.internals().layers if row.kind == "dense"]
    assert [(row.weights, row.parameters) for row in dense] == [
        ([4, 25], 125),
        ([25, 15], 390),
        ([15, 3], 48),
    ]


def test_a_network_that_diverges_fails_alone():
    wild = {"family": "mlp", "settings": {"layers": [8, 8], "epochs": 5, "learning_rate": 1e30}}
    run = tepal.compare(blobs(), "label", models=[wild, "lda", "knn"])
    assert "stopped being finite" in run.skipped["mlp"]
    blend = next(row for row in run.to_json()["leaderboard"] if row["model"] == "blend")
    assert set(blend["settings"]["members"]) <= {"lda", "knn"}
    assert np.isfinite(run.model.predict_proba(blobs())).all()
