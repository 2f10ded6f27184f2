"""Rewriting an ONNX export to multiply in 8-bit integers, with a scale for each token.

ONNX Runtime's own quantiser takes one scale from the whole batch. That is less exact, and makes a
text's vector depend on its neighbours.
"""

from typing import Any

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

_WEIGHT_STEPS = 63  # any more can overflow the 16-bit sums of CPUs without VNNI
_CONSTANTS: dict[str, np.ndarray] = {
    "int8/step": np.array(1 / 127, np.float32),
    "int8/zero": np.array(128, np.uint8),
    "int8/tiny": np.array(1e-12, np.float32),
    "int8/last": np.array([-1], np.int64),
}


def quantised(content: bytes) -> bytes:
    """The model with every product of activations and a weight matrix done in integers."""
    model = onnx.load_from_string(content)
    graph = model.graph
    opset = next(each.version for each in model.opset_import if not each.domain)
    stored = {tensor.name: tensor for tensor in graph.initializer}
    stored |= {name: from_array(value, name) for name, value in _CONSTANTS.items()}
    nodes, rounded = [], set()
    for node in graph.node:
        tensor = stored.get(node.input[1]) if node.op_type == "MatMul" else None
        if tensor is None or len(tensor.dims) != 2 or tensor.data_type != onnx.TensorProto.FLOAT:
            nodes.append(node)
            continue
        tokens, result, weights = node.input[0], node.output[0], to_array(tensor)
        if tokens not in rounded:
            rounded.add(tokens)
            nodes += _rounding(tokens, opset)
        steps = np.maximum(np.abs(weights).max(axis=0), 1e-12) / _WEIGHT_STEPS
        for name, value in ("weights", np.rint(weights / steps).astype(np.int8)), ("steps", steps):
            stored[f"{result}/{name}"] = from_array(value, f"{result}/{name}")
        factors = [
            f"{tokens}/int8",
            f"{result}/weights",
            "int8/step",
            f"{result}/steps",
            "int8/zero",
        ]
        nodes += [
            make_node("MatMulIntegerToFloat", factors, [f"{result}/unit"], domain="com.microsoft"),
            make_node("Mul", [f"{result}/unit", f"{tokens}/scale"], [result]),
        ]
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for name, tensor in stored.items() if name in used]
    rewritten = onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    opsets = [*model.opset_import, make_opsetid("com.microsoft", 1)]
    model = onnx.helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version)
    return model.SerializeToString()


def _rounding(tokens: str, opset: int) -> list[Any]:
    """Nodes that divide each token's vector by its largest value, and round it to bytes."""
    sizes, largest, scale, unit = (f"{tokens}/{n}" for n in ("sizes", "largest", "scale", "scaled"))
    return [
        make_node("Abs", [tokens], [sizes]),
        make_node("ReduceMax", [sizes, "int8/last"], [largest])
        if opset >= 18
        else make_node("ReduceMax", [sizes], [largest], axes=[-1]),
        make_node("Add", [largest, "int8/tiny"], [scale]),
        make_node("Div", [tokens, scale], [unit]),
        make_node("QuantizeLinear", [unit, "int8/step", "int8/zero"], [f"{tokens}/int8"]),
    ]
