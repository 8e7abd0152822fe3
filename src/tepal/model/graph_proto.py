"""Turn a `Graph` into ONNX's own format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import AttributeProto, ModelProto, NodeProto, helper, numpy_helper

from tepal.data.schema import Schema
from tepal.model.graph import DOUBLE, FLOAT, INPUT, INT64, OPSETS, Branch, Graph, Node, terms_input

_LARGE = 10_000


def _attribute(name: str, value: Any) -> AttributeProto:
    if isinstance(value, AttributeProto):
        return value
    if isinstance(value, Branch):
        outputs = [helper.make_tensor_value_info(each, DOUBLE, None) for each in value.outputs]
        value = helper.make_graph(list(map(node_proto, value.nodes)), name, [], outputs)
    if not isinstance(value, np.ndarray):
        return helper.make_attribute(name, value)
    # The helper checks each item's type, which takes seconds on a forest.
    items = value.tolist()
    if value.dtype.kind == "f":
        return AttributeProto(name=name, type=AttributeProto.FLOATS, floats=items)
    if value.dtype.kind == "S":
        return AttributeProto(name=name, type=AttributeProto.STRINGS, strings=items)
    return AttributeProto(name=name, type=AttributeProto.INTS, ints=items)


def node_proto(node: Node) -> NodeProto:
    proto = helper.make_node(node.kind, node.inputs, node.outputs, domain=node.domain)
    proto.attribute.extend(_attribute(name, value) for name, value in node.attributes.items())
    return proto


def _shared_constants(graph: Graph) -> tuple[dict[str, NDArray[Any]], list[Node]]:
    """An ensemble's members have the same tables of terms, which are stored once."""
    firsts: dict[tuple[Any, ...], str] = {}
    kept, aliases = {}, []
    for name, value in graph.constants.items():
        is_large = value.size > _LARGE and value.dtype.kind == "f"
        first = firsts.setdefault((value.shape, value.tobytes()), name) if is_large else name
        if first == name:
            kept[name] = value
        else:
            aliases.append(Node("Identity", [first], [name], {}))
    return kept, aliases


def to_proto(graph: Graph, probabilities: str, label: str, schema: Schema) -> ModelProto:
    """A whole model with the inputs and the two outputs that `Archive` describes."""
    results = {"probabilities": probabilities, "label": label}
    renames = [Node("Identity", [source], [name], {}) for name, source in results.items()]
    constants, aliases = _shared_constants(graph)
    terms = [
        helper.make_tensor_value_info(terms_input(at), INT64, [None, None])
        for at, column in enumerate(schema.columns)
        if column.has_bags
    ]
    proto = helper.make_graph(
        [node_proto(node) for node in [*aliases, *graph.nodes, *renames]],
        "tepal",
        [helper.make_tensor_value_info(INPUT, DOUBLE, ["rows", len(schema.columns)]), *terms],
        [
            helper.make_tensor_value_info("probabilities", FLOAT, ["rows", len(schema.classes)]),
            helper.make_tensor_value_info("label", INT64, ["rows"]),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    return helper.make_model(proto, opset_imports=opsets, ir_version=8, producer_name="tepal")
