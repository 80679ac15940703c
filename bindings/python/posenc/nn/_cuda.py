"""CUDA tensors to libposenc-cuda, on the current stream."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor

from .. import cuda
from ..errors import UnsupportedError
from ..parts import RopePart
from ._arguments import Call, size
from ._plain import check_offset, require, rotation


def _ordinal(x: Tensor) -> int | None:
    return x.device.index if x.is_cuda else None


def _stream(ordinal: int) -> int:
    return int(torch.cuda.current_stream(ordinal).cuda_stream)


@cache
def _handle(options: str, ordinal: int) -> cuda.Rope | None:
    """Kept for good, since a captured graph may use it at any time."""
    try:
        return cuda.Rope(ordinal, **json.loads(options))
    except (OSError, UnsupportedError):  # no libposenc-cuda, or too old a driver or GPU
        return None


def serves(options: str, x: Tensor) -> bool:
    ordinal = _ordinal(x)
    return ordinal is not None and _handle(options, ordinal) is not None


def _dense(values: Any, dtype: torch.dtype) -> Any:
    return None if values is None else values.to(dtype).contiguous()


def apply_parts(parts: Sequence[RopePart], x: Tensor, call: Call) -> None:
    """Enqueues parts that each have their `dims` and `out`. x is the first one's input."""
    # These copies outlive the launch, and the allocator reuses memory in the stream's order.
    parts = [replace(part, slots=_dense(part.slots, torch.int64)) for part in parts]
    call = call._replace(
        offsets=_dense(call.offsets, torch.int64), cu_seqlens=_dense(call.cu_seqlens, torch.int32)
    )
    fault = None
    if call.has_arrays() or any(part.slots is not None for part in parts):
        fault = x.new_zeros(cuda.Fault.BYTES // 8, dtype=torch.int64)
    elif call.operation == "shift":
        check_offset(call.offset, 1, 0)
    else:
        check_offset(call.offset, size(x, str(parts[0].dims), "s"), rotation(call.options).served)
    ordinal = cast(int, _ordinal(x))
    cast(cuda.Rope, _handle(call.options, ordinal)).apply_parts(
        parts,
        stream=_stream(ordinal),
        fault=0 if fault is None else fault.data_ptr(),
        no_pointer_checks=True,
        **call.keywords(),
    )
    # The device skips a bad token, whose output would be whatever the memory held.
    if fault is not None:
        require(fault[0] == 0, "posenc: a position, a slot or cu_seqlens is out of range")
