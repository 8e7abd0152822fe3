"""A nearest-centre model in a few ONNX nodes, so that prediction is tested without training."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tepal.data.load import load_dataset
from tepal.model.archive import Archive
from tepal.model.manifest import Manifest
from tepal.model.predictor import Model


def centre_model(source, **options) -> Model:
    dataset = load_dataset(source, **options)
    mean, spread = np.nanmean(dataset.values, axis=0), np.nanstd(dataset.values, axis=0)
    scaled = np.nan_to_num((dataset.values - mean) / spread)
    classes = range(len(dataset.schema.classes))
    centres = np.array([scaled[dataset.labels == label].mean(axis=0) for label in classes])
    constants = {
        "mean": mean,
        "slopes": (centres / spread).T,
        "offsets": -(centres**2).sum(axis=1) / 2,
        "zero": np.zeros(1),
    }
    nodes = [
        helper.make_node("Sub", ["values", "mean"], ["centred"]),
        helper.make_node("IsNaN", ["centred"], ["gaps"]),
        helper.make_node("Where", ["gaps", "zero", "centred"], ["filled"]),
        helper.make_node("Gemm", ["filled", "slopes", "offsets"], ["scores"]),
        helper.make_node("Softmax", ["scores"], ["shares"]),
        helper.make_node("Cast", ["shares"], ["probabilities"], to=TensorProto.FLOAT),
        helper.make_node("ArgMax", ["scores"], ["label"], axis=1, keepdims=0),
    ]
    graph = helper.make_graph(
        nodes,
        "centres",
        [helper.make_tensor_value_info("values", TensorProto.DOUBLE, [None, len(mean)])],
        [
            helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, len(classes)]),
            helper.make_tensor_value_info("label", TensorProto.INT64, [None]),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    manifest = Manifest(schema=dataset.schema, winner="centres")
    return Model(Archive(manifest, proto.SerializeToString()))
