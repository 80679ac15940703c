"""What a config leaves out, or nests, resolves as the model's class resolves it.

The sweep checks configs with all keys written out. These are compared with such configs.
"""

import json

import posenc
import pytest
import tiny
from compare import resolved
from huggingface_hub.errors import StrictDataclassFieldValidationError
from model_types import EMBEDDED, TEXT, WRAPPERS, nesting_key
from variants import FULL, old_spelling

# The class's defaults alone make no model, or one that the library refuses.
NEEDED = {
    "cohere_compass_text": {"rope_parameters": {FULL: {"rope_theta": 5e4}}},
    "esm": {"position_embedding_type": "rotary"},
    "glm4_moe": {"head_dim": 128},
    "glm4v_moe_text": {"head_dim": 128},
    "glm4v_text": {"partial_rotary_factor": 0.5},
    "glm_image_text": {"partial_rotary_factor": 0.5},
    "minimax_m3_vl_text": {"partial_rotary_factor": 0.5},
    "qwen3_omni_moe_text": {"head_dim": 128},
}
# Sizes that still give a valid head where head_dim is null.
WHOLE_HEADS = {"paddleocr_vl_text": {"hidden_size": 2048}, "seed_oss": {"hidden_size": 5120}}
# Their top level may hold the text model's keys.
FLAT = [
    "ernie4_5_vl_moe",
    "glm4v",
    "glm4v_moe",
    "glm_image",
    "glm_ocr",
    "paddleocr_vl",
    "qwen2_5_vl",
    "qwen2_vl",
]
# Their vision tower adds a table.
TABLE_HOLDERS = [
    "aya_vision",
    "clip",
    "cohere2_vision",
    "deepseek_vl",
    "gemma3",
    "lfm2_vl",
    "llava",
    "llava_next",
    "llava_next_video",
    "llava_onevision",
    "paligemma",
    "shieldgemma2",
    "siglip",
    "siglip2",
    "video_llava",
    "vipllava",
]


def ours(keys):
    return resolved(posenc.Config.parse(json.dumps(keys)))


def written_out(config):
    """The text model's keys, under the type of the class that transformers chose for them."""
    while key := nesting_key(type(config).model_type):
        config = getattr(config, key)
    return json.loads(config.to_json_string(use_diff=False)) | {
        "model_type": type(config).model_type
    }


def minimal(model_type):
    return {"model_type": model_type} | NEEDED.get(model_type, {})


@pytest.mark.parametrize("model_type", TEXT + EMBEDDED)
def test_absent_keys(model_type):
    keys = minimal(model_type)
    assert ours(keys) == ours(written_out(tiny.load_config(keys)))


@pytest.mark.parametrize("model_type", TEXT + EMBEDDED)
def test_saved_defaults_get_no_warning(model_type):
    saved = written_out(tiny.load_config(minimal(model_type)))
    assert posenc.Config.parse(json.dumps(saved)).warnings() == []


@pytest.mark.parametrize("wrapper", TABLE_HOLDERS)
def test_vision_defaults(wrapper):
    keys = {"model_type": wrapper, "text_config": {}, "vision_config": {"num_hidden_layers": 3}}
    tower = posenc.Config.parse(json.dumps(keys)).tower("vision")
    assert resolved(tower) == ours(written_out(tiny.load_config(keys).vision_config))


def fills_in(keys, null_key):
    """Whether the class takes the null, and puts a value in its place."""
    if (keys["model_type"], null_key) == ("falcon", "head_dim"):  # a property with no setter
        return False
    try:
        return bool(written_out(tiny.load_config(keys)).get(null_key))
    except StrictDataclassFieldValidationError as error:
        if f"field '{null_key}'" not in str(error):
            raise
        return False


@pytest.mark.sampled
@pytest.mark.parametrize("model_type", TEXT)
def test_null_keys(model_type):
    """A null reads as an absent key, unless the class gives it a value of its own."""
    for key in {"head_dim", "num_key_value_heads"} - minimal(model_type).keys():
        absent = minimal(model_type) | WHOLE_HEADS.get(model_type, {})
        null = absent | {key: None}
        theirs = null if fills_in(null, key) else absent
        assert ours(null) == ours(written_out(tiny.load_config(theirs))), key


def nest(wrapper, text):
    key = nesting_key(wrapper)
    inner = nest(f"{wrapper}_thinker", text) if key == "thinker_config" else text
    return {"model_type": wrapper, key: inner}


def untyped(wrapper):
    """Keys without a model type, where the wrapper's class can do without one."""
    needed = {
        "aria": {"model_type": "aria_text"},
        "exaone4_5": {"model_type": "exaone4_5_text"},
        "fun_asr_nano": {"hidden_size": 1024},
        "gemma4_assistant": {"hidden_size_per_layer_input": 0, "vocab_size_per_layer_input": 0}
        | {"num_kv_shared_layers": 0, "enable_moe_block": False, "use_double_wide_mlp": False},
        "gemma4_unified_assistant": {"num_kv_shared_layers": 0},
        "llava_onevision1_5": {"hidden_size": 4096},
        "video_llama_3": {"model_type": "qwen2"},
    }
    return needed.get(wrapper, {"vocab_size": 300000})


def text_type(wrapper):
    return written_out(tiny.load_config(nest(wrapper, untyped(wrapper))))["model_type"]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_nested_defaults(wrapper):
    keys = nest(wrapper, untyped(wrapper) | NEEDED.get(text_type(wrapper), {}))
    config = tiny.load_config(keys)
    saved = json.loads(config.to_json_string())
    assert ours(keys) == ours(saved) == ours(written_out(config))


@pytest.mark.sampled
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_nested_model_type(wrapper):
    """Some wrappers take any text model, and others overlook the type that it names."""
    text = untyped(wrapper) | NEEDED.get(text_type(wrapper), {})
    text |= {"model_type": "gemma2", "rope_theta": 777.0}
    keys = nest(wrapper, text) | {"rope_theta": 5.0}
    assert ours(keys) == ours(written_out(tiny.load_config(keys)))


@pytest.mark.parametrize("wrapper", FLAT)
def test_flat_keys(wrapper):
    """Checkpoints were published so, though transformers no longer reads all of them."""
    text = old_spelling(text_type(wrapper), "plain")
    keys = text | {"model_type": wrapper, "vision_config": {}}
    assert ours(keys) == ours(written_out(tiny.load_config(nest(wrapper, text))))


WHISPER_SIZES = {"d_model": 64, "encoder_attention_heads": 4, "encoder_layers": 3}
PUBLISHED_SPELLINGS = {
    "dots3_note_audio_encoder": {"whisper_config": WHISPER_SIZES, "whisper_adapter_in_dim": 64},
    "dots3_note_vision_encoder": {"embed_dim": 64, "num_heads": 4, "adapter_in_dim": 64},
    "step3p5_vision": {"width": 64, "layers": 3, "heads": 4},
    "unlimited_ocr": {"language_config": {"hidden_size": 640, "rope_theta": 777.0}},
}


@pytest.mark.parametrize("model_type", PUBLISHED_SPELLINGS)
def test_published_spellings(model_type):
    keys = {"model_type": model_type} | PUBLISHED_SPELLINGS[model_type]
    assert ours(keys) == ours(written_out(tiny.load_config(keys)))
