"""Each kind of fault that ports are known to have, and that a dump can show."""

import numpy as np
import posenc
import pytest
from ml_dtypes import bfloat16


def llama(dim=64, **keys):
    return {"model_type": "llama", "head_dim": dim, "max_position_embeddings": 40960} | keys


def scaled(dim=64, **block):
    return llama(dim, rope_parameters={"rope_theta": 1e6} | block)


YARN = scaled(rope_type="yarn", factor=4.0, original_max_position_embeddings=32768)
LLAMA3 = scaled(
    rope_type="llama3",
    factor=8.0,
    original_max_position_embeddings=8192,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
)
LONGROPE = scaled(
    rope_type="longrope",
    original_max_position_embeddings=4096,
    short_factor=[1.0] * 32,
    long_factor=np.linspace(1, 9, 32).tolist(),
)
DYNAMIC = scaled(rope_type="dynamic", factor=2.0) | {"max_position_embeddings": 512}
PROPORTIONAL = scaled(rope_type="proportional", partial_rotary_factor=0.5)
NEOX = {"model_type": "gpt_neox", "hidden_size": 128, "num_attention_heads": 2, "rotary_pct": 0.5}
DEEPSEEK = {
    "model_type": "deepseek_v3",
    "rope_scaling": {
        "type": "yarn",
        "factor": 40,
        "original_max_position_embeddings": 4096,
        "mscale": 1.0,
        "mscale_all_dim": 1.0,
    },
}
GEMMA = {"model_type": "gemma3_text", "rope_scaling": {"rope_type": "linear", "factor": 8.0}}
QWEN_VL = {"model_type": "qwen2_vl", "vision_config": {}}
TOKENS = 48


def port(model, x, layer=0, offset=0, ids=None, **changes):
    """What a port computes whose options differ from the model's by `changes`."""
    options = posenc.Config(model).rope_options(layer) | {"sequence_length": offset + TOKENS}
    return posenc.Rope(**options | changes).apply(x, dims="bshd", offset=offset, ids=ids)


@pytest.fixture
def heads(normal):
    def make(model, dtype=np.float32):
        return normal(2, TOKENS, 3, posenc.Config(model).describe_layer(0).dim).astype(dtype)

    return make


@pytest.fixture
def check(command):
    def run(model, before, after, *flags):
        dims = {4: "bshd", 3: "bsd", 2: "sd"}[before.ndim]
        result = command("check", model, before, after, "--dims", dims, "--json", *flags)
        assert result.status == (0 if result.json["matches"] else 1)
        return result.json

    return run


@pytest.fixture
def fault(check):
    """The one difference that `check` names."""

    def run(*arguments):
        (sentence,) = check(*arguments)["differences"]
        return sentence

    return run


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize("model", [YARN, LLAMA3, LONGROPE, DYNAMIC, NEOX, DEEPSEEK, QWEN_VL])
def test_a_right_port_matches(check, heads, model, dtype):
    x = heads(model, dtype)
    assert check(model, x, port(model, x, offset=5000), "--offset", 5000)["matches"]


NO_SCALING = {"scaling": None, "factor": None, "original_length": None}


@pytest.mark.parametrize(
    ("model", "changes", "sentence"),
    [
        (llama(), {"layout": "interleaved"}, "pairs are interleaved, but this model splits halves"),
        (DEEPSEEK, {"layout": "half"}, "split into halves, but this model interleaves"),
        (llama(), {"layout": "compat_tiled"}, "the layout is compat_tiled"),
        (
            NEOX,
            {"rotary_dim": 64},
            "channels 0-63 are rotated, but this model rotates channels 0-31",
        ),
        (DEEPSEEK, {"rotary_start": 0}, "but this model rotates channels 128-191"),
        (
            NEOX,
            {"rotary_dim": 64, "scaling": "proportional", "fraction": 0.5},
            "(proportional), but",
        ),
        (
            PROPORTIONAL,
            NO_SCALING | {"rotary_dim": 32, "fraction": None},
            "(partial rotary), but",
        ),
        (YARN, {"amplitude": 1}, "YaRN's amplitude is missing"),
        (YARN, {"amplitude": 1.138629436**2}, "is applied twice"),
        (YARN, {"no_truncate": True}, "the ends of YaRN's ramp are not rounded"),
        (YARN, {"factor": 1.25}, "the ratio of the lengths, 40960 / 32768"),
        (YARN, NO_SCALING, "the YaRN scaling is not applied"),
        (DEEPSEEK, {"mscale": None, "mscale_all_dim": None}, "of the softmax multiplier, 1.873854"),
        (LONGROPE, {"sequence_length": 40960}, "LongRoPE's long factors are used"),
        (DYNAMIC, {"sequence_length": 8192}, "dynamic NTK gives a sequence of about 819"),
        (LLAMA3, {"base": 1e4}, "the base is the default, 10000, but this model's is 1000000"),
        (LLAMA3, {"base": 77000}, "the base is 77000, but"),
        (LLAMA3, {"factor": 32}, "the factor is 32, but this model's is 8"),
        (
            llama(),
            {"scaling": "linear", "factor": 3},
            "those of base 10000, scaling linear, factor 3",
        ),
        (llama(), {"frequency_factors": [1] * 30 + [2, 2]}, "differ at pairs 30-31"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_options(fault, heads, model, changes, sentence):
    x = heads(model, bfloat16)
    assert sentence in fault(model, x, port(model, x, offset=3000, **changes), "--offset", 3000)


def test_a_sentence_names_no_default(fault, heads):
    x = heads(llama())
    assert fault(llama(), x, port(llama(), x, scaling="linear", factor=3)) == (
        "the frequencies are those of base 10000, scaling linear, factor 3, but this model has "
        "base 10000"
    )


@pytest.mark.parametrize("model", [llama(), YARN, NEOX])
def test_swapped_files_get_a_hint(check, heads, model):
    x = heads(model, bfloat16)
    found = check(model, port(model, x, offset=900), x, "--offset", 900)
    assert found["differences"][0] == "pairs turn backward"
    assert "swapped files" in found["notes"][0]


def test_a_layer_with_another_layers_frequencies(fault, heads):
    x = heads(GEMMA)
    assert "linear scaling is not applied" in fault(
        GEMMA, x, port(GEMMA, x, 5, **NO_SCALING), "--layer", 5
    )
    assert "those of layers 5, 11" in fault(GEMMA, x, port(GEMMA, x, 5), "--layer", 0)


def test_a_layer_that_has_no_rotation(check, fault, heads):
    model = {"model_type": "smollm3"}
    x = heads(model)
    assert check(model, x, x, "--layer", 3)["matches"]
    assert "this layer has no rotation" in fault(model, x, port(model, x), "--layer", 3)
    assert "the rotation is missing" in fault(model, x, x)


def test_several_mistakes_at_once(check, heads):
    x = heads(YARN)
    found = check(YARN, x, port(YARN, x, offset=1, layout="interleaved", amplitude=1))
    assert [s.split()[:2] for s in found["differences"]] == [
        ["pairs", "are"],
        ["YaRN's", "amplitude"],
        ["positions", "are"],
    ]
    assert "converter permutes" in found["notes"][0]


def test_the_scaling_is_named_beside_another_mistake_of_frequencies(check, heads):
    x = heads(YARN)
    found = check(YARN, x, port(YARN, x, ids=-np.arange(TOKENS), amplitude=1))["differences"]
    assert found[0] == "pairs turn backward" and found[1].startswith("YaRN's amplitude is missing")


def test_a_range_that_is_wider_than_the_models_is_tried_with_its_other_layers(fault, heads):
    """Interleaved pairs that do not turn fit a wider range too."""
    x = heads(NEOX)
    after = port(NEOX, x, offset=100, layout="interleaved", ids=np.arange(TOKENS) % 16)
    assert "values are wrong in channels 0-31" in fault(NEOX, x, after)


def test_one_token_of_width_4(check, fault):
    x = np.float32([[1, 2, 3, 4]])
    right = np.float32([[-1.9841106, 1.9599007, 2.4623779, 4.0197997]])
    interleaved = np.float32([[-1.1426397, 1.9220756, 2.9598507, 4.0297995]])
    assert check(llama(4), x, right, "--offset", 1)["matches"]
    assert "interleaved" in fault(llama(4), x, interleaved, "--offset", 1)
    assert "it would also match if pairs are interleaved" in check(llama(4), x, x)["notes"][0]


def test_shifted_positions(fault, heads):
    x = heads(llama(), bfloat16)
    assert "positions are one too high" in fault(llama(), x, port(llama(), x, offset=1))
    assert "100 too low: they start at 0" in fault(llama(), x, port(llama(), x), "--offset", 100)


def test_positions_held_in_bfloat16(fault, heads):
    x, ids = heads(llama(), bfloat16), np.arange(250, 250 + TOKENS).astype(bfloat16).astype(float)
    sentence = fault(llama(), x, port(llama(), x, ids=ids), "--offset", 250)
    assert sentence == "positions were rounded to bfloat16"


def test_angles_held_in_bfloat16(fault, heads):
    x = heads(llama())
    angles = np.outer(np.arange(TOKENS), 1e4 ** (-np.arange(32) / 32)).astype(bfloat16)[:, None]
    turned = (x[..., :32] + 1j * x[..., 32:]) * np.exp(1j * angles.astype(float))
    after = np.concatenate([turned.real, turned.imag], -1).astype(bfloat16)
    assert fault(llama(), x, after) == "angles were rounded to bfloat16"


def test_float32_angles_are_a_fault_only_far_out(check, fault, heads):
    model = llama(128)
    x = heads(model)
    near, far = (port(model, x, offset=n, float32_angles=True) for n in (1000, 1_048_575))
    assert "float32" in fault(model, x, far, "--offset", 1_048_575)
    found = check(model, x, near, "--offset", 1000)
    assert found["matches"] and "float32" in found["notes"][0]


def test_a_table_that_ends_too_soon(fault, heads):
    x, ids = heads(llama()), np.arange(TOKENS)
    clamped, wrapped = port(llama(), x, ids=ids.clip(0, 15)), port(llama(), x, ids=ids % 16)
    assert "tokens 16-47: token 16 is at position 15, not 16" in fault(llama(), x, clamped)
    assert "token 17 is at position 1, not 17" in fault(llama(), x, wrapped)
    clamped[:, 16:] = 0
    assert "zero, or was never written, in tokens 16-47" in fault(llama(), x, clamped)
    clamped[:, 16:] = x[::-1, 16:]
    assert "values are wrong in tokens 16-47" in fault(llama(), x, clamped)


def test_left_padding_is_skipped(check, fault, heads):
    x, ids = heads(llama()), np.arange(TOKENS) - np.array([[0], [2]])
    after = port(llama(), x, ids=ids)
    assert check(llama(), x, after, "--positions", ids)["matches"]
    after[1, :2] = np.nan
    sentence = fault(llama(), x, after, "--positions", ids)
    assert sentence.endswith("never written, in tokens 0-1 of sequence 1")


@pytest.mark.parametrize(
    ("skipped", "where"),
    [
        (np.s_[:, :, 1], "head 1"),
        (np.s_[1], "sequence 1"),
        (np.s_[..., 60:], "channels 60-63"),
    ],
)
def test_a_kernel_skips_some(fault, heads, skipped, where):
    x = heads(llama())
    after = port(llama(), x, offset=900)
    after[skipped] = x[skipped]
    assert fault(llama(), x, after, "--offset", 900) == f"the rotation is missing in {where}"


def test_repeated_shifts_drift(fault, heads):
    x, rope = heads(llama(), bfloat16)[:1, :4], posenc.Rope(layout="half", dim=64)
    after, distance = x.copy(), np.full(4, -1000)
    for _ in range(1000):
        rope.apply(after, after, dims="bshd", ids=distance // 1000, operation="shift")
    assert "many small shifts in bfloat16" in fault(llama(), x, after, "--positions", distance)


def test_a_quantised_cache_is_shifted_as_stored(fault, heads):
    x, rope = heads(llama()), posenc.Rope(layout="half", dim=64)
    cache = posenc.Blocks(np.zeros((2, TOKENS, 3, 68), np.uint8), "q8_0")
    rope.apply_parts([posenc.RopePart(x, cache, no_rotation=True, hadamard=64)], dims="bshd")
    stored = np.empty_like(x)
    rope.apply_parts([posenc.RopePart(cache, stored)], dims="bshd", offset=500)
    undone = posenc.RopePart(stored, no_rotation=True, hadamard=64)
    (after,) = rope.apply_parts([undone], dims="bshd")
    assert "Hadamard transform of width 64" in fault(llama(), x, after, "--offset", 500)


def test_several_axes(check, fault, heads):
    segments = [posenc.Segment.text(8), posenc.Segment.image(8, 20)]
    ids, following = posenc.Config(QWEN_VL).positions(segments)
    x, flags = heads(QWEN_VL), ("--positions", ids)
    assert check(QWEN_VL, x, port(QWEN_VL, x, ids=ids), *flags)["matches"]
    cycled = port(QWEN_VL, x, ids=ids, axis_layout="cycled")
    assert "cycle through the axes, but" in fault(QWEN_VL, x, cycled, *flags)
    swapped = port(QWEN_VL, x, ids=ids[..., [0, 2, 1]].copy())
    assert "order (0, 2, 1)" in fault(QWEN_VL, x, swapped, *flags)
    counted = port(QWEN_VL, x, offset=TOKENS)
    assert "not from the token count" in fault(QWEN_VL, x, counted, "--offset", following)


def test_the_softmax_multiplier_is_mentioned_for_the_rotated_part_alone(check, heads):
    x = heads(DEEPSEEK)
    found = check(DEEPSEEK, x[..., 128:], port(DEEPSEEK, x)[..., 128:])
    assert found["matches"] and "multiply scores by 1.873854" in found["notes"][-1]


def test_heads_side_by_side(check, heads):
    x = heads(llama())
    assert check(llama(), *(a.reshape(2, TOKENS, -1) for a in (x, port(llama(), x))))["matches"]


def test_sinusoids(check, fault, normal):
    model, x = {"model_type": "m2m_100", "d_model": 16}, normal(1, 6, 16)
    ids, options = np.array([0, 1, 2, 3, -1, -1]), posenc.Config(model).sinusoidal_options()

    def arguments(**changes):
        after = posenc.Sinusoidal(**options | changes).apply(x, ids=ids)
        return model, x, after, "--positions", ids

    assert check(*arguments())["matches"]
    assert "interleaved, but this model has sines before" in fault(*arguments(order="interleaved"))
    assert "exponents are divided by the number" in fault(*arguments(exponent_shift=0))
    assert "padding gets a position" in fault(*arguments(has_padding=False, padding_position=0))
    assert "scaled by 1, but this model's by 4" in fault(*arguments(input_scale=1))


def test_the_axes_of_sinusoids_are_swapped(fault):
    model, x = {"model_type": "vit_mae", "hidden_size": 24}, np.zeros((1, 9, 24), np.float32)
    rows_first = np.indices((3, 3)).reshape(2, -1).T[None].copy()
    after = posenc.Sinusoidal(**posenc.Config(model).sinusoidal_options()).apply(x, ids=rows_first)
    assert "swapped" in fault(model, x, after, "--positions", rows_first[..., ::-1])


def test_learned_rows_without_their_offset(check, fault, normal):
    model = {"model_type": "roberta", "hidden_size": 24, "max_position_embeddings": 34}
    x, table = normal(8, 24), normal(34, 24)
    assert check(model, x, x + table[2:10], "--table", table)["matches"]
    assert "row offset of 2 is missing" in fault(model, x, x + table[:8], "--table", table)
    assert not check(model, x, x + table[:8], "--table", table)["notes"]
    assert "swapped files" in check(model, x + table[2:10], x, "--table", table)["notes"][0]


def test_a_table_resampled_another_way(fault, normal):
    model = {"model_type": "vit", "hidden_size": 24, "image_size": 64}
    x, table = normal(10, 24), normal(17, 24)
    options = posenc.Config(model).learned_options() | {"antialias": True}
    after = x + posenc.Learned(table, **options).resample(3, 3)
    sentence = fault(model, x, after, "--table", table, "--grid", 3, 3)
    assert sentence.endswith("is bicubic with antialiasing, but this model's is bicubic")
