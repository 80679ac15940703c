"""The fused step against all that transformers' attention modules do after their projections."""

import posenc
import pytest
import torch
import transformers
from torch.testing import assert_close

HEADS, KEY_HEADS, DIM = 6, 2, 128
BATCH, TOKENS, OFFSET, PAGES, PAGE_ROWS = 2, 11, 20, 8, 4
# Large, so that a norm in the wrong place shows even where it has no weights.
EPSILON = 0.05
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
# For each model type: its own keys, and what sets its norm apart.
MODELS = {
    "qwen3": ({"rope_scaling": YARN}, {}),
    "gemma3_text": ({"layer_types": ["sliding_attention", "full_attention"]}, {"weight_offset": 1}),
    "olmo2": ({}, {"across_heads": True}),
    "llama4_text": (
        {"rope_scaling": YARN, "num_local_experts": 2, "intermediate_size_mlp": 8},
        {"after_rotation": True},
    ),
}


def observe(model_type):
    """The config, and each layer's attention module, its QKV projection, and what it attends on."""
    layers = []

    def attend(module, query, key, value, *_, **__):
        qkv = torch.cat(projections[-3:], -1).unflatten(-1, (-1, DIM))
        layers.append((module, qkv, [x.transpose(1, 2) for x in (query, key, value)]))
        return torch.randn_like(query).transpose(1, 2), None

    transformers.AttentionInterface.register("recorded", attend)
    shape = {"num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS, "head_dim": DIM}
    sizes = {"hidden_size": HEADS * DIM, "intermediate_size": 8, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(
        model_type,
        **shape | sizes | MODELS[model_type][0],
        vocab_size=8,
        max_position_embeddings=256,
        rms_norm_eps=EPSILON,
    )
    model = transformers.AutoModel.from_config(config, attn_implementation="recorded").eval()
    projections = []
    for name, module in model.named_modules():
        if name.endswith(("q_proj", "k_proj", "v_proj")):
            module.register_forward_hook(lambda _, __, output: projections.append(output))
        if name.endswith((".q_norm", ".k_norm")):
            module.weight.normal_()
    model(
        inputs_embeds=torch.randn(BATCH, TOKENS, HEADS * DIM),
        position_ids=torch.arange(TOKENS)[None] + OFFSET,
        use_cache=False,
    )
    return posenc.Config.parse(config.to_json_string()), layers


def norm_of(attention, name, model_type):
    weight = getattr(attention, name).weight.view(-1, DIM) if hasattr(attention, name) else None
    return posenc.Norm("rms", EPSILON, weight, **MODELS[model_type][1])


@pytest.mark.parametrize("page_dims", ["bshd", "bhsd"])
@pytest.mark.parametrize("model_type", MODELS)
def test_q_in_place_and_k_and_v_to_pages(model_type, page_dims):
    config, layers = observe(model_type)
    assert len(layers) == 2
    slots = torch.randperm(PAGES * PAGE_ROWS)[: BATCH * TOKENS].view(BATCH, TOKENS)
    for layer, (attention, qkv, expected) in enumerate(layers):
        q, k, v = qkv.split([HEADS, KEY_HEADS, KEY_HEADS], 2)
        sizes = {"b": PAGES, "s": PAGE_ROWS, "h": KEY_HEADS, "d": DIM}
        caches = torch.zeros(2, *map(sizes.get, page_dims))
        pages = {"slots": slots, "paged": True, "out_dims": page_dims}
        parts = [
            posenc.RopePart(q, q, norm=norm_of(attention, "q_norm", model_type)),
            posenc.RopePart(k, caches[0], norm=norm_of(attention, "k_norm", model_type), **pages),
            posenc.RopePart(v, caches[1], no_rotation=True, **pages),
        ]
        posenc.Rope(**config.rope_options(layer)).apply_parts(parts, dims="bshd", offset=OFFSET)

        keys, values = torch.einsum(f"c{page_dims}->cbshd", caches).flatten(1, 2)[:, slots]
        # transformers rounds its angles to float32.
        for ours, theirs in zip((q, keys), expected, strict=False):
            tolerance = (2e-6 + 4e-7 * (OFFSET + TOKENS)) * theirs.abs().max().item()
            assert_close(ours, theirs, rtol=0, atol=tolerance)
        assert torch.equal(values, expected[2])
