"""Records the queries and keys of small vision towers and diffusion models, as observe.py does.

Each function runs a model's own forward pass, which builds its own ids and orders its own tokens.
"""

import contextlib
import sys
from unittest import mock

import torch
from diffusers import Flux2Pipeline, FluxKontextPipeline
from transformers import AttentionInterface, AttentionMaskInterface, Gemma4ImageProcessor
from transformers.masking_utils import eager_mask

ROTARY_MODULES = ("Rotary", "RopePosition", "PosEmbed", "EmbedRope")


def noise(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(1))


def no_rotation(_module, _inputs, output):
    """Tables are complex, or else a cosine and a sine."""
    if isinstance(output, torch.Tensor):
        return torch.ones_like(output)
    first, second = output
    return torch.ones_like(first), torch.full_like(second, second.is_complex())


def record(model, run, rotates):
    """Each layer's query and key, as [1, heads, tokens, channels]."""
    calls = {}
    crossing = [module for name, module in model.named_modules() if "cross_att" in name]

    def attend(module, query, key, *_, **__):  # A tower calls it for each image, or window.
        heads = query, key
        if model.config.model_type == "efficientloftr":  # It rotates all heads as one.
            heads = [x[:1].transpose(1, 2).flatten(2)[:, None] for x in heads]
        if module not in crossing:
            calls.setdefault(module, []).append(heads)
        return torch.zeros_like(query).transpose(1, 2), None

    def dispatch(query, key, *_, **__):
        if query.shape[1] == key.shape[1]:  # The others are Wan's cross-attention.
            calls[len(calls)] = [(query.transpose(1, 2), key.transpose(1, 2))]
        return torch.zeros_like(query)

    AttentionInterface.register("recorded", attend)
    AttentionMaskInterface.register("recorded", eager_mask)
    with torch.no_grad(), contextlib.ExitStack() as stack:
        for module in reversed(list(model.modules())):
            source = sys.modules[type(module).__module__]
            if hasattr(source, "dispatch_attention_fn"):
                stack.enter_context(mock.patch.object(source, "dispatch_attention_fn", dispatch))
            elif hasattr(module, "config"):
                module.config._attn_implementation_internal = "recorded"
            if not rotates and any(word in type(module).__name__ for word in ROTARY_MODULES):
                stack.enter_context(module.register_forward_hook(no_rotation))
        if not rotates and hasattr(source, "rotate_queries_or_keys"):
            stack.enter_context(
                mock.patch.object(source, "rotate_queries_or_keys", lambda x, pos: x)
            )
        run(model)
    return [[torch.cat(x, 2) for x in zip(*pieces, strict=True)] for pieces in calls.values()]


def grids_of(segments):
    return [(s.length, s.height, s.width) for s in segments if s.kind != "text"]


def run_packed(model, segments):
    """Qwen-VL and its kin take all patches in one list."""
    config, grids = model.config, torch.tensor(grids_of(segments))
    patches, side = int(grids.prod(1).sum()), config.patch_size
    if config.model_type.startswith("glm4v"):  # Its holder gives it each step as a grid.
        grids = torch.tensor([(1, h, w) for t, h, w in grids_of(segments) for _ in range(t)])
    merge = getattr(config, "spatial_merge_size", 1)
    if config.model_type == "inkling2_vision":  # It counts cells.
        cells = noise(patches // merge**2, merge * side, merge * side, 3)
        return model(cells, grids // torch.tensor([1, merge, merge]))
    if config.model_type == "kimi_k25_vision":
        return model(noise(patches, 3, side, side), grids)
    if config.model_type == "video_llama_3_vision":
        return model(noise(patches, 3 * side**2), grids, torch.full([len(grids)], merge))
    if config.model_type == "paddleocr_vl_vision":
        return model(noise(1, patches, 3, side, side), grids)
    steps = getattr(config, "temporal_patch_size", getattr(config, "patch_temporal", 1))
    return model(noise(patches, 3 * steps * side**2), grids)


def pixels(model, segment):
    side = model.config.patch_size
    return noise(1, 3, segment.height * side, segment.width * side)


def run_one_by_one(model, segments):
    for segment in segments:
        model(pixels(model, segment))


def run_pixtral(model, segments):
    sizes = [pixels(model, segment).shape[2:] for segment in segments]
    model(noise(len(sizes), 3, *map(max, zip(*sizes, strict=True))), image_sizes=sizes)


def run_gemma4(model, segments):
    """Its processor builds the ids, and pads them."""
    processor = Gemma4ImageProcessor(patch_size=model.config.patch_size, do_resize=False)
    for segment in segments:
        inputs = processor(pixels(model, segment).sigmoid(), return_tensors="pt")
        count = segment.height * segment.width
        model(inputs["pixel_values"][:, :count], inputs["image_position_ids"][:, :count])


def run_vjepa2(model, segments):
    (video,) = segments
    model(pixels(model, video)[:, None].expand(-1, video.length, -1, -1, -1), skip_predictor=True)


def run_loftr(model, segments):
    for segment in segments:
        model(noise(1, 2, 3, 8 * segment.height, 8 * segment.width))


def run_memory_attention(model, segments):
    for segment in segments:
        tokens = segment.height * segment.width
        features, memory = (
            noise(tokens, 1, model.config.memory_attention_hidden_size),
            noise(tokens, 1, 64),
        )
        spatial = (
            {"num_spatial_memory_tokens": 1} if model.config.model_type == "edgetam_video" else {}
        )
        model(features, memory, features, memory, **spatial)


def latents(segment, channels=4):
    return noise(1, channels, segment.height, segment.width)


def run_flux(model, segments):
    """The pipeline for editing builds the ids of the image, and of one to refer to."""
    text, image, reference = segments
    pipeline = FluxKontextPipeline(*[None] * 6, transformer=model)
    pipeline.vae_scale_factor, pipeline.latent_channels = 1, 1
    known = noise(1, 1, 2 * reference.height, 2 * reference.width)
    size = 2 * image.height, 2 * image.width
    parts = pipeline.prepare_latents(known, 1, 1, *size, torch.float32, "cpu")
    words, pooled, text_ids = pipeline.encode_prompt(
        None, device="cpu", prompt_embeds=noise(1, text.length, 8), pooled_prompt_embeds=noise(1, 8)
    )
    tokens = noise(1, len(parts[2]) + len(parts[3]), 4)
    model(tokens, words, pooled, torch.ones(1), torch.cat(parts[2:]), text_ids)


def run_flux2(model, segments):
    text, image, *references = segments
    words = noise(1, text.length, 8)
    own = Flux2Pipeline._prepare_latent_ids(latents(image))
    ids = torch.cat([own, Flux2Pipeline._prepare_image_ids(list(map(latents, references)))], 1)
    text_ids = Flux2Pipeline._prepare_text_ids(words)
    model(noise(1, ids.shape[1], 4), words, torch.ones(1), ids, text_ids, torch.ones(1))


def run_qwen_image(model, segments):
    grids = grids_of(segments)
    tokens = noise(1, sum(t * h * w for t, h, w in grids), 4)
    model(tokens, noise(1, segments[0].length, 8), None, torch.ones(1), [grids])


def run_wan(model, segments):
    size = torch.tensor(grids_of(segments)[0]) * torch.tensor(model.config.patch_size)
    control = {"control_hidden_states": noise(1, 4, *size)} if "vace_layers" in model.config else {}
    model(noise(1, 4, *size), torch.ones(1), noise(1, 1, 8), **control)
