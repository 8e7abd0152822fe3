"""A saved model as one ONNX graph that stands alone: an input for each column, a label as text."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TensorProto, helper

from tepal.data.schema import UNSEEN, Column, Schema
from tepal.data.tokens import GRAM, GRAM_SIZES, LONGEST_WORD, TOKEN
from tepal.io.numbers import parse_number
from tepal.io.words import ALWAYS_GAPS, MAYBE_GAPS
from tepal.io.writers import free_names
from tepal.model.graph import DOUBLE, FLOAT, INPUT, OPSETS, Graph, Node, terms_input
from tepal.model.graph_proto import node_proto
from tepal.model.predictor import Model
from tepal.version import __version__

_ML = "ai.onnx.ml"
# The graph cannot fold case, so it gets the usual spellings of each mark.
_GAPS = sorted(
    {"NaN", "NaT"}
    | {case(mark) for mark in ALWAYS_GAPS | MAYBE_GAPS for case in (str, str.upper, str.title)}
)
_CONVENTIONS = {
    "number": "double, rows × 1, in `unit`. NaN and infinities are gaps. See also `limits`.",
    "date": "double, rows × 1: days since 1970-01-01 on the clock of `zone`. NaN is a gap.",
    "category": "string, rows × 1, spelled as in `levels`. The empty string is a gap.",
    "list": "string, rows × any: each chosen option once, spelled as in `levels`, then empty "
    "strings. A row of empty strings is a gap.",
    "text": "string, rows × any: the text's terms, then empty strings. A row of empty strings is "
    "a gap. Normalise the text by NFKC, put it in lower case, and find the tokens "
    f"{TOKEN.pattern}. The terms are each different token; each different pair of neighbouring "
    "tokens, joined by a space; and, for each different token of 2 or more characters, "
    f"`{GRAM}` before each different run of {GRAM_SIZES[0]} to {GRAM_SIZES[-1]} characters in "
    f"`<`, its first {LONGEST_WORD} characters and `>`.",
}
_FORMAT_1 = {"date": "double, rows × 1: days since 1970-01-01 UTC. NaN is a gap."}


def named_graph(model: Model) -> ModelProto:
    """The saved graph, unchanged, between nodes that type the inputs and name the class."""
    schema = model.schema
    names = [column.name for column in schema.columns]
    label, probabilities = free_names(["label", "probabilities"], names)
    prefix = "tepal/"
    while any(name.startswith(prefix) for name in names):
        prefix = f"_{prefix}"
    saved = onnx.load_from_string(model.archive.graph)
    _add_prefix(saved.graph, prefix)

    before, after = Graph(f"{prefix}before"), Graph(f"{prefix}after")
    before.nodes.append(
        Node("Identity", [_typed_values(before, schema, prefix)], [prefix + INPUT], {})
    )
    naming = {"keys_int64s": range(len(schema.classes)), "values_strings": schema.classes}
    after.nodes += [
        Node("LabelEncoder", [f"{prefix}label"], [label], naming, _ML),
        Node("Identity", [f"{prefix}probabilities"], [probabilities], {}),
    ]
    graph = helper.make_graph(
        [*map(node_proto, before.nodes), *saved.graph.node, *map(node_proto, after.nodes)],
        "tepal",
        [
            helper.make_tensor_value_info(
                it.name, _type_of(it), ["rows", None if it.has_bags else 1]
            )
            for it in schema.columns
        ],
        [
            helper.make_tensor_value_info(label, TensorProto.STRING, ["rows"]),
            helper.make_tensor_value_info(probabilities, FLOAT, ["rows", len(schema.classes)]),
        ],
        [
            *(onnx.numpy_helper.from_array(it, name) for name, it in before.constants.items()),
            *saved.graph.initializer,
        ],
    )
    versions = OPSETS | {opset.domain: opset.version for opset in saved.opset_import}
    result = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid(*pair) for pair in versions.items()],
        ir_version=saved.ir_version,
        producer_name="tepal",
        producer_version=__version__,
        doc_string=_description(model, label, probabilities),
    )
    helper.set_model_props(result, _metadata(model))
    onnx.checker.check_model(result)
    return result


def _add_prefix(graph: GraphProto, prefix: str) -> None:
    """ONNX's own helper misses the outer names that a branch uses."""
    for each in (*graph.input, *graph.output, *graph.value_info):
        each.name = prefix + each.name
    for tensor in graph.initializer:
        tensor.name = prefix + tensor.name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _add_prefix(attribute.g, prefix)


def _typed_values(graph: Graph, schema: Schema, prefix: str) -> str:
    """What `Encoder` does in Python, as nodes."""
    columns = [
        _typed_cells(graph, column, prefix + terms_input(at))
        if column.has_bags
        else _typed_column(graph, column, schema.marks_of(column) or ())
        for at, column in enumerate(schema.columns)
    ]
    values = graph.op("Concat", *columns, axis=1)
    return graph.op("Where", graph.op("Less", graph.op("Abs", values), math.inf), values, math.nan)


def _typed_cells(graph: Graph, column: Column, terms: str) -> str:
    """Each row is a cell of its own. Also gives the saved graph's input `terms` its value."""

    def numbered(numbers: dict[str, int], default: int) -> str:
        table = {"keys_strings": list(numbers), "values_int64s": list(numbers.values())}
        return graph.op("LabelEncoder", column.name, domain=_ML, default_int64=default, **table)

    known = {term: at for at, term in enumerate(column.terms or column.levels, 1)}
    graph.alias(numbered({"": 0} | known, 0), terms)
    filled = graph.cast(graph.op("ReduceMax", numbered({"": 0}, 1), [1]), DOUBLE)
    rows = graph.op("CumSum", graph.op("Max", filled, 1.0), np.array(0), exclusive=1)
    return graph.op("Where", graph.op("Greater", filled, 0.0), rows, math.nan)


def _typed_column(graph: Graph, column: Column, marks: Sequence[str]) -> str:
    values = column.name
    if column.kind == "category":
        codes = dict.fromkeys([*_GAPS, *marks], math.nan)
        codes |= {level: float(code) for code, level in enumerate(column.levels)}
        table = {"keys_strings": list(codes), "values_floats": list(codes.values())}
        coded = graph.op("LabelEncoder", values, domain=_ML, default_float=UNSEEN, **table)
        return graph.cast(coded, DOUBLE)
    if column.kind == "number":
        for mark in filter(math.isfinite, map(parse_number, marks)):
            values = graph.op("Where", graph.op("Equal", values, mark), math.nan, values)
    return values


def _type_of(column: Column) -> int:
    return DOUBLE if column.is_measured else TensorProto.STRING


def _described(column: Column) -> dict[str, object]:
    limits = {text: parse_number(text) for text in column.limits}
    optional = {"unit": column.unit, "zone": column.zone, "limits": limits}
    always = {"name": column.name, "kind": column.kind, "levels": column.levels}
    return always | {key: value for key, value in optional.items() if value}


def _description(model: Model, label: str, probabilities: str) -> str:
    """All that is from the user's table, since onnxruntime's usage reports carry the metadata."""
    entries = {
        "target": model.schema.target,
        "classes": model.schema.classes,
        "inputs": list(map(_described, model.schema.columns)),
        "outputs": {"label": label, "probabilities": probabilities},
    }
    return json.dumps(entries, ensure_ascii=False)


def _metadata(model: Model) -> dict[str, str]:
    entries = {
        "conventions": _CONVENTIONS | ({} if model.schema.format > 1 else _FORMAT_1),
        "expected": model.manifest.to_json()["expected"],
        "expected_for": model.manifest.expected_for,
    }
    return {key: json.dumps(value, ensure_ascii=False) for key, value in entries.items()}


def is_export(path: Path) -> bool:
    """Whether tepal wrote that file. The producer's name comes first, after the version."""
    with path.open("rb") as file:
        return file.read(9)[2:] == bytes(ModelProto(producer_name="tepal").SerializeToString())
