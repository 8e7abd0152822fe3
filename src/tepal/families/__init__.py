"""The kinds of classifier. To add one, write its file and list it here."""

from tepal.families import (
    adaboost,
    bagging,
    baseline,
    cnn,
    decision_tree,
    dropout_net,
    estimator,
    forest,
    knn,
    lda,
    lightgbm,
    logistic,
    mlp,
    naive_bayes,
    qda,
    sparse_logistic,
    svm,
    text_linear,
)
from tepal.families.base import Family

# From simplest to most complex, which is the order that `--pick simplest` follows.
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        logistic.FAMILY,
        sparse_logistic.FAMILY,
        text_linear.FAMILY,
        lda.FAMILY,
        naive_bayes.FAMILY,
        qda.FAMILY,
        decision_tree.FAMILY,
        knn.FAMILY,
        svm.FAMILY,
        adaboost.FAMILY,
        forest.FOREST,
        forest.EXTRA_TREES,
        bagging.FAMILY,
        lightgbm.FAMILY,
        mlp.FAMILY,
        dropout_net.FAMILY,
        cnn.FAMILY,
    )
}

BASELINE = baseline.FAMILY.name
# With the two that no option or study file names.
ALL_FAMILIES = {BASELINE: baseline.FAMILY} | FAMILIES | {estimator.FAMILY.name: estimator.FAMILY}

ENSEMBLES = {
    "voting": (
        "Averages the probabilities of the three best models, each with an equal say. A study "
        "file can name the members, and `hard = true` counts their votes instead."
    ),
    "stacking": (
        "A second, small logistic regression learns from held-out predictions how far to trust "
        "each of the five best models. It has one weight for each member's log-probabilities."
    ),
    "blend": (
        "A weighted average of the best setting of each family. The weights are those that make "
        "the held-out rows most likely, and members with a slight weight are dropped."
    ),
}
