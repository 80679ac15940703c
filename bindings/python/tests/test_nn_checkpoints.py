"""What `RotaryPositionalEncoding` makes of frequencies: saved, rounded or trained."""

import copy

import posenc
import pytest
import torch
from posenc import InvalidError, Rope, RopePart
from posenc.nn import RotaryPositionalEncoding as Rotary
from posenc.nn import SinusoidalPositionalEncoding, fused_step, rotate
from torch.testing import assert_close

X = torch.randn(1, 3, 64, generator=torch.Generator().manual_seed(0))
LLAMA3 = {"base": 5e5, "scaling": "llama3", "factor": 8, "original_length": 8192}


def frequencies(base=10000):
    return 1 / base ** (torch.arange(0, 64, 2) / 64)


def loaded(module, **state):
    module.load_state_dict(state)
    return module


@pytest.mark.parametrize("widened", [False, True])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("base", [10000, 500, 1e6, 75e6])
def test_rounded_frequencies_stand_for_the_exact_ones(base, dtype, widened):
    saved = frequencies(base).to(dtype).to(torch.float32 if widened else dtype)
    module = loaded(Rotary(64, layout="compat_tiled"), inv_freq=saved)
    expected = Rotary(64, layout="compat_tiled", base=base)(X, 2000)
    assert_close(module(X, 2000), expected, rtol=0, atol=1e-6)


def test_rounded_frequencies_of_a_scaling():
    module = Rotary(64, layout="half", **LLAMA3)
    expected, saved = module(X, 2000), torch.tensor(module.rope.describe().frequencies).bfloat16()
    assert torch.equal(loaded(module, inv_freq=saved)(X, 2000), expected)
    with pytest.raises(InvalidError, match="exact frequencies are lost"):
        loaded(Rotary(64, layout="half"), inv_freq=saved)
    plain = loaded(Rotary(64, layout="half"), inv_freq=saved.float())
    assert plain.rope.describe().frequencies == tuple(saved.tolist())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    "options",
    [
        LLAMA3,
        {"scaling": "linear", "factor": 4},
        {"scaling": "yarn", "factor": 4, "original_length": 512},
        {"scaling": "dynamic_ntk", "factor": 4, "original_length": 512, "sequence_length": 4096},
    ],
    ids=lambda options: options["scaling"],
)
def test_unscaled_frequencies_do_not_undo_a_scaling(options, dtype):
    module = Rotary(64, layout="half", **options)
    expected = module(X, 2000)
    loaded(module, inv_freq=frequencies(module.base).to(dtype))
    assert torch.equal(module(X, 2000), expected) and not module.state_dict()
    with pytest.raises(InvalidError, match=f"has base 500, .* scaling='{options['scaling']}'"):
        loaded(module, inv_freq=frequencies(500).to(dtype))
    assert torch.equal(module(X, 2000), expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"base": 1e4}, "base=10000"),
        ({"frequencies": frequencies()}, "frequencies"),
        ({"frequency_factors": [2.0] * 32}, "frequency_factors"),
        ({"axis_layout": "axial", "sections": [16, 16]}, "axis_layout='axial'"),
    ],
)
def test_a_checkpoint_does_not_override_the_constructor(options, words):
    with pytest.raises(InvalidError, match=f"has base 500, but .*{words}"):
        loaded(Rotary(64, layout="half", **options), inv_freq=frequencies(500))


def test_each_checkpoint_replaces_a_default_base():
    module = Rotary(64, layout="half")
    for base in 500, 1e6, 1e4:
        expected = Rotary(64, layout="half", base=base)(X, 9)
        assert_close(loaded(module, inv_freq=frequencies(base))(X, 9), expected)


def test_assigned_settings_take_effect():
    module, sinusoids = Rotary(32, layout="half", **LLAMA3), SinusoidalPositionalEncoding(32)
    module.base, module.layout, module.d_model = 500, "interleaved", 64
    expected = Rotary(64, layout="interleaved", **LLAMA3 | {"base": 500})
    assert torch.equal(module(X, 9), expected(X, 9)) and repr(module) == repr(expected)
    sinusoids.base, sinusoids.d_model = 500, 64
    assert torch.equal(sinusoids(X), SinusoidalPositionalEncoding(64, base=500)(X))
    with pytest.raises(InvalidError, match="base is set"):
        trainable().base = 500


def test_loaded_frequencies_leave_the_other_options():
    options = {"layout": "half", "amplitude": 2, "axis_layout": "cycled", "sections": [12, 10, 10]}
    module, ids = loaded(Rotary(64, **options), inv_freq=frequencies(500)), torch.randperm(9)
    assert_close(
        module(X, ids=ids.view(3, 3)), Rotary(64, base=500, **options)(X, ids=ids.view(3, 3))
    )


def test_buffers_that_show_another_layout_are_refused():
    angles = torch.outer(torch.arange(50), frequencies())
    itformer = {"pe": torch.cat((angles.sin(), angles.cos()), 1)[None, None]}
    halves = {"cos_cached": angles.repeat(1, 2).cos(), "sin_cached": angles.repeat(1, 2).sin()}
    adjacent = {"cos_cached": angles.repeat_interleave(2, 1).cos()}
    layouts = {
        "half",
        "interleaved",
        "compat_swapped",
        "compat_roll",
        "compat_gather",
        "compat_tiled",
    }
    for state, fitting in [
        (itformer, {"compat_swapped"}),
        (halves, {"half", "compat_swapped", "compat_tiled"}),
        ({"cos_cached": angles.cos()}, layouts),
        (adjacent, {"interleaved", "compat_roll", "compat_gather"}),
    ]:
        for layout in fitting:
            loaded(Rotary(64, layout=layout), **state)
        for layout in layouts - fitting:
            with pytest.raises(InvalidError, match="shows .* layout"):
                loaded(Rotary(64, layout=layout), **state)


@pytest.mark.parametrize("layout", ["compat_swapped", "compat_roll", "compat_gather"])
def test_frequencies_are_refused_by_layouts_whose_modules_save_none(layout):
    with pytest.raises(InvalidError, match="shows a checkpoint of another layout"):
        loaded(Rotary(64, layout=layout), inv_freq=frequencies())
    own = loaded(Rotary(64, layout=layout), inv_freq=frequencies(500).double())
    assert_close(own(X, 9), Rotary(64, layout=layout, base=500)(X, 9))


def test_tables_of_rounded_angles_are_refused():
    angles = torch.outer(torch.arange(500), frequencies()).bfloat16().repeat(1, 2)
    for module in Rotary(64, layout="half"), trainable(frequencies(500)):
        with pytest.raises(InvalidError, match="16-bit angles"):
            loaded(module, inv_freq=frequencies(), cos_cached=angles.cos(), sin_cached=angles.sin())


def trainable(values=None):
    values = frequencies() if values is None else values
    return Rotary(64, layout="half", frequencies=torch.nn.Parameter(values))


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("base", [10000, 500])
@pytest.mark.parametrize("key", ["inv_freq", "rotary_emb.inv_freq"])
def test_a_parameter_does_not_load_rounded_frequencies(key, base, assign):
    module = trainable(frequencies().to("meta" if assign else "cpu"))
    module.load_state_dict({key: frequencies(base).bfloat16()}, assign=assign)
    assert_close(module(X, 2000), Rotary(64, layout="half", base=base)(X, 2000), rtol=0, atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("held", [torch.nan, torch.inf, -3e37])
def test_a_parameter_loads_whatever_it_held(held, dtype):
    module = trainable(frequencies().to("meta")).to_empty(device="cpu")
    module.inv_freq.data.fill_(held)
    assert_close(loaded(module, inv_freq=frequencies(500).to(dtype)).inv_freq, frequencies(500))


def test_a_parameter_keeps_its_precision():
    nudged = frequencies() * (1 + 2**-22)
    assert torch.equal(loaded(trainable(), inv_freq=nudged).inv_freq, nudged)
    assert torch.equal(trainable().bfloat16()(X, 2000), trainable()(X, 2000))
    assert trainable().double().inv_freq.dtype == torch.float64
    with pytest.raises(InvalidError, match="exact frequencies are lost"):
        loaded(trainable(), inv_freq=frequencies().flip(0).bfloat16())


def test_frequencies_in_16_bits_are_refused_however_they_arrive():
    rounded, converted = frequencies().bfloat16(), trainable()
    converted.inv_freq.data = rounded
    for use in (
        lambda: trainable(rounded),
        lambda: setattr(trainable(), "inv_freq", torch.nn.Parameter(rounded)),
        lambda: torch.func.functional_call(trainable(), {"inv_freq": rounded}, X),
        lambda: converted(X),
        lambda: converted.rope,
    ):
        with pytest.raises(InvalidError, match="inv_freq is torch.bfloat16"):
            use()


def test_the_handle_follows_trained_frequencies():
    module = trainable()

    def step():
        return fused_step(module.rope, [RopePart(X)], dims="bsd", offset=50)[0]

    with torch.no_grad():
        for _ in range(2):
            module.inv_freq.data /= 2
            assert_close(step(), module(X, 50))
    with pytest.raises(InvalidError, match="inv_freq requires grad"):
        step()
    module.requires_grad_(False)
    assert_close(step(), module(X, 50))


def test_frequencies_that_are_a_parameter_train():
    ours, theirs = (torch.nn.Parameter(frequencies()) for _ in range(2))
    module = Rotary(64, layout="half", frequencies=ours)
    assert list(module.parameters()) == [ours]

    def reference():
        turned = torch.polar(torch.ones(()).double(), torch.arange(5, 8)[:, None] * theirs.double())
        y = torch.complex(*X.chunk(2, 2)) * turned
        return torch.cat((y.real, y.imag), 2).float()

    optimiser = torch.optim.SGD([ours, theirs], lr=0.01)
    for _ in range(3):
        optimiser.zero_grad()
        (module(X, 5) + reference()).backward(X.flip(2))
        assert_close(ours.grad, theirs.grad, rtol=1e-4, atol=1e-4)
        optimiser.step()
    with torch.no_grad():
        assert (ours - frequencies()).abs().max() > 0.1
        assert_close(module(X, 5), reference(), rtol=0, atol=1e-4)
        again = Rotary(64, layout="half", frequencies=torch.nn.Parameter(frequencies()))
        assert torch.equal(loaded(again, **module.state_dict())(X, 5), module(X, 5))
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    assert_close(*(torch.autograd.grad(f(X, 5), ours, X) for f in (compiled, module)))


@pytest.mark.filterwarnings("ignore:Converting a tensor")
def test_a_handles_copy_of_a_parameter_is_refused():
    parameter = torch.nn.Parameter(frequencies())
    rope = Rope(dim=64, layout="half", scaling="explicit", frequencies=parameter)
    for handle in rope, copy.deepcopy(rope):
        with pytest.raises(InvalidError, match="frequencies requires grad"):
            rotate(handle, X, dims="bsd")
    with torch.no_grad():
        assert_close(rotate(rope, X, dims="bsd"), Rotary(64, layout="half")(X))


def test_a_length_given_as_the_offset_is_refused():
    module = Rotary(64, layout="compat_tiled")
    with pytest.raises(InvalidError, match="seq_len"):
        module(X, 3)
    assert torch.equal(module(X, offset=3), module(X, ids=[3, 4, 5]))
    with pytest.raises(TypeError, match="seq_len is tiled.py's.*posenc.compat.tiled"):
        Rotary(64, layout="half")(X, seq_len=3)


def test_from_config():
    config = posenc.Config({"model_type": "glm4", "head_dim": 64})
    expected = Rope(**config.rope_options(0)).apply(X, dims="bsd", offset=9)
    assert torch.equal(Rotary.from_config(config)(X, 9), expected)
