"""The recorded outputs and gradients of the PyTorch modules that the library replaces."""

import json
from pathlib import Path

import numpy as np
import posenc
import posenc.nn
import pytest
import torch

CASES = json.loads((Path(__file__).parents[3] / "tests/data/originals.json").read_text())
ROTARY = [case for case in CASES if "input" in case]
ADDITIVE = [case for case in CASES if "input" not in case]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda c: f"{c['variant']}-{c['dim']}")


def array(case, key):
    return np.array(case[key], np.float32).reshape(case["batch"], case["seq"], case["dim"])


def assert_matches(result, case, key):
    """The recorded values went through float32 angles."""
    positions = np.array(case.get("ids") or case["offset"] + np.arange(case["seq"]))
    assert result.shape == array(case, key).shape
    assert (abs(result - array(case, key)) <= 2e-6 + 4e-7 * abs(positions)[:, None]).all()


@pytest.fixture(params=["portable", "avx2", "avx512", "neon"])
def isa(request):
    try:
        return posenc.resolve_isa(request.param)
    except posenc.UnsupportedError as error:
        pytest.skip(str(error))


@each(ROTARY)
def test_rope(case, isa):
    layout = f"compat_{case['variant']}"
    rope = posenc.Rope(dim=case["dim"], layout=layout, base=case["base"], isa=isa)
    where = {"dims": "bsd", "offset": case["offset"], "ids": case["ids"]}
    assert_matches(rope.apply(array(case, "input"), **where), case, "output")
    gradient = rope.apply(array(case, "output_gradient"), operation="backward", **where)
    assert_matches(gradient, case, "input_gradient")


@each(ADDITIVE)
def test_embedding(case, isa):
    kind = {"sinusoidal": posenc.Sinusoidal, "learned": posenc.Learned}[case["variant"]]
    out = np.full_like(array(case, "output"), np.nan)
    assert_matches(kind(dim=case["dim"], isa=isa).fill(out, offset=case["offset"]), case, "output")


@each(ROTARY)
def test_rotary_module(case):
    layout = f"compat_{case['variant']}"
    module = posenc.nn.RotaryPositionalEncoding(case["dim"], layout=layout, base=case["base"])
    x = torch.tensor(array(case, "input"), requires_grad=True)
    y = module(x, case["offset"], ids=case["ids"])
    y.backward(torch.tensor(array(case, "output_gradient")))
    assert_matches(y.detach().numpy(), case, "output")
    assert_matches(x.grad.numpy(), case, "input_gradient")


@each(ADDITIVE)
def test_embedding_module(case):
    kind = {
        "sinusoidal": posenc.nn.SinusoidalPositionalEncoding,
        "learned": posenc.nn.LearnablePositionalEmbedding,
    }[case["variant"]]
    y = kind(case["dim"])(torch.ones(3, case["seq"], case["dim"]), case["offset"])
    assert_matches(y.detach().numpy(), case, "output")
