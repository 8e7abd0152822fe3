"""Put an operating point into a saved graph, in place of the rule that it has."""

import numpy as np

from tepal.model.graph import Graph
from tepal.operating_point import OperatingPoint

_PREFIX = "rule"


def _label(graph: Graph, point: OperatingPoint) -> str:
    """`OperatingPoint.predict`, as nodes."""
    if point.threshold is None:
        risks = graph.op("MatMul", "probabilities", point.risks)
        return graph.op("ArgMin", risks, axis=1, keepdims=0)
    own = graph.columns("probabilities", [point.positive or 0])
    is_flagged = graph.op("GreaterOrEqual", own, np.float32(point.threshold))
    lift = graph.op("Where", is_flagged, np.float32(2), np.float32(-2))
    mask = (np.arange(len(point.shares)) == point.positive).astype(np.float32)
    lifted = graph.op("Add", "probabilities", graph.op("Mul", lift, mask))
    return graph.op("ArgMax", lifted, axis=1, keepdims=0)


def with_rule(saved: bytes, point: OperatingPoint) -> bytes:
    import onnx  # which prediction does without

    from tepal.model.graph_proto import node_proto

    model, graph = onnx.load_from_string(saved), Graph(_PREFIX)
    nodes, constants = model.graph.node, model.graph.initializer
    for at in reversed(range(len(nodes))):
        if nodes[at].output[0] == "label" or nodes[at].output[0].startswith(f"{_PREFIX}/"):
            del nodes[at]
    for at in reversed(range(len(constants))):
        if constants[at].name.startswith(f"{_PREFIX}/"):
            del constants[at]
    graph.alias(_label(graph, point), "label")
    nodes.extend(map(node_proto, graph.nodes))
    constants.extend(onnx.numpy_helper.from_array(it, name) for name, it in graph.constants.items())
    return bytes(model.SerializeToString())
