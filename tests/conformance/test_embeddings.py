"""Each added embedding, against the sum that the model's own code computes."""

import json
import re

import posenc
import pytest
import tiny
import torch
from model_types import EMBEDDED
from torch.overrides import TorchFunctionMode
from transformers import AutoModel

WIDTH, POSITIONS, VOCABULARY = 36, 23, 32
SIZES = {
    "hidden_size|d_model|n_embd|dim": WIDTH,
    "embedding_size": 20,
    "num_hidden_layers|n_layers?|num_layers|encoder_layers": 2,
    "decoder_layers": 1,
    "(num_|encoder_)?attention_heads|n_heads?|num_heads": 3,
    "decoder_attention_heads": 2,
    "max_position_embeddings|n_positions|max_target_positions": POSITIONS,
    "max_source_positions": 11,
    ".*(intermediate_size|ffn_dim)|dff|hidden_dim|conv_channels|num_mel_bins": 8,
    "input_feat_per_channel": 8,
    "vocab_size": VOCABULARY,
    "(bos|eos|decoder_start)_token_id": 0,
    "image_size": 35,
    "patch_size": 7,
    "num_patches": 25,
}
ALSO_NEEDED = {
    "bigbird_pegasus": {"attention_type": "original_full"},
    "gpt_neo": {"attention_types": [[["global"], 2]]},
    "longformer": {"attention_window": 4},
}
VARIANTS = {
    "scaled": {"scale_embedding": True, "pad_token_id": 1},
    "unscaled": {"scale_embedding": False, "pad_token_id": 3},
}
TABLE = re.compile(r"(position_embeddings?|embed_positions|wpe|positions_embed)(\.weight)?$")
TOKENS = re.compile(r"(word_embeddings|embed_tokens|token_embedding|tokens_embed|wte|\bw)\.weight$")


class Sums(TorchFunctionMode):
    """Records the first term and the result of each sum of tensors."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        is_sum = function in (torch.Tensor.add, torch.Tensor.add_)
        term = arguments[0].clone() if is_sum else None
        result = function(*arguments, **keywords or {})
        if is_sum:
            self.seen.append((term, result.clone()))
        return result


def sums_of(model, **inputs):
    with Sums() as sums:
        model(**inputs)
    return sums.seen


def same(ours, theirs):
    # transformers computes sinusoids from float32 angles.
    return ours.shape == theirs.shape and torch.allclose(ours, theirs, rtol=0, atol=4e-6)


def build(model_type, variant):
    """The library's readings of the keys as written and as saved, and the model."""
    keys = {"model_type": model_type}
    for pattern, size in SIZES.items():
        keys |= {name: size for name in tiny.fields(model_type) if re.fullmatch(pattern, name)}
    keys |= VARIANTS[variant] | ALSO_NEEDED.get(model_type, {})
    reference = tiny.load_config(keys)
    torch.manual_seed(0)
    is_part = model_type.endswith(("_text_model", "_vision_model"))
    model = (tiny.model_class(model_type) if is_part else AutoModel.from_config)(reference)
    model.eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        if "token_type" in name:
            parameter.zero_()
    configs = [posenc.Config.parse(text) for text in (json.dumps(keys), reference.to_json_string())]
    assert [config.warnings() for config in configs] == [[], []]
    return configs, model


def parameter(model, pattern):
    (found,) = (value for name, value in model.named_parameters() if pattern.search(name))
    return found.view(-1, found.shape[-1])


def encoding_of(config, model):
    """The handle and its options. A learned table is filled with noise, as it may start at zero."""
    try:
        options = config.learned_options()
    except posenc.UnsupportedError:
        options = config.sinusoidal_options()
        return posenc.Sinusoidal(**options), options
    table = parameter(model, TABLE).normal_()
    assert table.shape == (options["max_positions"] + options.get("row_offset", 0), options["dim"])
    return posenc.Learned(table, **options), options


def check_text(config, model):
    encoding, options = encoding_of(config, model)
    length = config.describe().max_positions // 4 * 4  # Longformer would pad to its window.
    tokens, ids = torch.arange(4, 4 + length)[None], torch.arange(length)[None]
    if options.get("has_padding") and model.config.model_type != "xglm":  # XGLM counts them too.
        tokens[0, 2] = 1 if model.config.model_type == "mpnet" else model.config.pad_token_id
        ids[0, 3:] -= 1
        ids[0, 2] = options["padding_position"]
    ours = encoding.apply(parameter(model, TOKENS)[tokens], ids=ids)
    assert any(same(ours, result) for _, result in sums_of(model, input_ids=tokens))


def check_features(config, model, ids=None, **inputs):
    """The model makes its own embeddings of an image or a sound, and has scaled them already."""
    encoding, options = encoding_of(config, model)
    shape = (1, config.describe().max_positions if ids is None else ids.shape[1], options["dim"])
    ours = encoding.apply(torch.zeros(shape), ids=ids)
    sums = sums_of(model, **inputs)
    assert any(term.shape == shape and same(term + ours, result) for term, result in sums)


def check_image(config, model):
    """At the table's own grid, and resampled to one that is taller and narrower."""
    model_type = model.config.model_type
    if model_type == "vit_mae":
        ids = torch.cartesian_prod(torch.arange(5), torch.arange(5)).flip(1)
        ids = torch.cat([torch.full((1, 2), -1), ids])[None]
        ours = encoding_of(config, model)[0].apply(torch.zeros(1, 26, WIDTH), ids=ids)
        model.embeddings.patch_embeddings.projection._is_hf_initialized = False
        model.embeddings.initialize_weights()
        assert same(ours, model.embeddings.position_embeddings)
        return
    learned, _ = encoding_of(config, model)
    for height, width in (5, 5), (8, 3):
        inputs = {"pixel_values": torch.randn(1, 3, 7 * height, 7 * width)}
        if model_type == "siglip2_vision_model":
            inputs = {
                "pixel_values": torch.randn(1, height * width, 3 * 7 * 7),
                "pixel_attention_mask": torch.ones(1, height * width),
                "spatial_shapes": torch.tensor([[height, width]]),
            }
        elif "dinov2" not in model_type:
            inputs["interpolate_pos_encoding"] = True
        table = torch.as_tensor(learned.resample(height, width)).view(1, -1, WIDTH)
        sums = sums_of(model, **inputs)
        assert any(term.shape == table.shape and same(term + table, sum_) for term, sum_ in sums)


def check_layers(config, layers, heads):
    assert config.describe().layers == layers
    info = config.describe_layer(layers - 1)
    assert (info.heads, info.dim) == (heads, WIDTH // heads)


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("model_type", [*EMBEDDED, "esm"])
def test_embedding(model_type, variant):
    configs, model = build(model_type, variant)
    for config in configs:
        if "patch_size" in tiny.fields(model_type):
            check_layers(config, 2, 3)
            check_image(config, model)
        elif not config.towers():
            check_layers(config, 2, 3)
            check_text(config, model)
        else:
            encoder, decoder = config.tower("encoder"), config.tower("decoder")
            check_layers(config, 3, 2)
            check_layers(encoder, 2, 3)
            check_layers(decoder, 1, 2)
            check_text(config, model.decoder)
            check_text(decoder, model.decoder)
            if "max_source_positions" not in tiny.fields(model_type):
                check_text(encoder, model.encoder)
            else:
                shape = (1, 8, 22) if model_type == "whisper" else (1, 44, 8)
                check_features(encoder, model.encoder, input_features=torch.randn(shape))


def test_mpnet_has_a_relative_bias_too():
    (config, _), model = build("mpnet", "scaled")
    bias = posenc.T5(model.encoder.relative_attention_bias.weight, **config.t5_options(1))
    theirs = model.encoder.compute_position_bias(torch.zeros(1, 150, 1))
    assert torch.equal(bias.apply(torch.zeros(1, 3, 150, 150)), theirs)
