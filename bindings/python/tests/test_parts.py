"""Each field of a part reaches the library, and no array is read or written past its end."""

from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import posenc
import pytest
import torch
from posenc import Blocks, InvalidError, Norm, RangeError, RopePart

DIM = 64


@pytest.fixture
def rope():
    return posenc.Rope(dim=DIM, layout="half")


def run(rope, *arguments, operation="forward", **fields):
    """One part of [seq, heads, dim] tokens from position 3."""
    part = RopePart(*arguments, **fields)
    return rope.apply_parts([part], dims="shd", offset=3, operation=operation)[0]


def rotated(rope, x):
    return rope.apply(x.astype(np.float32), dims="shd", offset=3)


def rms(x, axis=-1):
    return x / np.sqrt((x * x).mean(axis, keepdims=True) + 0.25)


def near(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=0)


def test_norms(rope, normal):
    x, weight, bias = normal(3, 2, DIM), normal(DIM), normal(2, DIM)
    gemma = Norm("rms", 0.25, weight, weight_offset=1)
    near(run(rope, x, norm=gemma), rotated(rope, rms(x) * (1 + weight)))
    layer = Norm("layer", 0.25, bias=bias, after_rotation=True)
    y = rotated(rope, x)
    near(run(rope, x, norm=layer), rms(y - y.mean(-1, keepdims=True)) + bias)
    olmo = Norm("rms", 0.25, across_heads=True)
    near(run(rope, x, norm=olmo, no_rotation=True), rms(x, (1, 2)))


def test_hadamard_and_scale(rope, normal):
    x = normal(3, 2, DIM)
    a, b = x[..., ::2], x[..., 1::2]
    mixed = np.stack([a + b, a - b], -1).reshape(x.shape) / np.sqrt(2)
    near(run(rope, x, no_rotation=True, hadamard=2, scale=3), 3 * mixed)


@pytest.mark.parametrize("out_dims", ["bshd", "bhsd"])
def test_pages(rope, normal, out_dims):
    x, cache = normal(3, 2, DIM), np.zeros((3, 2, 2, DIM), np.float32)
    run(rope, x, cache, slots=[5, -1, 2], paged=True, out_dims=out_dims)
    expected = np.zeros((6, 2, DIM), np.float32)
    expected[[5, 2]] = rotated(rope, x)[[0, 2]]
    near(np.einsum(f"{out_dims}->bshd", cache).reshape(6, 2, DIM), expected)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8_in_numpy_and_torch(rope, normal, name):
    x = normal(3, 2, DIM)
    expected = rotated(rope, x).astype(getattr(ml_dtypes, name))
    assert run(rope, x, np.zeros_like(expected)).tobytes() == expected.tobytes()
    tensor = run(rope, torch.from_numpy(x), torch.zeros(x.shape, dtype=getattr(torch, name)))
    assert tensor.view(torch.uint8).numpy().tobytes() == expected.tobytes()
    assert tensor._version == 1


@pytest.mark.parametrize("shape", [(3, 2), (3, 2, 1)])
def test_scales_of_each_head(rope, normal, shape):
    x, scales = normal(3, 2, DIM), np.zeros(shape, np.float32)
    stored = run(rope, x, np.zeros(x.shape, np.int8), out_scales=scales)
    near(scales.reshape(3, 2), abs(rotated(rope, x)).max(-1) / 127)
    back = run(rope, stored, np.zeros_like(x), in_scales=scales, operation="inverse")
    near(back, x, scales.max())


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(("dtype", "size", "scale"), [("q8_0", 34, 127), ("q4_0", 18, -8)])
def test_blocks_in_a_strided_array(rope, wrap, dtype, size, scale):
    x = np.zeros((3, 2, DIM), np.float32)
    x[..., 0], x[..., 33] = scale, 2 * scale
    memory = np.full((3, 4, 2 * size), 7, np.uint8)
    blocks = run(rope, x, Blocks(wrap(memory)[:, 1::2], dtype), no_rotation=True)
    assert (memory[:, 1::2].copy().view(np.float16)[..., :: size // 2] == [1, 2]).all()
    assert (memory[:, ::2] == 7).all()
    assert (run(rope, blocks, np.ones_like(x), no_rotation=True) == x).all()
    assert (np.asarray(run(rope, blocks, no_rotation=True).data) == memory[:, 1::2]).all()


def test_workers_share_a_call(rope, normal):
    x = normal(64, 8, DIM)
    parts = [RopePart(x, np.zeros_like(x), dims="shd")]

    def share(worker):
        return rope.apply_parts(parts, offset=3, worker=worker, workers=3)[0]

    assert (share(0) != rotated(rope, x)).any()
    with ThreadPoolExecutor() as pool:
        *_, out = pool.map(share, [1, 2])
    assert (out == rotated(rope, x)).all()


def test_frequency_factors():
    options = {"dim": 4, "layout": "half", "scaling": "linear", "factor": 2}
    rope = posenc.Rope(**options, frequency_factors=[1, 5])
    assert rope.describe().frequencies == pytest.approx((0.5, 0.001))
    with pytest.raises(InvalidError, match="frequency_factors has 1"):
        posenc.Rope(**options, pair_axes=[0, 0], frequency_factors=[1])


def q8(*shape, dtype=np.uint8):
    return Blocks(np.zeros(shape, dtype), "q8_0")


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"slots": [0, 1]}, InvalidError, r"parts\[0\].slots has shape \(2,\)"),
        ({"slots": [0, 1, 3], "paged": True}, RangeError, "slot"),
        ({"slots": [0, 1, 2], "out": None}, InvalidError, "out is None"),
        ({"out": q8(3, 2, 64)}, InvalidError, "dim of 64 bytes; a block has 34"),
        ({"out": Blocks(q8(3, 2, 70).data[..., :68], "q8_0")}, InvalidError, "seq_stride of 140"),
        ({"out": q8(3, 2, 68, dtype=np.int16)}, InvalidError, "uint8"),
        ({"out": q8(3, 2, 34)}, InvalidError, "dim|shape"),
        (
            {"out": np.zeros((3, 2, DIM), "i1"), "out_scales": np.zeros((2, 2), "f4")},
            InvalidError,
            "out_scales",
        ),
        ({"norm": Norm("rms", weight=np.ones(DIM - 1, "f4"))}, InvalidError, "weight"),
        ({"norm": Norm("l2")}, InvalidError, "rms, layer"),
        ({"hadamard": 2**32 + 2}, RangeError, "hadamard"),
    ],
)
def test_bad_parts(rope, normal, fields, error, words):
    out = np.full((3, 2, DIM), 7, np.float32)
    with pytest.raises(error, match=words):
        run(rope, normal(3, 2, DIM), **{"out": out, **fields})
    assert (out == 7).all()
