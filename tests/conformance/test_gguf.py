"""A model's config.json and its GGUF file give the same positions, in each family that both know.

Each file is written from the config's keys, as llama.cpp's converter writes them.
"""

import json
import re
import struct

import numpy as np
import posenc
import pytest
import tiny
from model_types import ARCHITECTURES, KNOWN, TEXT
from test_defaults import minimal, written_out
from variants import FULL, SLIDING

# Model types whose architecture has another name, even without its dashes and underscores.
RENAMED = {
    "cohere": "command-r",
    "deepseek_v2": "deepseek2",
    "deepseek_v3": "deepseek2",
    "deepseek_v32": "deepseek32",
    "deepseek_v4": "deepseek4",
    "deepseek_ocr2_text": "deepseek2-ocr",
    "glm": "chatglm",
    "glm4_moe_lite": "deepseek2",
    "glm4v_moe_text": "glm4moe",
    "glm4v_text": "glm4",
    "glm_moe_dsa": "glm-dsa",
    "granitemoehybrid": "granitehybrid",
    "granitemoeshared": "granitemoe",
    "hunyuan_v1_dense": "hunyuan-dense",
    "hunyuan_v1_moe": "hunyuan-moe",
    "jina_embeddings_v3": "jina-bert-v3",
    "gpt_bigcode": "starcoder",
    "mimo_v2_flash": "mimo2",
    "minimax": "minimax-01",
    "minimax_m3_vl_text": "minimax-m3",
    "ministral3": "mistral3",
    "mistral": "llama",
    "mixtral": "llama",
    "olmo3": "olmo2",
    "paddleocr_vl_text": "paddleocr",
    "phi": "phi2",
    "qwen2_5_vl_text": "qwen2vl",
    "step3p5": "step35",
    "bailing_moe": "bailingmoe",
    "kimi_k2": "deepseek2",
    "mimo_v2": "mimo2",
    "nemotron-nas": "deci",
    "phi-msft": "phi2",
}
# The converter reorders the rows of Q and K, which changes the pairing and no score.
PERMUTED = (
    "arcee|baichuan|bailingmoe|chameleon|deci|deepseek|granite.*|internlm2|llada|llama|minicpm|mistral3"
    "|moshi|muse-.*|pockettts|olmo|smollm3|xverse"
)
# The sizes that a model with code of its own must state.
SIZES = {
    "hidden_size": 4096,
    "num_attention_heads": 32,
    "num_hidden_layers": 32,
    "max_position_embeddings": 4096,
}
OWN_KEYS = {
    "chatglm": {"kv_channels": 128},
    "granitemoehybrid": {
        "position_embedding_type": "rope",
        "num_hidden_layers": 2,
        "layer_types": ["linear_attention", FULL],
    },
    "lfm2_moe": {"num_hidden_layers": 2, "layer_types": ["conv", FULL]},
    "exaone4": {"num_hidden_layers": 64},
    "mimo_v2": {"hybrid_layer_pattern": [0, 1] * 16, "swa_rope_theta": 5e3},
    "nemotron-nas": {"block_configs": [{"attention": {"n_heads_in_group": 4}}] * 32},
    "phi-msft": {"rotary_dim": 32},
    "qwen4_exp_text": {"partial_rotary_factor": 0.25},
    "qwen": {"seq_length": 4096, "use_logn_attn": False},
}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512}
SCALINGS = {
    "own": None,
    "linear": {"rope_type": "linear", "factor": 2.0},
    "yarn": YARN | {"beta_fast": 16.0, "beta_slow": 2.0},
}
KEPT = "rope_theta", "partial_rotary_factor", "mrope_section"
# A GGUF file has no word of these, so the library takes them to be as published.
OWN_YARN = {"deepseek_v4": {"attention_factor": 1}, "gpt_oss": {"truncate": False}}
# Their models take neither scaling.
UNSCALED = "deepseek_ocr2_text|gemma4_text|lfm3|phi3|phimoe"


def architecture_of(model_type):
    def bare(name):
        return re.sub("[-_]|_text$", "", name.removesuffix("_text"))

    alike = (name for name in ARCHITECTURES if bare(name) == bare(model_type))
    return RENAMED.get(model_type) or next(alike, None)


def encode(value):
    """A value's type and bytes."""
    if isinstance(value, list):
        entries = [encode(entry) for entry in value]
        return 9, struct.pack("<IQ", entries[0][0], len(value)) + b"".join(e[1] for e in entries)
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value)) + value.encode()
    number, letter = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
    return number, struct.pack(f"<{letter}", value)


def gguf_file(architecture, keys, factors):
    named = {"general.architecture": architecture}
    named |= {f"{architecture}.{key}": value for key, value in keys.items() if value is not None}
    data = b"GGUF" + struct.pack("<IQQ", 3, len(factors) > 0, len(named))
    for key, value in named.items():
        number, encoded = encode(value)
        data += encode(key)[1] + struct.pack("<I", number) + encoded
    if len(factors):
        data += encode("rope_freqs.weight")[1] + struct.pack("<IQIQ", 1, len(factors), 0, 0)
    return data + bytes(-len(data) % 32) + np.asarray(factors, np.float32).tobytes()


def scaling_keys(block, architecture):
    kind = block.get("rope_type")
    if kind not in ("linear", "yarn"):
        return {}
    tenth = 1 if architecture == "mistral3" else 0.1
    return {
        "rope.scaling.type": kind,
        "rope.scaling.factor": float(block["factor"]),
        "rope.scaling.original_context_length": block.get("original_max_position_embeddings"),
        "rope.scaling.yarn_beta_fast": block.get("beta_fast"),
        "rope.scaling.yarn_beta_slow": block.get("beta_slow"),
        "rope.scaling.yarn_log_multiplier": tenth * block.get("mscale_all_dim", 0.0) or None,
        "attention.temperature_scale": block.get("llama_4_scaling_beta"),
        "attention.temperature_length": block.get("original_max_position_embeddings"),
    }


def main_block(keys):
    """The rope parameters of the layers that see the whole sequence."""
    blocks = keys.get("rope_parameters") or {}
    return blocks.get(FULL) or blocks.get("compress") or blocks


def sliding_layers(keys, count):
    kinds = keys.get("layer_types") or keys.get("hybrid_layer_pattern") or []
    return [kind in (SLIDING, 1) for kind in kinds[:count]] or [False] * count


def convert(keys, config, architecture):
    """Sizes and bases are copied. Pairs, layers and the reach of a scaling are left unsaid."""
    layers = [config.describe_layer(i) for i in range(config.describe().layers)]
    ropes = [config.rope_options(i) for i in range(len(layers))]
    slides, block = sliding_layers(keys, len(layers)), main_block(keys)
    written = {
        "block_count": len(layers),
        "context_length": config.describe().max_positions,
        "embedding_length": keys.get("hidden_size", 768),
        "attention.head_count": [layer.heads or layers[-1].heads or 1 for layer in layers],
        "attention.head_count_kv": [layer.key_heads for layer in layers],
        "attention.sliding_window": keys.get("sliding_window") or (128 if any(slides) else None),
        "attention.sliding_window_pattern": slides
        if keys.get("layer_types") or any(slides)
        else None,
        "attention.rope_pattern": ["rope" in layer.encodings for layer in layers],
        "attention.recurrent_layers": [not layer.attends for layer in layers],
        "attention.relative_buckets_count": keys.get("relative_attention_num_buckets"),
        "leading_dense_block_count": (keys.get("mlp_layer_types") or []).count("dense"),
    } | scaling_keys(block, architecture)
    for suffix, wanted in ("", False), ("_swa", True):
        own = [i for i, layer in enumerate(layers) if layer.attends and slides[i] == wanted]
        for i in own[:1]:
            written[f"attention.key_length{suffix}"] = layers[i].dim
            written[f"attention.key_length_mla{suffix}"] = layers[i].dim
        for i in [i for i in own if "base" in ropes[i]][:1]:
            written[f"rope.freq_base{suffix}"] = ropes[i]["base"]
            written[f"rope.dimension_count{suffix}"] = ropes[i]["rotary_dim"]
    written.setdefault("rope.freq_base", written.get("rope.freq_base_swa"))
    if sections := next((list(rope["sections"]) for rope in ropes if "sections" in rope), None):
        written["rope.dimension_sections"] = [*map(int, sections), 0]
    if architecture == "deepseek4":
        written["attention.compress_ratios"] = [0 if slide else 4 for slide in slides]
        written["attention.compress_rope_freq_base"] = written["rope.freq_base"]
        written["rope.freq_base"] = float(keys["rope_theta"])
    if architecture == "mpt":
        written["attention.max_alibi_bias"] = 8.0
    if architecture == "t5":
        written |= {"block_count": len(layers) // 2, "attention.head_count": layers[0].heads}
        del written["attention.head_count_kv"]
    if architecture == "step35":  # llama.cpp halves it.
        written["rope.dimension_count"] *= 2
    factors = []
    if block.get("rope_type") in ("llama3", "proportional"):
        full = next(r for r, slide in zip(ropes, slides, strict=True) if "base" in r and not slide)
        scaled = np.maximum(posenc.Rope(**full).describe().frequencies, 1e-36)
        factors = full["base"] ** -np.linspace(0, 1, len(scaled), endpoint=False) / scaled
    return gguf_file(architecture, written, factors)


def rotation(config, layer, permuted):
    options = config.rope_options(layer)
    info = posenc.Rope(**options, cache_positions=-1).describe()
    layout = options["layout"]
    if permuted and layout != "none":
        layout = {"half": "interleaved", "interleaved": "half"}[layout]
    # ggml has a fourth axis, on which text has the same id as in time.
    axes = [axis % 3 for axis in info.pair_axes]
    numbers = [*info.frequencies, info.amplitude, info.softmax_multiplier]
    return (layout, options.get("rotary_start", 0), axes), numbers


def keys_of(model_type, scaling):
    keys = minimal(model_type) | OWN_KEYS.get(model_type, {})
    if model_type in tiny.CONFIG_MAPPING:
        keys = written_out(tiny.load_config(keys))
    else:
        keys = SIZES | keys
        if model_type not in ("baichuan", "chatglm", "llada", "neobert", "phi-msft", "qwen"):
            keys["rope_parameters"] = {"rope_theta": 5e4}
    block = main_block(keys)
    if scaling and block:
        kept = {key: block[key] for key in KEPT if key in block}
        if scaling["rope_type"] == "yarn":
            kept |= OWN_YARN.get(model_type, {})
        block.clear()
        block |= kept | scaling
    return keys


def cases():
    for model_type in filter(architecture_of, KNOWN):
        yield model_type, "own"
        if model_type in TEXT and not re.fullmatch(UNSCALED, model_type):
            yield from ((model_type, name) for name in ("linear", "yarn"))


@pytest.mark.sampled
@pytest.mark.parametrize(("model_type", "scaling"), list(cases()))
def test_both_files_agree(model_type, scaling):
    architecture, keys = architecture_of(model_type), keys_of(model_type, SCALINGS[scaling])
    ours = posenc.Config.parse(json.dumps(keys))
    converted = convert(keys, ours, architecture)
    if architecture.startswith("muse") and scaling != "own":
        with pytest.raises(posenc.UnsupportedError, match=r"llama\.cpp does not apply it"):
            posenc.Config.parse(converted)
        return
    theirs = posenc.Config.parse(converted)
    permuted = bool(re.fullmatch(PERMUTED, architecture)) or model_type == "glm4v_text"
    assert theirs.describe().layers == ours.describe().layers
    for layer in range(ours.describe().layers):
        first, second = ours.describe_layer(layer), theirs.describe_layer(layer)
        assert (first.attends, first.encodings) == (second.attends, second.encodings), layer
        if first.same_as == layer or second.same_as == layer:
            expected, numbers = rotation(ours, layer, permuted)
            found, found_numbers = rotation(theirs, layer, False)
            assert found == expected, layer
            np.testing.assert_allclose(found_numbers, numbers, 1e-6, 1e-30, err_msg=str(layer))
