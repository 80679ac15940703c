"""Passes CPU tensors to libposenc."""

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
from ._modes import is_concrete

VALUES = torch.float32, torch.float16, torch.bfloat16
CODES = {dtype: dtype_code("x", dtype) for dtype in VALUES}


def suits_library(x: Tensor) -> bool:
    return is_concrete(x) and x.is_cpu and x.dtype in VALUES


def lendable(x: Tensor) -> Tensor:
    """x, or a copy if the library cannot read it, as with some gradients and mapped files."""
    if x.stride(-1) == 1 and x.data_ptr() % x.element_size() == 0:
        return x
    return x.clone(memory_format=torch.contiguous_format)


def try_rotation(
    rope: Rope,
    inputs: Sequence[Tensor],
    dims: str,
    dtype: Any,
    call: dict[str, Any],
    ids: Any,
    tables: dict[str, Any] | None = None,
    launch: Callable[..., None] | None = None,
) -> list[Tensor] | None:
    """Rotates tensors that `is_quick` has passed, with no dispatcher and no further checks.

    `call` has the numbers of a `posenc_call`, and `tables` the fields of `posenc_rope_tables`.
    With a `launch` from `_cuda.launcher`, the tensors are on a GPU instead.
    It gives None for what the library refuses, which the operator then deals with or explains.
    """
    sources, targets, outputs = [], [], []
    try:
        for x in inputs:
            if x.is_neg():
                return None
            code = CODES[x.dtype]
            sources.append(source := view_memory("x", x, dims, code))
            targets.append(new_output(x, dims, CODES[dtype] if dtype else code, None, dtype))
            outputs.append(targets[-1].array)
        if ids is not None:
            order = ids_dims("ids", ids.shape, source.batch, source.seq)
            call = {**call, "ids": (DeviceMemory().view if launch else view)("ids", ids, order)}
        if launch:
            launch(sources, targets, call)
        elif tables:
            rope._c.apply_tables(rope._pointer, sources, targets, len(inputs), tables, call)
        else:
            rope._c.apply_ex(rope._pointer, sources, targets, len(inputs), call)
    except (Error, KeyError, RuntimeError):  # a sparse or nested tensor raises RuntimeError
        return None
    return outputs


def try_sinusoids(handle: Any, x: Tensor, dtype: torch.dtype, offset: int) -> Tensor | None:
    """[1, seq, dim] for the tokens of x, or None as from `try_rotation`."""
    try:
        out = new_output(x, "bsd", CODES[dtype], (1, x.shape[1], handle._options["dim"]), dtype)
        handle._at_offset(handle._pointer, None, out, offset)
    except (Error, KeyError, RuntimeError):
        return None
    return cast(Tensor, out.array)


def try_bias(handle: Any, scores: Tensor, table: Tensor | None, offset: int) -> Tensor | None:
    """Scores plus ALiBi's bias or a relative `table`, or None as from `try_rotation`."""
    try:
        code = CODES[scores.dtype]
        source, out = view_memory("scores", scores, "bhsd", code), new_output(scores, "bhsd", code)
        if table is None:
            handle._at_offset(handle._pointer, source, out, offset)
        else:
            terms = {"table": view_memory("table", table, "sd", CODES[table.dtype])}
            handle._at_offset(handle._pointer, terms, source, out, offset)
    except (Error, KeyError, RuntimeError):
        return None
    return None if scores.is_neg() else cast(Tensor, out.array)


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
