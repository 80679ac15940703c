"""The drop-ins, against outputs, gradients and training losses recorded from the originals."""

import copy
import io
import json
import pickle
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from posenc.compat import cerebros, itformer, tiled
from torch.testing import assert_close

DATA = Path(__file__).parents[3] / "tests/data"
CASES = json.loads((DATA / "originals.json").read_text())
LOOSE = {"rtol": 0, "atol": 2e-6}
OURS = SimpleNamespace(itformer=itformer, cerebros=cerebros, tiled=tiled)


def by_rerope(encoder, x):
    pos = torch.arange(x.shape[1], device=x.device) + 3
    return encoder.apply_rotary_embedding(x, x, encoder.forward(pos))[1]


# For each class: how to make it from the three files, and how a model uses it.
CLASSES = {
    "swapped": (lambda f, d: f.itformer.RotaryPositionalEncoding(d, 64), lambda m, x: m(x, 3)),
    "roll": (lambda f, d: f.itformer.ReRoPE(d), by_rerope),
    "learned": (
        lambda f, d: f.itformer.LearnablePositionalEmbedding(d, 64),
        lambda m, x: x + m(x, 3),
    ),
    "sinusoidal": (
        lambda f, d: f.itformer.SinusoidalPositionalEncoding(d, 64),
        lambda m, x: x + m(x, 3) + m(x, 70),
    ),
    "tables": (
        lambda f, d: f.cerebros.RotaryEmbedding(d, temperature=500),
        lambda m, x: x * m(x)[0] + m(x)[1],
    ),
    "gather": (lambda f, d: f.cerebros.InterleavedRoPE(d), lambda m, x: m(x)),
    "tiled": (lambda f, d: f.tiled.RotaryEmbedding(d, 64, 500), lambda m, x: m(x, x.shape[1])),
}


class Encoded(torch.nn.Module):
    def __init__(self, name, files=OURS, dim=16):
        super().__init__()
        self.name, self.encoder = name, CLASSES[name][0](files, dim)

    def forward(self, x):
        return CLASSES[self.name][1](self.encoder, x)


def train(name, files):
    """The losses of one attention head that learns to fetch the previous token."""
    torch.manual_seed(0)
    encode, project = Encoded(name, files), torch.nn.Linear(16, 32)
    optimiser = torch.optim.Adam([*encode.parameters(), *project.parameters()], lr=0.03)
    x, losses = torch.randn(4, 12, 16), []
    for _ in range(20):
        q, k = map(encode, project(x).chunk(2, 2))
        loss = ((q @ k.mT / 4).softmax(2) @ x - x.roll(1, 1)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


@pytest.mark.parametrize("name", CLASSES)
def test_training_gives_the_recorded_losses(name):
    losses, recorded = train(name, OURS), json.loads((DATA / "original_losses.json").read_text())
    assert losses == pytest.approx(recorded[name], rel=1e-4)
    assert losses[-1] < 0.8 * losses[0]


def replay(case, x):
    variant, dim, offset = case["variant"], case["dim"], case["offset"]
    if variant == "roll":
        encoder = itformer.ReRoPE(dim)
        pos = torch.tensor(case["ids"]) if case["ids"] else offset + torch.arange(case["seq"])
        return encoder.apply_rotary_embedding(x, x, encoder.forward(pos))[0]
    late = torch.nn.functional.pad(x, (0, 0, offset, 0))  # for those that start at position 0
    if variant == "tiled":
        module = tiled.RotaryEmbedding(dim, base=case["base"])
        return module(late, late.shape[1])[:, offset:]
    if variant == "gather":
        module = cerebros.InterleavedRoPE(dim)
        module.rotary_emb.temperature = case["base"]
        by_tables = cerebros.apply_rotary_pos_emb(late, *module.rotary_emb(late))
        assert_close(module(late), by_tables, **LOOSE)
        return module(late)[:, offset:]
    kind = {
        "swapped": itformer.RotaryPositionalEncoding,
        "sinusoidal": itformer.SinusoidalPositionalEncoding,
        "learned": itformer.LearnablePositionalEmbedding,
    }[variant]
    return kind(dim)(x, offset)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['variant']}-{case['dim']}")
def test_recorded_outputs_and_gradients(case, dtype):
    def recorded(key):
        return torch.tensor(case[key], dtype=dtype).view(case["batch"], case["seq"], case["dim"])

    x = recorded("input" if "input" in case else "output").requires_grad_()
    # The recorded values went through float32 angles.
    farthest = max(map(abs, case.get("ids") or [case["offset"] + case["seq"]]))
    close = {"rtol": 0, "atol": 2e-6 + 4e-7 * farthest, "check_dtype": False}
    y = replay(case, x)
    assert_close(y, recorded("output"), **close)
    if "input" in case:
        y.backward(recorded("output_gradient"))
        assert_close(x.grad, recorded("input_gradient"), **close)


def test_state_dicts_have_the_originals_entries():
    shapes = {
        name: {key: tuple(value.shape) for key, value in Encoded(name).state_dict().items()}
        for name in CLASSES
    }
    table = {"encoder.pe": (1, 1, 64, 16)}
    expected = {"swapped": table, "learned": table, "sinusoidal": table}
    assert shapes == dict.fromkeys(CLASSES, {}) | expected | {"tiled": {"encoder.inv_freq": (8,)}}
    buffers = dict(tiled.RotaryEmbedding(4).named_buffers())
    assert list(buffers) == ["inv_freq", "cos_cached", "sin_cached"]


@pytest.mark.parametrize("name", ["swapped", "tiled", "gather", "roll"])
def test_dtypes_are_promoted_as_in_torch(name):
    x = torch.randn(2, 5, 16).bfloat16()
    exact = Encoded(name)(x.float())
    for given, result in (torch.bfloat16, torch.float32), (torch.float64, torch.float64):
        assert_close(Encoded(name)(x.to(given)), exact.to(result), **LOOSE)
    narrow = torch.bfloat16 if name in ("swapped", "tiled") else torch.float32
    # Their tables are rounded with the module, as the originals' are.
    by_rounded_tables = Encoded(name).bfloat16().float()(x.float())
    assert torch.equal(Encoded(name).bfloat16()(x), by_rounded_tables.to(narrow))


def by_buffers(name, x, buffers):
    """What the originals of `Encoded("swapped")` and `Encoded("tiled")` compute."""
    if name == "swapped":
        real, imaginary = buffers["encoder.pe"][0, 0, 3 : 3 + x.shape[1]].chunk(2, 1)
        u, v = x.chunk(2, 2)
        return torch.cat((u * real - v * imaginary, u * imaginary + v * real), 2)
    cos, sin = (buffers[f"encoder.{key}_cached"][: x.shape[1]] for key in ("cos", "sin"))
    return x * cos + torch.stack((-x[..., 1::2], x[..., ::2]), 3).flatten(2) * sin


def in_each_buffer(change):
    def changed(model, buffers):
        for key, value in buffers.items():
            change(model.encoder, key.removeprefix("encoder."), value)
        return model

    return changed


def by_state_dict(assign):
    def changed(model, buffers):
        model.encoder._non_persistent_buffers_set.clear()
        model.load_state_dict(buffers, assign=assign)
        return model

    return changed


in_place = in_each_buffer(lambda module, key, value: getattr(module, key).copy_(value))
CHANGES = {
    "functional_call": lambda model, buffers: partial(torch.func.functional_call, model, buffers),
    "assigned": in_each_buffer(setattr),
    "registered": in_each_buffer(torch.nn.Module.register_buffer),
    "in_place": in_place,
    "through_data": in_each_buffer(lambda m, key, value: getattr(m, key).data.copy_(value)),
    "through_numpy": in_each_buffer(
        lambda m, key, value: np.copyto(getattr(m, key).numpy(), value)
    ),
    "loaded": by_state_dict(assign=False),
    "loaded_and_assigned": by_state_dict(assign=True),
    "copied": lambda *given: copy.deepcopy(in_place(*given)),
    "pickled": lambda *given: pickle.loads(pickle.dumps(in_place(*given))),
    "converted": lambda *given: in_place(*given).double().float(),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["swapped", "tiled"])
def test_buffers_are_followed_however_they_change(name, change):
    model, x = Encoded(name), torch.randn(2, 5, 16)
    assert_close(model(x), by_buffers(name, x, dict(model.named_buffers())), **LOOSE)
    # So slight a change could be taken for rounding.
    buffers = {key: value + 1e-3 for key, value in model.named_buffers()}
    changed = CHANGES[change](model, buffers)
    for given in x, x.clone().requires_grad_():
        assert_close(changed(given), by_buffers(name, x, buffers), **LOOSE)


@pytest.mark.parametrize("name", ["swapped", "tiled"])
def test_buffers_that_require_grad_get_it(name):
    model, x = Encoded(name), torch.randn(2, 5, 16, requires_grad=True)
    buffers = {key: b.requires_grad_() for key, b in model.named_buffers() if "freq" not in key}
    results, wanted = (model(x), by_buffers(name, x, buffers)), [x, *buffers.values()]
    assert_close(*(torch.autograd.grad(y, wanted, x.detach().flip(2)) for y in results))


@pytest.mark.parametrize("name", ["swapped", "tiled"])
def test_only_their_own_tables_go_on_past_the_end(name):
    model, x = Encoded(name), torch.randn(1, 80, 16)
    longer = {
        "swapped": itformer.RotaryPositionalEncoding(16),
        "tiled": tiled.RotaryEmbedding(16, 80, 500),
    }
    assert_close(model(x), CLASSES[name][1](longer[name], x), **LOOSE)
    for buffer in model.buffers():
        buffer /= 2
    with pytest.raises(RuntimeError, match="must match the size|exceeds dimension size"):
        model(x)


def test_a_tables_last_row_never_serves_the_tokens_past_it():
    module, x = itformer.RotaryPositionalEncoding(16, 4), torch.randn(1, 3, 16)
    assert_close(module(x, 3), itformer.RotaryPositionalEncoding(16)(x, 3))
    with pytest.raises(RuntimeError, match="exceeds dimension size"):
        torch.vmap(lambda x: module(x, 3))(x[None])


def test_other_attributes_and_overrides_are_followed():
    encoder, pos = itformer.ReRoPE(4), torch.arange(3)
    expected = encoder.forward(2 * pos)
    encoder.theta *= 2
    assert_close(encoder.forward(pos), expected)

    class Unturned(tiled.RotaryEmbedding):
        def rotate_half(self, x):
            return 0 * x

    x, module = torch.randn(2, 5, 4), Unturned(4)
    assert torch.equal(module(x, 5), x * module.cos_cached[:5])
    module = tiled.RotaryEmbedding(4)
    module.rotate_half = torch.zeros_like
    assert torch.equal(module(x, 5), x * module.cos_cached[:5])
    module = cerebros.InterleavedRoPE(8)
    module.rotary_emb.dim = 4
    assert torch.equal(module(x), cerebros.InterleavedRoPE(4)(x))
    module.rotary_emb.register_forward_hook(lambda _, __, tables: (0 * tables[0], tables[1]))
    assert torch.equal(module(x), x * module.rotary_emb(x)[1])


@pytest.mark.filterwarnings("ignore:.*torch.jit.* is deprecated")
def test_they_script_and_are_saved_without_python(torchscript):
    x = torch.randn(2, 5, 16)
    for own, arguments in [
        (cerebros.InterleavedRoPE(16), (x,)),
        (cerebros.RotaryEmbedding(16, temperature=500), (x,)),
        (cerebros.apply_rotary_pos_emb, (x, x[0], x[1])),
        (cerebros.rotate_half, (x,)),
        (cerebros.split_alternate, (x,)),
        (tiled.RotaryEmbedding(16), (x, 5)),
        (itformer.RotaryPositionalEncoding(16), (x, 3)),
        (itformer.LearnablePositionalEmbedding(16), (x, 3)),
        (itformer.ReRoPE.apply_rotary_embedding, (x, x, x.repeat(1, 1, 2))),
    ]:
        file = io.BytesIO()
        torchscript.save(torchscript.script(own), file)
        file.seek(0)
        assert_close(torchscript.load(file)(*arguments), own(*arguments))


@pytest.mark.parametrize("name", ["roll", "learned", "tables", "gather"])
def test_they_trace_symbolically_where_the_originals_do(name):
    model = Encoded(name)
    traced = torch.fx.symbolic_trace(model)
    for x in torch.randn(2, 5, 16), torch.randn(1, 9, 16):
        assert_close(traced(x), model(x))


def test_loaded_frequencies_change_tables_only_when_those_are_rebuilt():
    x = torch.randn(2, 5, 4)
    module = tiled.RotaryEmbedding(4)
    expected = module(x, 5)
    module.load_state_dict(tiled.RotaryEmbedding(4, base=50).state_dict())
    assert torch.equal(module(x, 5), expected)
    module._init_cos_sin_cache(9)
    assert_close(module(x, 5), tiled.RotaryEmbedding(4, base=50)(x, 5))


def test_shapes_that_only_broadcast():
    module, x = tiled.RotaryEmbedding(4), torch.randn(2, 2, 3, 5, 4)
    assert_close(module(x, 5), torch.stack([module(each, 5) for each in x]))
    assert torch.equal(module(x[0], 1), x[0])
    assert module(x[0, 0, :, :1], 5).shape == (3, 5, 4)
    assert cerebros.split_alternate(torch.arange(4)[None, None]).tolist() == [[[0, 2, 1, 3]]]
    assert cerebros.rotate_half(torch.arange(4)[None, None]).tolist() == [[[-1, -3, 0, 2]]]


def test_rerope_has_gradients_for_positions_and_theta():
    encoder, x = itformer.ReRoPE(4), torch.randn(2, 3, 4, dtype=torch.float64)

    def mixed(pos, theta=None):
        if theta is not None:
            encoder.theta = theta
        return encoder.apply_rotary_embedding(x, x, encoder.forward(pos))

    pos = torch.rand(2, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(mixed, pos)
    assert torch.autograd.gradcheck(mixed, (pos, encoder.theta.double().requires_grad_()))


@pytest.mark.parametrize(
    "pos",
    [
        torch.tensor([[0, 7, 2**31], [-3, 5, 1]]).T,
        torch.tensor([0.5, -2.25, 1e6]),
        torch.tensor([0.5, 3], dtype=torch.bfloat16),
        torch.tensor([1, 200], dtype=torch.uint8),
        torch.tensor([1, 2.0**40, float("nan")]),
        torch.arange(9)[::4],
        torch.tensor([3]).expand(2, 2),
        torch.tensor(3),
        torch.zeros(2, 0),
    ],
)
@pytest.mark.parametrize("dim", [4, 8200])
def test_rerope_takes_any_positions_and_width(pos, dim):
    angles = pos.double()[..., None] * itformer.ReRoPE(dim)._exact_theta
    expected = torch.cat((angles.sin(), angles.cos()), -1).float()
    assert_close(itformer.ReRoPE(dim).forward(pos), expected, equal_nan=True, **LOOSE)


def test_a_learned_table_does_not_return_too_few_rows():
    with pytest.raises(RuntimeError, match="exceeds dimension size"):
        itformer.LearnablePositionalEmbedding(4, 8)(torch.ones(1, 3, 4), 7)


def test_odd_widths_raise_what_the_originals_do():
    for kind in itformer.RotaryPositionalEncoding, itformer.ReRoPE:
        with pytest.raises(AssertionError, match="even"):
            kind(5)
    for kind in cerebros.RotaryEmbedding, cerebros.InterleavedRoPE:
        with pytest.raises(ValueError, match="even"):
            kind(5)


class All(torch.nn.Sequential):
    def __init__(self):
        super().__init__(*map(Encoded, CLASSES))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*torch.jit.* is deprecated")
def test_they_copy_compile_export_trace_and_transform(torchscript):
    model, x = All(), torch.randn(2, 5, 16)
    for other in (
        pickle.loads(pickle.dumps(model)),
        torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager"),
        torch.export.export(model, (x,)).module(),
        torchscript.trace(model, x),
        lambda x: torch.vmap(model)(x[:, None])[:, 0],
        lambda x: torch.func.vjp(model, x)[0],
    ):
        assert_close(other(x), model(x))
    assert model.to("meta")(x.to("meta")).shape == x.shape
    with torch.device("meta"):
        assert All()(torch.empty(2, 5, 16)).is_meta
