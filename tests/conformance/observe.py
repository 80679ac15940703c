"""Records the queries and keys that a transformers model's own attention layers compute.

A model runs once with its rotation switched off, and then at real positions. Attention itself is
replaced by zeros, so each layer gets the same input every time, and the queries and keys of the
runs differ by that layer's positional encoding alone.
"""

import contextlib
import inspect
from dataclasses import dataclass
from unittest import mock

import tiny
import torch
from model_types import AUDIO
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedConfig
from transformers.masking_utils import eager_mask

TOKENS = 6
FRAMES = 96
MEL_KEYS = "num_mel_bins", "feature_size", "n_fft"
BINS_FIRST = {
    "dots3_note_audio_encoder",
    "glmasr_encoder",
    "liquid_codec_encoder",
    "voxtral_realtime_encoder",
}
# Within every original length, and then beyond the advertised one.
POSITIONS = [0, 1, 2, 17, 60, 100], [0, 3, 130, 511, 700, 2000]

# Their norms follow the rotation, and would hide the amplitude.
LATE_NORMS = {
    "hunyuan_v1_dense": ["query_layernorm", "key_layernorm"],
    "hunyuan_v1_moe": ["query_layernorm", "key_layernorm"],
    "llama4_text": ["qk_norm"],
    "hunyuan_vl_text": ["query_layernorm", "key_layernorm"],
    "nanochat": ["q_norm", "k_norm"],
    "timesfm2_5": ["q_norm", "k_norm"],
}
SINE_FIRST = {"codegen", "gptj"}


@dataclass
class Attention:
    """One call of an attention layer. `query` and `key` are [batch, heads, tokens, channels]."""

    layer: int | None
    query: torch.Tensor
    key: torch.Tensor
    scale: float | None


@dataclass
class Run:
    ids: torch.Tensor  # [batch, tokens, axes]
    calls: list[Attention]
    frequencies: list[torch.Tensor]


def axis_positions(positions, axes):
    """[axes, 1, tokens], with axis 0 the largest."""
    return torch.stack([positions // (2 * axis + 1) for axis in range(axes)])


def interleave_again(function):
    """transformers returns interleaved pairs as halves, which no dot product can tell."""

    def wrapper(*arguments, **keywords):
        halves = (x.chunk(2, -1) for x in function(*arguments, **keywords))
        return tuple(torch.stack(pair, -1).flatten(-2) for pair in halves)

    return wrapper


def is_cross_attention(module):
    return "Cross" in type(module).__name__ or getattr(module, "is_cross_attention", False)


def sound_for(config, accepted, noise):
    """An input that an audio model makes at least TOKENS tokens of."""
    first, kind = next(iter(accepted)), config.model_type
    if first == "hidden_states" or kind.startswith("nemotron"):
        name = first if first == "hidden_states" else "inputs_embeds"
        return {name: noise(TOKENS, config.hidden_size)}
    if first == "input_features":
        bins = next(getattr(config, key) for key in MEL_KEYS if hasattr(config, key))
        bins = 3 * (bins // 2 + 1) if kind == "liquid_codec_encoder" else bins
        features = noise(bins, FRAMES) if kind in BINS_FIRST else noise(FRAMES, bins)
        lengths = {"chunk_sample_lengths": torch.tensor([FRAMES * 160])}
        return {first: features} | {k: v for k, v in lengths.items() if k in accepted}
    if first == "latents":
        return {first: noise(config.num_codebooks * config.codebook_dim, TOKENS)}
    if first in ("input_values", "pixel_values_videos"):
        words = {"decoder_input_ids": torch.arange(1, TOKENS + 1)[None]}
        return {first: noise(3200)} | (words if kind == "moonshine" else {})
    return None


def inputs_for(model, config, positions):
    generator = torch.Generator().manual_seed(1)

    def noise(*shape):
        return torch.randn(1, *shape, generator=generator)

    width = config.hidden_size
    tokens = torch.arange(1, TOKENS + 1)[None]
    ids, embeds = {"input_ids": tokens}, {"inputs_embeds": noise(TOKENS, width)}
    special = {
        "blt_local_decoder": embeds | {"patch_embeds": noise(2, 8)},
        "blt_local_encoder": embeds | {"num_patches": 1, "patch_ids": tokens * 0},
        "csm_depth_decoder_model": {"inputs_embeds": noise(TOKENS, 8)},
        "deepseek_v4": ids,
        "dia_decoder": {"input_ids": tokens[..., None], "encoder_hidden_states": noise(2, 8)},
        "gemma4_text": ids,
        "higgs_audio_v2": ids,
        "idefics": embeds
        | {"image_encoder_embeddings": noise(1, 2, 8)}
        | {"image_attention_mask": torch.ones(1, TOKENS, 1)},
        "muse_glimmer_assistant": {
            "noise_embeds": noise(TOKENS, width),
            "context_hidden_states": noise(0, width * len(getattr(config, "target_layer_ids", []))),
        },
        "deepseek_ocr2_encoder": embeds | {"num_patches": 2},
        "embedding_gemma2_text": ids,
        "pocket_tts": ids,
        "moshi_depth": ids | {"last_hidden_state": noise(TOKENS, getattr(config, "input_size", 1))},
        "moonshine_streaming": ids | {"encoder_hidden_states": noise(2, 8)},
        "timesfm2_5": {"past_values": noise(TOKENS * getattr(config, "patch_length", 1))},
        "t5gemma2_decoder": ids | {"encoder_hidden_states": noise(2, width)},
        "voxtral_realtime_text": embeds | {"t_cond": noise(1, width)},
    }
    accepted = inspect.signature(model.forward).parameters
    usual = embeds if "inputs_embeds" in accepted else ids
    if config.model_type in AUDIO:
        usual = sound_for(config, accepted, noise) or usual
    inputs = special.get(config.model_type, usual)
    if config.model_type == "recurrent_gemma":  # Its recurrent layers restart at each position 0.
        positions = tokens
    optional = {"position_ids": positions, "use_cache": False}
    if "latents" in inputs or "input_features" in inputs:
        del optional["position_ids"]  # They make more or fewer tokens of their input.
    return inputs | {name: value for name, value in optional.items() if name in accepted}


class Observer:
    def __init__(self, config):
        self.config = config
        self.calls = []
        self.positions = None
        self.last_module = None
        self.axes = 1
        self.rotates = True
        self.model = tiny.build(config)
        AttentionInterface.register("observed", self.attend)
        AttentionMaskInterface.register("observed", eager_mask)
        if config.model_type == "roformer":
            table = self.model.encoder.embed_positions
            table.weight.data = table.create_weight()
        self.crossing = [m for n, m in self.model.named_modules() if n.endswith("encoder_attn")]
        for module in list(self.model.modules()):
            self.prepare(module)

    def prepare(self, module):
        has_config = isinstance(getattr(module, "config", None), PreTrainedConfig)
        if has_config and self.config.model_type != "falcon":
            module.config._attn_implementation_internal = "observed"
        if "RotaryEmbedding" in type(module).__name__:
            module.register_forward_pre_hook(self.place, with_kwargs=True)
            module.register_forward_hook(self.switch)
        for name in LATE_NORMS.get(self.config.model_type, []):
            if hasattr(module, name):
                setattr(module, name, torch.nn.Identity())
        if hasattr(module, "_attn"):  # GPT-J and the others that predate the attention interface
            module._attn = lambda q, k, v, *_, **__: (self.record(None, q, k, v, None), None)
        if hasattr(module, "apply_rotary_position_embeddings"):
            self.prepare_roformer(module)

    def prepare_roformer(self, module):
        rotate = module.apply_rotary_position_embeddings
        table = self.model.encoder.embed_positions.weight

        def observed(_, query, key):
            query, key = rotate(table[self.positions][None], query, key)
            self.record(None, query, key, key, None)
            return query * 0, key

        module.apply_rotary_position_embeddings = observed

    def record(self, layer, query, key, value, scale):
        # Compressed keys, or an encoder's, may follow those of the tokens.
        first = (x[:, :, :TOKENS].clone() for x in (query, key))
        self.calls.append(Attention(layer, *first, scale))
        return query.new_zeros(*query.shape[:-1], value.shape[-1])

    def attend(self, module, query, key, value, *_, scaling=None, **__):
        layer = getattr(module, "layer_idx", None)
        repeated = bool(self.calls) and module is self.last_module  # as in differential attention
        output = self.record(layer, query, key, value, scaling)
        if repeated or is_cross_attention(module) or module in self.crossing:
            self.calls.pop()
        self.last_module = module
        return output.transpose(1, 2).contiguous(), None

    def place(self, module, arguments, keywords):
        """Gives the rotary module our positions, on as many axes as the model gave it."""
        given = keywords["position_ids"] if "position_ids" in keywords else arguments[1]
        if given.shape[-1] != TOKENS and self.config.model_type not in AUDIO:
            return None
        self.axes = len(given) if given.ndim == 3 else 1
        positions = axis_positions(self.positions, self.axes) if given.ndim == 3 else self.positions
        if self.config.model_type == "hunyuan_vl_text":  # It rotates only where its axes agree.
            self.axes, positions = 1, self.positions
        positions = torch.nn.functional.pad(positions, (0, given.shape[-1] - TOKENS))
        if "position_ids" in keywords:
            return arguments, keywords | {"position_ids": positions}
        return (arguments[0], positions, *arguments[2:]), keywords

    def switch(self, module, arguments, output):
        if self.rotates:
            return output
        if torch.is_tensor(output):
            return torch.ones_like(output)
        cosine, sine = torch.ones_like(output[0]), torch.zeros_like(output[1])
        return (sine, cosine) if self.config.model_type in SINE_FIRST else (cosine, sine)

    def patches(self):
        module = tiny.modeling(self.config.model_type)
        if function := getattr(module, "apply_rotary_pos_emb_interleave", None):
            yield mock.patch.object(module, function.__name__, interleave_again(function))
        if self.config.model_type == "falcon":
            yield mock.patch(
                "torch.nn.functional.scaled_dot_product_attention",
                lambda q, k, v, *_, **__: self.record(None, q, k, v, None),
            )
        for layer in self.model.modules():
            if not self.rotates and hasattr(layer, "attn_temperature_tuning"):
                yield mock.patch.object(layer, "attn_temperature_tuning", False)

    def run(self, positions, rotates=True):
        self.calls, self.positions, self.rotates = [], torch.tensor([positions]), rotates
        with contextlib.ExitStack() as stack, torch.no_grad():
            for patch in self.patches():
                stack.enter_context(patch)
            self.model(**inputs_for(self.model, self.config, self.positions))
        frequencies = [b.clone() for name, b in self.model.named_buffers() if "inv_freq" in name]
        ids = axis_positions(self.positions, self.axes).permute(1, 2, 0).contiguous()
        return Run(ids, self.calls, frequencies)


def observe(config):
    """Returns the run without positions, and those with them."""
    observer = Observer(config)
    return observer.run([0] * TOKENS, rotates=False), [observer.run(p) for p in POSITIONS]
