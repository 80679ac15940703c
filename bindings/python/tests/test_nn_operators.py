"""The operators under PyTorch's machinery, and their plain route against the library."""

import io
from typing import get_args

import posenc
import pytest
import torch
from posenc import InvalidError, Norm, RangeError, Rope, RopePart, nn
from posenc._abi import Layout
from posenc.nn import _cpu, _plain
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

FAR = 4_000_000
AXES = {"axis_layout": "sections", "sections": [4, 2, 2]}
ROPES = [{"layout": layout} for layout in get_args(Layout)] + [
    {"layout": "half", "rotary_start": 2, "rotary_dim": 12, "block_dim": 6},
    {"layout": "interleaved", "scaling": "yarn", "factor": 4, "original_length": 32},
    {"layout": "half", "axis_layout": "axial", "sections": [4, 2, 2]},
]
PLACES = [
    {"offset": FAR},
    {"offset": -3, "offsets": [7, FAR]},
    {"ids": [0.5, 9, 2, -4, FAR], "offset": 1},
    {"ids": torch.arange(10, dtype=torch.int32).view(2, 5), "offsets": torch.tensor([3, 1])},
]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
    torch.compiler.reset()


class Recorder(TorchDispatchMode):
    """Collects the calls of our operators."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        if operator.namespace == "posenc":
            self.calls.append((operator, arguments))
        return operator(*arguments, **(keywords or {}))


class Attention(torch.nn.Module):
    """Uses every operator, on [batch, seq, 32]."""

    def __init__(self):
        super().__init__()
        self.sinusoids = nn.SinusoidalPositionalEncoding(32)
        self.learned = nn.LearnablePositionalEmbedding(32, 64)
        self.rotary = nn.RotaryPositionalEncoding(16, layout="half", rotary_dim=8)
        self.temperature = nn.QueryTemperature(formula="log_n", original_length=4)
        self.alibi, self.t5 = nn.AlibiBias(2), nn.T5Bias(2, 8, max_distance=16)
        self.weight = torch.nn.Parameter(torch.rand(16))

    def forward(self, x, ids):
        x = (x + self.sinusoids(x, 3) + self.learned(x, 2)).unflatten(2, (2, 16))
        q = self.temperature(self.rotary(x, 5, ids=ids, dims="bshd"), dims="bshd", ids=ids)
        key = RopePart(x, norm=Norm("rms", 1e-6, self.weight), hadamard=4, scale=0.25)
        (k,) = nn.fused_step(self.rotary.rope, [key], dims="bshd", ids=ids)
        return self.t5(self.alibi(torch.einsum("bqhd,bkhd->bhqk", q, k), ids=ids), offset=1)


def inputs(length=5, **like):
    return torch.randn(2, length, 32, **like), torch.arange(length, device=like.get("device")) * 3


def gradients(model, run, x, ids):
    x = x.detach().requires_grad_()
    y = run(x, ids)
    return y, torch.autograd.grad(y.sin().sum(), [x, *model.parameters()])


def assert_routes_agree(function, x):
    """float32 runs in the library, and float64 in torch."""
    results = []
    for dtype in torch.float32, torch.float64:
        leaf = x.to(dtype, copy=True).requires_grad_()
        y = function(leaf)
        assert y.dtype == dtype and y.is_contiguous()
        results.append((y.float(), torch.autograd.grad(y, leaf, x.flip(-1).to(dtype))[0].float()))
    assert_close(*results, rtol=1e-6, atol=2e-6)


@pytest.mark.parametrize("options", ROPES, ids=str)
def test_plain_rotation(options):
    rope, x = Rope(dim=16, **options), torch.randn(2, 5, 3, 16).transpose(1, 2)
    for call in PLACES:
        assert_routes_agree(lambda x, call=call: nn.rotate(rope, x, dims="bhsd", **call), x)
    packed = {"cu_seqlens": [0, 2, 2, 5], "offsets": [9, 0, 4]}
    assert_routes_agree(lambda x: nn.rotate(rope, x, dims="hsd", **packed), x[0])


def test_axes_and_float32_angles():
    ids, x = torch.randint(FAR, (5, 3)), torch.randn(2, 5, 16)
    for options in AXES, {**AXES, "float32_angles": True}:
        module = nn.RotaryPositionalEncoding(16, layout="half", **options)
        assert torch.equal(module(x, ids=ids), module.rope.apply(x, dims="bsd", ids=ids[None]))
        assert_routes_agree(lambda x, module=module: module(x, ids=ids), x)


def test_float64_keeps_its_precision():
    x = torch.ones(1, 1, 2, dtype=torch.float64)
    angle = torch.tensor(FAR, dtype=torch.float64)
    expected = torch.stack((angle.cos() - angle.sin(), angle.cos() + angle.sin()))
    y = nn.RotaryPositionalEncoding(2, layout="half")(x, FAR)
    assert_close(y[0, 0], expected, rtol=0, atol=1e-15)
    assert torch.autograd.gradcheck(
        nn.RotaryPositionalEncoding(2, layout="compat_roll"), (x.requires_grad_(), 3)
    )


@pytest.mark.parametrize("dim", [7, 8])
def test_plain_sinusoids(dim):
    module, x = nn.SinusoidalPositionalEncoding(dim, base=500), torch.empty(1, 4, dim)
    assert_close(module(x, FAR), module.double()(x, FAR).float(), rtol=0, atol=2e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "llama4", "original_length": 3, "beta": 0.1},
        {"formula": "ministral3", "original_length": 3, "beta": 0.1},
        {"formula": "log_n", "original_length": 3},
        {"formula": "none"},
    ],
    ids=str,
)
def test_temperature(options):
    module, q = nn.QueryTemperature(**options), torch.randn(2, 5, 3, 4)
    for call in PLACES:
        expected = posenc.Temperature(**options).apply(q, dims="bshd", **call)
        assert torch.equal(module(q, dims="bshd", **call), expected)
        assert_routes_agree(lambda q, call=call: module(q, dims="bshd", **call), q)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.AlibiBias(6, first_head=3, scale=0.01),
        lambda: nn.T5Bias(3),
        lambda: nn.T5Bias(3, bidirectional=True),
        lambda: nn.T5Bias(3, 14, bidirectional=True, max_distance=81),
    ],
)
def test_biases(make):
    module, scores = make().requires_grad_(False), torch.randn(2, 3, 5, 300)
    weight = getattr(module, "weight", None)
    handle = module.alibi if weight is None else posenc.T5(weight, **module._options)
    keys = {"key_ids": torch.randint(400, (2, 300)), "key_offset": -7}
    for call in {"offset": 150}, {"offsets": [0, 295]}, {"ids": [4, 0, 90, 3, 200], **keys}:
        assert torch.equal(module(scores, **call), handle.apply(scores, **call))
        assert torch.equal(module.bias(5, 300, 2, **call), handle.fill(scores * 0, **call))
        assert_routes_agree(lambda x, call=call: module(x, **call), scores)
    with pytest.raises(InvalidError, match="scores has 4 heads"):
        module(torch.ones(1, 4, 2, 2))


@pytest.mark.parametrize("make", [nn.AlibiBias, nn.T5Bias])
def test_a_fixed_bias_is_no_part_of_a_second_derivative(make):
    module, scores = make(2).requires_grad_(False), torch.randn(1, 2, 3, 4, requires_grad=True)
    (first,) = torch.autograd.grad(module(scores).square().sum(), scores, create_graph=True)
    assert torch.equal(torch.autograd.grad(first.sum(), scores)[0], torch.full_like(scores, 2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_every_route_refuses_ids_that_a_bias_or_a_temperature_cannot_read(dtype):
    x, ids = torch.zeros(1, 2, 2, 2, dtype=dtype), torch.zeros(1, 2, 2)
    temperature = nn.QueryTemperature(formula="log_n", original_length=4)
    for module in nn.AlibiBias(2), nn.T5Bias(2), temperature:
        with pytest.raises(InvalidError, match="ids has 2 axes"):
            module(x, dims="bhsd", ids=ids)
    with pytest.raises(InvalidError, match="key_ids has 2 axes"):
        nn.AlibiBias(2)(x, offset=0, key_ids=ids)
    for name in "ids", "key_ids":
        with pytest.raises(posenc.Error, match="whole number"):
            nn.T5Bias(2)(x, **{name: [0.5, 1.5]})


@pytest.mark.parametrize("make", [nn.AlibiBias, nn.T5Bias])
def test_queries_without_positions_are_the_last_keys(make):
    module, key_ids = make(4), torch.randint(99, (2, 6))
    whole = module.bias(6, 6, 2, offset=0)
    for queries in 1, 2, 6:
        last = whole[:, :, -queries:]
        assert torch.equal(module.bias(queries, 6, 2), last)
        assert torch.equal(module(last * 0, key_offset=50), last)
        placed = module.bias(queries, 6, 2, ids=key_ids[:, -queries:, None], key_ids=key_ids)
        assert torch.equal(module.bias(queries, 6, 2, key_ids=key_ids, key_offset=3), placed)
    assert torch.equal(module.bias(1, 6, 2, offset=0), whole[:, :, :1])
    with pytest.raises(InvalidError, match="7 queries cannot be the last of 6 keys"):
        module.bias(7, 6)


@pytest.mark.parametrize("queries", [1, 5, 6])
@pytest.mark.parametrize("keys", [{"key_offset": 50}, {"key_ids": [9, 3, 4, 70, 0, 1]}], ids=str)
def test_handles_and_modules_place_the_queries_alike(queries, keys):
    scores, alibi, t5 = torch.zeros(1, 4, queries, 6), nn.AlibiBias(4), nn.T5Bias(4)
    for module, handle in (alibi, alibi.alibi), (t5, posenc.T5(t5.weight.detach())):
        assert_close(module(scores, **keys), handle.apply(scores, **keys))
    assert not alibi(scores, **keys)[0, :, -1, -1].any()


def test_a_shard_of_heads_says_which_it_holds():
    whole, scores = nn.AlibiBias(8).bias(3, 3), torch.zeros(1, 4, 3, 3)
    for first in 0, 2, 4:
        assert torch.equal(nn.AlibiBias(8, first_head=first)(scores), whole[:, first : first + 4])
    with pytest.raises(InvalidError, match="4 of the 8 heads.*first_head"):
        nn.AlibiBias(8)(scores)


def test_t5_trains_its_weights():
    module, scores = nn.T5Bias(3, bidirectional=True), torch.randn(2, 3, 5, 40)
    module(scores, offset=20).backward(scores)
    handle = posenc.T5(module.weight.detach(), bidirectional=True)
    expected = handle.accumulate_gradient(scores, torch.zeros(32, 3), offset=20)
    assert_close(module.weight.grad, expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ({"offset": 6}, RangeError, "sequence_length"),
        ({"ids": [0, 1, 8]}, RangeError, "sequence_length"),
        ({"ids": [0, 1, float("nan")]}, RangeError, "position"),
        ({"offset": -(2**33)}, RangeError, "offset"),
        ({"offset": 2**64}, RangeError, "64 bits"),
        ({"offset": 1.5}, TypeError, "offset is 1.5"),
        ({"ofset": 1}, TypeError, "ofset"),
        ({"ids": torch.zeros(4, dtype=torch.int64)}, InvalidError, r"must be \(3,\)"),
        ({"ids": torch.zeros(3, 2)}, InvalidError, "axes"),
        ({"offsets": [1, 2]}, InvalidError, r"must be \(1,\)"),
        ({"offsets": [0.5]}, InvalidError, "integers"),
        ({"cu_seqlens": [0, 2]}, posenc.Error, "cu_seqlens"),
        ({"key_offset": 1}, posenc.Error, "key_offset"),
        ({"dims": "bsh"}, InvalidError, "channels"),
        ({"dims": "ssd"}, InvalidError, "distinct"),
        ({"dims": None}, InvalidError, "give dims"),
    ],
)
def test_every_route_refuses_bad_input(dtype, call, error, words):
    rope = Rope(dim=4, layout="half", scaling="dynamic_ntk", factor=2, original_length=8)
    with pytest.raises(error, match=words):
        nn.rotate(rope, torch.ones(1, 3, 4, dtype=dtype), **{"dims": "bsd", **call})


def test_transforms_and_graphs_check_positions_too():
    rope = Rope(dim=4, layout="half", scaling="dynamic_ntk", factor=2, original_length=8)
    x, ids = torch.ones(2, 3, 4), torch.tensor([[0, 1, 2], [0, 1, 8]])
    gradient = torch.func.grad(lambda x, ids: nn.rotate(rope, x, ids=ids).sum())
    for run in lambda: gradient(x[1], ids[1]), lambda: torch.vmap(gradient)(x, ids):
        with pytest.raises(RangeError, match="sequence_length"):
            run()
    trained = nn.RotaryPositionalEncoding(
        4, layout="half", frequencies=torch.nn.Parameter(x[0, 0, :2])
    )
    compiled = torch.compile(trained, fullgraph=True, backend="aot_eager")
    with pytest.raises(RuntimeError, match="cu_seqlens must run"):
        compiled(x[0], cu_seqlens=torch.tensor([0, 2]))


def test_the_quick_route_is_taken_and_keeps_its_checks(monkeypatch):
    rope, x, ids = Rope(dim=4, layout="half"), torch.randn(2, 3, 6)[..., 1:5], torch.arange(3) * 2
    expected = rope.apply(x, dims="bsd", ids=ids, offset=9)
    with monkeypatch.context() as patches:
        patches.setattr(nn._rotary, "encode", None)
        assert torch.equal(nn.rotate(rope, x, dims="bsd", ids=ids, offset=9), expected)
    unaligned = torch.frombuffer(bytearray(97), dtype=torch.float32, offset=1).view(2, 3, 4)
    for odd in unaligned.copy_(x), torch._neg_view(-x), x.mT.contiguous().mT:
        assert torch.equal(nn.rotate(rope, odd, dims="bsd", ids=ids, offset=9), expected)
    with pytest.raises(InvalidError, match="dtype torch.int64"):
        nn.rotate(rope, x.long(), dims="bsd")
    x.untyped_storage().resize_(8)
    with pytest.raises(RangeError, match="reaches outside"):
        nn.rotate(rope, x, dims="bsd")
    rope.close()
    with pytest.raises(InvalidError, match="closed"):
        nn.rotate(rope, expected, dims="bsd")


def test_opcheck():
    with torch.no_grad(), Recorder() as recorder:
        Attention()(*inputs())
    names = {operator.name().removeprefix("posenc::") for operator, _ in recorder.calls}
    assert names == {*_plain.FORMULAS, "fused_step"}
    for operator, (x, *rest) in recorder.calls:
        x = x.clone().requires_grad_() if torch.is_tensor(x) else x
        torch.library.opcheck(operator, (x, *rest))
        # AOTInductor in PyTorch 2.11 hands such an argument over wrongly.
        assert "ScalarType" not in str(operator._schema)


def test_compile_in_one_graph_for_any_length():
    model = Attention()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    for length in 5, 9:
        example = inputs(length)
        with torch._dynamo.config.patch(error_on_recompile=length != 5):
            assert_close(gradients(model, compiled, *example), gradients(model, model, *example))


def test_inductor_decodes_into_a_cache():
    rope, weight = Rope(dim=32, layout="half"), torch.rand(32)

    def step(qkv, cache, slots, offset):
        q, k, norm = qkv[:, :2], qkv[:, 2:], Norm("rms", 1e-6, weight)
        key = RopePart(k, cache, slots=slots, paged=True, out_dims="bshd", norm=norm)
        nn.fused_step(rope, [RopePart(q, q), key], dims="shd", offset=offset)
        return nn.rotate(rope, q, dims="shd", offset=offset)

    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    for offset in 5, 6, FAR:
        ours = torch.randn(2, 3, 32), torch.zeros(2, 4, 1, 32).half(), torch.tensor([6, 1]), offset
        theirs = ours[0].clone(), ours[1].clone(), *ours[2:]
        with torch._dynamo.config.patch(error_on_recompile=offset != 5):
            assert_close((compiled(*ours), ours), (step(*theirs), theirs), rtol=0, atol=0)


def test_a_strict_export_runs_without_its_handles(monkeypatch):
    model, seq = Attention(), torch.export.Dim("seq", max=32)
    program = torch.export.export(model, inputs(), dynamic_shapes=({1: seq}, {0: seq}), strict=True)
    assert all(f"posenc.{name}" in str(program.graph) for name in (*_plain.FORMULAS, "fused_step"))
    example = inputs(9)
    assert_close(program.run_decompositions().module()(*example), model(*example))
    file, expected = io.BytesIO(), model(*example)
    torch.export.save(program, file)
    file.seek(0)
    monkeypatch.setattr(nn._arguments, "LIVE", {})  # as in another process
    assert_close(torch.export.load(file).module()(*example), expected)


def test_func_transforms():
    model, (x, ids) = Attention(), inputs()
    _, expected = gradients(model, model, x, ids)

    def loss(parameters, x):
        return torch.func.functional_call(model, parameters, (x, ids)).sin().sum()

    parameters = dict(model.named_parameters())
    of_weights, of_x = torch.func.grad(loss, (0, 1))(parameters, x)
    assert_close((of_x, *of_weights.values()), expected, rtol=1e-4, atol=1e-4)
    each = torch.vmap(torch.func.grad(loss, 1), (None, 0))(parameters, x[:, None])
    assert_close(each[:, 0], of_x, rtol=1e-4, atol=1e-4)
    _, slope = torch.func.jvp(lambda x: loss(parameters, x), (x,), (x,))
    assert_close(slope, (of_x * x).sum(), rtol=1e-4, atol=1e-4)

    rotary, x = nn.RotaryPositionalEncoding(4, layout="compat_roll"), torch.randn(2, 4)
    jacobian = torch.autograd.functional.jacobian(rotary, x)
    assert_close(torch.func.jacrev(rotary)(x), jacobian)
    assert_close(torch.func.jacfwd(rotary)(x), jacobian)
    assert_close(torch.func.linearize(rotary, x)[1](x), rotary(x))
    assert_close(torch.func.functionalize(rotary)(x), rotary(x))


def test_a_vectorised_jacobian_passes_the_librarys_backward_passes():
    def run(x):
        (y,) = nn.fused_step(rope, [RopePart(x, norm=Norm("rms", 1e-6))], dims="hsd")
        return relative(y, dims="hsd", by_query=x)

    rope, relative = Rope(dim=4, layout="half"), nn.RelativeBias(map="clipped", highest=3)
    x, jacobian = torch.randn(1, 2, 4), torch.autograd.functional.jacobian
    assert_close(jacobian(run, x, vectorize=True), jacobian(run, x))


def test_vmap_runs_the_kernels(monkeypatch):
    model, x, ids = Attention(), torch.randn(2, 3, 5, 32), torch.randint(99, (3, 5))
    with torch.no_grad():
        expected = torch.stack([model(x[:, index], ids[index]) for index in range(3)])
        assert_close(torch.vmap(model, (1, 0))(x, ids), expected)
    rotary, calls, run = model.rotary, [], _cpu.encode
    monkeypatch.setattr(_cpu, "encode", lambda *given: calls.append(1) or run(*given))
    y = torch.vmap(rotary, 1)(x[..., :16])
    assert len(calls) == 1
    heads = torch.vmap(lambda x: rotary(x, dims="shd"))(x[..., :16])
    assert torch.equal(heads, rotary(x[..., :16], dims="bshd"))
    assert torch.equal(y, torch.stack([rotary(each) for each in x[..., :16].unbind(1)]))


def test_autocast_keeps_the_angles():
    module, x = nn.RotaryPositionalEncoding(16, layout="half"), torch.randn(2, 5, 16)
    for dtype in torch.float32, torch.bfloat16, torch.float64:
        with torch.autocast("cpu"):
            y = module(x.to(dtype), FAR)
        assert_close(y, module(x.to(dtype), FAR), rtol=0, atol=0)
    model, example = Attention(), inputs()
    with torch.autocast("cpu"):
        y, (of_x, *_) = gradients(model, model, *example)
    assert (y.dtype, of_x.dtype) == (torch.bfloat16, torch.float32)
    assert_close(y.float(), model(*example), rtol=0.05, atol=0.2)


def test_meta():
    with torch.device("meta"):
        model = Attention()
    y, (of_x, *_) = gradients(model, model, *inputs(device="meta"))
    assert (y.is_meta, y.shape, of_x.is_meta, of_x.shape) == (True, (2, 2, 5, 5), True, (2, 5, 32))
    real, example = Attention(), inputs()
    model.to_empty(device="cpu").load_state_dict(real.state_dict())
    assert torch.equal(model(*example), real(*example))


def test_a_tensor_serves_as_the_offset():
    module, x = nn.RotaryPositionalEncoding(16, layout="half"), torch.randn(2, 5, 16)
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    for offset in 3, FAR:
        assert torch.equal(compiled(x, torch.tensor(offset)), module(x, offset))
