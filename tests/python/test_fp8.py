"""Every fp8 value and rounding boundary, against ml_dtypes and PyTorch."""

import ml_dtypes
import numpy as np
import posenc
import pytest
import torch
from numpy.testing import assert_array_equal

FORMATS = ["float8_e4m3fn", "float8_e5m2"]
pytestmark = pytest.mark.parametrize("name", FORMATS)


@pytest.fixture(params=["portable", "avx2", "avx512", "neon"])
def convert(request):
    try:
        rope = posenc.Rope(layout="half", dim=2, isa=request.param)
    except posenc.UnsupportedError:
        pytest.skip(f"this machine has no {request.param}")

    def convert(x, dtype, **stages):
        part = posenc.RopePart(x, np.empty(x.shape, dtype), no_rotation=True, **stages)
        return rope.apply_parts([part], dims="sd")[0]

    return convert


def all_values(name):
    return np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))


def their_bytes(x, name):
    """Neither library saturates, so the values are clipped first."""
    dtype = getattr(ml_dtypes, name)
    largest = float(ml_dtypes.finfo(dtype).max)
    clipped = np.clip(x, -largest, largest)
    codes = clipped.astype(dtype).view(np.uint8)
    assert_array_equal(codes, torch.from_numpy(clipped).to(getattr(torch, name)).view(torch.uint8))
    return codes


def test_every_value_loads(convert, name):
    values = all_values(name).reshape(2, 128)
    ours, theirs = convert(values, np.float32), values.astype(np.float32)
    assert_array_equal(ours, theirs)
    assert_array_equal(np.signbit(ours[theirs == 0]), [False, True])


def test_every_value_and_boundary_and_their_neighbours(convert, name):
    values = all_values(name).astype(np.float32)
    values = np.sort(values[np.isfinite(values)])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2, values * np.float32(1e6)])
    x = np.stack([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])
    assert_array_equal(convert(x, name).view(np.uint8), their_bytes(x, name))


@pytest.mark.parametrize("source", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_value(convert, name, source):
    x = np.arange(1 << 16, dtype=np.uint16).view(source).reshape(-1, 128)
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float32)
    nans = np.isnan(wide)
    theirs = np.where(nans, 0x7F, their_bytes(np.where(nans, 0, wide), name))
    assert_array_equal(convert(x, name).view(np.uint8), theirs)


def test_scales(convert, name):
    x = (torch.randn(64, 128) * torch.logspace(-8, 8, 64)[:, None]).numpy()
    static = convert(x, name, scale=1 / 0.03)
    assert_array_equal(static.view(np.uint8), their_bytes(x * np.float32(1 / 0.03), name))

    scales = np.empty((64, 1), np.float32)
    stored = convert(x, name, out_scales=scales)
    largest = np.float32(ml_dtypes.finfo(name).max)
    assert_array_equal(scales, np.abs(x).max(1, keepdims=True) / largest)
    assert_array_equal(stored.view(np.uint8), their_bytes(x / scales, name))
    loaded = convert(stored, np.float32, in_scales=scales)
    assert_array_equal(loaded, stored.astype(np.float32) * scales)
