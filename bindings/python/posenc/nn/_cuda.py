"""Passes CUDA tensors to libposenc-cuda, on the current stream.

No launch has a record of faults, so a bad position or slot stops the kernel, as a bad index does.
"""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, cast

import torch
from torch import Tensor

from .. import cuda
from ..parts import RopePart
from ..rope import Rope
from ._arguments import Call, key_of
from ._modes import is_concrete, needs_gradient

_MOST_HANDLES = 32  # for each device, since dynamic NTK needs a new handle at each length
_OLDEST_GPU = 8, 0
# These are kept for good, since a captured graph may use them at any time.
_captured: dict[tuple[str, int], cuda.Rope] = {}


def _ordinal(x: Tensor) -> int | None:
    return x.get_device() if x.is_cuda else None


def _stream(ordinal: int) -> int:
    """`torch.cuda.current_stream` builds an object, which takes longer than a launch."""
    return torch._C._cuda_getCurrentRawStream(ordinal)


def _is_installed() -> bool:
    """A library that is there but cannot be loaded is an error."""
    try:
        return bool(cuda._C.create)
    except OSError as error:
        if sys.platform == "linux" and "No such file" not in str(error):
            raise
        return False


@cache
def _handles(ordinal: int) -> Callable[[str], cuda.Rope] | None:
    """A device's handles by their options, or None where plain operations must serve."""
    if not _is_installed() or torch.version.hip:
        return None
    if torch.cuda.get_device_capability(ordinal) < _OLDEST_GPU:
        return None

    @lru_cache(_MOST_HANDLES)
    def create(options: str) -> cuda.Rope:
        torch.cuda.synchronize(ordinal)  # so that no launch still needs the handle that is evicted
        return cuda.Rope(ordinal, **json.loads(options))

    return create


def _handle(options: str, ordinal: int) -> cuda.Rope:
    if (handle := _captured.get((options, ordinal))) is None:
        handle = cast(Callable[[str], cuda.Rope], _handles(ordinal))(options)
        if torch.cuda.is_current_stream_capturing():
            _captured[options, ordinal] = handle
    return handle


def serves(x: Tensor) -> bool:
    ordinal = _ordinal(x)
    return ordinal is not None and _handles(ordinal) is not None


def _enqueue(handle: cuda.Rope, ordinal: int, sources: Any, targets: Any, call: Any) -> None:
    parts = [{"in": x, "out": out} for x, out in zip(sources, targets, strict=True)]
    launch = {"stream": _stream(ordinal), "no_pointer_checks": True}
    cuda._C.apply_parts(handle._pointer, parts, len(parts), call, launch)


def launcher(rope: Rope, tensors: Sequence[Any]) -> Callable[..., None] | None:
    """A function that rotates these tensors in one launch, if they can skip the dispatcher."""
    if not all(is_concrete(x) for x in tensors) or (ordinal := _ordinal(tensors[0])) is None:
        return None
    if needs_gradient(*tensors) or any(_ordinal(x) != ordinal for x in tensors[1:]):
        return None
    if not _handles(ordinal):
        return None
    return partial(_enqueue, _handle(key_of(rope), ordinal), ordinal)


def _dense(values: Any, dtype: torch.dtype) -> Any:
    return None if values is None else values.to(dtype).contiguous()


def apply_parts(parts: Sequence[RopePart], x: Tensor, call: Call) -> None:
    """Enqueues parts that each have their `dims` and `out`. x is the first one's input."""
    # These copies outlive the launch, and the allocator reuses memory in the stream's order.
    parts = [replace(part, slots=_dense(part.slots, torch.int64)) for part in parts]
    call = call._replace(
        offsets=_dense(call.offsets, torch.int64), cu_seqlens=_dense(call.cu_seqlens, torch.int32)
    )
    ordinal = cast(int, _ordinal(x))
    _handle(call.options, ordinal).apply_parts(
        parts, stream=_stream(ordinal), no_pointer_checks=True, **call.keywords()
    )
