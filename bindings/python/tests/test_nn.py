"""The torch modules: gradients, training and checkpoints."""

import copy
import io
from typing import get_args

import posenc
import pytest
import torch
from posenc._abi import Layout
from posenc.nn import (
    LearnablePositionalEmbedding,
    RotaryPositionalEncoding,
    SinusoidalPositionalEncoding,
    rotate,
)
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def frequencies(dim, base=10000):
    return base ** -(torch.arange(0, dim, 2) / dim)


def sines_and_cosines(rows, dim, base=10000):
    angles = torch.outer(torch.arange(rows), frequencies(dim, base))
    return angles.sin(), angles.cos()


def interleaved_table(*arguments):
    return torch.stack(sines_and_cosines(*arguments), -1).flatten(1)[None, None]


def halves_table(*arguments):
    return torch.cat(sines_and_cosines(*arguments), -1)[None, None]


class SlicedTable(torch.nn.Module):
    """A learned table in PyTorch alone."""

    def __init__(self, dim, rows):
        super().__init__()
        self.pe = torch.nn.Parameter(interleaved_table(rows, dim))

    def forward(self, x, offset=0):
        return self.pe[0].narrow(1, offset, x.shape[1])


def train(table):
    """The losses of learning each token's position from noise, and the table afterwards."""
    torch.manual_seed(1)
    head = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.Tanh(), torch.nn.Linear(32, 24))
    optimiser = torch.optim.Adam([*table.parameters(), *head.parameters()], lr=0.02)
    losses = []
    for step in range(60):
        x, offset = torch.randn(4, 12, 16), step % 13
        logits = head(x + table(x, offset)).transpose(1, 2)
        loss = torch.nn.functional.cross_entropy(logits, (torch.arange(12) + offset).expand(4, 12))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    return torch.stack(losses), table.pe.detach()


def test_training_a_table_follows_pytorchs_losses():
    losses, table = train(LearnablePositionalEmbedding(16, 32))
    expected_losses, expected_table = train(SlicedTable(16, 32))
    assert_close(losses, expected_losses, rtol=1e-5, atol=0)
    assert_close(table, expected_table, rtol=0, atol=1e-4)
    assert losses[-1] < losses[0] / 3
    assert (table - interleaved_table(32, 16)).abs().max() > 0.3


@pytest.mark.parametrize("layout", get_args(Layout))
def test_rotary_gradient_is_the_transpose(layout):
    module = RotaryPositionalEncoding(8, layout=layout)
    matrix = module(torch.eye(8)[:, None], 5)[:, 0]
    x, upstream = torch.randn(1, 1, 8, requires_grad=True), torch.randn(1, 1, 8, requires_grad=True)
    (gradient,) = torch.autograd.grad(module(x, 5), x, upstream, create_graph=True)
    assert_close(gradient, upstream @ matrix.T)
    gradient.sum().backward()
    assert_close(upstream.grad[0, 0], matrix.sum(0))


def test_rotate_takes_any_handle_and_remembers_its_positions():
    rope = posenc.Rope(dim=8, layout="half", rotary_dim=4, amplitude=1.5)
    x, ids = torch.randn(2, 3, 8, 5).transpose(2, 3).requires_grad_(), torch.arange(5) * 3
    y = rotate(rope, x, dims="bhsd", ids=ids)
    expected = rope.apply(torch.ones(x.shape), dims="bhsd", ids=ids, operation="backward")
    ids += 1
    y.sum().backward()
    assert torch.equal(x.grad, expected)
    with pytest.raises(posenc.InvalidError, match="operation is 'shift'"):
        rotate(rope, x, dims="bhsd", operation="shift")
    with pytest.raises(posenc.InvalidError, match="ids requires grad"):
        rotate(rope, x, dims="bhsd", ids=torch.ones(5, requires_grad=True))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_dtypes(dtype):
    x = torch.randn(2, 3, 8, dtype=dtype, requires_grad=True)
    assert RotaryPositionalEncoding(8, layout="half")(x).dtype == dtype
    wide = RotaryPositionalEncoding(8, layout="compat_gather")(x)
    wide.sum().backward()
    assert (wide.dtype, x.grad.dtype) == (torch.float32, dtype)
    for module in SinusoidalPositionalEncoding(8), LearnablePositionalEmbedding(8):
        exact = module(x.float(), 4000)
        assert (exact.dtype, exact.shape) == (torch.float32, (1, 3, 8))
        assert torch.equal(module.to(dtype)(x, 4000), exact.to(dtype))
    assert SinusoidalPositionalEncoding(8)(x).dtype == dtype
    assert SinusoidalPositionalEncoding(8)(x.long()).dtype == torch.float32
    module(x, 1).sum().backward()
    assert module.pe.grad.dtype == dtype
    assert module.pe.grad[0, 0, :5, 0].tolist() == [0, 1, 1, 1, 0]


def test_max_len_limits_only_a_learned_table():
    x = torch.randn(1, 3, 8)
    short, long = (RotaryPositionalEncoding(8, length, layout="half") for length in (4, 400))
    assert torch.equal(short(x, 100), long(x, 100))
    with pytest.raises(posenc.RangeError):
        LearnablePositionalEmbedding(8, 4)(x, 2)


def load(module, key, value):
    """Loads strictly, as part of a model."""
    torch.nn.ModuleDict({"position": module}).load_state_dict({f"position.{key}": value})
    return module


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_saved_tables_load(dtype):
    x = torch.randn(1, 3, 64)
    table = interleaved_table(5000, 64).to(dtype)
    sinusoidal = load(SinusoidalPositionalEncoding(64), "pe", table)
    assert torch.equal(sinusoidal(x, 9), SinusoidalPositionalEncoding(64)(x, 9))
    rotary = RotaryPositionalEncoding(64, layout="compat_swapped")
    before = rotary(x, 9)
    assert torch.equal(load(rotary, "pe", halves_table(5000, 64).to(dtype))(x, 9), before)
    trained = torch.randn(1, 1, 5000, 64).to(dtype)
    learned = load(LearnablePositionalEmbedding(64), "pe", trained)
    assert torch.equal(learned(x, 9), trained[0, :, 9:12].float())


@pytest.mark.parametrize("key", ["inv_freq", "rotary_emb.inv_freq"])
@pytest.mark.parametrize("base", [10000, 500])
def test_saved_frequencies_are_used_and_saved_again(key, base):
    x = torch.randn(1, 3, 8)
    module = load(RotaryPositionalEncoding(8, layout="compat_tiled"), key, frequencies(8, base))
    assert_close(module(x, 9), RotaryPositionalEncoding(8, layout="compat_tiled", base=base)(x, 9))
    again = RotaryPositionalEncoding(8, layout="compat_tiled")
    again.load_state_dict(module.state_dict())
    assert torch.equal(again(x, 9), module(x, 9))


def test_a_checkpoint_of_another_encoding_is_refused():
    rotary = RotaryPositionalEncoding(8, layout="half")
    for module, key, value, words in [
        (SinusoidalPositionalEncoding(8), "pe", halves_table(50, 8), "is not the table"),
        (SinusoidalPositionalEncoding(8), "pe", interleaved_table(50, 8, 500), "is not the table"),
        (rotary, "pe", halves_table(50, 6), "has shape"),
        (rotary, "inv_freq", frequencies(6), "has shape"),
    ]:
        with pytest.raises(posenc.InvalidError, match=f"position.{key} {words}"):
            load(module, key, value)
    with pytest.raises(RuntimeError, match="Unexpected key"):
        load(rotary, "weight", frequencies(8))


@pytest.mark.parametrize(
    "module",
    [
        lambda: RotaryPositionalEncoding(8, layout="interleaved"),
        lambda: SinusoidalPositionalEncoding(8),
        lambda: LearnablePositionalEmbedding(8),
    ],
)
def test_modules_copy_save_and_compile(module):
    module, x, file = module(), torch.randn(2, 3, 8), io.BytesIO()
    torch.save(module, file)
    file.seek(0)
    loaded, compiled = torch.load(file, weights_only=False), torch.compile(module, backend="eager")
    for other in copy.deepcopy(module), loaded, compiled:
        assert torch.equal(other(x, 2), module(x, 2))
    with torch.inference_mode():
        assert torch.equal(module(x, 2), loaded(x, 2))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_follows_its_inputs(torchscript):
    from torch.fx.experimental.proxy_tensor import make_fx

    example, x = (torch.ones(1, 3, 4), torch.tensor(2)), torch.randn(1, 3, 4)
    for module in SinusoidalPositionalEncoding(4), RotaryPositionalEncoding(4, layout="half"):
        for traced in (
            torchscript.trace(module, example),
            make_fx(module)(*example),
        ):
            assert_close(traced(x, torch.tensor(900)), module(x, 900))


def test_a_handle_does_not_drop_its_weights_gradient_or_a_tangent():
    learned, x = posenc.Learned(torch.nn.Parameter(torch.ones(3, 4))), torch.ones(3, 4)
    with pytest.raises(posenc.InvalidError, match="weights requires grad"):
        learned.apply(x)
    with torch.no_grad():
        assert learned.apply(x).eq(2).all()
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(posenc.UnsupportedError, match="tangent"):
        posenc.Rope(dim=4, layout="half").apply(forward_ad.make_dual(x, x.clone()))


def test_ids_place_the_rows_of_a_padded_batch():
    x, ids = torch.empty(2, 3, 8), torch.tensor([[0, 0, 1], [4, 5, 0]])
    learned = LearnablePositionalEmbedding(8, 9)
    for module in SinusoidalPositionalEncoding(8), learned:
        rows = module(torch.empty(1, 9, 8))[0]
        assert torch.equal(module(x, 3, ids=ids), rows[ids + 3])
        assert torch.equal(module(x, ids=[2, 0, 1]), rows[None, [2, 0, 1]])
    for offset in -1, 4:
        with pytest.raises(posenc.RangeError, match="9 rows"):
            learned(x, offset, ids=ids)


@pytest.mark.parametrize(
    "scaling",
    [
        {"rope_type": "dynamic", "factor": 2.0},
        {"rope_type": "longrope", "short_factor": [1, 2], "long_factor": [3, 9], "factor": 4.0},
    ],
    ids=str,
)
def test_a_module_from_a_config_follows_the_length(scaling):
    sizes = {"hidden_size": 4, "num_attention_heads": 1, "max_position_embeddings": 8}
    scaling = scaling | {"original_max_position_embeddings": 8}
    config = posenc.Config({"model_type": "llama", "rope_scaling": scaling, **sizes})
    module, x = RotaryPositionalEncoding.from_config(config), torch.randn(1, 3, 4)
    for offset in 0, 6, 40, 2:
        rope = posenc.Rope(**config.rope_options(0) | {"sequence_length": offset + 3})
        expected = rope.apply(x, dims="bsd", offset=offset)
        assert torch.equal(module(x, offset), expected)
        assert torch.equal(module(x, ids=offset + torch.arange(3)), expected)


@pytest.mark.parametrize("scaling", ["dynamic_ntk", "longrope"])
def test_a_call_is_served_while_another_thread_builds_a_handle(scaling, monkeypatch):
    def interrupted(**options):
        monkeypatch.undo()
        module(x, 30)
        return posenc.Rope(**options)

    factors = {"short_factors": [1, 2], "long_factors": [3, 9]} if scaling == "longrope" else {}
    options = {"layout": "half", "scaling": scaling, "factor": 2, "original_length": 8, **factors}
    module, x = RotaryPositionalEncoding(4, **options), torch.randn(1, 3, 4)
    monkeypatch.setattr(posenc.nn._lengths, "Rope", interrupted)
    expected = posenc.Rope(dim=4, sequence_length=43, **options).apply(x, dims="bsd", offset=40)
    assert torch.equal(module(x, 40), expected)


def test_a_module_and_its_handle_agree_on_trained_frequencies():
    options = {"layout": "half", "frequencies": torch.nn.Parameter(torch.rand(2))}
    module, x = RotaryPositionalEncoding(4, float32_angles=True, **options), torch.randn(3, 4)
    with torch.no_grad():
        module.inv_freq *= 0.7
        assert_close(module(x, 10**6), rotate(module.rope, x, offset=10**6))
    with pytest.raises(posenc.InvalidError, match="frequency_factors"):
        RotaryPositionalEncoding(4, frequency_factors=[2, 2], **options)
