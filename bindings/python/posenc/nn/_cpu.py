"""CPU tensors to libposenc."""

import json
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from .._call import ids_dims
from .._memory import DeviceMemory
from .._tensors import new_output, view_memory
from .._views import dtype_code, view
from ..attention import T5
from ..errors import Error
from ..rope import Rope, Tables
from ._arguments import Call, find_handle

VALUES = torch.float32, torch.float16, torch.bfloat16
_CODES = {dtype: dtype_code("x", dtype) for dtype in VALUES}


def lendable(x: Tensor) -> Tensor:
    """Autograd hands out any strides, and a mapped checkpoint any address."""
    if x.stride(-1) == 1 and x.data_ptr() % x.element_size() == 0:
        return x
    return x.clone(memory_format=torch.contiguous_format)


def try_rotation(
    rope: Rope,
    inputs: Sequence[Tensor],
    dims: str,
    dtype: Any,
    offset: int,
    ids: Any,
    tables: Sequence[Tensor] = (),
    launch: Callable[..., None] | None = None,
) -> list[Tensor] | None:
    """Rotates tensors that `is_quick` has passed, with no dispatcher and no further checks.

    `tables` are none, or the cosines and the sines by token and channel.
    With a `launch` from `_cuda.launcher`, the tensors are on a GPU instead.
    It gives None for what the library refuses, which the operator then deals with or explains.
    """
    call: dict[str, Any] = {"offset": offset}
    sources, targets, outputs = [], [], []
    try:
        for x in inputs:
            if x.is_neg():
                return None
            code = _CODES[x.dtype]
            sources.append(source := view_memory("x", x, dims, code))
            targets.append(new_output(x, dims, _CODES[dtype] if dtype else code, None, dtype))
            outputs.append(targets[-1].array)
        if ids is not None:
            order = ids_dims("ids", ids.shape, source.batch, source.seq)
            call["ids"] = (DeviceMemory().view if launch else view)("ids", ids, order)
        if launch:
            launch(sources, targets, call)
        elif tables:
            given = Tables(tables[0], tables[1], "per_channel", "by_token")._fields(False)
            rope._c.apply_tables(rope._pointer, sources, targets, len(inputs), given, call)
        else:
            rope._c.apply_ex(rope._pointer, sources, targets, len(inputs), call)
    except (Error, KeyError, RuntimeError):  # the last from a sparse or nested tensor
        return None
    return outputs


def encode(
    kind: str, x: Tensor, weights: Tensor | None, dims: str, dtype: torch.dtype, call: Call
) -> Tensor:
    x, weights = lendable(x), None if weights is None else lendable(weights)
    if kind == "t5":
        handle: Any = T5(cast(Tensor, weights), **json.loads(call.options))
    else:
        handle = find_handle(kind, call.options)
    out = x.new_empty(size=x.shape, dtype=dtype)
    if kind == "rope" and weights is not None:
        sin, cos = weights.chunk(2, -1)
        tables = Tables(cos, sin, "per_channel", "by_token")
        handle.apply_many([x], [out], dims=dims, tables=tables, **call.keywords())
    else:
        handle.apply(x, out, dims=dims, **call.keywords())
    return out
