"""ALiBi, T5 and temperatures against transformers, with options from each model's config."""

import posenc
import pytest
import torch
import transformers
from torch.testing import assert_close
from transformers.models.bloom import modeling_bloom
from transformers.models.llama4 import modeling_llama4
from transformers.models.ministral3 import modeling_ministral3
from transformers.models.mpt import modeling_mpt
from transformers.models.t5 import modeling_t5

HEAD_COUNTS = [1, 3, 8, 12, 16, 40, 71, 112]
KEYS = 33


def read(config):
    return posenc.Config.parse(config.to_json_string(use_diff=False))


def assert_same_attention(config, bias):
    """`bias` is [heads, 1, keys], and differs from ours by a constant in each causal row."""
    alibi = posenc.Alibi(**read(config).alibi_options(0))
    slopes = bias[:, 0, 1] - bias[:, 0, 0] if bias[0, 0, 0] == 0 else -bias[:, 0, -2]
    assert alibi.slopes() == pytest.approx(slopes.tolist(), rel=1e-5)
    scores = torch.randn(2, len(bias), KEYS, KEYS)
    mask = torch.full((KEYS, KEYS), -torch.inf).triu(1)
    expected = (scores + bias + mask).softmax(-1)
    assert_close((alibi.apply(scores) + mask).softmax(-1), expected)
    decoded = alibi.apply(scores[:, :, -1:], offset=KEYS - 1)
    assert_close(decoded.softmax(-1), expected[:, :, -1:])


@pytest.mark.parametrize("heads", HEAD_COUNTS)
def test_bloom(heads):
    config = transformers.BloomConfig(n_head=heads, hidden_size=8 * heads)
    bias = modeling_bloom.build_alibi_tensor(torch.ones(1, KEYS), heads, torch.float32)
    assert_same_attention(config, bias)


@pytest.mark.parametrize("heads", HEAD_COUNTS)
def test_mpt(heads):
    config = transformers.MptConfig(n_heads=heads, d_model=8 * heads)
    assert_same_attention(config, modeling_mpt.build_mpt_alibi_tensor(heads, KEYS))


@pytest.mark.parametrize("heads", HEAD_COUNTS)
def test_mpt_slopes_with_another_maximum_bias(heads):
    slopes = -modeling_mpt.build_mpt_alibi_tensor(heads, 2, alibi_bias_max=16)[:, 0, 0]
    assert posenc.Alibi(heads=heads, max_bias=16).slopes() == pytest.approx(slopes.tolist())


@pytest.mark.parametrize("decoder", [False, True])
@pytest.mark.parametrize(("buckets", "distance"), [(32, 128), (8, 20), (64, 256), (128, 1000)])
def test_t5_bias_and_gradient(buckets, distance, decoder):
    config = transformers.T5Config(
        num_heads=3,
        relative_attention_num_buckets=buckets,
        relative_attention_max_distance=distance,
    )
    options = read(config).t5_options(config.num_layers if decoder else 0)
    config.is_decoder = decoder
    attention = modeling_t5.T5Attention(config, has_relative_attention_bias=True, layer_idx=0)
    weights = attention.relative_attention_bias.weight
    t5, offset = posenc.T5(weights, **options), distance + 5
    # Whole numbers, so that the sums are exact in any order.
    upstream = torch.randint(-9, 10, (1, 3, 4, 2 * offset + 9)).float()
    with torch.enable_grad():
        expected = attention.compute_bias(*upstream.shape[2:], past_seen_tokens=offset)
        expected.backward(upstream)
    assert torch.equal(t5.fill(torch.empty(upstream.shape), offset=offset), expected)
    gradient = t5.accumulate_gradient(upstream, torch.zeros(buckets, 3), offset=offset)
    assert torch.equal(gradient, weights.grad)


def assert_same_queries(monkeypatch, module, model):
    """Each layer's query as it reaches attention, from its projection, in prefill and decoding."""
    config, projections, queries = read(model.config), [], []
    eager = module.eager_attention_forward

    def attend(attention, query, *rest, **named):
        queries.append((attention.layer_idx, query))
        return eager(attention, query, *rest, **named)

    monkeypatch.setattr(module, "eager_attention_forward", attend)
    for layer in model.layers:
        layer.self_attn.q_proj.register_forward_hook(lambda _, x, y: projections.append(y.clone()))
    cache = model(inputs_embeds=50 * torch.randn(2, 31, 32), use_cache=True).past_key_values
    model(inputs_embeds=50 * torch.randn(2, 2, 32), cache=cache)

    assert len(queries) == 2 * len(model.layers)
    for projection, (layer, expected) in zip(projections, queries, strict=True):
        q = projection.unflatten(-1, (-1, 16)).transpose(1, 2)
        where = {"dims": "bhsd", "offset": 0 if q.shape[2] == 31 else 31}
        posenc.Rope(**config.rope_options(layer)).apply(q, q, **where)
        posenc.Temperature(**config.temperature_options(layer)).apply(q, q, **where)
        assert_close(q, expected, rtol=0, atol=(2e-6 + 4e-7 * 33) * expected.abs().max().item())
    return [config.describe_layer(layer).encodings for layer in range(len(model.layers))]


SMALL = {
    "hidden_size": 32,
    "intermediate_size": 8,
    "head_dim": 16,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 4,
    "vocab_size": 16,
    "attn_implementation": "eager",
}


def test_llama4(monkeypatch):
    config = transformers.Llama4TextConfig(
        **SMALL, num_local_experts=1, use_qk_norm=False, floor_scale=8, attn_scale=0.3
    )
    model = modeling_llama4.Llama4TextModel(config)
    encodings = assert_same_queries(monkeypatch, modeling_llama4, model)
    assert encodings == [{"rope"}] * 3 + [{"temperature"}]


def test_ministral3(monkeypatch):
    config = transformers.Ministral3Config(**SMALL, max_position_embeddings=8 * 16)
    config.rope_parameters |= {"original_max_position_embeddings": 8, "llama_4_scaling_beta": 0.3}
    model = modeling_ministral3.Ministral3Model(config)
    encodings = assert_same_queries(monkeypatch, modeling_ministral3, model)
    assert encodings == [{"rope", "temperature"}] * 4
