"""A plan gives the bits of `apply_parts`, and keeps its arrays safe between runs."""

import array
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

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


def ones(shape):
    return np.ones(shape, np.float32)


class Exporter:
    """Another library's array, which can be transposed in place."""

    def __init__(self, array):
        self._array = array

    def t_(self):
        self._array = self._array.T

    def __dlpack__(self, **keywords):
        return self._array.__dlpack__(**keywords)


def setting(name, value):
    return lambda x: setattr(x, name, value)


CHANGES = {
    "t_": (torch.ones, torch.Tensor.t_),
    "a smaller size": (torch.ones, lambda x: x.resize_(2, 32)),
    "a larger size": (torch.ones, lambda x: x.resize_(4000, 32)),
    "unsqueeze_": (torch.ones, lambda x: x.unsqueeze_(0)),
    "other strides": (torch.ones, lambda x: x.set_(x.untyped_storage(), 0, (32, 32), (0, 1))),
    "another storage": (torch.ones, lambda x: x.set_(x.clone())),
    "another dtype": (torch.ones, lambda x: setattr(x, "data", x.view(torch.int32))),
    "share_memory_": (torch.ones, torch.Tensor.share_memory_),
    "swap_tensors": (torch.ones, lambda x: torch.utils.swap_tensors(x, torch.ones(32, 32))),
    "shape": (ones, setting("shape", (16, 64))),
    "strides": (ones, setting("strides", (4, 128))),
    "dtype": (ones, setting("dtype", np.int32)),
    "resize": (ones, lambda x: x.resize((64, 16), refcheck=False)),
    "new memory": (ones, lambda x: x.__setstate__(ones((4000, 32)).__reduce__()[2])),
    "an exported array": (lambda shape: Exporter(ones(shape)), Exporter.t_),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # NumPy's, on setting these attributes
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("role", ["x", "out", "weights"])
def test_an_array_that_changes_after_it_was_lent_is_refused(change, role):
    make, spoil = CHANGES[change]
    lent, other = make((32, 32)), np.zeros((32, 32), np.float32)
    if role == "weights":
        run = partial(Learned(lent).fill, other)
    else:
        run = ROPE.plan([RopePart(**{"x": other, "out": other, role: lent})], dims="sd").run
    run()
    spoil(lent)
    other[:] = 0
    with pytest.raises(InvalidError, match=f"{role} was resized or moved, or got another shape"):
        run()
    assert not other.any()


def test_only_an_array_that_is_written_must_stay_writable():
    x, out = ones((32, 32)), ones((32, 32))
    learned, plan = Learned(x), ROPE.plan([RopePart(x, out)], dims="sd")
    x.setflags(write=False)
    assert (learned.fill(np.zeros_like(x)) == 1).all()
    assert (plan.run()[0] == ROPE.apply(x, dims="sd")).all()
    out[:] = 0
    out.setflags(write=False)
    with pytest.raises(InvalidError, match=r"out was resized .* or write flag"):
        plan.run()
    assert not out.any()


@pytest.mark.parametrize("wrap", [torch.from_numpy, Exporter], ids=["torch", "DLPack"])
@pytest.mark.parametrize("name", ["ids", "slots"])
def test_positions_and_slots_that_change_their_layout_are_refused(wrap, name):
    rows = {key: wrap(np.arange(4).reshape(2, 2)) for key in ("ids", "slots")}
    part = RopePart(ones((2, 2, 32)), ones((1, 4, 32)), slots=rows["slots"])
    plan = ROPE.plan([part], dims="bsd", ids=rows["ids"])
    plan.run()
    rows[name].t_()
    with pytest.raises(InvalidError, match=f"{name} was resized or moved"):
        plan.run()
