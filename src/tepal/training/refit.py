"""Train an ensemble's members on all rows, join their graphs, and check the result."""

from collections.abc import Sequence

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.schema import UNSEEN
from tepal.errors import InputError
from tepal.execution.context import SearchContext
from tepal.execution.jobs import Split
from tepal.model.archive import Archive
from tepal.model.graph import Graph
from tepal.model.graph_proto import to_proto
from tepal.model.manifest import Manifest
from tepal.model.predictor import Model
from tepal.reasons import Failed
from tepal.search.candidates import Candidate
from tepal.search.fits import FitRequest, Fits, fit_all
from tepal.search.folds import sample
from tepal.selection.ensemble import Ensemble

_MOST_CHECKED_ROWS = 500
_TOLERANCE = 1e-3


class NotSaved(Exception):
    def __init__(self, candidates: Sequence[int], reason: Failed) -> None:
        super().__init__(reason.cause)
        self.candidates, self.reason = candidates, reason


def _checked_values(context: SearchContext, train: Ints) -> Floats:
    """Training rows, then one of gaps and one of unseen categories."""
    data = context.data
    values = data.values[sample(train, data.labels, _MOST_CHECKED_ROWS, context.seed)]
    categories = [column.kind == "category" for column in data.columns]
    return np.vstack(
        [values, np.full_like(values[0], np.nan), np.where(categories, UNSEEN, values[0])]
    )


def _assemble(ensemble: Ensemble, fits: Fits, manifest: Manifest) -> Model:
    graph, outputs, schema = Graph("choice"), {}, manifest.schema
    for index in ensemble.candidates:
        own = fits.results[index].graph
        assert own
        graph.join(own[0])
        outputs[index] = own[1]
    ends = ensemble.graph(graph, outputs)
    proto = to_proto(graph, *ends, inputs=len(schema.columns), classes=len(schema.classes))
    return Model(Archive(manifest, proto.SerializeToString()))


def refit(
    context: SearchContext,
    ensemble: Ensemble,
    candidates: Sequence[Candidate],
    train: Ints,
    manifest: Manifest,
) -> Model:
    """Raises `NotSaved` if a member fails, or if the graph and the trained model disagree."""
    members, values = ensemble.candidates, _checked_values(context, train)
    request = FitRequest(members, [Split(train, values)], with_graphs=True)
    (fits,) = fit_all(context, candidates, [request])
    for index, result in fits.results.items():
        if isinstance(result.failure, Failed):
            raise NotSaved([index], result.failure)
    try:
        model = _assemble(ensemble, fits, manifest)
    except InputError as error:
        raise NotSaved(members, Failed("onnxruntime cannot run its graph")) from error
    gap = np.abs(model.run(values)[0] - fits.probabilities(ensemble)).max()
    if not gap <= _TOLERANCE:
        reason = Failed(f"its ONNX graph differs from the trained model by {gap:.2g}")
        raise NotSaved(members, reason)
    return model
