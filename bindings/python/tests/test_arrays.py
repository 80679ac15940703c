"""Arrays of either library, in any order, dtype and strides, are used where they lie."""

import tracemalloc

import ml_dtypes
import numpy as np
import posenc
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from posenc.cuda import DeviceArray


@pytest.fixture
def rope():
    return posenc.Rope(dim=8, layout="half")


@pytest.fixture
def x(normal):
    return normal(2, 5, 3, 8)


@pytest.fixture
def expected(rope, x):
    return rope.apply(x, dims="bshd", offset=7)


@pytest.mark.parametrize(
    ("layout", "rotated"),
    [
        ("half", [-1.984111, 1.959901, 2.462378, 4.019800]),
        ("interleaved", [-1.142640, 1.922076, 2.959851, 4.029800]),
    ],
)
def test_known_rotation(layout, rotated):
    y = posenc.Rope(dim=4, layout=layout).apply(np.float32([[1, 2, 3, 4]]), offset=1)
    assert_allclose(y, [rotated], atol=1e-5)


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("dims", ["bshd", "bhsd", "sbhd"])
def test_memory_orders(rope, x, expected, dims, convert):
    y = rope.apply(convert(np.einsum(f"bshd->{dims}", x).copy()), dims=dims, offset=7)
    assert type(y) is type(convert(x))
    assert_array_equal(np.einsum(f"{dims}->bshd", np.asarray(y)), expected)


def test_fewer_dimensions(rope, x, expected):
    with pytest.raises(posenc.InvalidError, match="give dims"):
        rope.apply(x[1])
    assert_array_equal(rope.apply(x[:, :, 1], dims="bsd", offset=7), expected[:, :, 1])
    assert_array_equal(rope.apply(x[1, :, 1], offset=7), expected[1, :, 1])
    assert_array_equal(rope.apply(x[1], dims="shd", offset=7), expected[1])


def test_negative_and_zero_strides(rope, x, expected):
    assert_array_equal(rope.apply(x[::-1, :, ::-1], dims="bshd", offset=7), expected[::-1, :, ::-1])
    repeated = np.broadcast_to(x[:1], x.shape)
    assert_array_equal(rope.apply(repeated, dims="bshd", offset=7), expected[[0, 0]])


def test_in_place_inside_a_fused_projection(rope, x, expected):
    fused = torch.from_numpy(np.stack([x, x, x], axis=2))
    q, k, v = fused.unbind(2)
    rope.apply_many([q, k], [q, k], dims="bshd", offset=7)
    assert_array_equal(fused, np.stack([expected, expected, x], axis=2))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bit_values_are_rounded_once(rope, x, dtype):
    narrow = torch.from_numpy(x).to(dtype)
    wide = rope.apply(narrow.float(), dims="bshd", offset=7)
    assert torch.equal(rope.apply(narrow, dims="bshd", offset=7), wide.to(dtype))
    into_numpy = rope.apply(narrow, np.empty(x.shape, np.float16), dims="bshd", offset=7)
    assert_array_equal(into_numpy, wide.half())


def test_numpy_has_bfloat16_through_ml_dtypes(rope, x):
    y = rope.apply(x.astype(ml_dtypes.bfloat16), dims="bshd")
    expected = rope.apply(torch.from_numpy(x).bfloat16(), dims="bshd")
    assert_array_equal(y.astype(np.float32), expected.float())


def test_nothing_is_copied(rope):
    x = np.ones((2, 3, 8192, 16), np.float32)[..., :8]
    tracemalloc.start()
    assert rope.apply(x, x, dims="bhsd") is x
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 20
    assert x[0, 0, 1, 0] != 1


@pytest.mark.parametrize("empty", [np.empty((2, 0, 8), np.float32), torch.empty(0, 3, 8)])
def test_empty_arrays(rope, empty):
    assert rope.apply(empty, dims="bsd", offsets=[0] * len(empty)).shape == empty.shape


@pytest.mark.parametrize(
    "where",
    [
        {"offsets": [7, 7]},
        {"offset": 3, "offsets": torch.tensor([4, 0, 4], dtype=torch.int32)[::2]},
        {"offset": np.int64(7), "ids": None, "threads": 1},
        {"ids": range(7, 12)},
        {"ids": np.arange(11.0, 6.0, -1)[::-1]},
        {"ids": torch.arange(7, 12).expand(2, 5)},
        {"ids": torch.arange(7, 12, dtype=torch.float32).reshape(1, 5, 1)},
    ],
)
def test_spellings_of_a_position(rope, x, expected, where):
    assert_array_equal(rope.apply(x, dims="bshd", **where), expected)


def test_packed_sequences(rope, x, expected):
    packed = np.concatenate([x[0, :2], x[1, 1:]])
    y = rope.apply(packed, dims="shd", cu_seqlens=torch.tensor([0, 2, 6]), offsets=[7, 8])
    assert_array_equal(y, np.concatenate([expected[0, :2], expected[1, 1:]]))


def test_keys_go_to_their_slots(rope, x, expected):
    slots = np.array([[9, 3, -1, 0, 11], [1, 2, 4, 5, 6]])
    cache = np.zeros((1, 12, 1, 8), np.float16)
    q, _ = rope.apply_many(
        [x, x[:, :, :1]], [None, cache], slots=[None, slots], dims="bshd", offset=7
    )
    wanted = np.zeros_like(cache)
    wanted[0, slots[slots >= 0]] = expected[slots >= 0][:, :1]
    assert_array_equal(q, expected)
    assert_array_equal(cache, wanted)


def test_autograd_notices_a_write(rope):
    x, weight = torch.ones(3, 8), torch.ones(3, 8, requires_grad=True)
    loss = (x * weight).sum()
    rope.apply(x, x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("strides", "dense"), [(None, True), ((), True), ([8, 1], True), ((16, 1), False)]
)
def test_the_strides_of_a_device_array(strides, dense):
    assert DeviceArray(4096, "float16", (2, 8), strides).is_contiguous() == dense
