"""Relative encodings: each layer's scores, from its config's map, against the model's own.

A small model runs whole. relative_callers.py forms the queries, keys and terms from each attention
module's weights, and the map, the heads and the scale come from the config.
"""

import json
import warnings

import posenc
import pytest
import torch
import transformers
from model_types import LISTING
from relative_callers import (
    BOXES,
    Layer,
    conformer,
    deberta,
    layoutlm,
    sam,
    shaw,
    swin_v2,
    t5,
    wavlm,
    window,
    xlnet,
)
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

MASKED = -50  # Swin's shifted windows add -100.
SMALL = {"hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 2, "vocab_size": 40}
SMALL |= {"intermediate_size": 8}
TOKENS = {"input_ids": torch.arange(2, 39)[None]}
WAVES = {"conv_dim": [4], "conv_kernel": [4], "conv_stride": [4], "num_conv_pos_embeddings": 4}
WAVES |= {"num_conv_pos_embedding_groups": 2} | SMALL
SOUND = {"input_values": torch.linspace(0, 99, 160).sin()[None]}


def features(frames, width):
    return {"input_features": torch.linspace(0, 999, frames * width).sin().view(1, frames, width)}


def pixels(height, width):
    return {
        "pixel_values": torch.linspace(0, 9999, 3 * height * width).sin().view(1, 3, height, -1)
    }


DEBERTA = SMALL | {"relative_attention": True, "pos_att_type": "p2c|c2p"}
BUCKETS = {"position_buckets": 8, "max_position_embeddings": 40, "max_relative_positions": 20}
XLNET = {"d_model": 32, "n_head": 4, "n_layer": 2, "d_inner": 8, "vocab_size": 40}
LAYOUT = SMALL | {"hidden_size": 24, "coordinate_size": 4, "shape_size": 4, "visual_embed": False}
LAYOUT |= {"rel_pos_bins": 8, "max_rel_pos": 21, "rel_2d_pos_bins": 12, "max_rel_2d_pos": 50}
T5 = {"d_model": 16, "d_kv": 6, "num_heads": 2, "num_layers": 2, "num_decoder_layers": 2, "d_ff": 8}
T5 |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 21, "vocab_size": 40}
T5_TOKENS = TOKENS | {"decoder_input_ids": TOKENS["input_ids"]}
PARAKEET = SMALL | {
    "num_mel_bins": 16,
    "subsampling_conv_channels": 2,
    "max_position_embeddings": 60,
}
SHAW = {"left_max_position_embeddings": 9, "right_max_position_embeddings": 3}
SEAMLESS = {"hidden_size": 32, "speech_encoder_layers": 2, "speech_encoder_attention_heads": 4}
SEAMLESS |= {
    "speech_encoder_intermediate_size": 8,
    "add_adapter": False,
    "max_source_positions": 50,
}
GRANITE = {"hidden_dim": 32, "num_heads": 4, "dim_head": 6, "num_layers": 2, "context_size": 10}
GRANITE |= {"max_pos_emb": 12}
FRAMES = {"hidden_states": features(30, 160)["input_features"]}
SWIN = {"image_size": 32, "patch_size": 2, "embed_dim": 8, "depths": [1, 2, 1], "window_size": 4}
SWIN |= {"num_heads": [2, 2, 4]}
BEIT = SMALL | {"image_size": 12, "patch_size": 4}
SAM = SMALL | {"image_size": 24, "patch_size": 4, "window_size": 4, "global_attn_indexes": [1]}
SAM |= {"mlp_dim": 8}
VITDET = BEIT | {"use_relative_position_embeddings": True, "image_size": [12, 20]}
SEGGPT = BEIT | {"image_size": [24, 12], "merge_index": 0, "intermediate_hidden_state_indices": [1]}
PROMPTS = dict.fromkeys(
    ["pixel_values", "prompt_pixel_values", "prompt_masks"], *pixels(12, 12).values()
)

# The model type, its keys, the model's class, its inputs, and how a caller forms the scores.
CASES = [
    ("deberta", DEBERTA | {"max_relative_positions": 9}, "DebertaModel", TOKENS, deberta),
    ("deberta", DEBERTA | {"pos_att_type": ["c2p"]}, "DebertaModel", TOKENS, deberta),
    (
        "deberta-v2",
        DEBERTA | BUCKETS | {"attention_head_size": 8},
        "DebertaV2Model",
        TOKENS,
        deberta,
    ),
    (
        "deberta-v2",
        DEBERTA
        | BUCKETS
        | {"max_relative_positions": -1, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]},
        "DebertaV2Model",
        TOKENS,
        deberta,
    ),
    ("deberta-v2", DEBERTA | {"max_relative_positions": 9}, "DebertaV2Model", TOKENS, deberta),
    ("sew-d", WAVES | BUCKETS, "SEWDModel", SOUND, deberta),
    ("xlnet", XLNET, "XLNetModel", TOKENS, xlnet),
    ("xlnet", XLNET | {"clamp_len": 7}, "XLNetModel", TOKENS, xlnet),
    ("layoutlmv3", LAYOUT, "LayoutLMv3Model", TOKENS | {"bbox": BOXES}, layoutlm),
    (
        "layoutlmv3",
        LAYOUT | {"has_spatial_attention_bias": False},
        "LayoutLMv3Model",
        TOKENS | {"bbox": BOXES},
        layoutlm,
    ),
    ("t5", T5, "T5Model", T5_TOKENS, t5),
    ("pop2piano", T5, "Pop2PianoForConditionalGeneration", T5_TOKENS, t5),
    (
        "switch_transformers",
        T5 | {"num_sparse_encoder_layers": 0, "num_sparse_decoder_layers": 0},
        "SwitchTransformersModel",
        T5_TOKENS,
        t5,
    ),
    ("parakeet_encoder", PARAKEET, "ParakeetEncoder", features(200, 16), conformer),
    (
        "nemotron_asr_streaming_encoder",
        PARAKEET,
        "NemotronAsrStreamingEncoder",
        features(200, 16),
        conformer,
    ),
    (
        "wav2vec2-conformer",
        WAVES | {"max_source_positions": 50},
        "Wav2Vec2ConformerModel",
        SOUND,
        conformer,
    ),
    ("wav2vec2-bert", SMALL | SHAW, "Wav2Vec2BertModel", features(30, 160), shaw),
    (
        "wav2vec2-bert",
        SMALL | {"position_embeddings_type": "relative"},
        "Wav2Vec2BertModel",
        features(30, 160),
        conformer,
    ),
    ("seamless_m4t", SEAMLESS, "SeamlessM4TSpeechEncoder", features(30, 160), conformer),
    ("seamless_m4t_v2", SEAMLESS | SHAW, "SeamlessM4Tv2SpeechEncoder", features(30, 160), shaw),
    ("granite_speech_encoder", GRANITE, "GraniteSpeechCTCEncoder", FRAMES, shaw),
    ("granite_speech_plus_encoder", GRANITE, "GraniteSpeechPlusCTCEncoder", FRAMES, shaw),
    (
        "granite_speech5_encoder",
        SMALL | {"context_size": 10, "max_position_embeddings": 12, "subsample_layers": []},
        "GraniteSpeech5Encoder",
        features(30, 320),
        shaw,
    ),
    (
        "vits",
        SMALL | {"ffn_dim": 8},
        "VitsTextEncoder",
        TOKENS | {"padding_mask": torch.ones(1, 37, 1)},
        shaw,
    ),
    ("wavlm", WAVES | {"num_buckets": 12, "max_bucket_distance": 25}, "WavLMModel", SOUND, wavlm),
    ("swin", SWIN | {"use_absolute_embeddings": True}, "SwinModel", pixels(32, 32), window),
    ("donut-swin", SWIN, "DonutSwinModel", pixels(32, 32), window),
    ("maskformer-swin", SWIN, "MaskFormerSwinModel", pixels(32, 32), window),
    ("swinv2", SWIN | {"window_size": 8}, "Swinv2Model", pixels(32, 32), swin_v2),
    ("swin2sr", SWIN | {"image_size": 8, "patch_size": 1}, "Swin2SRModel", pixels(8, 8), swin_v2),
    (
        "beit",
        BEIT | {"use_relative_position_bias": True, "use_absolute_position_embeddings": True},
        "BeitModel",
        pixels(12, 12),
        window,
    ),
    (
        "beit",
        BEIT | {"use_shared_relative_position_bias": True},
        "BeitModel",
        pixels(12, 12),
        window,
    ),
    (
        "data2vec-vision",
        BEIT | {"use_relative_position_bias": True},
        "Data2VecVisionModel",
        pixels(12, 12),
        window,
    ),
    ("sam_vision_model", SAM, "SamVisionEncoder", pixels(24, 24), sam),
    ("sam_hq_vision_model", SAM, "SamHQVisionEncoder", pixels(24, 24), sam),
    ("got_ocr2_vision", SAM, "GotOcr2VisionEncoder", pixels(24, 24), sam),
    ("deepseek_ocr2_sam_vision_model", SAM, "DeepseekOcr2SamVisionEncoder", pixels(24, 24), sam),
    ("unlimited_ocr_sam_vision_model", SAM, "UnlimitedOcrSamVisionEncoder", pixels(24, 24), sam),
    (
        "vitdet",
        VITDET | {"window_size": 2, "window_block_indices": [0]},
        "VitDetModel",
        pixels(12, 20),
        sam,
    ),
    ("seggpt", SEGGPT, "SegGptModel", PROMPTS, sam),
]


class Softmaxes(TorchDispatchMode):
    """Notes each self-attention module that runs, with its input and that of its softmax."""

    def __init__(self, model):
        super().__init__()
        self.seen, self.running = [], None
        for name, module in model.named_modules():
            kind = type(module).__name__
            if kind.endswith("Attention") and "Cross" not in kind and "EncDec" not in name:
                module.register_forward_pre_hook(self.enter, with_kwargs=True)
                module.register_forward_hook(lambda *_: setattr(self, "running", None))

    def enter(self, module, arguments, keywords):
        self.running = module, arguments[0] if arguments else keywords["hidden_states"]

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        if "softmax" in function.__name__ and self.running:
            self.seen.append((*self.running, arguments[0].clone()))
        return function(*arguments, **keywords or {})


def assert_same_attention(scores, expected):
    """Compares what the model does not mask, and allows it to add a constant to each row."""
    masked = expected < MASKED
    assert masked.float().mean() < 0.9
    ours, theirs = (x.masked_fill(masked, -1e4).log_softmax(-1) for x in (scores, expected))
    torch.testing.assert_close(ours[~masked], theirs[~masked], rtol=1e-4, atol=1e-4)


def parsed(keys):
    with warnings.catch_warnings(action="error", category=posenc.ConfigWarning):
        return posenc.Config.parse(json.dumps(keys))


def built(model_type, keys, class_name):
    reference = transformers.CONFIG_MAPPING[model_type](**keys)
    module = type(reference).__module__.replace("configuration_", "modeling_")
    model = getattr(__import__(module, fromlist=[class_name]), class_name)(reference).eval()
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.normal_(0, 0.3)
    return model


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
@torch.no_grad()
def test_scores(case):
    model_type, keys, class_name, inputs, scores_of = case
    model = built(model_type, keys, class_name)
    with sdpa_kernel(SDPBackend.MATH), Softmaxes(model) as softmaxes:
        model(**inputs)
    # A file may leave the defaults out, or have every key that transformers saves.
    for saved in {"model_type": model_type} | keys, model.config.to_dict():
        config = parsed(saved)
        config = config.tower("speech") if "seamless" in model_type else config
        assert config.describe().layers == len(softmaxes.seen)
        for index, (module, x, expected) in enumerate(softmaxes.seen):
            layer = Layer(config, index, model)
            assert layer.info.encodings == {"t5" if scores_of is t5 else "relative"}
            assert_same_attention(scores_of(layer, module, x).view_as(expected), expected)
        check_added_table(config, model)


def check_added_table(config, model):
    names = "position_embeddings.weight", ".position_embeddings", "pos_embed"
    tables = [p for name, p in model.named_parameters() if name.endswith(names)]
    try:
        options = config.learned_options()
    except posenc.UnsupportedError as error:
        assert bool(tables) == ("cannot be described" in str(error))
    else:
        assert [p.flatten(0, -2).shape for p in tables] == [
            (options["max_positions"], options["dim"])
        ]


WRAPPERS = ["granite_speech5_ctc", "nemotron_asr_streaming", "parakeet_ctc", "parakeet_rnnt"]
WRAPPERS += ["parakeet_tdt", "sam", "sam_hq"]


@pytest.mark.parametrize("model_type", [*WRAPPERS, "granite_speech", "got_ocr2"])
def test_a_model_gives_the_map_of_the_part_that_it_holds(model_type):
    saved = transformers.CONFIG_MAPPING[model_type]().to_dict()
    name = "vision" if "vision_config" in saved else "encoder"
    config, part = parsed(saved), parsed(saved[f"{name}_config"])
    config = config if model_type in WRAPPERS else config.tower(name)
    for layer in range(part.describe().layers):
        assert config.relative_options(layer) == part.relative_options(layer)


@torch.no_grad()
def test_layoutlmv2():
    """The whole model needs detectron2, so its encoder runs alone."""
    model = torch.nn.Module()
    model.encoder = built("layoutlmv2", LAYOUT, "LayoutLMv2Encoder")
    model.config, x = model.encoder.config, torch.randn(1, 37, 24)
    with Softmaxes(model) as softmaxes:
        model.encoder(x, torch.zeros(1, 1, 1, 37), bbox=BOXES, position_ids=torch.arange(37)[None])
    module, x, expected = softmaxes.seen[0]
    layer = Layer(parsed(model.config.to_dict()), 0, model)
    layer.project = lambda m, x: map(layer.heads, m.compute_qkv(x)[:2])
    assert_same_attention(layoutlm(layer, module, x), expected)


@pytest.mark.parametrize("model_type", ["seamless_m4t", "seamless_m4t_v2"])
@torch.no_grad()
def test_seamless_adds_sinusoids_to_its_text(model_type):
    keys = {"hidden_size": 32, "decoder_layers": 1, "decoder_ffn_dim": 8, "vocab_size": 40}
    name = "SeamlessM4Tv2Decoder" if "v2" in model_type else "SeamlessM4TDecoder"
    model = built(model_type, keys, name)
    sinusoidal = posenc.Sinusoidal(**parsed(model.config.to_dict()).sinusoidal_options())
    tokens = TOKENS["input_ids"]
    expected = model.embed_tokens(tokens) + model.embed_positions(tokens)
    torch.testing.assert_close(sinusoidal.apply(model.embed_tokens.weight[tokens]), expected)


def test_every_family_has_a_case():
    checked = {case[0] for case in CASES} | {*WRAPPERS, "layoutlmv2"}
    checked |= {"seamless_m4t_speech_encoder", "seamless_m4t_v2_speech_encoder"}
    assert set(LISTING["names_in"]("relative_families")) <= checked
