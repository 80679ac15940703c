"""The ids of mixed prompts, and the position after them, against each model's get_rope_index."""

import inspect
import json
import random
from pathlib import Path

import numpy as np
import posenc
import pytest
import tiny
import torch
import transformers
from model_types import WRAPPERS
from posenc import Segment
from test_vision import holder_of, sampled_but_first, with_vision
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

PROMPTS = 20
TOKEN_TYPES = {"text": 0, "image": 1, "video": 2}


def has_rope_index(wrapper):
    """Reads the source, since importing every model would take longer than the tests."""
    folder = Path(inspect.getfile(tiny.config_class(wrapper))).parent
    sources = (path.read_text(encoding="utf-8") for path in folder.glob("modeling_*.py"))
    return any("def get_rope_index" in source for source in sources)


# GLMGA runs GLM-4.6V's class. The rules of these others are not known, so they refuse images.
UNKNOWN = "glm_image", "hunyuan_vl", "hy_v4_vl", "minicpmv4_7"
PLACING = [w for w in WRAPPERS if (has_rope_index(w) and w not in UNKNOWN) or w == "glmga"]


def without_weights(wrapper, reference):
    """get_rope_index needs nothing but the config."""
    if reference.model_type.endswith("_thinker"):
        name = type(reference).__name__.replace("Config", "ForConditionalGeneration")
    else:
        name = MODEL_MAPPING_NAMES[wrapper]
    model = object.__new__(getattr(transformers, name))
    merge = reference.vision_config.spatial_merge_size
    vars(model).update(config=reference, spatial_merge_size=merge)
    return model


def draw_media(rng, merge, merged_steps):
    media = []
    for _ in range(rng.randint(1, 5)):
        size = rng.randint(1, 7) * merge, rng.randint(1, 7) * merge
        seconds = rng.choice([0.04, 0.5, 1, 2, 2 / 3, 2 / 0.7, rng.uniform(0, 5)])
        video = Segment.video(rng.randint(1, 12) * merged_steps, *size, seconds)
        media.append(rng.choice([Segment.image(*size), video]))
    return media


def draw_prompt(rng, media, splits_videos, is_marked):
    """Text parts any two grids. Omni's markers also stand before the first and after the last."""
    pieces = []
    for item in media:
        split = splits_videos and item.kind == "video"
        pieces += [Segment.video(1, item.height, item.width)] * item.length if split else [item]
    segments = [Segment.text(rng.randint(is_marked, 3))]
    for piece in pieces:
        segments += [piece, Segment.text(rng.randint(2, 4))]
    return [*segments[:-1], Segment.text(rng.randint(is_marked, 2))]


def count_tokens(segment, merge, merged_steps):
    steps = max(segment.length // merged_steps, 1)
    return steps * segment.height * segment.width // merge**2 or segment.length


def their_positions(model, segments, media, counts, is_omni):
    config = model.config
    kinds = [s.kind for s, count in zip(segments, counts, strict=True) for _ in range(count)]
    types = torch.tensor([[TOKEN_TYPES[kind] for kind in kinds]])
    videos = [item for item in media if item.kind == "video"]
    seconds = torch.tensor([float(video.seconds_per_frame) for video in videos])
    inputs = {"attention_mask": torch.ones_like(types)}
    for kind in "image", "video":
        grids = [(s.length, s.height, s.width) for s in media if s.kind == kind]
        inputs[f"{kind}_grid_thw"] = torch.tensor(grids) if grids else None
    if is_omni:
        tokens = torch.tensor([7, config.image_token_id, config.video_token_id])[types]
        tokens[:, :-1][(types[:, :-1] == 0) & (types[:, 1:] > 0)] = config.vision_start_token_id
        ids, delta = model.get_rope_index(tokens, second_per_grids=seconds, **inputs)
    else:
        ids, delta = model.get_rope_index(types, types, second_per_grid_ts=seconds, **inputs)
    return ids.permute(1, 2, 0).numpy(), len(kinds) + delta.item()


def splits_videos(model):
    """Whether it takes each step of a video as a grid of its own, between timestamps."""
    return "repeat_interleave" in model.get_rope_index.__code__.co_names


MERGES = {
    "defaults": {},
    "unmerged": {"spatial_merge_size": 1, "temporal_merge_size": 1, "tokens_per_second": 25},
    "by_three": {"spatial_merge_size": 3, "temporal_merge_size": 3, "tokens_per_second": 3},
}


@pytest.mark.parametrize("merges", sampled_but_first(MERGES))
@pytest.mark.parametrize("wrapper", PLACING)
def test_prompts(wrapper, merges):
    is_omni = "omni" in wrapper and wrapper.startswith("qwen")
    keys = with_vision(wrapper, MERGES[merges])
    if is_omni:
        rate = {"position_id_per_seconds": 7} if MERGES[merges] else {}
        keys.get("thinker_config", keys).update(rate, vision_start_token_id=5)
    config = posenc.Config.parse(json.dumps(keys))
    model = without_weights(wrapper, holder_of(tiny.load_config(keys)))
    vision = model.config.vision_config
    merge = vision.spatial_merge_size
    merged_steps = vision.temporal_merge_size if wrapper == "ernie4_5_vl_moe" else 1
    rng = random.Random(wrapper + merges)
    for _ in range(PROMPTS):
        media = draw_media(rng, merge, merged_steps)
        segments = draw_prompt(rng, media, splits_videos(model), is_omni)
        counts = [count_tokens(segment, merge, merged_steps) for segment in segments]
        theirs, their_next = their_positions(model, segments, media, counts, is_omni)
        ours, our_next = config.positions(segments)
        # Qwen3-Omni adds its fractions up in float32. The others' ids are exact.
        rtol = 1e-6 if theirs.dtype == np.float32 else 0
        np.testing.assert_allclose(ours, theirs, rtol, err_msg=str(segments))
        assert abs(our_next - their_next) <= rtol * max(their_next, len(theirs[0])), segments


@pytest.mark.sampled
@pytest.mark.parametrize("wrapper", [w for w in WRAPPERS if w not in PLACING])
def test_other_models_take_text_alone(wrapper):
    config = posenc.Config.parse(json.dumps(with_vision(wrapper, {})))
    ids, after = config.positions([Segment.text(2), Segment.text(3)])
    assert (ids == np.arange(5)[:, None]).all()
    assert after == 5
    with pytest.raises(posenc.Error, match="is an image, which this"):
        config.positions([Segment.image(2, 2)])
