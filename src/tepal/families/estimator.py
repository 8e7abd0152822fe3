"""A user's own scikit-learn estimator, which only Python can pass in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.families.base import (
    PREPARATION,
    Family,
    PreparedRows,
    log_votes,
    log_votes_graph,
    one_by_one,
)
from tepal.families.settings import Settings
from tepal.model.graph import DOUBLE, FLOAT, OPSETS, Graph, Node
from tepal.options import OWN_ESTIMATOR
from tepal.startup import SCIKIT_LEARN


@dataclass(frozen=True)
class _OwnEstimator:
    model: Any
    training: PreparedRows

    def log_proba(self, x: Floats) -> list[Floats]:
        single = x.astype(np.float32)
        if hasattr(self.model, "predict_proba"):
            return [log_votes(self.model.predict_proba(single))]
        margins = self.model.decision_function(single).reshape(len(x), -1)
        return [np.hstack([-margins, margins]) if self.training.classes == 2 else margins]

    def graph(self, graph: Graph, x: str) -> str:
        from onnx.compose import add_prefix_graph
        from onnx.numpy_helper import to_array
        from skl2onnx import to_onnx

        final = self.model[-1] if hasattr(self.model, "steps") else self.model
        votes = hasattr(self.model, "predict_proba")
        options = {"zipmap": False} if votes else {"raw_scores": True}
        sample = self.training.x[:1].astype(np.float32)
        proto = to_onnx(self.model, sample, options={id(final): options}, target_opset=OPSETS)
        theirs = add_prefix_graph(proto.graph, f"{graph.prefix}/own/")
        graph.nodes.append(Node("Cast", [x], [theirs.input[0].name], {"to": FLOAT}))
        graph.constants |= {tensor.name: to_array(tensor) for tensor in theirs.initializer}
        for node in theirs.node:
            attributes = {each.name: each for each in node.attribute}
            inputs, outputs = list(node.input), list(node.output)
            graph.nodes.append(Node(node.op_type, inputs, outputs, attributes, node.domain))
        result = graph.cast(theirs.output[1].name, DOUBLE)
        return log_votes_graph(graph, result, self.training.classes) if votes else result


def _fit(training: PreparedRows, group: Sequence[Settings]) -> _OwnEstimator:
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    changes = {
        name: value for name, value in group[0].items() if name not in ("estimator", *PREPARATION)
    }
    model = clone(group[0]["estimator"]).set_params(**changes)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, training.seed))
    options = {}
    if np.ptp(training.weights) > 0:
        if not has_fit_parameter(model, "sample_weight"):
            raise ValueError("it takes no sample weights")
        options["sample_weight"] = training.weights
    return _OwnEstimator(model.fit(training.x.astype(np.float32), training.y, **options), training)


FAMILY = Family(
    name=OWN_ESTIMATOR,
    title="Your own estimator",
    description=(
        "A scikit-learn estimator passed in from Python. It saw the same prepared columns and "
        "the same folds as the other models."
    ),
    settings={},
    grid=lambda shape: [{}],
    fit=one_by_one(_fit),
    library=SCIKIT_LEARN,
    cost=2,
    is_users_own=True,
)
