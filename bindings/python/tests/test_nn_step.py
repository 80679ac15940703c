"""`nn.fused_step` on each of its routes, against `Rope.apply_parts`."""

import ctypes
import gc
import io
import os

import onnxruntime
import posenc
import pytest
import torch
from posenc import Blocks, InvalidError, Norm, RangeError, Rope, RopePart, nn
from posenc.nn import _cuda, _operators, _step
from posenc.nn._patch_rotation import Placed
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

ROPE = Rope(dim=32, layout="half", amplitude=1.25)
STORES = "float32", "bfloat16", "float8_e4m3fn", "float8_e5m2", "int8", "q8_0", "q4_0"
needs_stand_in = pytest.mark.skipif(
    "POSENC_STAND_IN_DRIVER" not in os.environ, reason="needs the stand-in for the CUDA driver"
)


class StandIn(ctypes.Structure):
    """The start of the struct in tests/cuda/driver/stand_in.h."""

    _fields_ = (
        ("launches", ctypes.c_long * 5),
        ("only_counts", ctypes.c_long),
        ("failed_assertion", ctypes.c_char_p),
        ("version", ctypes.c_int),
        ("device_count", ctypes.c_int),
        ("calls_until_failure", ctypes.c_int),
        ("failure", ctypes.c_int),
        ("live_objects", ctypes.c_int),
    )

    def take_assertion(self):
        """Gives the reason that a kernel stopped for, and mends the context."""
        reason, self.failed_assertion = self.failed_assertion, None
        return reason.decode()


@pytest.fixture
def pose_as_gpu(monkeypatch):
    """Sends host tensors down the CUDA route."""
    monkeypatch.setattr(_cuda, "_ordinal", lambda x: 0)
    monkeypatch.setattr(_cuda, "_captured", {})
    monkeypatch.setattr(_step, "is_quick", lambda x: False)
    monkeypatch.setattr(nn._rotary, "is_concrete", lambda x: False)
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda ordinal: 0, raising=False)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda ordinal: (9, 0))
    monkeypatch.setattr(torch.cuda, "synchronize", lambda ordinal: None)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    yield
    _cuda._handles.cache_clear()


@pytest.fixture
def stand_in(pose_as_gpu):
    state = StandIn.in_dll(ctypes.CDLL("libcuda.so.1"), "stand_in")
    state.launches[:] = [0] * len(state.launches)
    yield state
    assert state.failed_assertion is None


@pytest.fixture(params=["direct", "operator", "plain", pytest.param("cuda", marks=needs_stand_in)])
def route(request, monkeypatch):
    if request.param != "direct":
        monkeypatch.setattr(_step, "is_quick", lambda x: False)
    if request.param == "plain":
        monkeypatch.setattr(_step, "is_transformed", lambda: True)
    launches = request.getfixturevalue("stand_in").launches if request.param == "cuda" else [1]
    yield request.param
    assert sum(launches)


def cache(store):
    """Three pages of two rows, head-major, and their scales if the type takes any."""
    if store.startswith("q"):
        return Blocks(torch.from_numpy(Blocks.zeros((3, 2, 2, 32), store).data), store), None
    values = torch.zeros(3, 2, 2, 32, dtype=getattr(torch, store))
    return values, torch.zeros(3, 2, 2) if values.element_size() == 1 else None


def decoded(values, scales):
    out = torch.empty(3, 2, 2, 32)
    ROPE.apply_parts([RopePart(values, out, in_scales=scales, no_rotation=True)], dims="bhsd")
    return out


def run(step, store):
    """A step with every stage, and then a shift of its keys; returns all that they wrote."""
    torch.manual_seed(0)
    qkv, weight, bias = torch.randn(4, 7, 32), torch.randn(32), torch.randn(3, 32)
    q, k, v = qkv[:, :3], qkv[:, 3:5], qkv[:, 5:]
    (keys, key_scales), (values, value_scales) = cache(store), cache(store)
    paged = {"slots": torch.tensor([5, -1, 0, 2]).int(), "paged": True, "out_dims": "bhsd"}
    late = Norm("layer", 1e-5, weight, bias, across_heads=True, after_rotation=True)
    early = Norm("rms", weight=weight, weight_offset=1)
    parts = [
        RopePart(q, q, norm=late, scale=0.5),
        RopePart(k, keys, norm=early, hadamard=16, out_scales=key_scales, **paged),
        RopePart(v, values, no_rotation=True, out_scales=value_scales, **paged),
        RopePart(k, hadamard=8, scale=3),
    ]
    *_, new = step(parts, dims="shd", cu_seqlens=[0, 1, 4], offsets=[4_000_000, 2])
    stored = decoded(keys, key_scales)
    shift = RopePart(keys, keys, hadamard=16, in_scales=key_scales, out_scales=key_scales)
    step([shift], dims="bhsd", operation="shift", offset=-2)
    (back,) = step([RopePart(new, hadamard=8, scale=3)], dims="shd", operation="inverse")
    return qkv, new, back, stored, decoded(keys, key_scales), decoded(values, value_scales)


@pytest.mark.parametrize("store", STORES)
def test_every_stage_and_store(route, store):
    actual = run(lambda parts, **call: nn.fused_step(ROPE, parts, **call), store)
    expected = run(ROPE.apply_parts, store)
    close = {"rtol": 1e-5, "atol": 1e-5} if route == "plain" else {"rtol": 0, "atol": 0}
    assert_close(actual, expected, **close)
    assert expected[3].count_nonzero(3).gt(0).sum() == 6


@pytest.mark.parametrize("store", STORES[2:])
def test_stores_of_extreme_values(route, store):
    x = torch.linspace(-600, 600, 384).view(3, 2, 2, 32)
    x[0, 0, 0], x[0, 1, 0, 3], x[1, 0, 1, 5], x[2] = 0, torch.inf, torch.nan, x[2].round() / 8
    (ours, _), (theirs, _) = cache(store), cache(store)
    nn.fused_step(ROPE, [RopePart(x, ours, no_rotation=True, scale=1)], dims="bhsd")
    ROPE.apply_parts([RopePart(x, theirs, no_rotation=True, scale=1)], dims="bhsd")
    assert_close(decoded(ours, None), decoded(theirs, None), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float8_e4m3fn])
def test_runs_and_calibrated_scales(route, dtype):
    def run(step):
        torch.manual_seed(0)
        x, scales, fixed = torch.randn(3, 2, 32), torch.zeros(2, 2, 4), torch.rand(2, 1)
        keys, values = (
            torch.zeros(2, 2, 4, 4, 8, dtype=dtype),
            torch.zeros(2, 2, 32, 4, dtype=dtype),
        )
        x[0], paged = 0, {"slots": torch.tensor([5, 0, 2]), "paged": True, "no_rotation": True}
        rounded = {"out_scales": scales, "power_of_two_scales": True, "least_scale": 1e-3}
        ours, theirs = ({}, {}) if dtype.itemsize > 1 else ({"fixed_scales": fixed}, rounded)
        parts = [
            RopePart(x, keys, out_dims="bhdsx", **paged, **ours),
            RopePart(x, values, out_dims="bhds", **paged, **theirs),
        ]
        step(parts, dims="shd")
        read = RopePart(keys, torch.empty(2, 4, 2, 32), out_dims="bshd", no_rotation=True, **ours)
        return keys.float(), values.float(), scales, *step([read], dims="bhdsx")

    expected = run(ROPE.apply_parts)
    assert expected[3].any()
    assert_close(
        run(lambda parts, **call: nn.fused_step(ROPE, parts, **call)), expected, rtol=0, atol=0
    )


@pytest.mark.parametrize("pools, paged", [(1, False), (2, False), (2, True)])
def test_a_row_keeps_its_last_token_and_only_that_has_a_gradient(pools, paged):
    x, slots = torch.randn(2, 2000, 2, 32, requires_grad=True), torch.randint(-1, 4, (2, 2000))
    part = RopePart(x, torch.zeros(pools, 4, 2, 32), slots=slots, paged=paged, no_rotation=True)
    same = RopePart(x.detach(), part.out.clone(), slots=slots, paged=paged, no_rotation=True)
    (out,), (expected,) = (nn.fused_step(ROPE, [each], dims="bshd") for each in (part, same))
    assert torch.equal(out, expected)
    out.sum().backward()
    assert x.grad.sum() == expected.count_nonzero()
    assert_close((x * x.grad).sum(), expected.sum())


@pytest.mark.parametrize("paged", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_step_of_no_tokens_leaves_its_cache_alone(dtype, paged):
    cache, slots = torch.zeros(1, 3, 2, 32, dtype=dtype), torch.zeros(0, dtype=torch.int64)
    part = RopePart(torch.ones(1, 0, 2, 32), cache, slots=slots, paged=paged)
    assert nn.fused_step(ROPE, [part], dims="bshd")[0] is cache
    assert not cache.any()


def test_refusals(route, request):
    x, out = torch.ones(2, 1, 32), torch.zeros(3, 1, 32)
    codes = out.to(torch.int8)
    for part, error, words in [
        (RopePart(x, out, slots=[3, 4]), RangeError, "slot"),
        (RopePart(x, out, slots=[-2, -2]), RangeError, "slot"),
        (RopePart(x, out, slots=[0]), InvalidError, "slots has shape"),
        (RopePart(x, out), InvalidError, "shape|length"),
        (RopePart(x, slots=[0, 1]), InvalidError, "out is None"),
        (RopePart(x, hadamard=3), InvalidError, "hadamard is 3"),
        (RopePart(x[..., :16]), InvalidError, "in.dim is 16"),
        (RopePart(x, norm=Norm("rms", weight=torch.ones(5))), InvalidError, "weight"),
        (RopePart(x, norm=Norm("batch")), InvalidError, "rms, layer"),
        (RopePart(x, scale=torch.ones((), requires_grad=True)), InvalidError, "requires grad"),
        (RopePart(x, codes, slots=[0, 1], out_scales=torch.ones(4, 1)), InvalidError, "out_scales"),
        (RopePart(codes, codes, in_scales=torch.ones(3, 1), scale=1), InvalidError, "or neither"),
    ]:
        if route == "cuda" and error is RangeError:  # which only the kernel can see
            nn.fused_step(ROPE, [part], dims="shd")
            assert words in request.getfixturevalue("stand_in").take_assertion()
            continue
        with pytest.raises(error, match=words):
            nn.fused_step(ROPE, [part], dims="shd")
    assert not out.any() and not codes.any()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("trains", [False, True])
def test_parts_of_different_tokens_are_refused(dtype, trains):
    q, k = (torch.ones(tokens, 32, dtype=dtype, requires_grad=trains) for tokens in (1, 5))
    with pytest.raises(InvalidError, match=r"parts\[1\].x has the batch and seq \[1, 5\]"):
        nn.fused_step(ROPE, [RopePart(q), RopePart(k)], offset=4)


def test_a_step_in_place_trains():
    def gradients(in_place):
        qk = leaf * 1
        parts = [RopePart(x, x if in_place else None, norm=norm) for x in (qk[:, :2], qk[:, 2:])]
        y = torch.cat(nn.fused_step(ROPE, parts, dims="shd", offset=3), 1)
        return torch.autograd.grad(y.sin().sum(), (leaf, norm.weight))

    leaf = torch.randn(5, 3, 32, requires_grad=True)
    norm = Norm("rms", 1e-6, torch.randn(32, requires_grad=True))
    assert_close(gradients(True), gradients(False), rtol=1e-4, atol=1e-4)


def test_an_export_does_not_drop_a_numpy_weight():
    class Normed(torch.nn.Module):
        def forward(self, x):
            return nn.fused_step(ROPE, [RopePart(x, norm=Norm("rms", 0, weight))])

    weight = torch.randn(32).numpy()
    with pytest.raises(TypeError, match="norm.weight is a ndarray, not a torch tensor"):
        torch.export.export(Normed(), (torch.ones(2, 32),))


def test_gradients_reach_inputs_and_weights():
    def step(x, weight, bias):
        part = RopePart(x, norm=Norm("layer", 1e-6, weight, bias), hadamard=4, scale=2)
        return nn.fused_step(ROPE, [part], dims="shd", offset=7)[0]

    leaves = [torch.randn(shape, requires_grad=True) for shape in [(2, 1, 32), (32,), (32,)]]
    assert torch.autograd.gradcheck(step, [leaf.double() for leaf in leaves], fast_mode=True)
    assert_close(step(*leaves), step(*(leaf.detach() for leaf in leaves)))


@pytest.mark.parametrize("kind", ["rms", "layer"])
@pytest.mark.parametrize("flags", [{}, {"after_rotation": True}, {"across_heads": True}], ids=str)
def test_the_librarys_backward_pass_is_the_plain_one(kind, flags, monkeypatch):
    def gradients(dtype, twice=False):
        x, weight, bias = given = [leaf.to(dtype, copy=True).requires_grad_() for leaf in leaves]
        norm = Norm(kind, 1e-6, weight, bias, weight_offset=1, **flags)
        parts = [RopePart(x, norm=norm, hadamard=4, scale=0.5), RopePart(x, no_rotation=True)]
        y, v = nn.fused_step(ROPE, parts, dims="bhsd", ids=[4, 900, 2, 7, 1])
        found = torch.autograd.grad((y.sin() * v).sum(), given, create_graph=twice)
        found = torch.autograd.grad(found[0].sum(), given) if twice else found
        return [each.float() for each in (y, *found)]

    leaves = [torch.randn(shape) for shape in [(2, 3, 5, 32), (32,), (3, 32)]]
    close = {"rtol": 1e-4, "atol": 1e-4}
    assert_close(gradients(torch.float32, True), gradients(torch.float64, True), **close)
    expected = gradients(torch.float64)
    monkeypatch.setattr(_step._plain_step, "_normalise", None)
    assert_close(gradients(torch.float32), expected, **close)


class Step(torch.nn.Module):
    """Returns Q, and writes K into a cache if it is given one."""

    def forward(self, x, ids, cache=None, slots=None):
        norm = Norm("rms", 1e-6, torch.arange(32.0) / 8)
        parts = [RopePart(x, norm=norm, hadamard=4), RopePart(x, cache, slots=slots)]
        return nn.fused_step(ROPE, parts, dims="shd", ids=ids)[0]


@pytest.mark.filterwarnings("ignore")
def test_a_trace_keeps_the_step_and_its_checks(torchscript):
    def arguments(*slots):
        slots = torch.tensor(slots)
        return torch.randn(len(slots), 2, 32), slots * 1000, torch.zeros(6, 2, 32), slots

    traced, ours = torchscript.trace(Step(), arguments(0, 1)), arguments(4, -1, 2)
    theirs = [each.clone() for each in ours]
    assert_close((traced(*ours), *ours), (Step()(*theirs), *theirs))
    assert ours[2][4].all()
    for bad in arguments(0, -2), (ours[0], ours[1] * 2**30, *ours[2:]):
        with pytest.raises(RuntimeError, match="out of"):
            traced(*bad)


@pytest.mark.filterwarnings("ignore")
def test_the_tracing_onnx_exporter_keeps_the_step():
    file, x, ids = io.BytesIO(), torch.randn(3, 2, 32), torch.tensor([5, 900, 2])
    torch.onnx.export(Step(), (x * 0, ids * 0), file, input_names=["x", "ids"], dynamo=False)
    session = onnxruntime.InferenceSession(file.getvalue())
    (y,) = session.run(None, {"x": x.numpy(), "ids": ids.numpy()})
    assert_close(torch.from_numpy(y), Step()(x, ids))
    with pytest.raises(posenc.UnsupportedError, match="would drop"):
        torch.onnx.export(Step(), (x, ids, x.clone()), file, dynamo=False)


def test_a_write_is_noticed_by_autograd(route):
    x, weight = torch.ones(2, 1, 32), torch.ones((), requires_grad=True)
    loss = (x * weight).sum()
    nn.fused_step(ROPE, [RopePart(x, x)], dims="shd")
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@needs_stand_in
@pytest.mark.parametrize("layout", ["half", "compat_gather"])
def test_cuda_rotates_forward_and_backward(stand_in, layout):
    rope, ids = Rope(dim=32, layout=layout), torch.randint(4_000_000, (2, 5))
    x = torch.randn(2, 5, 3, 32, dtype=torch.bfloat16).transpose(1, 2).requires_grad_()
    y = nn.rotate(rope, x, dims="bhsd", ids=ids)
    y.sum().backward()
    assert sum(stand_in.launches) == 2
    assert torch.equal(y, rope.apply(x.detach(), dims="bhsd", ids=ids))
    ones = torch.ones_like(y)
    assert torch.equal(x.grad, rope.apply(ones, dims="bhsd", ids=ids, operation="backward"))
    with pytest.raises(RangeError, match="offset"):
        nn.rotate(rope, x, dims="bhsd", offset=2**33)


@needs_stand_in
def test_a_patched_layer_takes_one_launch_and_a_bad_id_stops_it(stand_in, monkeypatch):
    q, k = (torch.randn(2, 5, heads, 32).transpose(1, 2) for heads in (4, 2))
    ids = torch.randint(4_000_000, (2, 5))
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(torch.Tensor, "is_cpu", False, raising=False)
        rotated = Placed(ROPE, "bhsd", ids).apply(None, (q, k), (), {})
    assert sum(stand_in.launches) == 1
    for x, y in zip((q, k), rotated, strict=True):
        assert torch.equal(y, ROPE.apply(x, dims="bhsd", ids=ids))
    Placed(ROPE, "bhsd", ids + 2**33).apply(None, (q, k), (), {})
    assert "position" in stand_in.take_assertion()


@needs_stand_in
def test_no_array_of_a_step_is_taken_for_the_hosts(stand_in, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(torch.Tensor, "is_cpu", False, raising=False)
        x, out, ids = torch.randn(1, 2, 1, 32), torch.zeros(1, 3, 1, 32), torch.tensor([5, 1])
        part = RopePart(x, out, slots=[2, 0], norm=Norm("rms", weight=torch.ones(32)))
        nn.fused_step(ROPE, [part], dims="bshd", ids=ids, offsets=[3], cu_seqlens=[0, 2])
    assert sum(stand_in.launches) == 1 and out[0, 2].all() and not out[0, 1].any()


@needs_stand_in
def test_cuda_keeps_only_recent_handles_and_those_of_graphs(stand_in, monkeypatch):
    def rotate_at(length):
        scaling = {"scaling": "dynamic_ntk", "factor": 2, "original_length": 8}
        nn.rotate(Rope(dim=32, layout="half", sequence_length=length, **scaling), torch.ones(1, 32))

    gc.collect()
    before = stand_in.live_objects
    with monkeypatch.context() as capture:
        capture.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
        rotate_at(9)
    each = stand_in.live_objects - before
    for length in range(10, 100):
        rotate_at(length)
    assert stand_in.live_objects - before == each * (_cuda._MOST_HANDLES + 1) > 0


@needs_stand_in
def test_a_failing_or_old_driver_is_not_hidden(stand_in):
    x, usual = torch.randn(3, 32), (stand_in.version, stand_in.failure)
    stand_in.calls_until_failure, stand_in.failure = 9, 999
    with pytest.raises(posenc.DeviceError, match="driver's cu"):
        nn.rotate(ROPE, x)
    stand_in.version = 10020
    with pytest.raises(posenc.UnsupportedError, match="too old"):
        nn.rotate(ROPE, x)
    stand_in.version, stand_in.failure = usual
    assert torch.equal(nn.rotate(ROPE, x), ROPE.apply(x))


@needs_stand_in
def test_cuda_runs_on_the_current_stream(stand_in, monkeypatch):
    """A stream that is being captured runs nothing until its graph is launched."""
    driver, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p
    context, stream, graph, runnable = handle(), handle(), handle(), handle()
    x = torch.randn(3, 32)
    assert _cuda._handle(ROPE._key, 0)
    assert driver.cuDeviceGet(ctypes.byref(device := ctypes.c_int()), 0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    assert driver.cuStreamCreate(ctypes.byref(stream), 0) == 0
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda ordinal: stream.value)
    out = torch.zeros(3, 32)
    assert driver.cuStreamBeginCapture_v2(stream, 0) == 0
    nn.fused_step(ROPE, [RopePart(x, out)], offset=5)
    rotated = nn.rotate(ROPE, out)
    assert driver.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert not out.any()
    assert driver.cuGraphInstantiateWithFlags(ctypes.byref(runnable), graph, ctypes.c_uint64()) == 0
    assert driver.cuGraphLaunch(runnable, stream) == 0
    assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
    assert torch.equal(out, ROPE.apply(x, offset=5)) and torch.equal(rotated, ROPE.apply(out))


def library_that_fails(reason):
    def bind(functions):
        raise OSError(f"libposenc-cuda.so.1: {reason}")

    return type("Functions", (), {"create": property(bind)})()


def test_a_library_that_cannot_be_loaded_is_not_hidden(pose_as_gpu, monkeypatch):
    monkeypatch.setattr(posenc.cuda, "_C", library_that_fails("undefined symbol: posenc_version"))
    with pytest.raises(OSError, match="undefined symbol"):
        nn.rotate(ROPE, torch.randn(3, 32))


@pytest.mark.parametrize("cause", ["no library", "an old GPU"])
def test_a_cuda_tensor_goes_the_plain_way_with(pose_as_gpu, monkeypatch, cause):
    rope, x = Rope(dim=32, layout="half", base=77), torch.randn(3, 32)
    if cause == "no library":
        monkeypatch.setattr(posenc.cuda, "_C", library_that_fails("No such file or directory"))
    else:
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda ordinal: (7, 5))
    monkeypatch.setattr(posenc.cuda, "Rope", None)
    monkeypatch.setattr(_operators, "_cpu", type("Cpu", (), {"VALUES": [torch.float32]}))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    y = nn.rotate(rope, x, offset=4_000_000)
    monkeypatch.undo()
    assert_close(y, rope.apply(x, offset=4_000_000), rtol=0, atol=1e-6)


@pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs a CUDA build of PyTorch")
def test_plain_operations_keep_to_the_device():
    """Fake tensors refuse to mix devices, as real ones do."""
    with FakeTensorMode():
        x = torch.empty(2, 5, 3, 32, dtype=torch.half, device="cuda")
        ids = torch.empty(5, dtype=torch.int64, device="cuda")
        call = nn._arguments.make_call(ROPE._key, x, "bshd", {"ids": ids})
        y = nn._plain.encode("rope", x, None, "bshd", x.dtype, call)
    assert (y.device, y.dtype, y.shape) == (x.device, x.dtype, x.shape)
