"""The fused step as ONNX nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper
from work import Q8_0, CannotExpress, Work

Arrays = dict[str, NDArray[Any]]


def step_graph(work: Work) -> tuple[list[Any], Arrays, Arrays]:
    """Nodes, inputs and outputs. Q, K and V are given dense, which spares it a Split, and each
    cache is bound as both input and output, which spares ScatterND its copy."""
    if work.outputs[1].dtype == Q8_0:
        raise CannotExpress("no Q8_0 blocks")
    tokens = work.inputs[0].seq
    q, k, v = (np.ascontiguousarray(view.array()) for view in work.inputs)
    inputs: Arrays = {"q": q, "k": k, "v": v.reshape(1, tokens, -1)}
    inputs["cos"], inputs["sin"] = work.tables()
    inputs["slots"] = work.slot_array().reshape(1, tokens, 1)
    for name, weight in zip("qk", work.weights, strict=True):
        inputs[f"{name}_weight"] = weight.array().flatten()
    for name, view in zip("kv", work.outputs[1:], strict=True):
        inputs[f"{name}_cache"] = view.array().reshape(view.seq, -1)
    narrow = helper.np_dtype_to_tensor_dtype(inputs["k_cache"].dtype)
    flat = helper.make_tensor("flat", TensorProto.INT64, [3], [1, tokens, -1])
    nodes = [helper.make_node("Constant", [], ["flat"], value=flat)]
    outputs: Arrays = {}

    def add(operator: str, *operands: str, **attributes: Any) -> str:
        result = f"result{len(nodes)}"
        nodes.append(helper.make_node(operator, operands, [result], **attributes))
        return result

    def norm_and_rotate(name: str) -> str:
        normed = add("RMSNormalization", name, f"{name}_weight", epsilon=work.epsilon)
        heads = inputs[name].shape[2]
        return add("RotaryEmbedding", add("Reshape", normed, "flat"), "cos", "sin", num_heads=heads)

    work.used_spare = True
    for _ in range(work.chain):
        outputs[norm_and_rotate("q")] = work.spares[0].array().reshape(1, tokens, -1)
        for cache, rows in (("k_cache", norm_and_rotate("k")), ("v_cache", "v")):
            outputs[add("ScatterND", cache, "slots", add("Cast", rows, to=narrow))] = inputs[cache]
    return nodes, inputs, outputs
