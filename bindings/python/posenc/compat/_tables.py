"""What the drop-ins share.

A class that has buffers reads them on every call, as the original does. Nothing is remembered about
them, so they may be swapped, edited, converted or trained in any way.

TorchScript compiles all but what stands under `if not torch.jit.is_scripting()`. What branches on a
tensor's shape or device is given to `torch.fx.wrap`, so that a symbolic trace calls it whole.
"""

# TorchScript skips a branch only if `is_scripting` is its whole condition.
# ruff: noqa: SIM102
import operator
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

import torch
from torch import Tensor

from .._abi import ENUMS, POSENC_ALONG_DIM, Layout
from .._library import CORE
from .._native import View
from .._tensors import new_output, view_memory
from .._views import view
from ..errors import Error
from ..nn import _checkpoints, _cpu, _plain
from ..nn._modes import is_concrete, is_exported, is_quick, needs_gradient
from ..nn._operators import encode
from ..rope import Rope

# For any number of dimensions in which the last two are the tokens and their channels.
DIMS = {2: "sd", 3: "bsd", 4: "bhsd"}
# The two arrangements of `posenc_rope_tables` that the original classes use.
_BY_TOKEN = {"columns": ENUMS["columns"]["per_channel"], "rows": ENUMS["rows"]["by_token"]}
_BY_POSITION = {"columns": ENUMS["columns"]["per_pair"], "rows": ENUMS["rows"]["by_position"]}


def are_quick(first: Tensor, *others: Tensor) -> bool:
    """`is_quick` for each, asking only once about PyTorch's modes. No other may be negated."""
    if not is_quick(first):
        return False
    for x in others:
        if type(x) is not Tensor or not x.is_cpu or x.requires_grad or x.is_neg():
            return False
    return True


def _view(table: Tensor, dims: str = ".bsd") -> View:
    return view_memory("table", table, dims, _cpu.CODES[table.dtype])


def _halves(table: View, arrangement: dict[str, int]) -> dict[str, Any]:
    """The `posenc_rope_tables` of rows that are sines and then cosines. `chunk` would be slower."""
    half = table.dim // 2
    (cos,) = CORE.tensor_narrow(table, POSENC_ALONG_DIM, half, half, ...)
    table.dim = half
    return {"cos": cos, "sin": table, **arrangement}


def turn(x: Tensor, sin: Tensor, cos: Tensor, layout: str) -> Tensor:
    """`_plain.turn`, in the library's kernels where they give the same."""
    if not torch.jit.is_scripting():  # type: ignore[attr-defined]
        if _suits_kernels(x, sin, cos):
            return _turn_in_kernels(x, sin, cos, layout)
    return _plain.turn(x, sin, cos, layout)


def _suits_kernels(x: Tensor, sin: Tensor, cos: Tensor) -> bool:
    """CUDA's take no tables, and none takes shapes that merely broadcast."""
    if is_exported() or x.ndim not in DIMS or sin.shape != cos.shape or sin.dtype != cos.dtype:
        return False
    by_token = sin.shape[-2:] == x.shape[-2:] and x.shape[-1] % 2 == 0 and x.numel() > 0
    batched = sin.ndim == x.ndim == 3 and sin.shape[0] in (1, x.shape[0])
    served = x.is_cpu and sin.is_cpu and cos.is_cpu and {x.dtype, sin.dtype} <= set(_cpu.VALUES)
    return by_token and (sin.ndim == 2 or batched) and served


@lru_cache(maxsize=32)
def _handle(layout: str, dim: int, base: float = 10000) -> Rope:
    return Rope(layout=cast(Layout, layout), dim=dim, base=base, cache_positions=-1)


def _turn_in_kernels(x: Tensor, sin: Tensor, cos: Tensor, layout: str) -> Tensor:
    dim, dims = operator.index(x.shape[-1]), DIMS[x.ndim]
    dtype = torch.promote_types(x.dtype, sin.dtype)
    if are_quick(x, sin, cos):
        with suppress(Error):  # strides that only the operator takes
            fields = {"cos": _view(cos), "sin": _view(sin), **_BY_TOKEN}
            if done := _cpu.try_rotation(_handle(layout, dim), (x,), dims, dtype, {}, None, fields):
                return done[0]
    options = f'{{"layout": "{layout}", "dim": {dim}, "cache_positions": -1}}'
    tables = torch.cat((sin, cos), -1).view(-1, x.shape[-2], 2 * dim)
    return encode("rope", options, x, dims, {}, weights=tables, dtype=dtype)


def try_joined(
    inputs: Sequence[Tensor], table: Tensor, layout: str, offset: int | None = None
) -> list[Tensor] | None:
    """Turns inputs by a table whose rows are sines and then cosines, or gives None.

    With an `offset`, the table has a row for each position and a column for each pair. Without
    one, it has a row for each token and a column for each channel.
    """
    x, last = inputs[0], inputs[-1]
    if not (are_quick(*inputs, table) and x.dtype is last.dtype is table.dtype):
        return None
    shape, rank = x.shape, table.ndim
    try:
        if offset is None:
            rows, arrangement = _view(table), _BY_TOKEN
            fits = rows.dim == 2 * shape[-1] and (rank == 2 or rank == len(shape) == 3)
        else:
            rows, arrangement = _view(table, "bhsd"), _BY_POSITION
            fits = rows.dim == shape[-1] and len(shape) == 3
        if not fits:
            return None
        rope, dims = _handle(layout, shape[-1]), DIMS[len(shape)]
        fields = _halves(rows, arrangement)
    except (Error, LookupError):  # a dtype or a shape that only plain operations take
        return None
    return _cpu.try_rotation(rope, inputs, dims, None, {"offset": offset}, None, fields)


def continues(rope: Rope, sin: Tensor, cos: Tensor) -> bool:
    """Whether the handle can serve past the end of these tables, since they are still its own."""
    readable = is_concrete(sin) and is_concrete(cos) and not needs_gradient(sin, cos)
    return readable and all(
        _checkpoints.holds_table(table, rope, function)
        for table, function in ((sin, "sin"), (cos, "cos"))
    )


def try_export(dim: int, base: float, like: Tensor, dtype: Any, pos: Tensor | int) -> Tensor | None:
    """The kernels' sines and then cosines for adjacent pairs, or None.

    They are [..., 2 × dim] for positions `pos`, or [pos, 2 × dim] for so many from 0.
    """
    try:
        rope, call = _handle("interleaved", dim, base), {}
        shape = (pos,) if isinstance(pos, int) else pos.shape
        if not isinstance(pos, int):
            call["ids"] = view("ids", pos, ".bs")
        both = new_output(like, ".bsd", _cpu.CODES[dtype], (*shape, 2 * dim), dtype)
        rope._c.export_tables(rope._pointer, _halves(both, _BY_TOKEN), call)
    except (Error, KeyError):  # a shape, a dtype or a position that only plain operations take
        return None
    return cast(Tensor, both.array)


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
