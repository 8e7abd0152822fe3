"""Train an ensemble's members on all rows, join their graphs, and check the result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.schema import UNSEEN
from tepal.errors import InputError
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Split, TrainingData
from tepal.model.archive import Archive
from tepal.model.graph import INPUT, MEMBER_INPUT, Graph
from tepal.model.graph_proto import to_proto
from tepal.model.manifest import Manifest
from tepal.model.predictor import Model
from tepal.preprocessing.blanks import Blanks, around_model
from tepal.reasons import Failed
from tepal.record.internals import Coefficients, Tree
from tepal.search.candidates import Candidate
from tepal.search.fits import FitRequest, Fits, fit_all
from tepal.search.folds import sample
from tepal.selection.ensemble import Ensemble

_MOST_CHECKED_ROWS = 500
_TOLERANCE = 1e-3


class NotSaved(Exception):
    def __init__(self, reasons: dict[int, Failed]) -> None:
        super().__init__(reasons)
        self.reasons = reasons  # by candidate


def _checked_values(data: TrainingData, train: Ints, blanks: Blanks, seed: int) -> Floats:
    """Training rows, then one with every gap that the members see and one of unseen categories."""
    values = data.values[sample(train, data.labels, _MOST_CHECKED_ROWS, seed)]
    categories = [column.kind == "category" for column in data.columns]
    odd = [np.where(blanks.drawn, values[0], np.nan), np.where(categories, UNSEEN, values[0])]
    return np.vstack([values, odd])


def _assemble(ensemble: Ensemble, fits: Fits, blanks: Blanks, manifest: Manifest) -> Model:
    graph, schema = Graph("choice"), manifest.schema

    def members(values: str) -> str:
        graph.alias(values, MEMBER_INPUT)
        outputs = {}
        for index in ensemble.candidates:
            own = fits.results[index].graph
            assert own
            graph.join(own[0])
            outputs[index] = own[1]
        return ensemble.graph(graph, outputs)

    ends = ensemble.outputs(graph, around_model(graph, INPUT, blanks, members))
    proto = to_proto(graph, *ends, schema)
    manifest = replace(manifest, drawn_inputs=np.flatnonzero(blanks.drawn).tolist())
    return Model(Archive(manifest, proto.SerializeToString()))


def _checked(
    ensemble: Ensemble,
    fits: Fits,
    blanks: Blanks,
    manifest: Manifest,
    values: Floats,
    bags: BagsByInput,
) -> Model | Failed:
    try:
        model = _assemble(ensemble, fits, blanks, manifest)
    except InputError:
        return Failed("onnxruntime cannot run its graph")
    gaps = np.isnan(values)
    as_trained = ~((gaps & blanks.drawn).any(1) | gaps.all(1))
    differences = model.run(values[as_trained], bags)[0] - fits.probabilities(ensemble)[as_trained]
    if (gap := np.abs(differences).max(initial=0)) <= _TOLERANCE:
        return model
    return Failed(f"its ONNX graph differs from the trained model by {gap:.2g}")


def _internals(ensemble: Ensemble, fits: Fits) -> Tree | Coefficients | None:
    """Coefficients take in the temperature, so that they give the saved model's own odds."""
    member, log_shares = ensemble.members[0], ensemble.calibration.log_shares
    found = fits.results[member.candidate].internals
    if not isinstance(found, Coefficients) or len(found.intercepts) < len(log_shares):
        return found if isinstance(found, Tree) else None
    factor = member.inverse_temperature
    intercepts = factor * np.array(found.intercepts) + max(1 - factor, 0) * log_shares
    return Coefficients(
        found.terms, (factor * np.array(found.weights)).tolist(), intercepts.tolist()
    )


def refit(
    context: SearchContext,
    ensemble: Ensemble,
    candidates: Sequence[Candidate],
    train: Ints,
    blanks: Blanks,
    manifest: Manifest,
) -> tuple[Model, Tree | Coefficients | None]:
    """Raises `NotSaved`, with the members that failed or whose graphs differ from their fits."""
    values = _checked_values(context.data, train, blanks, context.seed)
    splits, is_single = [Split(train, values)], ensemble.pooling == "single"
    request = FitRequest(ensemble.candidates, splits, with_graphs=True, with_internals=is_single)
    (fits,) = fit_all(context, candidates, [request])
    failed = {at: it.failure for at, it in fits.results.items() if isinstance(it.failure, Failed)}
    if failed:
        raise NotSaved(failed)
    check = partial(
        _checked, fits=fits, blanks=blanks, manifest=manifest, values=values, bags=context.data.bags
    )
    if isinstance(whole := check(ensemble), Model):
        return whole, _internals(ensemble, fits)
    for member in ensemble.members:
        alone = Ensemble.single(member.candidate, ensemble.calibration, member.inverse_temperature)
        if isinstance(own := check(alone), Failed):
            failed[member.candidate] = own
    # If each is sound alone, small differences added up. The slightest member is missed least.
    raise NotSaved(failed or {min(ensemble.members, key=lambda it: it.weight).candidate: whole})
