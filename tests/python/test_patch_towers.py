"""`posenc.patch` on tiny models that are not plain decoders, with random weights."""

import copy

import diffusers
import posenc
import pytest
import torch
import transformers
from posenc.nn import _patch_rotation
from torch.testing import assert_close

TEXT = {"vocab_size": 64, "hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
TEXT |= {"intermediate_size": 8, "initializer_range": 0.2, "pad_token_id": 0}


def from_config(auto, family, **keys):
    return auto.from_config(transformers.AutoConfig.for_model(family, **keys))


def gptj():
    sizes = {"vocab_size": 64, "n_embd": 64, "n_layer": 1, "n_head": 4, "n_positions": 99}
    model = from_config(transformers.AutoModelForCausalLM, "gptj", rotary_dim=8, **sizes)
    return model, {"input_ids": torch.randint(64, (2, 9))}, 2


def modernbert():
    keys = TEXT | {"num_hidden_layers": 2}
    model = from_config(transformers.AutoModelForMaskedLM, "modernbert", **keys)
    return model, {"input_ids": torch.randint(64, (2, 9))}, 2


def qwen_vl(family, **vision):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    text = TEXT | {"num_key_value_heads": 2, "head_dim": 16, "rope_parameters": rope}
    vision |= {"depth": 1, "num_heads": 2, "patch_size": 2, "initializer_range": 0.2}
    keys = {"text_config": text, "vision_config": vision, "image_token_id": 5}
    tokens = torch.tensor([[1, 2, *[5] * 6, 3]])
    inputs = {
        "input_ids": tokens,
        "mm_token_type_ids": (tokens == 5).long(),
        "pixel_values": torch.randn(24, 24),
        "image_grid_thw": torch.tensor([[1, 4, 6]]),
    }
    return from_config(transformers.AutoModelForImageTextToText, family, **keys), inputs, 2


def flux():
    sizes = {"num_layers": 1, "num_single_layers": 1, "num_attention_heads": 2}
    widths = {"in_channels": 4, "joint_attention_dim": 8, "pooled_projection_dim": 8}
    model = diffusers.FluxTransformer2DModel(
        attention_head_dim=16, axes_dims_rope=(4, 6, 6), **sizes, **widths
    )
    inputs = {
        "hidden_states": torch.randn(2, 6, 4),
        "encoder_hidden_states": torch.randn(2, 3, 8),
        "pooled_projections": torch.randn(2, 8),
        "timestep": torch.rand(2),
        "img_ids": 50 * torch.rand(6, 3),
        "txt_ids": torch.zeros(3, 3),
    }
    return model, inputs, 4


def wan(**keys):
    widths = {"in_channels": 4, "out_channels": 4, "text_dim": 8, "freq_dim": 8, "ffn_dim": 8}
    model = diffusers.WanTransformer3DModel(
        num_attention_heads=2, attention_head_dim=16, num_layers=1, **widths, **keys
    )
    inputs = {
        "hidden_states": torch.randn(1, 4, 2, 6, 8),
        "timestep": torch.rand(1),
        "encoder_hidden_states": torch.randn(1, 3, 8),
    }
    return model, inputs, 2


VISION = {"hidden_size": 32, "intermediate_size": 8, "out_hidden_size": 64}
# Each gives a model, its inputs, and how many rotations a pass makes.
MODELS = {
    "gptj": gptj,
    "modernbert": modernbert,
    "qwen2_vl": lambda: qwen_vl("qwen2_vl", embed_dim=32, hidden_size=64),
    "qwen2_5_vl": lambda: qwen_vl("qwen2_5_vl", window_size=8, **VISION),
    "qwen3_vl": lambda: qwen_vl("qwen3_vl", deepstack_visual_indexes=[], **VISION),
    "flux": flux,
    "wan": wan,
    "wan from an image": lambda: wan(image_dim=8, added_kv_proj_dim=32),
}


@pytest.fixture
def rotations(monkeypatch):
    calls, own = [], _patch_rotation.rotate_together
    monkeypatch.setattr(
        _patch_rotation, "rotate_together", lambda *given: calls.append(1) or own(*given)
    )
    return calls


@pytest.mark.parametrize("name", MODELS)
def test_every_rotation_is_ours_and_the_outputs_stay(name, rotations):
    model, inputs, count = MODELS[name]()
    expected = model.eval()(**inputs)[0]
    with posenc.patch(model):
        for each in model, copy.deepcopy(model):
            rotations.clear()
            assert_close(each(**inputs)[0], expected, rtol=0, atol=1e-4)
            assert len(rotations) == count
    assert torch.equal(model(**inputs)[0], expected)
    posenc.patch(model.to(torch.bfloat16))


def test_a_new_processor_gets_the_models_own_tables():
    model, inputs, _ = flux()
    expected, attention = model(**inputs)[0], model.transformer_blocks[0].attn
    processor = type(attention.processor)()
    posenc.patch(model)
    attention.set_processor(processor)
    assert torch.equal(model(**inputs)[0], expected)
