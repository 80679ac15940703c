"""Positions with several axes, against each model's own code in transformers or diffusers."""

import importlib
import math

import posenc
import pytest
import torch
import transformers
from diffusers.models.embeddings import apply_rotary_emb
from diffusers.models.transformers import transformer_flux, transformer_wan


def modeling(name):
    return importlib.import_module(f"transformers.models.{name}.modeling_{name}")


def plain_frequencies(pairs, base):
    return posenc.Rope(dim=2 * pairs, layout="half", base=base).describe().frequencies


def grid(*sizes):
    return torch.cartesian_prod(*map(torch.arange, sizes))


def assert_rotates(options, q, dims, ids, expected):
    """`ids` is [seq, axes]. The bound allows for the models' float32 angles."""
    rope = posenc.Rope(dim=q.shape[-1], **options)
    bound = (2e-6 + 4e-7 * ids.abs().max()) * q.abs().max()
    assert (rope.apply(q, dims=dims, ids=ids[None]) - expected).abs().max() <= bound
    assert (rope.apply(q, dims=dims, ids=ids.flip(-1)[None]) - expected).abs().max() > 0.1


def two_axes(layout, dim, base):
    return {"layout": layout, "base": base, "axis_layout": "axial", "sections": [dim // 4] * 2}


@pytest.mark.parametrize(
    ("model", "prefix", "sections", "options"),
    [
        ("qwen2_vl", "Qwen2VL", [16, 24, 24], {"layout": "half", "axis_layout": "sections"}),
        ("qwen3_vl", "Qwen3VL", [24, 20, 20], {"layout": "half", "axis_layout": "cycled"}),
        ("qwen3_vl", "Qwen3VL", [40, 15, 9], {"layout": "half", "axis_layout": "cycled"}),
        ("glm4v", "Glm4v", [8, 12, 12], {"layout": "interleaved", "axis_layout": "sections"}),
        ("glm4v_moe", "Glm4vMoe", [8, 12, 12], {"layout": "half", "axis_layout": "sections"}),
        (
            "ernie4_5_vl_moe",
            "Ernie4_5_VLMoe",
            [22, 22, 20],
            {
                "layout": "interleaved",
                "axis_layout": "explicit",
                "axis_count": 3,
                "pair_axes": [1, 2] * 22 + [0] * 20,
            },
        ),
    ],
)
def test_text_side_of_a_vision_language_model(model, prefix, sections, options):
    # A small base, so that even the slowest pair shows which axis it follows.
    base, rotary_dim, module = 50.0, 2 * sum(sections), modeling(model)
    parameters = {"rope_type": "default", "rope_theta": base, "mrope_section": sections}
    if rotary_dim < 128:
        parameters["partial_rotary_factor"] = rotary_dim / 128
    config = getattr(transformers, f"{prefix}TextConfig")(
        hidden_size=1024, num_attention_heads=8, rope_parameters=parameters
    )
    name = "Qwen2VLRotaryEmbedding" if model == "qwen2_vl" else f"{prefix}TextRotaryEmbedding"
    q, ids = torch.randn(1, 2, 24, 128), torch.randint(60, (24, 3))
    expected, _ = module.apply_rotary_pos_emb(
        q, q, *getattr(module, name)(config)(q, ids.T[:, None])
    )
    options = {**options, "base": base, "rotary_dim": rotary_dim}
    if "pair_axes" not in options:
        options["sections"] = sections
    assert_rotates(options, q, "bhsd", ids, expected)


def test_pixtral():
    module, config = modeling("pixtral"), transformers.PixtralVisionConfig()
    q, ids = torch.randn(1, 2, 35, 64), grid(5, 7)
    tables = module.PixtralVisionRotaryEmbedding(config)(q, ids)
    expected, _ = module.apply_rotary_pos_emb(q, q, *tables, unsqueeze_dim=0)
    plain = plain_frequencies(32, config.rope_parameters["rope_theta"])
    options = {"layout": "half", "axis_layout": "sections", "sections": [16, 16]}
    options |= {"scaling": "explicit", "frequencies": plain[0::2] + plain[1::2]}
    assert_rotates(options, q, "bhsd", ids, expected)


def test_qwen_vision():
    module, config = modeling("qwen2_vl"), transformers.Qwen2VLVisionConfig()
    q, ids = torch.randn(35, 2, 80), grid(5, 7)
    tables = module.Qwen2VLVisionRotaryEmbedding(config)(q, ids)
    expected, _ = module.apply_rotary_pos_emb_vision(q, q, *tables)
    options = two_axes("half", 80, config.rope_parameters["rope_theta"])
    assert_rotates(options, q, "shd", ids, expected)


def test_llama4_vision():
    module, config = modeling("llama4"), transformers.Llama4VisionConfig(image_size=84)
    q = torch.randn(1, 6 * 6 + 1, 2, 48)
    turns = module.Llama4VisionRotaryEmbedding(config)(q)
    expected, _ = module.vision_apply_rotary_emb(q, q, turns)
    class_token = torch.zeros(1, 2, dtype=torch.int64)
    ids = torch.cat([grid(6, 6).flip(-1) + 1, class_token])
    options = two_axes("interleaved", 48, config.rope_parameters["rope_theta"])
    assert_rotates(options, q, "bshd", ids, expected)


def test_gemma4_vision():
    module, config = modeling("gemma4"), transformers.Gemma4VisionConfig()
    q, ids = torch.randn(1, 35, 2, 64), grid(5, 7)
    tables = module.Gemma4VisionRotaryEmbedding(config)(q, ids[None])
    expected = module.apply_multidimensional_rope(q, *tables, ids[None])
    options = two_axes("half", 64, config.rope_parameters["rope_theta"]) | {"block_dim": 32}
    assert_rotates(options, q, "bshd", ids, expected)


def test_dinov3():
    module, config = modeling("dinov3_vit"), transformers.DINOv3ViTConfig()
    q, image = torch.randn(1, 2, 35, 64), torch.empty(1, 3, 5 * 16, 7 * 16)
    tables = module.DINOv3ViTRotaryEmbedding(config).eval()(image)
    expected, _ = module.apply_rotary_pos_emb(q, q, *tables)
    centres = (2 * grid(5, 7) + 1) / torch.tensor([5, 7]) - 1
    frequencies = [math.tau * f for f in plain_frequencies(16, config.rope_theta)]
    options = {"layout": "half", "axis_layout": "sections", "sections": [16, 16]}
    options |= {"scaling": "explicit", "frequencies": frequencies * 2}
    assert_rotates(options, q, "bhsd", centres, expected)


def test_flux():
    q, ids = torch.randn(1, 60, 2, 128), grid(3, 4, 5) * 1.5
    tables = transformer_flux.FluxPosEmbed(theta=10000, axes_dim=[16, 56, 56])(ids)
    expected = apply_rotary_emb(q, tables, sequence_dim=1)
    options = {"layout": "interleaved", "axis_layout": "axial", "sections": [8, 28, 28]}
    assert_rotates(options, q, "bshd", ids, expected)


def test_wan(monkeypatch):
    """Wan rotates inside its attention, so its query is read from there."""
    queries = []

    def attend(query, key, value, **_):
        queries.append(query)
        return value

    monkeypatch.setattr(transformer_wan, "dispatch_attention_fn", attend)
    attention = transformer_wan.WanAttention(
        256, heads=2, dim_head=128, processor=transformer_wan.WanAttnProcessor()
    )
    hidden, video = torch.randn(1, 60, 256), torch.empty(1, 1, 3, 8, 10)
    attention(hidden)
    attention(hidden, rotary_emb=transformer_wan.WanRotaryPosEmbed(128, (1, 2, 2), 16)(video))
    options = {"layout": "interleaved", "axis_layout": "axial", "sections": [22, 21, 21]}
    assert_rotates(options, queries[0], "bshd", grid(3, 4, 5), queries[1])
