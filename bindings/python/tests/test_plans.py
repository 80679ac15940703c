"""A plan gives the bits of `apply_parts`, and keeps its arrays safe between runs."""

import array
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from posenc import InvalidError, Learned, Norm, RangeError, Rope, RopePart

ROPE = Rope(dim=32, layout="half")


@pytest.fixture(params=[np.asarray, torch.from_numpy], ids=["numpy", "torch"])
def wrap(request):
    return request.param


def step(qkv, cache, slots, weight):
    norm = Norm("rms", 1e-6, weight)
    q, k = qkv[:, :2], qkv[:, 2:]
    return [RopePart(q, q, norm=norm), RopePart(k, cache, slots=slots), RopePart(k)]


@pytest.fixture
def arrays(normal):
    return normal(4, 3, 32), np.zeros((9, 1, 32), np.float16), np.array([8, 0, -1, 3]), normal(32)


def test_each_run_reads_the_arrays_afresh(wrap, arrays, normal):
    qkv, cache, slots, weight = arrays
    ids = np.arange(4)
    plan = ROPE.plan(step(*map(wrap, arrays)), dims="shd", offset=100, ids=wrap(ids))
    for offset in 0, 7:
        qkv[:], weight[:], slots[:], ids[:] = normal(4, 3, 32), normal(32), slots[::-1], ids * 2
        copies = [each.copy() for each in arrays]
        expected = ROPE.apply_parts(step(*copies), dims="shd", offset=100 + offset, ids=ids)
        for out, wanted in zip(plan.run(offset=offset), expected, strict=True):
            assert_array_equal(out, wanted)


def test_fewer_tokens_and_workers(normal):
    x, out = normal(64, 8, 32), np.zeros((64, 8, 32), np.float32)
    plan, expected = ROPE.plan([RopePart(x, out)], dims="shd"), ROPE.apply(x, dims="shd")
    plan.run(tokens=2)
    assert (out[:2] == expected[:2]).all() and not out[2:].any()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda worker: plan.run(worker=worker, workers=3), range(3)))
    assert_array_equal(out, expected)


def test_other_inputs(wrap, arrays, normal):
    planned, other = arrays[0].copy(), normal(4, 3, 32)
    expected = ROPE.apply_parts(step(other.copy(), arrays[1].copy(), *arrays[2:]), dims="shd")
    plan = ROPE.plan(step(*map(wrap, arrays)), dims="shd")
    q, k = wrap(other)[:, :2], wrap(other)[:, 2:]
    outputs = plan.run([q, k, k])
    assert outputs[0] is q
    for out, wanted in zip(outputs, expected, strict=True):
        assert_array_equal(out, wanted)
    assert_array_equal(arrays[0], planned)
    for inputs, words in [
        ([q], "has 1 entries"),
        ([None, k[:3], None], r"inputs\[1\] lacks the planned"),
        ([None, wrap(normal(4, 1, 32)), None], "strides"),
        ([q, wrap(other)[:, 1:2], None], "overlaps"),
    ]:
        with pytest.raises(InvalidError, match=words):
            plan.run(inputs)


def test_a_failed_run_writes_nothing(arrays):
    qkv, cache, slots, _ = arrays
    plan, before = ROPE.plan(step(*arrays), dims="shd"), qkv.copy()
    for keywords in {"offset": 2**33}, {"tokens": 5}:
        with pytest.raises(RangeError):
            plan.run(**keywords)
    slots[3] = 9
    with pytest.raises(RangeError, match="slot"):
        plan.run()
    assert (qkv == before).all() and not cache.any()


def test_slots_that_would_be_copied_are_refused(wrap, arrays):
    qkv, cache, slots, weight = arrays
    for copied in slots.astype(np.int32), np.repeat(slots, 2)[::2]:
        with pytest.raises(InvalidError, match="must be dense int64"):
            ROPE.plan(step(qkv, cache, wrap(copied), weight), dims="shd")
    for copied in array.array("i", slots), memoryview(slots.astype(np.int32)):
        with pytest.raises(InvalidError, match="must be dense int64"):
            ROPE.plan(step(qkv, cache, copied, weight), dims="shd")
    ROPE.plan(step(qkv, cache, slots.tolist(), weight), dims="shd").run()
    assert cache[8].any()


def test_it_keeps_its_handle_and_arrays_alive(normal):
    x = normal(3, 32)
    with Rope(dim=32, layout="half") as rope:
        alive, plan = weakref.ref(x), rope.plan([RopePart(x)], dims="sd")
    del x, rope
    gc.collect()
    assert_array_equal(plan.run()[0], ROPE.apply(alive()))
    plan.close()
    assert alive() is None
    with pytest.raises(InvalidError, match="this Plan is closed"):
        plan.run()


@pytest.mark.parametrize("borrow", [Learned, lambda x: ROPE.plan([RopePart(x, x)], dims="sd")])
@pytest.mark.parametrize("part", [lambda x: x, lambda x: x[1:]])
def test_a_borrowed_array_cannot_be_resized(borrow, part):
    x = np.ones((4, 32), np.float32)
    with borrow(part(x)), pytest.raises(ValueError, match="cannot resize"):
        x.resize((4000, 32), refcheck=False)
    x.resize((8, 32), refcheck=False)


def test_tensors_are_watched():
    x, weight = torch.ones(3, 32), torch.nn.Parameter(torch.ones(32))
    plan = ROPE.plan([RopePart(x, x, norm=Norm("rms", weight=weight))], dims="sd")
    with pytest.raises(InvalidError, match="weight requires grad"):
        plan.run()
    with torch.no_grad():
        plan.run()
        assert x._version == 1
        x.untyped_storage().resize_(0)
        with pytest.raises(InvalidError, match="resized or moved"):
            plan.run()
