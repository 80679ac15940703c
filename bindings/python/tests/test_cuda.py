"""Under the stand-in for the CUDA driver, host arrays serve as device memory."""

import os

import numpy as np
import posenc
import pytest
import torch
from posenc import Blocks, InvalidError, Norm, RopePart, cuda
from posenc.cuda import DeviceArray

pytestmark = pytest.mark.skipif(
    "POSENC_STAND_IN_DRIVER" not in os.environ, reason="needs the stand-in for the CUDA driver"
)
OPTIONS = {"dim": 32, "layout": "half"}


def step(rope, wrap, cache, x, weight, slots, offsets, ids, **launch):
    out, norm = Blocks(wrap(cache), "q8_0"), Norm("rms", 1e-6, wrap(weight))
    part = RopePart(wrap(x), out, slots=wrap(slots), paged=True, norm=norm)
    rope.apply_parts([part], dims="bshd", offsets=wrap(offsets), ids=wrap(ids), **launch)


@pytest.mark.parametrize("wrap", [DeviceArray.of, torch.asarray])
@pytest.mark.parametrize("slot", [-1, 99])
def test_the_cpus_bits_and_a_record_of_bad_slots(slot, wrap):
    expected, actual = torch.zeros((2, 2, 4, 2, 34), dtype=torch.uint8)
    x, weight = torch.randn(1, 3, 4, 32)[:, :, 2:], torch.randn(32)
    places = torch.tensor([7]), torch.tensor([5, 1, 9])
    step(posenc.Rope(**OPTIONS), lambda x: x, expected, x, weight, [6, -1, 1], *places)

    record, slots = np.zeros(cuda.Fault.BYTES, np.uint8), torch.tensor([6, slot, 1])
    launch = {"fault": record.ctypes.data, "no_pointer_checks": True}
    step(cuda.Rope(**OPTIONS), wrap, actual, x, weight, slots, *places, **launch)
    assert expected.any() and torch.equal(actual, expected)
    fault = cuda.Fault(1, "slot", 0, 1, 99) if slot == 99 else cuda.Fault(0, "none", 0, 0, 0)
    assert cuda.Fault.from_bytes(record.tobytes()) == fault


def test_describe_and_a_bad_device():
    assert cuda.Rope(**OPTIONS).describe().frequencies[4] == pytest.approx(0.1)
    with pytest.raises(posenc.RangeError, match="device"):
        cuda.Rope(99, **OPTIONS)


def test_refusals():
    rope, tensor = cuda.Rope(**OPTIONS), torch.ones(2, 1, 1, 32)
    x = DeviceArray.of(tensor)
    for offsets, words in [
        (torch.zeros(1, dtype=torch.int64), "offsets has shape"),
        (torch.zeros(2, dtype=torch.int32), "dense int64"),
        (torch.zeros(4, dtype=torch.int64)[::2], "dense int64"),
    ]:
        with pytest.raises(InvalidError, match=words):
            rope.apply_parts([RopePart(x, x)], dims="bshd", offsets=DeviceArray.of(offsets))
    with pytest.raises(InvalidError, match="out is None"):
        rope.apply_parts([RopePart(x)], dims="bshd")
    with pytest.raises(TypeError, match="not a DeviceArray"):
        rope.apply_parts([RopePart(tensor.numpy(), x)], dims="bshd")
    with pytest.raises(TypeError, match="is a DeviceArray"):
        posenc.Rope(**OPTIONS).apply_parts([RopePart(x, x)], dims="bshd")
