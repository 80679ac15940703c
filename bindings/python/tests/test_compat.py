"""The drop-ins, against outputs, gradients and training losses recorded from their namesakes."""

import copy
import json
import pickle
from pathlib import Path
from types import SimpleNamespace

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


def test_state_dicts_have_their_namesakes_entries():
    shapes = {
        name: {key: tuple(value.shape) for key, value in Encoded(name).state_dict().items()}
        for name in CLASSES
    }
    table = {"encoder.pe": (1, 1, 64, 16)}
    expected = {"swapped": table, "learned": table, "sinusoidal": table}
    assert shapes == dict.fromkeys(CLASSES, {}) | expected | {"tiled": {"encoder.inv_freq": (8,)}}


@pytest.mark.parametrize("name", ["swapped", "tiled", "gather", "roll"])
def test_dtypes_are_promoted_as_in_torch(name):
    x = torch.randn(2, 5, 16).bfloat16()
    exact = Encoded(name)(x.float())
    for given, result in (torch.bfloat16, torch.float32), (torch.float64, torch.float64):
        assert_close(Encoded(name)(x.to(given)), exact.to(result), **LOOSE)
    narrow = torch.bfloat16 if name in ("swapped", "tiled") else torch.float32
    assert torch.equal(Encoded(name).bfloat16()(x), exact.to(narrow))


def test_the_users_own_tables_are_followed():
    x = torch.randn(2, 5, 4)
    module = itformer.RotaryPositionalEncoding(4, 8)
    own, expected = copy.deepcopy(module.state_dict()), module(x)
    module.load_state_dict({"pe": torch.tensor([1.0, 1, 0, 0]).expand(1, 1, 8, 4)})
    assert torch.equal(module(x), x)
    module.load_state_dict({"pe": own["pe"].bfloat16()})
    assert torch.equal(module(x), expected)

    module = tiled.RotaryEmbedding(4)
    expected = module(x, 5)
    module.load_state_dict(tiled.RotaryEmbedding(4, base=50).state_dict())
    assert torch.equal(module(x, 5), expected)
    module._init_cos_sin_cache(9)
    assert_close(module(x, 5), tiled.RotaryEmbedding(4, base=50)(x, 5))
    module = tiled.RotaryEmbedding(4)
    module.sin_cached = module.cos_cached = torch.ones(5, 4)
    assert torch.equal(module(x, 5), x + module.rotate_half(x))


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


def test_odd_widths_raise_what_their_namesakes_do():
    for kind in itformer.RotaryPositionalEncoding, itformer.ReRoPE:
        with pytest.raises(AssertionError, match="even"):
            kind(5)
    for kind in cerebros.RotaryEmbedding, cerebros.InterleavedRoPE:
        with pytest.raises(ValueError, match="even"):
            kind(5)


class All(torch.nn.Sequential):
    def __init__(self):
        super().__init__(*map(Encoded, CLASSES))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_they_copy_compile_export_trace_and_transform():
    model, x = All(), torch.randn(2, 5, 16)
    for other in (
        pickle.loads(pickle.dumps(model)),
        torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager"),
        torch.export.export(model, (x,)).module(),
        torch.jit.trace(model, x),
        lambda x: torch.vmap(model)(x[:, None])[:, 0],
        lambda x: torch.func.vjp(model, x)[0],
    ):
        assert_close(other(x), model(x))
    assert model.to("meta")(x.to("meta")).shape == x.shape
    with torch.device("meta"):
        assert All()(torch.empty(2, 5, 16)).is_meta
