"""The rows that look unlike their class."""

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families import BASELINE
from tepal.record.comparison import HardPlaces
from tepal.training.final import FinalModel

_UNLIKELY = 0.75  # of its class's share of the rows


def hard_places(final: FinalModel, labels: Ints, probabilities: Floats) -> HardPlaces:
    """From the first repeat's out-of-fold probabilities."""
    counts, belief = np.bincount(labels), probabilities[np.arange(len(labels)), labels]
    is_wrong = final.ensemble.predict(probabilities) != labels
    missed_classes = np.flatnonzero(2 * np.bincount(labels, is_wrong) > counts)
    is_unlikely = belief < counts[labels] / len(labels) * _UNLIKELY
    places = np.flatnonzero(is_unlikely & ~np.isin(labels, missed_classes))
    singles = [
        each.ensemble
        for each in final.selection.ranking
        if each.ensemble.pooling == "single" and each.name != BASELINE
    ] or [final.ensemble]
    mistakes = np.zeros((len(places), probabilities.shape[1]), np.int16)
    for each in singles if len(places) else ():
        answers = each.predict(final.out_of_fold(each, places)[0])
        mistakes[np.arange(len(places)), answers] += answers != labels[places]
    wrong = mistakes.sum(1)
    order = np.lexsort((belief[places], -wrong))
    order = order[2 * wrong[order] > len(singles)]
    return HardPlaces(
        places[order],
        mistakes[order].argmax(1),
        wrong[order],
        len(singles),
        missed_classes.tolist(),
    )
