"""Compares the rotation that a config gives with the one that the model's own code computes."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..config import Config
from ..errors import UnsupportedError
from . import _checkpoints, _plain
from ._arguments import make_call, rearrange
from ._patch_rotation import LayerRotation, Placed, regrouped
from ._patch_towers import is_video, tables_at


@dataclass
class Observed:
    """One layer's call, `apply(*inputs, *tables, *others, **keywords)`."""

    rotary: torch.nn.Module
    own_rotary: torch.nn.Module  # an unpatched copy
    kind: tuple[Any, ...]
    ids: Tensor
    layer: int | None
    shapes: list[torch.Size]
    apply: Callable[..., Any]
    others: tuple[Any, ...]
    keywords: dict[str, Any]
    takes_tuple: bool  # whether the tables are one argument

    def tables(self, ids: Tensor) -> Any:
        return tables_at(self.own_rotary, ids, self.kind)


def rotation_of(config: Config, observed: Observed) -> LayerRotation:
    options: dict[str, Any] = {**config.rope_options(observed.layer or 0)}
    shape, tokens = observed.shapes[0], observed.ids.shape[-1]
    # Some models slice off the rotated channels first.
    if shape[-1] == options.get("rotary_dim"):
        options |= {"dim": shape[-1], "rotary_start": 0}
    for shape in observed.shapes:
        if len(shape) not in (3, 4) or tokens not in shape[-3:-1] or shape[-1] != options["dim"]:
            raise UnsupportedError(
                f"layer {observed.layer} rotates {tokens} tokens as {tuple(shape)}, "
                f"but its config gives heads of {options['dim']}"
            )
    tables = observed.tables(observed.ids)
    count = len(tables) if isinstance(tables, tuple) else 0
    dims = "bshd" if shape[-3] == tokens else "bhsd"
    return LayerRotation(options, dims[-len(shape) :], count)


def _lengths(rotation: LayerRotation, longest: int) -> Iterator[int]:
    """Short ones show the fast pairs through the model's float32 angles, and long ones the slow."""
    yield from (16, 256)
    if rotation.follows_length:
        original = rotation.options["original_length"]
        yield from (original, original + 1, 2 * original)
    yield min(longest or 2**16, 2**20)


def _tolerance(placed: Placed, x: Tensor, precision: torch.dtype, least: float) -> Tensor:
    """For each channel of x, what the model's own rounding of angles and frequencies explains."""
    rope, limits = _plain.rotation(placed.rope._key), torch.finfo(precision)
    call = make_call("", x, placed.dims, {"ids": placed.ids})
    where = _plain.positions(call, x, placed.ids.shape[1])
    frequencies = torch.tensor(rope.frequencies, dtype=torch.float64, device=where.device)
    errors = frequencies.abs().clamp(min=limits.smallest_normal) * (limits.eps + 4e-6)
    slack = _plain.per_channel(rope, _plain.angles(rope, where, errors))[:, :, None]
    slack = torch.nn.functional.pad(slack, (rope.start, x.shape[-1] - rope.start - slack.shape[3]))
    return _plain.narrow(rearrange(2 * rope.amplitude * (slack + least), "bshd", placed.dims), x)


def _precision(rotary: torch.nn.Module) -> torch.dtype:
    """`model.half()` also rounds a rotary module's frequencies."""
    types = [_checkpoints.narrowest_type(buffer) for buffer in rotary.buffers() if buffer.numel()]
    return max(types, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float32)


def compare(rotation: LayerRotation, observed: Observed, longest: int, thoroughly: bool) -> None:
    """Raises unless the two agree on random vectors, at one length or `thoroughly` at several."""
    generator, device = torch.Generator().manual_seed(0), observed.ids.device
    rotation, precision = copy.copy(rotation), _precision(observed.own_rotary)
    # A module that keeps whole tables has rounded their values too.
    keeps_tables = any(buffer.ndim > 1 for buffer in observed.own_rotary.buffers())
    least = 1e-5 + torch.finfo(precision).eps * keeps_tables
    lengths = sorted(_lengths(rotation, longest)) if thoroughly else [16]
    if keeps_tables:  # and a video's tables grow with the cube of the length
        last = min(longest, 32) if is_video(observed.rotary) else longest
        lengths = [min(length, last or length) for length in lengths]
    for length in dict.fromkeys(lengths):
        ids = torch.randint(length, observed.ids.shape, generator=generator, device="cpu")
        ids[..., -1] = length - 1
        inputs = [torch.rand(shape, generator=generator, device="cpu") for shape in observed.shapes]
        ids, inputs = ids.to(device), [(2 * x.float() - 1).to(device) for x in inputs]
        tables, placed = observed.tables(ids), rotation.placed(ids)
        arguments = (
            *(x.clone() for x in inputs),
            *(tables if rotation.tables and not observed.takes_tuple else [tables]),
        )
        theirs = observed.apply(*arguments, *observed.others, **observed.keywords)
        ours = placed.apply(observed.apply, inputs, (), {})
        for own, our in zip(theirs, ours, strict=True) if len(inputs) > 1 else [(theirs, ours)]:
            differences = (own - our).abs()
            if not (
                differences <= regrouped(observed.apply, _tolerance(placed, our, precision, least))
            ).all():
                raise UnsupportedError(
                    f"the rotation of layer {observed.layer} differs from its config's by "
                    f"{differences.max():.2g}, at positions below {length}. "
                    f"The config gives {placed.rope!r:.300}"
                )
