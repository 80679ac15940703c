"""The fused step in plain torch operations, stage by stage as posenc/parts.h gives them.

Tensors here are [batch, seq, heads, dim]. Sums run in PyTorch's order, so the last bit may differ.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InvalidError
from ..parts import BLOCK_BYTES, BLOCK_VALUES, Blocks, Norm, RopePart
from ._arguments import Call, find_handle, rearrange
from ._operators import dispatch
from ._plain import checked

_FLOAT8 = torch.float8_e4m3fn, torch.float8_e5m2
_FRACTION = 2**23 - 1  # the bits of a float32's fraction


def _standard(array: Any, dims: Any) -> Tensor:
    """[batch, seq, heads, dim], or for a packed cache [batch, seq, heads, runs, channels]."""
    tensor: Any = array.data if isinstance(array, Blocks) else array
    return rearrange(tensor, dims, "bshdx" if "x" in dims else "bshd")


def _scales(scales: Any, dims: Any) -> Tensor:
    """They may leave out their one channel."""
    dims = dims.replace("x", "")
    return rearrange(scales, dims if scales.ndim == len(dims) else dims.replace("d", ""), "bshd")


def _without_tokens(array: Any, dims: Any, standard: Any = _standard) -> Any:
    """A host array that the library judges as it would `array`."""
    if array is None:
        return None
    tensor = standard(array, dims)
    shape = 1, 0, int(tensor.shape[2]), math.prod(map(int, tensor.shape[3:]))
    if isinstance(array, Blocks):
        return Blocks(np.empty(shape, np.uint8), array.dtype)
    is_float = tensor.is_floating_point() and tensor.element_size() > 1
    is_byte = tensor.element_size() == 1 and tensor.dtype.is_signed
    return np.empty(shape, np.float32 if is_float else np.int8 if is_byte else np.int64)


def _check_scales(part: Any) -> None:
    """What the library cannot see in a step of no tokens."""
    if part.out is part.x and (part.in_scales is None) != (part.out_scales is None):
        raise InvalidError("in place, a part has both in_scales and out_scales, or neither")
    for name, scales, array, dims in (
        ("in_scales", part.in_scales, part.x, part.dims),
        ("out_scales", part.out_scales, part.out, part.out_dims),
    ):
        if scales is not None:
            own, needed = [*_scales(scales, dims).shape[:2]], [*_standard(array, dims).shape[:2]]
            if own != needed:
                raise InvalidError(f"{name} has the batch and seq {own}; it must have {needed}")


def _check(parts: Sequence[Any], call: Call) -> None:
    """Has the library check the stages and widths, on a step of no tokens."""
    empty = []
    for part in parts:
        _check_scales(part)
        fields = {
            "x": _without_tokens(part.x, part.dims),
            "out": _without_tokens(part.out, part.out_dims),
            "in_scales": _without_tokens(part.in_scales, part.dims, _scales),
            "out_scales": _without_tokens(part.out_scales, part.out_dims, _scales),
        }
        if part.fixed_scales is not None:
            fields["fixed_scales"] = np.ones([*map(int, part.fixed_scales.shape)], "f4")
        if part.norm:
            given = {
                name: array for name, array in vars(part.norm).items() if torch.is_tensor(array)
            }
            zeros: Any = {name: np.zeros([*map(int, a.shape)], "f4") for name, a in given.items()}
            fields["norm"] = replace(part.norm, **zeros)
        if part.slots is not None:
            fields["slots"] = np.empty(0, np.int64)
        if getattr(part.out, "dtype", None) in _FLOAT8 and call.operation != "shift":
            fields["scale"] = part.scale or 1  # which int8, standing in for it here, requires
        empty.append(replace(part, dims="bshd", out_dims="bshd", **fields))
    find_handle("rope", call.options).apply_parts(empty, operation=call.operation)


def _from_blocks(data: Tensor, dtype: str) -> Tensor:
    blocks = torch.unflatten(data, 3, (-1, BLOCK_BYTES[dtype]))
    step, codes = blocks[..., :2].contiguous().view(torch.float16).float(), blocks[..., 2:]
    if dtype == "q8_0":
        return (codes.view(torch.int8) * step).flatten(3)
    return ((torch.cat((codes & 15, codes >> 4), 4).float() - 8) * step).flatten(3)


def _to_blocks(x: Tensor, dtype: str) -> Tensor:
    blocks = torch.unflatten(x.detach().float(), 3, (-1, BLOCK_VALUES))
    finite = blocks.isfinite().all(4, keepdim=True)
    blocks = blocks.where(finite, 0)
    peak = blocks.gather(4, blocks.abs().argmax(4, keepdim=True)) + 0.0  # which is never -0
    step = peak.abs() / 127 if dtype == "q8_0" else peak / -8
    scaled = blocks * (1 / step).nan_to_num(posinf=0, neginf=0)
    if dtype == "q8_0":
        whole = scaled.trunc()
        codes = (whole + (2 * (scaled - whole)).trunc()).to(torch.int8).view(torch.uint8)
    else:
        low, high = (scaled + 8.5).clamp(max=15).to(torch.uint8).chunk(2, 4)
        codes = low | high << 4
    return torch.cat((step.where(finite, torch.nan).half().view(torch.uint8), codes), 4).flatten(3)


def _load(part: Any) -> Tensor:
    x = _standard(part.x, part.dims).flatten(3)
    if isinstance(part.x, Blocks):
        return _from_blocks(x, part.x.dtype)
    if x.element_size() > 1:
        # A norm keeps its input for the backward pass, and a store in place would overwrite it.
        return x.to(torch.promote_types(x.dtype, torch.float32), copy=part.norm is not None)
    scales = part.fixed_scales if part.in_scales is None else _scales(part.in_scales, part.dims)
    return x.float() if scales is None else x.float() * scales


def _normalise(x: Tensor, norm: Norm) -> Tensor:
    over = (2, 3) if norm.across_heads else (3,)
    if norm.kind == "layer":
        x = x - x.mean(over, keepdim=True)
    square = x.square().mean(over, keepdim=True) + norm.epsilon
    x = x * square.where(square != 0, torch.inf).rsqrt()
    if isinstance(norm.weight, Tensor):
        x = x * (norm.weight.to(x.dtype) + float(norm.weight_offset))
    if isinstance(norm.bias, Tensor):
        x = x + norm.bias.to(x.dtype)
    return x


def _mix(x: Tensor, width: int) -> Tensor:
    """Hadamard blocks by butterflies, since autocast would narrow a matrix product."""
    for level in range(width.bit_length() - 1):
        a, b = torch.unflatten(x, 3, (-1, 2, 1 << level)).unbind(4)
        x = torch.stack((a + b, a - b), 4).flatten(3)
    return x * float(width**-0.5) if width else x


def _compute(part: Any, call: Call) -> Tensor:
    x, operation = _load(part), call.operation
    norm: Norm | None = part.norm
    if operation == "shift" and part.no_rotation:
        return x
    if operation != "forward":
        x = _mix(x, part.hadamard)
    if norm and not norm.after_rotation:
        x = _normalise(x, norm)
    if not part.no_rotation:
        x = dispatch("rope", x, None, "bshd", x.dtype, call)
    if norm and norm.after_rotation:
        x = _normalise(x, norm)
    if operation in ("forward", "shift"):
        x = _mix(x, part.hadamard)
    return x * float(part.scale ** (-1 if operation == "inverse" else 1)) if part.scale else x


def _in_runs(x: Tensor, out: Tensor) -> Tensor:
    return x if out.ndim == 4 else torch.unflatten(x, 3, out.shape[3:])


def _stores(part: Any, x: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Each array that the part writes, with its tokens' values in its dtype."""
    out = _standard(part.out, part.out_dims)
    if isinstance(part.out, Blocks):
        return [(out, _to_blocks(x, part.out.dtype))]
    if out.element_size() > 1:
        return [(out, _in_runs(x, out).to(out.dtype))]
    stores, largest = [], torch.finfo(out.dtype).max if out.is_floating_point() else 127
    x, scales = x.detach(), part.fixed_scales
    if part.out_scales is not None:
        scales = (x.abs().amax(3, keepdim=True).float() / largest).clamp(min=part.least_scale)
        if part.power_of_two_scales:
            raised = (scales.view(torch.int32) + _FRACTION) & ~_FRACTION
            scales = raised.view(torch.float32).where(scales.isfinite(), scales)
        stores.append((_scales(part.out_scales, part.out_dims), scales))
    x = _in_runs(x if scales is None else x / scales.where(scales != 0, 1), out)
    x = x.clamp(-largest, largest)
    x = x if out.is_floating_point() else x.nan_to_num(0).round()
    return [*stores, (out.view(torch.uint8), x.to(out.dtype).view(torch.uint8))]


def _placed(part: Any, out: Tensor, values: Tensor) -> tuple[Tensor, Any, Tensor]:
    """`out`, the index in it of the tokens that are not skipped, and their values."""
    fits = part.paged or out.shape[0] in (1, values.shape[0])
    if out.shape != values.shape if part.slots is None else not fits:
        raise InvalidError(f"out has shape {tuple(out.shape)}, for {tuple(values.shape)} of tokens")
    if part.slots is None:
        return out, ..., values
    slots, rows = part.slots.reshape(values.shape[:2]).long(), out.shape[1]
    count = rows * out.shape[0] if part.paged else rows
    allowed = (slots >= -1) & (slots < count)
    slots = checked(slots, allowed, "each slot must be -1, or one of the output's rows")
    if not part.paged:
        entries = torch.arange(slots.shape[0], device=slots.device)[:, None] % out.shape[0]
        slots = (slots + entries * rows).where(slots >= 0, -1)
    # A row keeps the last token that names it. An indexed store would take any of them, and
    # would give a gradient to all.
    named, order = slots.flatten() + 1, torch.arange(slots.numel(), device=slots.device)
    last = order.new_zeros(out.shape[0] * rows + 1).scatter_reduce(0, named, order, "amax")
    (kept,) = ((named > 0) & (last[named] == order)).nonzero(as_tuple=True)
    slots = slots.flatten()[kept]
    return out, (slots // rows, slots % rows), values.flatten(0, 1)[kept]


def apply_parts(parts: Sequence[RopePart], call: Call) -> None:
    """Runs parts that each have their `dims`, `out_dims` and `out`."""
    _check(parts, call)
    # All is computed first, so that a refusal writes nothing.
    stores = [
        _placed(part, *pair) for part in parts for pair in _stores(part, _compute(part, call))
    ]
    for out, index, values in stores:
        out[index] = values


def results(parts: Sequence[RopePart], call: Call) -> list[Tensor]:
    """The values that parts would store in new arrays like their inputs, without any write."""
    _check(parts, call)
    stored = [_stores(part, _compute(part, call))[-1][1] for part in parts]
    pairs = zip(stored, parts, strict=True)
    return [rearrange(x, "bshdx"[: x.ndim], str(part.out_dims)) for x, part in pairs]
