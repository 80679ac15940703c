"""Configs with unusual values, for any model type."""

import copy
import re
from functools import cache
from pathlib import Path

import tiny

FULL, SLIDING, LINEAR = "full_attention", "sliding_attention", "linear_attention"
ORIGINAL = 128
WIDTH = 32
HUNYUAN = "hunyuan_v1_dense", "hunyuan_v1_moe", "hunyuan_vl_text"

# Every top-level spelling of a base, each with its own value, so that reading the wrong one shows.
BASES = {
    "rope_theta": 31337.0,
    "rope_local_base_freq": 777.0,
    "global_rope_theta": 20202.0,
    "local_rope_theta": 555.0,
    "rotary_emb_base": 4242,
    "compress_rope_theta": 90909.0,
}
PERIODS = {
    "sliding_window_pattern": 3,
    "global_attn_every_n_layers": 2,
    "full_attention_interval": 2,
    "no_rope_layer_interval": 3,
}
YARN = {"rope_type": "yarn", "factor": 6.0, "original_max_position_embeddings": ORIGINAL}
SCALINGS = {
    "plain": {"rope_type": "default"},
    "linear": {"rope_type": "linear", "factor": 2.5},
    "dynamic": {"rope_type": "dynamic", "factor": 3.0},
    "llama3": YARN | {"rope_type": "llama3", "low_freq_factor": 1.5, "high_freq_factor": 7.0},
    "yarn": YARN,
    "yarn_mscale": YARN | {"beta_fast": 12, "beta_slow": 2, "mscale": 1.3, "mscale_all_dim": 0.6},
    "yarn_exact": YARN | {"truncate": False, "attention_factor": 1.4},
    "longrope": {"rope_type": "longrope", "original_max_position_embeddings": ORIGINAL},
    "proportional": {"rope_type": "proportional", "partial_rotary_factor": 0.5, "factor": 2.0},
}


@cache
def defaults(model_type):
    return tiny.load_config({"model_type": model_type}).to_dict()


@cache
def block_names(model_type):
    """The keys of `rope_parameters`, where it has a block for each kind of layer."""
    if model_type in ("cohere_compass_text", "ergo", "step3p5") or "liquid_codec" in model_type:
        return [FULL, SLIDING]
    blocks = defaults(model_type).get("rope_parameters") or {}
    return sorted(name for name, block in blocks.items() if isinstance(block, dict))


@cache
def has_sections(model_type):
    source = Path(tiny.modeling(model_type).__file__).read_text(encoding="utf-8")
    return "mrope_section" in source and not model_type.endswith(("code_predictor", "neomme"))


def layer_types(model_type):
    """An order of kinds that is no model's default, and ends as every model can."""
    known = set(defaults(model_type).get("layer_types") or [])
    if model_type == "zaya":
        return ["hybrid_sliding", "hybrid", "hybrid_sliding", "hybrid"]
    if model_type == "deepseek_v4":
        return [SLIDING, "compressed_sparse_attention", SLIDING, "heavily_compressed_attention"]
    if model_type in ("llama4_text", "qwen3_omni_moe_talker_code_predictor"):
        return None
    if model_type == "kolibri1_1":
        return [SLIDING, "indexed_attention"] * 2
    if model_type in ("minimax_m3_vl_text", "unlimited_ocr_text"):
        return [FULL] * 4
    if known == {"indexed_attention"} or "layer_types" not in tiny.fields(model_type):
        return None
    other = "conv" if model_type.startswith("lfm2") else LINEAR if LINEAR in known else SLIDING
    return [other, FULL, other, FULL]


def small(model_type):
    """A model with narrow heads."""
    keys = tiny.sizes(model_type, WIDTH)
    known = tiny.fields(model_type)
    if "qk_rope_head_dim" in known:
        keys |= {"qk_rope_head_dim": WIDTH, "qk_nope_head_dim": 16}
    if "head_dim" in known and ("qk_rope_head_dim" not in known or model_type == "longcat_flash"):
        keys["head_dim"] = WIDTH
    if "diffusion_gemma" in model_type or "gemma4" in model_type:
        keys["global_head_dim"] = WIDTH
    return keys | copy.deepcopy(UNUSUAL.get(model_type, {}))


def pair_count(keys, block):
    """The pairs that transformers' scalings make of this config."""
    model_type = keys["model_type"]
    if block["rope_type"] == "proportional" or "qk_rope_head_dim" in keys:
        return WIDTH // 2
    preset = defaults(model_type).get("rope_parameters") or {}
    partial = block.get("partial_rotary_factor") or keys.get("partial_rotary_factor")
    if model_type.startswith(
        ("moonshine_streaming", "nemotron3_5")
    ):  # Its fraction goes with its default block.
        preset = {}
    partial = partial or preset.get("partial_rotary_factor", 1)
    width = {"zamba2": 2 * WIDTH}.get(model_type, keys.get("head_dim", WIDTH))
    return int(width * partial) // 2


def complete(keys, block):
    """Adds the entries that depend on the model."""
    model_type, block = keys["model_type"], dict(block)
    pairs = pair_count(keys, block)
    if block["rope_type"] == "longrope":
        block["short_factor"] = [1 + i / 16 for i in range(pairs)]
        block["long_factor"] = [1.5 + i for i in range(pairs)]
    if "qk_rope_head_dim" in keys and block["rope_type"] == "longrope":
        block["factor"] = 4.0  # latent attention fails without it
    if model_type == "phimoe" and block["rope_type"] == "longrope":
        block["long_factor"] = block["short_factor"]  # transformers never reads the long ones
    if model_type == "phimoe" and block["rope_type"] != "default":
        block |= {"short_mscale": 1.1, "long_mscale": 1.3}
    if model_type in ("ministral3", "mistral4"):
        block |= {"llama_4_scaling_beta": 0.3, "original_max_position_embeddings": ORIGINAL}
    if has_sections(model_type):
        block["mrope_section"] = [pairs // 4, pairs // 4, pairs - pairs // 4 * 2]
        if model_type.startswith(("qwen3", "qwen2", "glm")) and block["rope_type"] != "default":
            block["mrope_section"] = [pairs - pairs // 4 * 2 + 1, pairs // 4, pairs // 4 - 1]
    return block


def new_spelling(model_type, scaling, **top):
    keys = small(model_type) | top
    block = SCALINGS[scaling] | {"rope_theta": 23456.0}
    if types := layer_types(model_type):
        keys |= {"layer_types": types, "sliding_window": 64, "use_sliding_window": True}
    if not block_names(model_type):
        return keys | {"rope_parameters": complete(keys, block)}
    keys["rope_parameters"] = {}
    for i, name in enumerate(block_names(model_type)):
        own = block | {"rope_theta": 23456.0 + 1e5 * i}
        if (defaults(model_type)["rope_parameters"].get(name) or {}).get("partial_rotary_factor"):
            own["partial_rotary_factor"] = 0.5
        if re.search("gemma|lfm3|liquid", model_type) and scaling != "proportional":
            own.pop("partial_rotary_factor", None)
        keys["rope_parameters"][name] = complete(keys, own)
    return keys


def old_spelling(model_type, scaling, **top):
    keys = small(model_type) | BASES | PERIODS | top
    block = complete(keys, SCALINGS[scaling])
    if scaling != "plain" or len(block) > 1:
        keys["rope_scaling"] = block
    return keys


def with_type_key(model_type):
    keys = old_spelling(model_type, "linear")
    keys["rope_scaling"]["type"] = keys["rope_scaling"].pop("rope_type")
    return keys


def with_defaults(model_type):
    """Nothing but sizes, with heads as wide as the default sections need."""
    known = tiny.fields(model_type)
    width = 64 if model_type in ("glm4v_text", "glm_image_text", "glm_ocr_text") else 128
    keys = tiny.sizes(
        model_type, width if has_sections(model_type) or model_type == "helium" else WIDTH
    )
    if model_type == "moonshine_streaming":  # Its fraction of a head must be an even number.
        keys["hidden_size"] = tiny.HEADS * 40
    if "head_dim" in known and model_type in (*HUNYUAN, "ministral"):
        keys["head_dim"] = WIDTH  # transformers fails without it
    if model_type == "hunyuan_vl_text":  # And without this.
        keys["rope_parameters"] = {"mrope_section": [4, 6, 6]}
    return keys


def with_nulls(model_type):
    keys = with_defaults(model_type)
    nulls = dict.fromkeys(("rope_scaling", "layer_types", "partial_rotary_factor"))
    return nulls | keys | {"head_dim": None}


def with_length_outside(model_type):
    keys = old_spelling(model_type, "yarn", original_max_position_embeddings=200)
    if model_type.startswith("phi3") or model_type == "phi4_multimodal":
        keys["rope_scaling"] = complete(keys, SCALINGS["longrope"]) | {"rope_type": "yarn"}
    return keys


def with_length_implied(model_type):
    keys = old_spelling(model_type, "yarn")
    del keys["rope_scaling"]["original_max_position_embeddings"]
    return keys


PARTIAL = {"partial_rotary_factor": 0.75, "rotary_pct": 0.375}
VARIANTS = {
    "defaults": with_defaults,
    "nulls": with_nulls,
    **{name: lambda t, name=name: new_spelling(t, name) for name in SCALINGS},
    "wide_heads": lambda t: new_spelling(t, "plain", head_dim=48),
    "old_plain": lambda t: old_spelling(t, "plain"),
    "old_partial": lambda t: old_spelling(t, "plain", **PARTIAL),
    "old_partial_yarn": lambda t: old_spelling(t, "yarn_mscale", **PARTIAL),
    "old_type_key": with_type_key,
    "old_length_outside": with_length_outside,
    "old_length_implied": with_length_implied,
}

# Keys of single families, at values that are not their defaults.
UNUSUAL = {
    "axk1": {"rope_interleave": False},
    "cohere2_moe": {"first_k_dense_replace": 1},
    "dbrx": {"attn_config": {"clip_qkv": 8.0, "kv_n_heads": 2}},
    "deepseek_v4": {"compress_ratios": [0, 4, 128, 0, 0]},
    "falcon": {"new_decoder_architecture": True, "num_kv_heads": 2},
    "glm5_next_text": {"qk_rope_head_dim": 0},
    "molmo2_text": {"rope_scaling_layers": [1, 2]},
    "granite_swa": {"layer_rope_theta": [5e3, 0, 7e4, 5e3]},
    "granitemoe_swa": {"layer_rope_theta": [0, 6e3, 7e4, 0]},
    "jetmoe": {"kv_channels": WIDTH},
    "laguna": {"num_attention_heads_per_layer": [2, 4, 6, 4]},
    "lfm2": {"full_attn_idxs": [0, 3]},
    "llama4_text": {"floor_scale": 2, "attn_scale": 0.3},
    "mimo_v2_flash": {"num_key_value_heads": 1, "head_dim": WIDTH},
    "minimax_m3_vl_text": {"rotary_dim": WIDTH // 2},
    "mistral4": {"rope_interleave": False},
    "mllama_text_model": {"cross_attention_layers": [1]},
    "nemotron_h": {"hybrid_override_pattern": "*M-*E"},
    "recurrent_gemma": {"block_types": ["attention", "recurrent"]},
    "smollm3": {"no_rope_layers": [0, 1, 1, 0]},
    "step3p5": {"attention_other_setting": {"num_attention_heads": 6}},
    "youtu": {"rope_interleave": False},
}


def special(model_type, **keys):
    return lambda: small(model_type) | keys


STEP_TYPES = [FULL, SLIDING, SLIDING, FULL, SLIDING]
MELLUM = {FULL: YARN | {"rope_theta": 3e5}, SLIDING: {"rope_type": "default", "rope_theta": 2e4}}
# Configs for keys, and for mixtures of scalings, that no variant reaches.
SPECIAL = {
    "a null window rotates every layer": special(
        "exaone4", sliding_window=None, layer_types=[FULL] * 4
    ),
    "a null block rotates nothing": special(
        "cohere_compass_text",
        layer_types=[SLIDING, FULL] * 2,
        rope_parameters={FULL: None, SLIDING: {"rope_theta": 5e4, "mrope_section": [5, 4, 7]}},
    ),
    "a null base rotates nothing": special("olmo_hybrid", rope_parameters={"rope_theta": None}),
    "a short hybrid still attends": special("olmo_hybrid", num_hidden_layers=2),
    "null key heads": special("qwen2", num_key_value_heads=None),
    "granite without rope": special("granitemoehybrid", position_embedding_type="nope"),
    "zamba2 without rope": special("zamba2", use_mem_rope=False),
    "zamba2's long context": special(
        "zamba2", use_long_context=True, rope_scaling={"rope_type": "yarn", "factor": 4.0}
    ),
    "falcon's one key head": special("falcon", new_decoder_architecture=False, multi_query=True),
    "llama 4 without a temperature": special("llama4_text", attn_temperature_tuning=False),
    "llama 4's empty list": special("llama4_text", no_rope_layers=[], no_rope_layer_interval=2),
    "a sliding dense prefix": special(
        "cohere2_moe", first_k_dense_replace=2, prefix_dense_sliding_window_pattern=2
    ),
    "wider full layers": special(
        "gemma4_text", global_head_dim=64, attention_k_eq_v=True, num_global_key_value_heads=1
    ),
    "one kind scaled": special("mellum", layer_types=[SLIDING, FULL] * 2, rope_parameters=MELLUM),
    "lists by layer": special(
        "step3p5",
        num_nextn_predict_layers=1,
        layer_types=STEP_TYPES,
        rope_theta=[5e6 if kind == FULL else 2e4 for kind in STEP_TYPES],
        partial_rotary_factors=[0.5 if kind == FULL else 1.0 for kind in STEP_TYPES],
        rope_scaling=SCALINGS["llama3"],
    ),
    "a rotated width": special("deepseek_v4", qk_rope_head_dim=8, rope_scaling=YARN),
    "a softmax multiplier without YaRN": special(
        "deepseek_v3", rope_scaling={"type": "linear", "factor": 4.0, "mscale_all_dim": 0.8}
    ),
    "the same beside a temperature": special(
        "mistral4",
        rope_parameters={"rope_type": "linear", "factor": 4.0, "mscale_all_dim": 0.8}
        | {"rope_theta": 1e4, "llama_4_scaling_beta": 0.1, "original_max_position_embeddings": 16},
    ),
    "the type mrope": special(
        "qwen2_vl_text", rope_scaling={"type": "mrope", "mrope_section": [2, 9, 5]}
    ),
    "a cycle that the head cuts short": special("qwen3_vl_text"),
    "a list of bases": special(
        "ultrabert", attention_windows=[8, 0, 0, 8], rope_theta=[5e3, 7e5, 7e5, 5e3]
    ),
    "a published alias of YaRN": special(
        "sarvam_mla", rope_scaling=YARN | {"rope_type": "deepseek_yarn"}
    ),
    "a null factor": special("llama", rope_scaling=YARN | {"factor": None}),
    "both blocks": special("llama", rope_scaling=YARN, rope_parameters=SCALINGS["linear"]),
    "both type keys": special("llama", rope_scaling=YARN | {"type": "linear"}),
    "idle keys": special("qwen2", rope_scaling=YARN | {"attn_factor": 1, "finetuned": True}),
}
