"""Why transformers cannot run some of the sweep's configs. Any other exception fails its test."""

import re

from departures import SCALED

MISMATCH = r"RuntimeError: The size of tensor a \(\d+\) must match the size of tensor b"
OLD_SCALED = "old_(partial_yarn|type_key|length_.*)"
# Some of their code takes a head to be the hidden size over the heads, or the rotated width.
FIXED_WIDTH = (
    "axk1|bitnet|blt_.*|chameleon|dbrx|deepseek_v3|esmc?|glm4v_text|gpt_neox_japanese|helium"
    "|idefics|longcat_flash|mistral4|mllama_text_model|modernbert.*|olmoe|persimmon"
    "|qwen2(_5)?_vl_text|stablelm|youtu|ergo"
)
# Their frequencies follow a partial factor without any scaling, and their rotation does not.
ALWAYS_PARTIAL = (
    "apertus|cwm|diffusion_gemma_text|glm4_moe_lite|gpt_neox_japanese|gpt_oss|higgs_audio_v2"
    "|openai_privacy_filter|solar_open|apertus1p5_text|cohere_asr_v2_decoder"
)

# For each cause: model types, variants, and what the exception must say.
CAUSES = {
    "it has no use for a null": [
        (".*", "nulls", "'head_dim' expected int|'NoneType'|KeyError: 'partial_rotary_factor'"),
        ("axk1|deepseek_v3|youtu", "nulls", MISMATCH),
    ],
    "the key cannot be set": [
        ("bamba|falcon|falcon_h1|jamba|recurrent_gemma", "nulls|wide_heads", "has no setter")
    ],
    "it rotates whole heads, with tables for a part": [
        (".*", "old_partial_yarn", MISMATCH),
        (ALWAYS_PARTIAL, "old_partial", MISMATCH),
    ],
    "it rotates a part, with tables for whole heads": [
        ("gpt_neox_japanese|persimmon|phi|stablelm|dots3_note_text", "proportional", MISMATCH),
        ("mistral4", "plain|proportional|old_.*", MISMATCH),
    ],
    "its sections must fill whole heads": [
        (
            "cosmos3_edge_text|(ernie4_5_vl_moe|paddleocr_vl|qwen2(_5)?_vl)_text|qwen2_5_omni_.*",
            "old_partial",
            "split_sizes|mrope_section|expanded size",
        ),
        ("hunyuan_vl_text", "nulls|old_partial.*", "Illegal mrope partition"),
    ],
    "it derives a head's width": [
        (FIXED_WIDTH, "wide_heads", f"{MISMATCH}|normalized_shape|cannot be multiplied")
    ],
    "it takes no such scaling": [
        ("cosmos3_edge_text|ernie4_5_vl_moe_text", SCALED, "requires .*default"),
        ("phi3|phi4_multimodal", SCALED, "'longrope'"),
        ("phimoe", "linear|dynamic|proportional|old_type_key", "original_max_position_embeddings"),
        ("recurrent_gemma", SCALED, "other than `default`|max_position_embeddings"),
        ("step3p5|dots3_note_text|embedding_gemma2_text", "longrope", "per-layer attribute"),
    ],
    "it needs a block for each kind of layer": [
        ("cohere_compass_text|neomme", "old_.*", "field 'rope_parameters'"),
        (
            ".*gemma(2|4|4_unified)?_text|laguna|mellum|mimo_v2_flash|zaya|dory|lfm3|liquid.*",
            OLD_SCALED,
            "KeyError: '(full_attention|sliding_attention|hybrid)'",
        ),
        ("ultrabert", "old_.*", "'float' object is not iterable"),
    ],
    "it implies no original length": [
        (
            "cohere2_moe|esm|.*gemma.*_text|laguna|mellum|mimo_v2_flash|step3p5|zaya",
            "old_length_implied",
            "Missing required keys .*original_max_position_embeddings",
        )
    ],
}


def cause_of(error, model_type, variant):
    """The listed cause of this exception, or None."""
    said = f"{type(error).__name__}: {error}"
    for cause, rows in CAUSES.items():
        for types, variants, message in rows:
            listed = re.fullmatch(types, model_type) and re.fullmatch(variants, variant)
            if listed and re.search(message, said):
                return cause
    return None
