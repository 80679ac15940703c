"""Where the library departs from transformers on purpose. docs/model-details.md says why."""

import copy
import re

from variants import FULL, SLIDING, block_names

FIXED = "codegen|esm|gptj|roformer"
SCALED = "linear|dynamic|llama3|yarn.*|longrope|proportional|old_(partial_yarn|type_key|length_.*)"
LATENT = "axk.|deepseek_v(2|3|32)|glm4_moe_lite|glm_moe_dsa|hy_v4|longcat_flash|minicpm3|youtu"
LATENT += "|bailing_hybrid|hy_v4_vl_text|sarvam_mla"
PER_KIND = (
    "(diffusion_)?gemma(3n?|4|4_unified)?_text|laguna|mellum|mimo_v2_flash|modernbert.*|neomme"
    "|olmo3|step3p5|t5gemma2_.*|zaya|deepseek_v4|dory|dots3_note_text|ergo"
    "|embedding_gemma2_text|lfm3|liquid_codec_.*|ultrabert"
)

# Model types, variants, and what the refusal must say. transformers runs each of these configs.
REFUSALS = [
    (FIXED, f"plain|{SCALED}", "reads no rope parameters"),
    (
        f"{FIXED}|deepseek_ocr2_text|glm_image_text|gpt_neox|unlimited_ocr_text|dots3_note_audio.*",
        "wide_heads",
        "head_dim|reads no rope",
    ),
    (LATENT, "proportional", "does not rotate a fraction"),
    (f"{PER_KIND}|cohere_compass_text", "yarn_exact", "truncate"),
    ("gemma.*_text|mellum|modernbert.*|olmo3|step3p5|t5gemma2_.*", "old_partial", "state its own"),
    ("neomme|dory|embedding_gemma2_text|ergo", "old_partial", "state its own"),
    ("dots3_note_text", "old_partial.*", "state its own"),
    ("gemma3n_text|step3p5", "old_partial_yarn", "state its own"),
    ("cohere2_moe", "old_partial_yarn", "does not rotate a fraction"),
    ("phimoe", "llama3|yarn.*|old_length_.*", "no such scaling"),
    ("moonshine_streaming", "old_plain|old_partial", "must be an even number"),
    ("nanochat", "dynamic|longrope", "cannot follow the sequence length"),
    ("minimax_m3_vl_text", "wide_heads|proportional|old_partial.*", "rotary_dim"),
    ("qwen3_(vl|vl_moe|omni_moe|omni_moe_talker)_text", "old_partial", "mrope_section"),
]


def refusal_of(model_type, variant):
    for types, variants, message in REFUSALS:
        if re.fullmatch(types, model_type) and re.fullmatch(variants, variant):
            return message
    return None


def as_transformers_needs(keys):
    """The same config, respelled where transformers would overlook what it says."""
    keys = copy.deepcopy(keys)
    model_type, scaling = keys["model_type"], keys.get("rope_scaling")
    if scaling and "type" in scaling and block_names(model_type):
        scaling.setdefault("rope_type", scaling["type"])
    if scaling and model_type == "cohere2_moe":
        keys["rope_parameters"] = keys.pop("rope_scaling") | {"rope_theta": keys["rope_theta"]}
    if model_type == "olmo3" and "rope_theta" in keys:
        plain = {"rope_type": "default", "rope_theta": keys["rope_theta"]}
        keys["rope_parameters"] = {SLIDING: plain, FULL: plain | keys.pop("rope_scaling", {})}
    if model_type == "mimo_v2_flash" and "rope_parameters" not in keys:
        fraction = keys.pop("partial_rotary_factor", None) or 0.334
        plain = {"rope_type": "default", "partial_rotary_factor": fraction}
        keys["rope_parameters"] = {
            FULL: plain | {"rope_theta": keys.pop("rope_theta", 5e6)},
            SLIDING: plain | {"rope_theta": keys.pop("swa_rope_theta", 1e4)},
        }
    if model_type == "dots3_note_audio_encoder" and keys.get("partial_rotary_factor", 1) is None:
        del keys["partial_rotary_factor"]  # It heeds a null only until the config is saved.
    if model_type == "glm4_moe_lite":
        keys.pop("head_dim", None)
    return keys
