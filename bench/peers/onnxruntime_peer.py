"""ONNX Runtime's RotaryEmbedding and the step around it, bound to the benchmark's buffers."""

from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnx import helper
from onnxruntime_step import Arrays, step_graph
from work import BF16, HALF, INTERLEAVED, ROTATION, STEP, CannotExpress, Prepared, View, Work

VERSION = onnxruntime.__version__
KINDS = ROTATION | STEP


def dense(view: View) -> NDArray[np.generic]:
    """The view in one of the operator's two shapes."""
    array = view.array()
    if array.flags.c_contiguous:
        return array.reshape(view.batch, view.seq, -1)
    if array.swapaxes(1, 2).flags.c_contiguous:
        return array.swapaxes(1, 2)
    raise CannotExpress("no strided tensors")


def check(work: Work) -> None:
    if work.layout not in (HALF, INTERLEAVED):
        raise CannotExpress("no such layout")
    if work.inputs[0].dtype == BF16:
        raise CannotExpress("no bfloat16 on the CPU")


def chained_nodes(work: Work, view: int) -> list[Any]:
    names = [f"in{view}", *(f"between{view}_{i}" for i in range(1, work.chain)), f"out{view}"]
    return [
        helper.make_node(
            "RotaryEmbedding",
            [names[i], "cos", "sin"],
            [names[i + 1]],
            interleaved=int(work.layout == INTERLEAVED),
            num_heads=work.inputs[view].heads,
            rotary_embedding_dim=work.rotary_dim,
        )
        for i in range(work.chain)
    ]


def declare(arrays: Arrays) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in arrays.items()
    ]


def rotation_graph(work: Work) -> tuple[list[Any], Arrays, Arrays]:
    if work.slots:
        raise CannotExpress("no scattered output")
    views = range(work.view_count)
    inputs = {f"in{v}": dense(work.inputs[v]) for v in views}
    for name, table in zip(("cos", "sin"), work.tables(), strict=True):
        inputs[name] = table.astype(inputs["in0"].dtype)
    work.used_spare = work.outputs[0].data == work.inputs[0].data
    targets = work.spares if work.used_spare else work.outputs
    outputs = {f"out{v}": dense(targets[v]) for v in views}
    nodes = [node for v in views for node in chained_nodes(work, v)]
    if targets[0].dtype != work.inputs[0].dtype:
        nodes[-1].output[0] = "wide"
        narrow = helper.np_dtype_to_tensor_dtype(outputs["out0"].dtype)
        nodes.append(helper.make_node("Cast", ["wide"], ["out0"], to=narrow))
    return nodes, inputs, outputs


def prepare(work: Work) -> Prepared:
    check(work)
    nodes, inputs, outputs = (step_graph if work.kind == STEP else rotation_graph)(work)
    graph = helper.make_graph(nodes, "rope", declare(inputs), declare(outputs))
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = work.threads
    # Its threads spin while it runs, which is its best, and then leave the cores to the others.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["CommonSubexpressionElimination"],  # it would merge a chain's calls
    )
    binding = session.io_binding()
    for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
        for name, array in arrays.items():
            bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return Prepared(
        lambda: session.run_with_iobinding(binding),
        note="out of place" if work.used_spare else "",
        own_threads=work.threads > 1,
        keep_alive=inputs,
    )
