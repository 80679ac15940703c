"""The ALiBi and T5 options of a config, against the bias that the model adds to its scores."""

from unittest import mock

import posenc
import pytest
import tiny
import torch
from transformers import AutoModel

TOKENS = 60
IDS = torch.arange(TOKENS)[None] % 16


def build(keys):
    """The library's reading of the config as its class saves it, and the model."""
    reference = tiny.load_config(keys | {"vocab_size": 16})
    return posenc.Config.parse(reference.to_json_string()), AutoModel.from_config(reference).eval()


def our_bias(handle, heads):
    return handle.apply(torch.zeros(1, heads, TOKENS, TOKENS))


@pytest.mark.parametrize("heads", [4, 6])
@pytest.mark.parametrize("model_type", ["bloom", "falcon", "mpt"])
@torch.no_grad()
def test_alibi(model_type, heads):
    shape = {"hidden_size": 8 * heads, "num_attention_heads": heads, "num_hidden_layers": 2}
    config, model = build({"model_type": model_type, "alibi": True} | shape)
    # With no queries or keys, the attention weights are the softmax of the bias.
    for name, parameter in model.named_parameters():
        if "query_key_value" in name or "Wqkv" in name:
            parameter.zero_()
    causal = torch.full((TOKENS, TOKENS), -torch.inf).triu(1)
    if model_type == "falcon":
        # Its eager attention adds the bias twice, so take what the default one is given.
        attend = torch.nn.functional.scaled_dot_product_attention
        with mock.patch(f"torch.nn.functional.{attend.__name__}", wraps=attend) as spy:
            model(IDS)
        weights = [call.kwargs["attn_mask"].softmax(-1) for call in spy.call_args_list]
    else:
        weights = model(IDS, output_attentions=True).attentions

    assert config.describe().layers == len(weights) == 2
    for layer, theirs in enumerate(weights):
        assert config.describe_layer(layer).encodings == {"alibi"}
        assert config.describe_layer(layer).dim == 8
        bias = our_bias(posenc.Alibi(**config.alibi_options(layer)), heads)
        # Falcon rounds each slope, and its product with a position, to bfloat16.
        rounding = 3 * 2**-8 * bias.abs().max().item() if model_type == "falcon" else 0
        torch.testing.assert_close(
            (bias + causal).softmax(-1), theirs, rtol=1e-5 + rounding, atol=0
        )


@pytest.mark.parametrize("model_type", ["t5", "mt5", "umt5"])
@torch.no_grad()
def test_t5(model_type):
    keys = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_heads": 3, "num_layers": 1}
    keys |= {"relative_attention_num_buckets": 16, "relative_attention_max_distance": 45}
    config, model = build({"model_type": model_type, "num_decoder_layers": 2} | keys)
    blocks = [(stack, block) for stack in (model.encoder, model.decoder) for block in stack.block]

    assert config.describe().layers == len(blocks) == 3
    for layer, (stack, block) in enumerate(blocks):
        attention = block.layer[0].SelfAttention
        if not attention.has_relative_attention_bias:
            attention = stack.block[0].layer[0].SelfAttention
        assert config.describe_layer(layer).encodings == {"t5"}
        assert config.describe_layer(layer).dim == 4
        handle = posenc.T5(attention.relative_attention_bias.weight, **config.t5_options(layer))
        assert torch.equal(our_bias(handle, 3), attention.compute_bias(TOKENS, TOKENS))
