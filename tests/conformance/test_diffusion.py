"""Each class of diffusers, against the queries and keys of its own forward pass.

Every patch gets the same input, so their queries differ by the rotation alone. Turned back by the
library, they must all be equal again.
"""

import inspect
import json

import diffusers
import posenc
import pytest
import torch
from compare import resolved
from diffusers.models import embeddings
from model_types import DIFFUSION, LISTING
from posenc import Segment
from torch.overrides import TorchFunctionMode

HEADS, DIM, WIDTH, WORDS = 2, 32, 8, 3
STEPS, ROWS, COLUMNS = 3, 4, 8
# Arguments of the constructors. Each class takes those that it has.
SIZES = {
    "num_attention_heads n_heads n_kv_heads": HEADS,
    "num_key_value_heads num_kv_heads num_key_value_attention_heads": 1,
    "attention_head_dim head_dim": DIM,
    "hidden_size dim caption_projection_dim cross_attention_dim": HEADS * DIM,
    "num_layers n_layers num_hidden_layers": 2,
    "num_single_layers approximator_layers num_text_layers patch_size_t": 1,
    "text_num_attention_heads text_num_key_value_heads num_experts": 1,
    "num_refiner_layers n_refiner_layers": 0,
    "in_channels out_channels joint_attention_dim text_dim text_embed_dim cap_feat_dim ffn_dim "
    "pooled_projection_dim intermediate_size time_embed_dim freq_dim condition_dim multiple_of "
    "text_embed_2_dim image_embed_dim caption_channels text_hidden_dim text_intermediate_size "
    "context_in_dim cross_attention_input_dim global_states_input_dim approximator_hidden_dim "
    "prior_vq_quantizer_codebook_size text_encoder_dim cond_in_channels "
    "moe_intermediate_dim": WIDTH,
    "axes_dims_rope axes_dims axes_dim_rope rope_axes_dim rope_dim": [8, 10, 14],
    "rope_theta": 77.0,
    "patch_size": 1,
    "use_rotary_positional_embeddings": True,
    "injection_layer_ids": [],
}
CUBES = {"patch_size": [1, 1, 1]}
OWN_SIZES = {
    "AceStep": {"in_channels": 2 * WIDTH, "audio_acoustic_hidden_dim": WIDTH},
    "AnyFlow": CUBES,
    "ChronoEdit": CUBES,
    "CogView4": {"rope_axes_dim": [ROWS, COLUMNS]},
    "ConsisID": {"is_train_face": False},
    "Flux3": {"axes_dims_rope": [8, 10, 6, 8]},
    "Helios": CUBES,
    "HunyuanImage": {"patch_size": [1, 1], "rope_axes_dim": [12, 20], "text_embed_2_dim": None},
    "LuminaNext": {"cross_attention_dim": WIDTH},
    "SkyReels": CUBES,
    "StableAudio": {"cross_attention_dim": HEADS * DIM},
    "ZImage": {"all_patch_size": [1]},
}
VIDEOS = "AnyFlow", "ChronoEdit", "Helios", "HunyuanVideo", "Motif", "SkyReels"
FRAMES_FIRST = "CogVideoX", "ConsisID"
IMAGES = "CogView4", "GlmImage", "HunyuanImage", "Lumina"
# LTX takes coordinates up to these, and makes them ids from -1 to 1.
LTX_SPANS, LTX_SIDE = torch.tensor([[20], [2048], [2048]]), 4096
# test_vision.py runs these with the ids of their pipelines.
WITH_PIPELINES = "FluxT", "Flux2", "QwenImageT", "WanT", "WanVACE"
SINUSOIDAL = "PixArt", "SD3"
ROTATING = [
    name
    for name in DIFFUSION
    if name not in LISTING["ONLY_READ"] and not name.startswith(WITH_PIPELINES + SINUSOIDAL)
]


def arguments_for(function, known):
    parameters = inspect.signature(function).parameters
    return {name: known[name] for name in parameters if name in known}


def build(name):
    sizes = {key: size for keys, size in SIZES.items() for key in keys.split()}
    sizes |= next((own for start, own in OWN_SIZES.items() if name.startswith(start)), {})
    torch.manual_seed(0)
    model_class = getattr(diffusers, name)
    return model_class(**arguments_for(model_class.__init__, sizes)).eval()


def ids_for(name, axes):
    """[tokens, axes]. A model without a time axis, or that is given an image, has one step."""
    if axes == 1:
        return torch.arange(ROWS * COLUMNS)[:, None]
    steps = 1 if name.startswith((*IMAGES, "Nucleus", "QwenImage")) else STEPS
    ids = torch.cartesian_prod(*map(torch.arange, (steps, ROWS, COLUMNS)))
    return torch.cat([ids, ids.sum(1, keepdim=True)], 1) if axes == 4 else ids[:, -axes:]


def tables_for(name):
    """What the model's pipeline computes for it."""
    if name.startswith("LuminaNext"):
        return embeddings.get_2d_rotary_pos_embed_lumina(DIM, ROWS, COLUMNS)
    if name.startswith(FRAMES_FIRST):
        grid = ROWS, COLUMNS
        return embeddings.get_3d_rotary_pos_embed(
            DIM, None, grid, STEPS, grid_type="slice", max_size=grid
        )
    return None


def inputs_for(name, ids):
    patch, words = torch.randn(WIDTH), torch.randn(1, WORDS, WIDTH)
    video = patch[None, :, None, None, None].expand(1, WIDTH, STEPS, ROWS, COLUMNS).contiguous()
    tokens, mask = patch.repeat(1, len(ids), 1), torch.ones(1, WORDS, dtype=torch.bool)
    text_ids, size = torch.zeros(WORDS, ids.shape[1]), torch.ones(1, 2)
    latents = {VIDEOS: video, FRAMES_FIRST: video.transpose(1, 2), IMAGES: video[:, :, 0]}
    inputs = {
        "hidden_states": next((x for of, x in latents.items() if name.startswith(of)), tokens),
        "encoder_hidden_states": words,
        **dict.fromkeys(["timestep", "r_timestep", "timestep_r", "t"], torch.ones(1)),
        **dict.fromkeys(["encoder_attention_mask", "encoder_mask"], mask),
        **dict.fromkeys(["original_size", "target_size", "crop_coords"], size),
        "pooled_projections": words[:, 0],
        "img_ids": ids.float(),
        "txt_ids": text_ids,
        "position_ids": torch.cat([text_ids, ids]),
        "img_shapes": [[(1, ROWS, COLUMNS)]],
        "image_rotary_emb": tables_for(name),
        "prior_token_id": torch.zeros(1, len(ids), dtype=torch.long),
        "prior_token_drop": torch.zeros(1, dtype=torch.bool),
    }
    own = {
        "AnyFlow": {
            "hidden_states": video.transpose(1, 2),
            "timestep": torch.ones(1, STEPS),
            "r_timestep": torch.ones(1, STEPS),
        },
        "AceStep": {
            "context_latents": tokens,
            "encoder_hidden_states": torch.randn(1, WORDS, HEADS * DIM),
        },
        "BriaFiboT": {"text_encoder_layers": [words] * 3},
        "HunyuanImage": {"timestep_r": None},
        "HunyuanVideo15": {
            "timestep_r": None,
            "encoder_hidden_states_2": words,
            "encoder_attention_mask_2": mask,
            "image_embeds": words,
        },
        "HunyuanVideoT": {"guidance": torch.ones(1)},
        "Krea2": {"encoder_hidden_states": words[:, :, None]},
        "LTX": {
            "video_coords": (ids[:, -3:] / LTX_SIDE + 1).T[None] / 2 * LTX_SPANS[: ids.shape[1]]
        },
        "LuminaNext": {"cross_attention_kwargs": {}},
        "QwenImage21": {"img_mask": torch.arange(WORDS + len(ids) // 4)[None] >= WORDS},
        "StableAudio": {
            "hidden_states": tokens.mT,
            "global_hidden_states": words[:, :1],
            "rotary_embedding": embeddings.get_1d_rotary_pos_embed(
                DIM // 2, len(ids) + 1, use_real=True, repeat_interleave_real=False
            ),
        },
        "ZImage": {"x": list(video), "cap_feats": list(words), "patch_size": 1},
    }
    return inputs | next((keys for start, keys in own.items() if name.startswith(start)), {})


class Attentions(TorchFunctionMode):
    """Keeps the arguments of each attention among so many tokens, and returns zeros for it."""

    def __init__(self, tokens):
        super().__init__()
        self.tokens, self.calls = tokens, []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        if function is not torch.nn.functional.scaled_dot_product_attention:
            return result
        given = dict(zip(("query", "key"), arguments, strict=False)) | (keywords or {})
        if min(given["query"].shape[2], given["key"].shape[2]) >= self.tokens:
            self.calls.append(given)
        return torch.zeros_like(result)


def spread(heads):
    return (heads - heads[:, :, :1]).abs().max() / heads.abs().max()


def check_patches(heads, rope, ids):
    """The patches come before the text, or after it."""
    runs = heads[:, :, : len(ids)], heads[:, :, -len(ids) :]
    turned = [
        rope.apply(x.contiguous(), dims="bhsd", ids=ids[None], operation="inverse") for x in runs
    ]
    assert any(spread(back) < 1e-4 < spread(x) / 100 for x, back in zip(runs, turned, strict=True))


@pytest.mark.sampled
@pytest.mark.parametrize("name", ROTATING)
def test_rotation(name):
    model = build(name)
    config = posenc.Config.parse(model.to_json_string())
    info, rope = config.describe_layer(0), posenc.Rope(**config.rope_options(0))
    ids = ids_for(name, rope.describe().axis_count)
    with torch.no_grad(), Attentions(len(ids)) as seen:
        model(**arguments_for(model.forward, inputs_for(name, ids)))
    assert not config.warnings()
    assert len(seen.calls) == config.describe().layers
    for call in seen.calls:
        assert (call.get("scale") or DIM**-0.5) == pytest.approx(info.softmax_scale)
        heads = call["query"], call["key"]
        if name.startswith("LTX"):
            heads = [x.transpose(1, 2).flatten(2)[:, None] for x in heads]
        assert (heads[0].shape[1], heads[0].shape[3]) == (info.heads, info.dim)
        for x in heads:
            check_patches(x, rope, ids / LTX_SIDE if name.startswith("LTX") else ids)


@pytest.mark.parametrize(
    "sizes", [{"sample_size": 12}, {"sample_size": 192, "pos_embed_max_size": 13}]
)
@pytest.mark.parametrize("name", [name for name in DIFFUSION if name.startswith(SINUSOIDAL)])
def test_sinusoids(name, sizes):
    model_class = getattr(diffusers, name)
    small = {
        "num_layers": 1,
        "num_attention_heads": HEADS,
        "attention_head_dim": 4,
        "patch_size": 2,
    }
    model = model_class(**arguments_for(model_class.__init__, small | sizes))
    model.pos_embed.proj.register_forward_hook(lambda _, __, output: output * 0)
    config = posenc.Config.parse(model.to_json_string())
    theirs = model.pos_embed(
        torch.zeros(1, model.config.in_channels, 2 * ROWS, 2 * COLUMNS)
    ).detach()
    ids = torch.from_numpy(config.positions([Segment.image(ROWS, COLUMNS)]).ids)
    ours = posenc.Sinusoidal(**config.sinusoidal_options()).apply(
        torch.zeros(theirs.shape), dims="bsd", ids=ids
    )
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", DIFFUSION)
def test_absent_keys(name):
    parameters = inspect.signature(getattr(diffusers, name).__init__).parameters.values()
    needed = {"_class_name": name}
    if name.startswith(FRAMES_FIRST):
        needed["use_rotary_positional_embeddings"] = True
    saved = {p.name: p.default for p in parameters if p.default is not p.empty}
    bare, full = (posenc.Config.parse(json.dumps(keys)) for keys in (needed, saved | needed))
    assert resolved(bare) == resolved(full)
    if name.startswith(WITH_PIPELINES):
        image = [Segment.image(32, 32)]
        assert bare.positions(image).ids.tolist() == full.positions(image).ids.tolist()
    assert not full.warnings()
