"""Lends C the memory of torch tensors. It is imported when the first one is seen."""

import sys
from typing import Any, cast

import torch
from torch import Tensor
from torch._C import _has_torch_function_unary, _increment_version, _is_tracing
from torch.autograd import forward_ad

from ._native import View, make_view
from .errors import InvalidError, UnsupportedError

# DLPack's table of C functions, which older releases of torch lack.
_EXCHANGE = getattr(Tensor, "__dlpack_c_exchange_api__", None)


def _export(x: Tensor) -> Any:
    """A capsule from those releases, some of which export no fp8."""
    return torch._C._to_dlpack(x.view(torch.int8) if x.itemsize == 1 else x)


def exporter() -> Any:
    """What `read_layouts` needs to read a tensor as it is at that moment."""
    return _EXCHANGE or _export


def check_unrecorded(name: str, x: Tensor) -> None:
    """Refuses a tensor whose gradient or trace would silently lack this call."""
    if x.requires_grad and torch.is_grad_enabled():
        raise InvalidError(f"{name} requires grad; use posenc.nn, torch.no_grad() or detach()")
    if forward_ad._current_level >= 0 and cast(Any, forward_ad).unpack_dual(x).tangent is not None:
        raise UnsupportedError(f"{name} has a forward-mode tangent, which would be lost")
    proxies = _has_torch_function_unary(x) and sys.modules.get("torch.fx.experimental.proxy_tensor")
    if _is_tracing() or (proxies and proxies.get_proxy_mode()):
        raise UnsupportedError(f"{name} is being traced, and a trace cannot record this call")


def view_memory(name: str, x: Tensor, dims: str | None, dtype: int) -> View:
    """Checks only that the elements are there. A storage may have shrunk, as it does under FSDP."""
    try:
        capsule, nbytes = _EXCHANGE or _export(x), x.untyped_storage().nbytes()
        return make_view(name, x, dims, dtype, False, capsule, nbytes, x.storage_offset())
    except (RuntimeError, BufferError) as error:
        raise UnsupportedError(f"{name} is sparse, nested or without memory of its own") from error


def view_tensor(
    name: str, x: Tensor, dims: str | None, dtype: int, writes: bool, on_cpu: bool = True
) -> View:
    if on_cpu and not x.is_cpu:
        raise UnsupportedError(f"{name} is on {x.device}; it must be on the CPU")
    if x.is_neg():
        raise UnsupportedError(f"{name} is lazily negated; resolve_neg() it")
    check_unrecorded(name, x)
    if writes:  # so that autograd will not differentiate through stale values
        _increment_version((x,))
    return view_memory(name, x, dims, dtype)


def new_output(x: Tensor, dims: Any, code: int, shape: Any = None, dtype: Any = None) -> View:
    """The view of a new dense tensor like x, whose dtype has this code. It needs no checks."""
    if shape or dtype or not x.is_contiguous():
        out = x.new_empty(size=shape or x.shape, dtype=dtype)
    else:
        out = torch.empty_like(x)  # which is much quicker
    return make_view("out", out, dims, code, False, _EXCHANGE or _export(out), sys.maxsize, 0)


def renew(lent: list[tuple[str, Tensor, Any, int]], written: list[Tensor]) -> str | None:
    """Does what `view_tensor` would for a further call, or names a tensor whose storage changed."""
    check_all, dual = True, forward_ad._current_level >= 0
    for name, x, storage, nbytes in lent:
        if storage.nbytes() != nbytes:
            return name
        if check_all or x.requires_grad:
            check_unrecorded(name, x)
        check_all = dual  # A tracer shows in the first tensor, but a tangent can be on any.
    _increment_version(written)
    return None
