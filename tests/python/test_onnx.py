"""The RotaryEmbedding node tests of the onnx package, through caller-supplied tables."""

import importlib

import numpy as np
import onnx
import posenc
import pytest
from onnx.backend.test.case import node

# Importing a module of cases registers them; `collect_testcases` would import every operator's.
importlib.import_module("onnx.backend.test.case.node.rotaryembedding")
CASES = [case for case in node._NodeTestCases if "_expanded" not in case.name]


def test_all_cases_were_found():
    assert len(CASES) == 8


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case):
    (operator,) = case.model.graph.node
    attributes = {item.name: onnx.helper.get_attribute_value(item) for item in operator.attribute}
    (((x, cos, sin, *ids), (expected,)),) = case.data_sets
    dims = "bhsd"
    if x.ndim == 3:
        x, dims = x.reshape(*x.shape[:2], attributes["num_heads"], -1), "bshd"
    rope = posenc.Rope(
        dim=x.shape[-1],
        layout="interleaved" if attributes.get("interleaved") else "half",
        rotary_dim=attributes.get("rotary_embedding_dim", 0),
    )
    tables = posenc.Tables(cos, sin, columns="per_pair", rows="by_position" if ids else "by_token")
    (y,) = rope.apply_many([x], dims=dims, tables=tables, ids=ids[0] if ids else None)
    np.testing.assert_allclose(y.reshape(expected.shape), expected, case.rtol, case.atol)
