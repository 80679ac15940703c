"""Arrays of other libraries, which offer only DLPack or the buffer protocol."""

import gc
import weakref

import numpy as np
import posenc
import pytest
import torch
from numpy.testing import assert_array_equal
from posenc import InvalidError, RopePart, _tensors

ROPE = posenc.Rope(dim=8, layout="half")


class Exporter:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **keywords):
        return self._array.__dlpack__(**keywords)


class OldExporter(Exporter):
    """From before DLPack 1, whose capsules cannot say that they may be written."""

    def __dlpack__(self, stream=None):
        return self._array.__dlpack__()


@pytest.mark.parametrize("wrap", [Exporter, OldExporter])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_strided_inputs_and_positions(wrap, dtype):
    x, ids = torch.randn(2, 3, 5, 16).to(dtype)[..., 8:].transpose(1, 2), torch.arange(5) * 3
    where = {"ids": ids, "offsets": torch.tensor([4, 9], dtype=torch.int32)}
    y = ROPE.apply(wrap(x), dims="bshd", **{name: wrap(array) for name, array in where.items()})
    assert isinstance(y, np.ndarray) and f"torch.{y.dtype}" == str(dtype)
    assert_array_equal(y.astype(np.float32), ROPE.apply(x, dims="bshd", **where).float())


@pytest.mark.parametrize("wrap", [Exporter, memoryview])
def test_in_place(wrap, normal):
    x = normal(3, 8)
    expected, wrapped = ROPE.apply(x, offset=2), wrap(x)
    assert ROPE.apply(wrapped, wrapped, offset=2) is wrapped
    assert_array_equal(x, expected)


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2, torch.int8])
def test_quantised_stores(dtype):
    x, (actual, expected) = torch.randn(2, 8) * 9, torch.zeros(2, 3, 8, dtype=dtype)
    for wrap, cache in (Exporter, actual), (torch.asarray, expected):
        part = RopePart(wrap(x), wrap(cache), slots=wrap(torch.tensor([2, 0])), scale=2)
        ROPE.apply_parts([part], dims="sd")
    assert expected.float().any() and torch.equal(actual.float(), expected.float())


def test_what_may_be_immutable_is_not_written(normal):
    x, frozen = normal(3, 8), normal(3, 8)
    frozen.flags.writeable = False
    for out in Exporter(frozen), OldExporter(x.copy()), memoryview(frozen):
        with pytest.raises(InvalidError, match="out is read-only"):
            ROPE.apply(x, out)
    with pytest.raises(posenc.UnsupportedError, match="unknown dtype"):
        ROPE.apply(Exporter(x.astype(np.complex64)))


def test_exported_weights_live_as_long_as_the_handle(normal):
    weights = normal(3, 4)
    alive, learned = weakref.ref(weights), posenc.Learned(Exporter(weights))
    del weights
    gc.collect()
    assert_array_equal(learned.fill(np.empty((3, 4), np.float32)), alive())
    learned.close()
    assert alive() is None


def test_a_torch_without_the_exchange_table(monkeypatch):
    x = torch.randn(5, 3, 16)[..., 8:]
    parts = [RopePart(x, torch.zeros(x.shape, dtype=torch.float8_e4m3fn)), RopePart(x)]
    expected = [out.float().clone() for out in ROPE.apply_parts(parts, dims="shd", offset=3)]
    parts[0].out.zero_()
    monkeypatch.setattr(_tensors, "_EXCHANGE", None)
    for out, wanted in zip(ROPE.apply_parts(parts, dims="shd", offset=3), expected, strict=True):
        assert torch.equal(out.float(), wanted)


@pytest.mark.parametrize("exported", [None, True, "text"])
def test_an_exporter_that_gives_no_capsule_is_refused(exported):
    broken = type("Broken", (), {"__dlpack__": lambda self, **keywords: exported})()
    with pytest.raises(posenc.UnsupportedError, match="no capsule of DLPack"):
        posenc.Sinusoidal(dim=8).apply(broken)
