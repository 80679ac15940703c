"""Each vision tower and diffusion model, with our ids, against its own attention layers."""

import json
import re
from functools import cache

import diffusers
import posenc
import pytest
import tiny
import torch
import towers
from compare import resolved
from model_types import LISTING, TOWERS, WRAPPERS, nesting_key
from posenc import Segment
from test_defaults import NEEDED, nest, text_type, untyped
from transformers import CONFIG_MAPPING

# A head's width, the side of a cell and of a window, and how the base is given.
SHAPES = {
    "narrow": (12, 3, 2, {}),
    "old_spelling": (20, 2, 3, {"rope_theta": 37.0}),
    "new_spelling": (28, 1, 4, {"rope_parameters": {"rope_type": "default", "rope_theta": 555.0}}),
}
MEMORIES = "edgetam_video", "sam2_video", "sam3_tracker_video"
RUNS = {
    "dinov3_vit": towers.run_one_by_one,
    "efficientloftr": towers.run_loftr,
    "eomt_dinov3": towers.run_one_by_one,
    "mlcd": towers.run_one_by_one,
    "mlcd_vision_model": towers.run_one_by_one,
    "sam3_vit_model": towers.run_one_by_one,
    "sapiens2": towers.run_one_by_one,
    "step3p5_vision": towers.run_one_by_one,
    "vjepa2": towers.run_vjepa2,
    **dict.fromkeys(MEMORIES, towers.run_memory_attention),
    "gemma4_vision": towers.run_gemma4,
    "llama4_vision_model": towers.run_one_by_one,
    "pixtral": towers.run_pixtral,
}
TILE, PATCH = 6, 2
# These take grids of the config's size alone.
TILED = *MEMORIES, "eomt_dinov3", "llama4_vision_model", "sam3_vit_model"
# The class and register tokens before the patches of each grid, and after them.
OTHER_TOKENS = {
    **dict.fromkeys(["dinov3_vit", "sapiens2"], (3, 0)),
    "eomt_dinov3": (4, 0),
    **dict.fromkeys(
        ["inkling2_vision", "llava_onevision1_5_vision", "mlcd", "mlcd_vision_model"], (1, 0)
    ),
    "llama4_vision_model": (0, 1),
}
LEARNED_CLASS_ANGLES = "llava_onevision1_5_vision", "mlcd", "mlcd_vision_model"


def sampled_but_first(names):
    first, *others = names
    return [first, *(pytest.param(name, marks=pytest.mark.sampled) for name in others)]


def tower_keys(model_type, width, merge, window, base):
    known = tiny.fields(model_type)
    hidden = 3 * width
    sizes = {
        "hidden_size": 8 if "embed_dim" in known else hidden,
        "embed_dim": hidden,
        "head_dim": width + 4,
        "num_heads": 3,
        "num_attention_heads": 3,
        "num_key_value_heads": 1,
        "depth": 2,
        "num_hidden_layers": 2,
        "patch_size": PATCH,
        "image_size": TILE * PATCH,
        "spatial_merge_size": merge,
        "window_size": window * merge * PATCH + 1,
        "num_position_embeddings": 25,
        "num_register_tokens": 2,
        "pooling_kernel_size": 1,
        "position_embedding_size": 32,
        "fullatt_block_indexes": [1],
        "deepstack_visual_indexes": [],
        "intermediate_size": 4 * hidden,
        "out_hidden_size": 8,
        "projector_input_dim": 8,
        "projector_output_dim": 8,
        "text_hidden_size": 8,
        "adapter_merge_size": merge,
        "adapter_in_dim": hidden,
        "moe_intermediate_size": 8,
        "mlp_layer_types": ["dense"] * 2,
        "merge_size": 1,
        "merge_kernel_size": [1, 1],
        "crop_size": TILE * PATCH,
        "posemb_grid_size": 5,
        "pos_embed_rescale": None,
        "pos_emb_height": 3,
        "pos_emb_width": 3,
        "num_key_value_attention_heads": 1,
        "num_first_full_attention_layers": 1,
        "num_last_full_attention_layers": 0,
        "tubelet_size": 1,
        "pred_num_hidden_layers": 1,
        "memory_attention_hidden_size": hidden,
        "memory_attention_num_attention_heads": 3,
        "memory_attention_num_layers": 2,
        "memory_attention_rope_feat_sizes": [TILE, TILE],
        "memory_attention_rope_k_sizes": [TILE, TILE],
    }
    sizes |= {
        "efficientloftr": {
            "hidden_size": 32,
            "num_attention_heads": 8,
            "num_attention_layers": 2,
            "out_features": [8, 8, 8, 32],
        }
        | {
            f"{of}_aggregation_{size}": 1
            for of in ("q", "kv")
            for size in ("kernel_size", "stride")
        },
        "eomt_dinov3": {"num_blocks": 2, "num_queries": 1},
        "lfm3_vl_vision": {"layer_types": ["full_attention"] * 2},
        "sam3_vit_model": {
            "window_size": TILE if merge == 3 else window,
            "global_attn_indexes": [1] if merge == 3 else [0, 1],
        },
    }.get(model_type, {})
    if model_type == "sam3_tracker_video":  # This key is no field, and sets the size of its grid.
        base = base | {"image_size": TILE * 14}
    if model_type == "vjepa2":  # Its base is fixed.
        base = {}
    if "rope_parameters" not in known and "rope_parameters" in base:
        base = {"rope_theta": base["rope_parameters"]["rope_theta"]}
    return {"model_type": model_type} | {k: v for k, v in sizes.items() if k in known} | base


def tower_segments(model_type, merge):
    if model_type in TILED:
        return [Segment.image(TILE, TILE)] * 2
    if model_type == "vjepa2":
        return [Segment.video(3, TILE, TILE)]
    images = [Segment.image(h * merge, w * merge) for h, w in [(5, 7), (1, 1), (4, 3)]]
    has_no_video = model_type in RUNS or model_type in ("inkling2_vision", "video_llama_3_vision")
    return images if has_no_video else [*images, Segment.video(3, 2 * merge, 5 * merge)]


def patch_mask(model_type, segments):
    """Which of the tokens that attention sees are patches, and not class or register tokens."""
    before, after = OTHER_TOKENS.get(model_type, (0, 0))
    sizes = [n for s in segments for n in [s.height * s.width or 1] * s.length]
    return torch.tensor([x for n in sizes for x in [0] * before + [1] * n + [0] * after]).bool()


def check(texts, model, run, segments, model_type):
    plain, rotated = (towers.record(model, lambda m: run(m, segments), r) for r in (False, True))
    mask = patch_mask(model_type, segments)
    for config in map(posenc.Config.parse, texts):
        assert not config.warnings()
        assert config.describe().layers + ("VACE" in model_type) == len(plain)
        ids = torch.from_numpy(config.positions(segments).ids)
        for layer in range(config.describe().layers):
            info, rope = config.describe_layer(layer), posenc.Rope(**config.rope_options(layer))
            query, key = plain[layer]
            assert (info.heads, info.key_heads, info.dim) == (
                query.shape[1],
                key.shape[1],
                key.shape[3],
            )
            for before, theirs in zip(plain[layer], rotated[layer], strict=True):
                ours = theirs.clone() if model_type in LEARNED_CLASS_ANGLES else before.clone()
                ours[:, :, mask] = rope.apply(before[:, :, mask], dims="bhsd", ids=ids)
                # The models round their angles to float32.
                tolerance = theirs.abs().max() * (2e-6 + 4e-7 * ids.abs().max())
                assert (ours - theirs).abs().max() <= tolerance < (before - theirs).abs().max() / 99


@pytest.mark.parametrize("shape", sampled_but_first(SHAPES))
@pytest.mark.parametrize("model_type", TOWERS)
def test_tower(model_type, shape):
    keys = tower_keys(model_type, *SHAPES[shape])
    reference = tiny.load_config(keys)
    texts = json.dumps(keys), reference.to_json_string()
    segments = tower_segments(model_type, SHAPES[shape][1])
    run = RUNS.get(model_type, towers.run_packed)
    check(texts, tiny.build(reference), run, segments, model_type)


def table_of(model):
    tables = (p for name, p in model.named_parameters() if re.search("pos(ition|_embed)", name))
    return next((table.data.flatten(0, -2) for table in tables if table.ndim > 1), None)


@pytest.mark.sampled
@pytest.mark.parametrize("model_type", TOWERS)
def test_resampled_table(model_type):
    """With the patches at zero, the first layer gets the table's rows in the tower's order."""
    keys = tower_keys(model_type, *SHAPES["old_spelling"])
    model = tiny.build(tiny.load_config(keys))
    config, table = posenc.Config.parse(json.dumps(keys)), table_of(model)
    if table is None or "TABLE_REFUSAL" in LISTING["rules_of"](model_type):
        with pytest.raises(
            posenc.Error, match="no learned" if table is None else "cannot be described"
        ):
            config.learned_options()
        return
    options = config.learned_options()
    assert (options["max_positions"], options["dim"]) == table.shape
    if model_type in RUNS or model_type in OTHER_TOKENS:
        return  # The rest of this test cannot feed them.
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d | torch.nn.Conv3d):
            module.register_forward_hook(lambda _, __, output: output * 0)
    first = next(m[0] for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m))
    inputs = []
    first.register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0]))
    learned = posenc.Learned(weights=table, **config.learned_options())
    for height, width in (4, 14), (2, 2):
        segments = [Segment.image(height, width)]
        towers.record(model, lambda m, s=segments: towers.run_packed(m, s), True)
        rows, columns = config.positions(segments).ids[0].T
        ours = torch.as_tensor(learned.resample(height, width))[rows * width + columns]
        torch.testing.assert_close(ours, inputs[-1], rtol=0, atol=1e-6)


def in_full(config):
    """All that a tower says, with the ids of an image that any of them takes by default."""
    return resolved(config), config.positions([Segment.image(32, 32)]).ids.tolist()


@pytest.mark.parametrize("model_type", TOWERS)
def test_absent_keys(model_type):
    keys = {"model_type": model_type}
    texts = json.dumps(keys), tiny.load_config(keys).to_json_string(use_diff=False)
    bare, full = map(posenc.Config.parse, texts)
    assert in_full(bare) == in_full(full)
    assert not full.warnings()


def holder_of(config):
    return config.thinker_config if nesting_key(config.model_type) == "thinker_config" else config


def tower_type(wrapper):
    """The type of its vision_config by default, if it has one."""
    if not {"vision_config", "thinker_config"} & CONFIG_MAPPING[wrapper].sub_configs.keys():
        return None
    return type(holder_of(tiny.load_config(with_vision(wrapper, {}))).vision_config).model_type


@cache
def text_keys(wrapper):
    return untyped(wrapper) | NEEDED.get(text_type(wrapper), {})


def with_vision(wrapper, vision):
    keys = nest(wrapper, text_keys(wrapper))
    keys.get("thinker_config", keys)["vision_config"] = vision
    return keys


# No wrapper of a text model has one of these as its vision_config by default.
UNHELD = {
    *MEMORIES,
    "dinov3_vit",
    "efficientloftr",
    "eomt_dinov3",
    "inkling2_vision",
    "mlcd_vision_model",
    "sam3_vit_model",
    "sapiens2",
    "vjepa2",
}


def test_each_holder_of_a_tower_gives_it():
    held = {w: t for w in WRAPPERS if (t := tower_type(w)) in TOWERS}
    assert set(held.values()) == set(TOWERS) - UNHELD
    for wrapper, model_type in held.items():
        keys = tower_keys(model_type, *SHAPES["old_spelling"]) | {"image_size": 32 * PATCH}
        tower = posenc.Config.parse(json.dumps(with_vision(wrapper, keys))).tower("vision")
        assert in_full(tower) == in_full(posenc.Config.parse(json.dumps(keys))), wrapper


TEXT = Segment.text(5)
IMAGES = [Segment.image(5, 8), Segment.image(11, 2), Segment.image(1, 1)]
VIDEO = Segment.video(3, 5, 4)
SMALL = {"num_layers": 2, "num_attention_heads": 3, "in_channels": 4}
JOINT = SMALL | {"joint_attention_dim": 8, "attention_head_dim": 26}
WAN = SMALL | {"text_dim": 8, "ffn_dim": 8, "freq_dim": 8, "patch_size": [2, 3, 1]}
DIFFUSION_CASES = {
    "FluxTransformer2DModel": (
        towers.run_flux,
        [TEXT, *IMAGES[:2]],
        [
            JOINT
            | {"axes_dims_rope": [4, 10, 12], "num_single_layers": 1, "pooled_projection_dim": 8}
        ],
    ),
    "Flux2Transformer2DModel": (
        towers.run_flux2,
        [TEXT, *IMAGES],
        [
            JOINT | {"axes_dims_rope": [4, 10, 6, 6], "num_single_layers": 1} | base
            for base in ({}, {"rope_theta": 77})
        ],
    ),
    "QwenImageTransformer2DModel": (
        towers.run_qwen_image,
        [TEXT, *IMAGES, VIDEO],
        [JOINT | {"axes_dims_rope": [6, 8, 12]}],
    ),
    "WanTransformer3DModel": (
        towers.run_wan,
        [VIDEO],
        [WAN | {"attention_head_dim": width} for width in (18, 20, 22)],
    ),
    "WanVACETransformer3DModel": (
        towers.run_wan,
        [VIDEO],
        [WAN | {"attention_head_dim": 26, "vace_layers": [0], "vace_in_channels": 4}],
    ),
}


@pytest.mark.parametrize("name", DIFFUSION_CASES)
def test_diffusion_model(name):
    run, segments, cases = DIFFUSION_CASES[name]
    for keys in cases:
        torch.manual_seed(0)
        model = getattr(diffusers, name)(**keys).eval()
        texts = json.dumps(keys | {"_class_name": name}), model.to_json_string()
        check(texts, model, run, segments, name)
