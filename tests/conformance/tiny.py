"""Tiny transformers models, built by their own classes from a config's JSON."""

import copy
import dataclasses
import importlib
import inspect
import re
from functools import cache
from importlib.util import find_spec
from unittest import mock

import torch
import transformers
from transformers import CONFIG_MAPPING, PreTrainedModel, initialization
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

HEADS = 4
LAYERS = 4
MAX_POSITIONS = 512

# Sizes that have no bearing on positions, and only cost time.
SMALL = {
    r".*vocab_size.*|codebook_size": 32,
    r".*(intermediate_size|ffn_hidden_size|expert_dim|ffn_dim|backbone_hidden_size).*": 8,
    r"n_inner|d_ff": 8,
    r"(moe_)?(n|num)_(routed_|local_)?experts|zero_expert_num": 4,
    r"num_experts_per_tok(en)?|moe_k|moe_topk|top_k_experts|(linear|index)_(n|num).*_heads": 2,
    r"n_group|topk_group|o_groups|mamba_n_groups|n_groups|num_channels": 1,
    r".*lora_rank|mamba_d_state|ssm_state_size|.*chunk_size|hidden_size_per_layer_input": 8,
    r"linear_.*head_dim|mamba_head_dim|adapter_rank|laurel_rank|v_head_dim": 8,
    r"(pad|bos|eos|mask)_token_id|num_kv_shared_layers": 0,
}
NO_ENCODER = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
# What else a model needs in order to be small, or to run at all.
ALSO_NEEDED = {
    "bamba": {"mamba_n_heads": 2, "attn_layer_indices": [1, 2]},
    "blt_local_decoder": {"hidden_size_global": 8},
    "chameleon": {
        "vocabulary_map": {"<image>": 31},
        "vq_config": {"base_channels": 32, "channel_multiplier": [1], "num_embeddings": 8},
    },
    "codegen": {"n_positions": 2048, "rotary_dim": 16},
    "cohere_compass_text": {"rope_parameters": {"full_attention": {"rope_theta": 5e4}}},
    "dbrx": {"ffn_config": {"ffn_hidden_size": 8}, "attn_config": {"clip_qkv": 8.0}},
    "deepseek_ocr2_text": {"mlp_layer_types": ["dense"] * LAYERS},
    "deepseek_v4": {"index_head_dim": 128},
    "dia_decoder": {"cross_hidden_size": 8, "cross_head_dim": 8},
    "dory": {"n_input_layers": 1, "n_output_layers": 1, "n_recurrent_loops": 1},
    "dots3_note_text": {"swa_num_attention_heads": 2, "swa_num_key_value_heads": 2}
    | {"swa_q_lora_rank": 8, "swa_kv_lora_rank": 8, "swa_head_dim": 40, "swa_qk_nope_head_dim": 8},
    "bailing_hybrid": {"layer_group_size": 2, "head_dim": 8},
    "moonshine": {
        "encoder_num_hidden_layers": 2,
        "encoder_num_attention_heads": HEADS,
        "decoder_num_key_value_heads": HEADS,
        "partial_rotary_factor": 0.75,
    },
    "moonshine_streaming": {"encoder_config": {"hidden_size": 8}, "num_key_value_heads": HEADS},
    "nemotron3_5_transcribe_word_timestamp": {"blank_token_id": 0},
    "dots1": {"n_shared_experts": 1},
    "ernie4_5_vl_moe_text": {"moe_intermediate_size": [8, 8]},
    "esm": {"position_embedding_type": "rotary"},
    "esmc": {"num_key_value_heads": HEADS},
    "evolla": {
        "protein_encoder_config": NO_ENCODER | {"num_hidden_layers": 1},
        "aligner_num_add_layers": 1,
        "aligner_ffn_mult": 1,
        "resampler_depth": 1,
    },
    "falcon_h1": {"mamba_n_heads": 2, "mamba_d_ssm": 16},
    "gptj": {"n_positions": 2048, "rotary_dim": 16},
    "granitemoehybrid": {
        "mamba_n_heads": 2,
        "position_embedding_type": "rope",
        "layer_types": ["mamba", "attention", "attention", "mamba"],
    },
    "hrm_text": {"H_cycles": 1, "L_cycles": 1},
    "idefics": {"vision_config": NO_ENCODER | {"embed_dim": 8, "num_hidden_layers": 1}},
    "jamba": {"attn_layer_period": 3, "attn_layer_offset": 1},
    "kimi_linear": {"linear_attn_config": {"full_attn_layers": [2, 3], "kda_layers": [1, 4]}},
    "kyutai_speech_to_text": {"audio_pad_token_id": 0},
    "lfm2_moe": {"layer_types": ["conv", "full_attention", "full_attention", "conv"]},
    "longcat_flash": {"num_layers": 2},
    "minimax_m3_vl_text": {"partial_rotary_factor": 0.5},
    "nemotron_h": {"mamba_num_heads": 2},
    "phi4_multimodal": {
        "vision_config": NO_ENCODER | {"num_hidden_layers": 1},
        "audio_config": NO_ENCODER
        | {"num_blocks": 1, "nemo_conv_channels": 8, "ext_pw_out_channel": 8}
        | {"depthwise_separable_out_channel": 8},
    },
    "qwen3_omni_moe_talker_text": {"shared_expert_intermediate_size": 8},
    "qwen4_exp_text": {
        "indexer_n_heads": 1,
        "indexer_kv_heads": 1,
        "indexer_head_dim": 256,
        "indexer_budget": 4,
        "indexer_compress_ratio": 2,
    },
    "roformer": {"max_position_embeddings": 2048},
    "step3p5": {"sliding_window": 64},
    "t5_gemma_module": {"dropout_rate": 0.0},
    "t5gemma2_decoder": {"dropout_rate": 0.0},
    "t5gemma2_text": {"dropout_rate": 0.0},
    "zamba2": {"use_mem_rope": True, "layers_block_type": ["mamba", "hybrid", "mamba", "hybrid"]},
    "zaya": {"num_experts_per_tok": 1},
}

# Where the first class that takes the config is not the stack of its attention layers.
MODEL_CLASSES = {
    "blt_global_transformer": "BltGlobalTransformer",
    "blt_local_decoder": "BltLocalDecoder",
    "blt_local_encoder": "BltLocalEncoder",
    "csm": "CsmBackboneModel",
    "dia_decoder": "DiaDecoder",
    "dia_encoder": "DiaEncoder",
    "dinov3_vit": "DINOv3ViTModel",
    "edgetam_video": "EdgeTamVideoMemoryAttention",
    "eomt_dinov3": "EomtDinov3ForUniversalSegmentation",
    **dict.fromkeys(["mimi", "mimi_decoder", "mimi_encoder"], "MimiTransformerModel"),
    "moonshine": "MoonshineModel",
    "moonshine_streaming": "MoonshineStreamingDecoder",
    **{
        f"pocket_tts_audio_tokenizer{part}": "PocketTTSAudioTokenizerTransformerModel"
        for part in ("", "_decoder", "_encoder")
    },
    "sam2_video": "Sam2VideoMemoryAttention",
    "sam3_tracker_video": "Sam3TrackerVideoMemoryAttention",
    "sapiens2": "Sapiens2Model",
    "diffusion_gemma_text": "DiffusionGemmaEncoderTextModel",
    "paddleocr_vl_text": "PaddleOCRTextModel",
    "paddleocr_vl_vision": "PaddleOCRVisionModel",
    "qwen3_omni_moe_talker_text": "Qwen3OmniMoeTalkerModel",
    "qwen3_omni_moe_text": "Qwen3OmniMoeThinkerTextModel",
    "t5_gemma_module": "T5GemmaEncoder",
    "t5gemma2_decoder": "T5Gemma2Decoder",
    "t5gemma2_text": "T5Gemma2TextEncoder",
}


@cache
def modeling(model_type):
    name = config_class(model_type).__module__.replace(".configuration_", ".modeling_")
    return importlib.import_module(name if find_spec(name) else borrowed(model_type).__module__)


def borrowed(model_type):
    """Some model types are only a config, for another type's model."""
    return getattr(transformers, MODEL_MAPPING_NAMES[model_type])


def config_class(model_type):
    return CONFIG_MAPPING[model_type]


def fields(model_type):
    return {field.name: field.default for field in dataclasses.fields(config_class(model_type))}


def load_config(keys):
    return config_class(keys["model_type"]).from_dict(copy.deepcopy(keys))


def sizes(model_type, width, layers=LAYERS):
    """The keys of a small model whose hidden size gives each head `width` channels."""
    known = fields(model_type)
    keys = {"model_type": model_type}
    for pattern, size in SMALL.items():
        keys |= {name: size for name in known if re.fullmatch(pattern, name)}
    shape = {
        "hidden_size": HEADS * width,
        "num_attention_heads": HEADS,
        "num_key_value_heads": HEADS // 2,
        "num_hidden_layers": layers,
        "max_position_embeddings": MAX_POSITIONS,
    }
    if "kv_lora_rank" in known:
        shape["num_key_value_heads"] = HEADS
    for name, size in shape.items():
        name = name if name in known else config_class(model_type).attribute_map.get(name)
        if name in known:
            keys[name] = size
    if "adapter_input_size" in known:
        keys["adapter_input_size"] = HEADS * width
    if "flow_head_config" in known:
        keys["flow_head_config"] = {"condition_dim": HEADS * width, "hidden_size": 8}
    return keys | copy.deepcopy(ALSO_NEEDED.get(model_type, {}))


def model_class(model_type):
    module = modeling(model_type)
    if model_type in MODEL_CLASSES:
        return getattr(module, MODEL_CLASSES[model_type])
    own = (
        candidate
        for name, candidate in vars(module).items()
        if inspect.isclass(candidate)
        and issubclass(candidate, PreTrainedModel)
        and candidate.config_class is config_class(model_type)
        and not re.search("PreTrained|For[A-Z]|LMHead", name)
    )
    return next(own, None) or borrowed(model_type)


class Embedded(torch.nn.Module):
    """Stands for a front end that is large, or needs another package."""

    def __init__(self, config):
        super().__init__()
        self.embeddings = torch.nn.Parameter(torch.empty(1, 8, config.hidden_size))
        self.other_outputs = 3 if config.model_type == "pe_audio_video_encoder" else 1

    def forward(self, *_, **__):
        return self.embeddings, *[None] * self.other_outputs


def build(config):
    """The model, with random weights."""
    if config.model_type == "dbrx":  # Its attention needs the attribute, but never uses it.
        config.attn_config.rope_theta = None
    module = modeling(config.model_type)
    stubs = {name: Embedded for name in vars(module) if re.fullmatch("Pe.*EncoderEmbedder", name)}
    with initialization.no_init_weights(), mock.patch.dict(vars(module), stubs):
        model = model_class(config.model_type)(config).eval()
    model.config = config
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        if parameter.is_floating_point():
            low = 0.1 if parameter.ndim == 1 else -0.2
            parameter.data.uniform_(low, 0.2, generator=generator)
    for name, parameter in model.named_parameters():
        if name.endswith(("attn.sqk", "attn.scaling")):  # They weigh channels after the rotation.
            parameter.data.fill_(0.1)
    return model
