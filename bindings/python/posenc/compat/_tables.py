"""What the drop-ins share.

A class that has buffers reads them on every call, as its namesake does. Nothing is remembered about
them, so they may be swapped, edited, converted or trained in any way.

TorchScript compiles all but what stands under `if not torch.jit.is_scripting()`. What branches on a
tensor's shape or device is given to `torch.fx.wrap`, so that a symbolic trace calls it whole.
"""

# TorchScript skips a branch only if `is_scripting` is its whole condition.
# ruff: noqa: SIM102
import operator

import torch
from torch import Tensor

from ..errors import Error
from ..nn import _checkpoints, _cpu, _plain
from ..nn._arguments import find_handle
from ..nn._modes import is_concrete, is_jit_tracing, is_quick, needs_gradient
from ..nn._operators import encode
from ..rope import Rope, Tables

# For any number of dimensions in which the last two are the tokens and their channels.
DIMS = {2: "sd", 3: "bsd", 4: "bhsd"}


def turn(x: Tensor, sin: Tensor, cos: Tensor, layout: str) -> Tensor:
    """`_plain.turn`, in the library's kernels where they give the same."""
    if not torch.jit.is_scripting():  # type: ignore[attr-defined]
        if _suits_kernels(x, sin, cos):
            return _turn_in_kernels(x, sin, cos, layout)
    return _plain.turn(x, sin, cos, layout)


def _suits_kernels(x: Tensor, sin: Tensor, cos: Tensor) -> bool:
    """CUDA's take no tables, and none takes shapes that merely broadcast."""
    if is_jit_tracing() or x.ndim not in DIMS or sin.shape != cos.shape or sin.dtype != cos.dtype:
        return False
    by_token = sin.shape[-2:] == x.shape[-2:] and x.shape[-1] % 2 == 0 and x.numel() > 0
    batched = sin.ndim == x.ndim == 3 and sin.shape[0] in (1, x.shape[0])
    served = x.is_cpu and sin.is_cpu and cos.is_cpu and {x.dtype, sin.dtype} <= set(_cpu.VALUES)
    return by_token and (sin.ndim == 2 or batched) and served


def _turn_in_kernels(x: Tensor, sin: Tensor, cos: Tensor, layout: str) -> Tensor:
    dim, dims = operator.index(x.shape[-1]), DIMS[x.ndim]
    options = f'{{"layout": "{layout}", "dim": {dim}, "cache_positions": -1}}'
    dtype = torch.promote_types(x.dtype, sin.dtype)
    if is_quick(x) and is_quick(sin) and is_quick(cos):
        rope = find_handle("rope", options)
        if done := _cpu.try_rotation(rope, (x,), dims, dtype, 0, None, (cos, sin)):
            return done[0]
    tables = torch.cat((sin, cos), -1).view(-1, x.shape[-2], 2 * dim)
    return encode("rope", options, x, dims, {}, weights=tables, dtype=dtype)


def continues(rope: Rope, sin: Tensor, cos: Tensor) -> bool:
    """Whether the handle can serve past the end of these tables, since they are still its own."""
    readable = is_concrete(sin) and is_concrete(cos) and not needs_gradient(sin, cos)
    return readable and all(
        _checkpoints.holds_table(table, rope, function)
        for table, function in ((sin, "sin"), (cos, "cos"))
    )


def try_export(dim: int, base: float, ids: Tensor, dtype: torch.dtype) -> Tensor | None:
    """[ids, 2, dim] from the kernels: sines, then cosines, for adjacent pairs. Else None."""
    if not is_quick(ids) or dtype not in _cpu.VALUES:
        return None
    options = f'{{"layout": "interleaved", "dim": {dim}, "base": {base}, "cache_positions": -1}}'
    both = ids.new_empty((ids.numel(), 2, dim), dtype=dtype)
    tables = Tables(both[:, 1], both[:, 0], "per_channel", "by_token")
    try:
        find_handle("rope", options).export_tables(tables, ids=ids.flatten())
    except Error:  # a width, a dtype or a position that only plain operations take
        return None
    return both


def sinusoids(length: int, frequencies: Tensor) -> tuple[Tensor, Tensor]:
    """The sines and cosines from position 0, each [length, pairs], of float64 frequencies."""
    positions = torch.arange(length, dtype=torch.float64, device=frequencies.device)
    angles = positions[:, None] * frequencies
    return angles.sin(), angles.cos()


def refined(frequencies: Tensor, exact: Tensor) -> Tensor:
    """In float64, and `exact` wherever they hold its float32 value. They keep their gradient."""
    wide = _plain.widen(frequencies)
    if wide.shape != exact.shape:
        return wide
    exact = exact.to(wide.device)
    return wide + torch.where(wide == exact.float(), exact - wide.detach(), 0)
