"""The towers of a model that rotate: how to run each briefly, and how it gets its positions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..config import Config

_QWEN_VL = re.compile(r"qwen(2|2_5|3)_vl(_moe)?|qwen3_5(_moe)?")


@dataclass
class Tower:
    """`run` passes a few tokens through `module`: as many as it is given, or a multiple."""

    module: Any
    config: Callable[[], Config]
    run: Callable[[Any, int], object]


def _zeros(model: Any, *shape: int) -> Tensor:
    return torch.zeros(shape, dtype=model.dtype, device=model.device)


def _run_text(model: Any, tokens: int) -> None:
    model(input_ids=_zeros(model, 1, tokens).long(), use_cache=False)


def _run_qwen_vision(model: Any, tokens: int) -> None:
    embedding, side = model.patch_embed, model.spatial_merge_size
    width = embedding.in_channels * embedding.temporal_patch_size * embedding.patch_size**2
    grid = torch.tensor([[1, side, side * tokens]], device=model.device)
    model(_zeros(model, side * side * tokens, width), grid_thw=grid)


def _run_flux(model: Any, tokens: int) -> None:
    config, zeros = model.config, partial(_zeros, model)
    model(
        hidden_states=zeros(1, tokens - 1, config.in_channels),
        encoder_hidden_states=zeros(1, 1, config.joint_attention_dim),
        pooled_projections=zeros(1, config.pooled_projection_dim),
        timestep=zeros(1),
        img_ids=zeros(tokens - 1, len(config.axes_dims_rope)),
        txt_ids=zeros(1, len(config.axes_dims_rope)),
        guidance=zeros(1) if config.guidance_embeds else None,
    )


def _run_wan(model: Any, tokens: int) -> None:
    config, zeros = model.config, partial(_zeros, model)
    frames, height, width = config.patch_size
    video = zeros(1, config.in_channels, frames, height, width * tokens)
    model(video, zeros(1), zeros(1, 1, config.text_dim))


_DIFFUSION = {"FluxTransformer2DModel": _run_flux, "WanTransformer3DModel": _run_wan}


def diffusion_class(model: Any) -> str | None:
    """The name of the diffusers class that the model has or inherits, if it is one we serve."""
    return next((own.__name__ for own in type(model).__mro__ if own.__name__ in _DIFFUSION), None)


def towers_of(model: Any, family: str | None) -> Iterator[Tower]:
    if name := diffusion_class(model):
        source = {**model.config, "_class_name": name}
        yield Tower(model, lambda: Config(source, family=family), _DIFFUSION[name])
        return
    decoder = model.get_decoder()
    if not hasattr(decoder, "config"):  # a masked language model gives its last linear layer
        decoder = model.base_model
    yield Tower(decoder, lambda: Config(decoder.config, family=family), _run_text)
    if _QWEN_VL.fullmatch(model.config.model_type):
        vision = model.base_model.visual
        yield Tower(vision, lambda: Config(model.config).tower("vision"), _run_qwen_vision)


def is_rotary(module: Any) -> bool:
    return type(module).__name__.endswith(("RotaryEmbedding", "FluxPosEmbed", "WanRotaryPosEmbed"))


def is_video(rotary: Any) -> bool:
    """Whether the module takes its positions from the shape of a video."""
    return type(rotary).__name__.endswith("WanRotaryPosEmbed")


def _listed(ids: Tensor) -> Tensor:
    return ids.T[:, None]


def _by_position_ids(x: Tensor, position_ids: Tensor, *rest: Any, **named: Any) -> Any:
    return position_ids, (*rest, *named.values())


def positions_in(rotary: Any, *arguments: Any, **named: Any) -> tuple[Tensor, tuple[Any, ...]]:
    """The [batch, seq] or [axes, batch, seq] ids in a rotary module's call, and a layer's kind."""
    name = type(rotary).__name__
    if name.endswith("RotaryEmbedding"):
        ids, kind = _by_position_ids(*arguments, **named)
        return _listed(ids) if "Vision" in name else ids, kind
    (given,) = *arguments, *named.values()
    if not is_video(rotary):
        return _listed(given.float()), ()
    sides = zip(given.shape[2:], rotary.patch_size, strict=True)
    cells = [torch.arange(side // patch, device=given.device) for side, patch in sides]
    return _listed(torch.cartesian_prod(*cells)), ()


def tables_at(rotary: Any, ids: Tensor, kind: tuple[Any, ...]) -> Any:
    """The tables of an unpatched rotary module, for ids as `positions_in` gives them."""
    name = type(rotary).__name__
    if name.endswith("RotaryEmbedding"):
        return rotary(ids.float(), ids[:, 0].T if "Vision" in name else ids, *kind)
    if not is_video(rotary):
        return rotary(ids[:, 0].T)
    side, (frame, row, column) = int(ids.max()) + 1, ids[:, 0]
    video = ids.new_empty(0, 0, *(side * patch for patch in rotary.patch_size))
    return tuple(table[:, (frame * side + row) * side + column] for table in rotary(video))
