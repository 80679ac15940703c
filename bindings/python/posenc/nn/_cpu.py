"""CPU tensors to libposenc."""

import ctypes
import json
import struct
from collections.abc import Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import Tensor

from .. import _abi, _library, _structs
from .._call import ids_dims
from .._enums import DTYPES, ENUMS
from .._views import place
from ..attention import T5
from ..errors import Error
from ..rope import Rope, Tables
from ._arguments import Call, find_handle

VALUES = torch.float32, torch.float16, torch.bfloat16

_OPERATIONS = ENUMS["operation"]
_CALL_BYTES = ctypes.sizeof(_abi.Call)
_pack_address = struct.Struct("P").pack
_view_from = _abi.Tensor.from_buffer_copy
_point_to = ctypes.POINTER(_abi.Tensor)
# With no `argtypes`, ctypes passes bytes as their address, and converts nothing.
_apply = _library._load("posenc")["posenc_rope_apply_ex"]
_apply_tables = _library._load("posenc")["posenc_rope_apply_tables"]
_TABLES_HEAD = bytes(
    _structs.build(_abi.RopeTables, {"columns": "per_channel", "rows": "by_token"})
)[: _abi.RopeTables.cos.offset]


def lendable(x: Tensor) -> Tensor:
    """Autograd hands out any strides, and a mapped checkpoint any address."""
    if x.stride(-1) == 1 and x.data_ptr() % x.element_size() == 0:
        return x
    return x.clone(memory_format=torch.contiguous_format)


def _layout(shape: Any, strides: Any, dtype: torch.dtype, dims: str) -> tuple[_abi.Tensor, int]:
    """A view with no address yet, and the bytes that it spans."""
    array = SimpleNamespace(shape=shape, ndim=len(shape))
    view = place("x", array, 0, DTYPES[str(dtype).removeprefix("torch.")], strides, dims)
    last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return view, (last + 1) * dtype.itemsize


def _tail(view: _abi.Tensor) -> bytes:
    return bytes(view)[_abi.Tensor.dtype.offset :]


@lru_cache(maxsize=512)
def _plan(shape: Any, strides: Any, dtype: torch.dtype, to: torch.dtype, dims: str) -> Any:
    source, span = _layout(shape, strides, dtype, dims)
    target, _ = _layout(shape, torch.empty(shape, device="meta").stride(), to, dims)
    return _tail(source), _tail(target), span, source.batch, source.seq


@lru_cache(maxsize=512)
def _ids_plan(shape: Any, strides: Any, dtype: torch.dtype, batch: int, seq: int) -> Any:
    view, span = _layout(shape, strides, dtype, ids_dims("ids", shape, batch, seq))
    return _tail(view), span


def _holds(x: Tensor, span: int) -> bool:
    """Whether its storage is still there: FSDP frees that of a live tensor."""
    return bool(x.storage_offset() * x.element_size() + span <= x.untyped_storage().nbytes())


def try_rotation(
    rope: Rope,
    inputs: Sequence[Tensor],
    dims: str,
    dtype: Any,
    operation: str,
    offset: int,
    ids: Any,
    tables: Sequence[Tensor] = (),
) -> list[Tensor] | None:
    """`rope.apply_many` with little Python, by keeping the views of shapes that it has seen.

    `tables` are none, or the cosines and the sines by token and channel.
    It gives None for anything unusual or wrong, which the handle then deals with or explains.
    """
    pointer, sources, targets, outputs, given = rope._pointer, b"", b"", [], _TABLES_HEAD
    try:
        for x in inputs:
            to = dtype or x.dtype
            source, target, span, batch, seq = _plan(x.shape, x.stride(), x.dtype, to, dims)
            if x.is_neg() or not _holds(x, span):
                return None
            outputs.append(torch.empty_like(x, dtype=to, memory_format=torch.contiguous_format))
            sources += _pack_address(x.data_ptr()) + source
            targets += _pack_address(outputs[-1].data_ptr()) + target
        call = _abi.Call(_CALL_BYTES, 0, _OPERATIONS[operation], 0, offset)
        if ids is not None:
            tail, span = _ids_plan(ids.shape, ids.stride(), ids.dtype, batch, seq)
            if ids.is_neg() or not _holds(ids, span):
                return None
            call.ids = _point_to(_view_from(_pack_address(ids.data_ptr()) + tail))
        for table in tables:
            spelled = "bsd"[-table.ndim :]
            source, _, span, *_ = _plan(table.shape, table.stride(), table.dtype, to, spelled)
            if table.is_neg() or not _holds(table, span):
                return None
            given += _pack_address(table.data_ptr()) + source
    except (Error, KeyError, RuntimeError):  # the last from a sparse or nested tensor
        return None
    if pointer is None or call.offset != offset:
        return None
    count, placement = ctypes.c_size_t(len(outputs)), ctypes.byref(call)
    if tables:
        failed = _apply_tables(pointer, sources, targets, count, given, placement, None)
    else:
        failed = _apply(pointer, sources, targets, count, placement, None)
    return None if failed else outputs


def encode(
    kind: str, x: Tensor, weights: Tensor | None, dims: str, dtype: torch.dtype, call: Call
) -> Tensor:
    x, weights = lendable(x), None if weights is None else lendable(weights)
    if kind == "t5":
        handle: Any = T5(cast(Tensor, weights), **json.loads(call.options))
    else:
        handle = find_handle(kind, call.options)
    cos_sin = weights.chunk(2, -1)[::-1] if kind == "rope" and weights is not None else ()
    usual = call.offsets is call.cu_seqlens is call.key_ids is None
    if kind == "rope" and usual and call.key_offset == call.threads == 0:
        placement = call.operation, call.offset, call.ids
        if done := try_rotation(handle, [x], dims, dtype, *placement, cos_sin):
            return done[0]
    out = x.new_empty(x.shape, dtype=dtype)
    if cos_sin:
        tables = Tables(cos_sin[0], cos_sin[1], "per_channel", "by_token")
        handle.apply_many([x], [out], dims=dims, tables=tables, **call.keywords())
    else:
        handle.apply(x, out, dims=dims, **call.keywords())
    return out
