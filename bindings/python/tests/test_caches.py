"""Caches as engines lay them out: runs, calibrated scales, and rows that move."""

import numpy as np
import pytest
import torch
from ml_dtypes import float8_e4m3fn
from numpy.testing import assert_allclose, assert_array_equal
from posenc import Blocks, InvalidError, RangeError, Rope, RopePart

ROPE = Rope(dim=32, layout="half")
PAGED = {"slots": [9, 2, 4], "paged": True}


@pytest.fixture
def x(normal):
    return normal(3, 2, 32)


def store(x, out, **fields):
    return ROPE.apply_parts([RopePart(x, out, **fields)], dims="shd", offset=5)[0]


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(("dims", "shape"), [("bhds", (3, 2, 32, 4)), ("bhdsx", (3, 2, 4, 4, 8))])
def test_transposed_and_packed_pages(x, wrap, dims, shape):
    plain, cache = (
        store(x, np.zeros((3, 4, 2, 32), "f2"), out_dims="bshd", **PAGED),
        np.zeros(shape, "f2"),
    )
    ROPE.plan([RopePart(x, wrap(cache), out_dims=dims, **PAGED)], dims="shd").run(offset=5)
    unpacked = np.einsum(f"{dims}->bshd{dims[4:]}", cache).reshape(plain.shape)
    assert plain.any() and (unpacked == plain).all()
    read = RopePart(wrap(cache), np.empty_like(plain), no_rotation=True, out_dims="bshd")
    assert_array_equal(ROPE.apply_parts([read], dims=dims)[0], plain)


def test_only_values_may_lie_in_runs(x):
    for fields in (
        {"out": Blocks(np.zeros((3, 2, 68), np.uint8)[..., ::2], "q8_0")},
        {"out": np.zeros(x.shape, np.int8), "fixed_scales": np.ones(64, "f4")[::2]},
        {"out": np.zeros((3, 2, 4, 16), "f4")[..., ::2], "out_dims": "shdx"},
    ):
        with pytest.raises(InvalidError, match="apart"):
            store(x, **fields)


@pytest.mark.parametrize("shape", [(), (2, 1), (32,), (2, 32)])
def test_fixed_scales(x, normal, shape):
    scales = np.asarray(0.01 + np.abs(normal(*shape)), np.float32)
    stored = store(x, np.zeros(x.shape, float8_e4m3fn), fixed_scales=scales)
    assert stored.tobytes() == (store(x, None) / scales).astype(float8_e4m3fn).tobytes()
    back = store(stored, np.empty_like(x), fixed_scales=scales, no_rotation=True)
    assert_array_equal(back, stored.astype(np.float32) * scales)


def test_scales_that_are_powers_of_two(x):
    x[0], scales = 0, np.zeros((3, 2), np.float32)
    fields = {"out_scales": scales, "power_of_two_scales": True, "least_scale": 1e-4}
    store(x, np.zeros(x.shape, float8_e4m3fn), **fields)
    least = np.maximum(np.abs(store(x, None)).max(-1) / 448, 1e-4)
    assert_array_equal(scales, 2 ** np.ceil(np.log2(least)))


@pytest.mark.parametrize(("shape", "paged"), [((1, 8, 2, 32), False), ((2, 4, 2, 32), True)])
def test_moving_rows(normal, shape, paged):
    unrotated, values = normal(8, 2, 32), normal(8, 2, 32)
    keys, expected = ROPE.apply(unrotated, dims="shd"), values[[0, 5, 7, 3, 4, 5, 6, 7]]
    parts = [
        RopePart(keys.reshape(shape), paged=paged),
        RopePart(values.reshape(shape), paged=paged, no_rotation=True),
    ]
    with pytest.raises(RangeError, match="8"):
        ROPE.move_rows(parts, [5, 8], [1, 2], dims="bshd")
    with pytest.raises(InvalidError, match="targets has shape"):
        ROPE.move_rows(parts, [5, 7], [1], dims="bshd")
    ROPE.move_rows(parts, [5, 7], torch.tensor([1, 2]), dims="bshd", ids=[-4, -5])
    assert_array_equal(values, expected)
    assert_allclose(keys, ROPE.apply(unrotated[[0, 5, 7, 3, 4, 5, 6, 7]], dims="shd"), atol=1e-5)
