"""Describes NumPy arrays and torch tensors to the library, where they lie."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from . import _abi
from ._enums import DTYPES
from .errors import InvalidError, RangeError, UnsupportedError

if TYPE_CHECKING:
    import torch

Array: TypeAlias = "NDArray[Any] | torch.Tensor"
ArrayT = TypeVar("ArrayT", bound=Array)
Access = Literal["read", "write"]

# Four dimensions have no default: both orders are common, and the wrong one would run.
_DEFAULT_DIMS = {2: "sd", 3: "bsd"}
_UNALIGNED = "is not aligned to its elements, as can happen in a memory-mapped checkpoint"


def is_tensor(array: object) -> bool:
    """Asks without importing torch, which is optional and slow to load."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def check_ndarray(name: str, array: NDArray[Any], access: Access) -> None:
    if access == "write" and not array.flags.writeable:
        raise InvalidError(f"{name} is read-only")
    if not array.flags.aligned:
        raise InvalidError(f"{name} {_UNALIGNED}; copy() it")
    owner, base = array, array.base
    while base is not None:
        owner = base if isinstance(base, np.ndarray) else owner
        base = getattr(base, "base", None)
    if owner is not array and array.size:
        (low, high), (start, end) = byte_bounds(array), byte_bounds(owner)
        if low < start or high > end:
            raise RangeError(f"{name} reaches outside the {end - start} bytes of its buffer")


def check_no_gradient(name: str, tensor: Any) -> None:
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InvalidError(f"{name} requires grad; use posenc.nn, torch.no_grad() or detach()")
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise UnsupportedError(f"{name} has a forward-mode tangent, which would be lost")


def check_tensor(name: str, tensor: Any) -> None:
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        raise UnsupportedError(f"{name} is on {tensor.device}; it must be on the CPU")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_neg():
        raise UnsupportedError(f"{name} is sparse, nested or lazily negated; it must be plain")
    check_no_gradient(name, tensor)
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if torch.jit.is_tracing() or (proxies and proxies.get_proxy_mode()):
        raise UnsupportedError(f"{name} is being traced, and a trace cannot record this call")
    if tensor.numel():
        if tensor.data_ptr() % tensor.element_size():
            raise InvalidError(f"{name} {_UNALIGNED}; clone() it")
        strides = tensor.stride()
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True))
        available = tensor.untyped_storage().nbytes()
        if (tensor.storage_offset() + last + 1) * tensor.element_size() > available:
            raise RangeError(f"{name} reaches outside the {available} bytes of its buffer")


@cache
def _dtype_code(dtype: object) -> int | None:
    # A byte-swapped NumPy dtype prints as ">f4", and so has no code.
    return DTYPES.get(str(dtype).removeprefix("torch."))


@cache
def dimension_indices(dims: str) -> tuple[int, ...]:
    """Where batch, seq, heads and dim are among an array's dimensions; -1 for an absent one."""
    if len(set(dims) & set("bshd")) != len(dims):
        raise InvalidError(f"dims is {dims!r}; it must be distinct letters of 'bshd'")
    return tuple(dims.find(letter) for letter in "bshd")


def view(name: str, array: Any, dims: str | None, access: Access = "read") -> _abi.Tensor:
    """The view of an array whose dimensions `dims` spells. It keeps the array alive."""
    if not isinstance(array, np.ndarray) and not is_tensor(array):
        raise TypeError(f"{name} is a {type(array).__name__}, not a NumPy array or torch tensor")
    dtype = _dtype_code(array.dtype)
    if dtype is None:
        raise InvalidError(
            f"{name} has dtype {array.dtype}; values are float32, float16 or bfloat16, "
            "ids are int32, int64, float32 or float64, "
            "and parts also take float8_e4m3fn, float8_e5m2, int8 and Blocks"
        )
    if isinstance(array, np.ndarray):
        check_ndarray(name, array, access)
        address, strides = array.ctypes.data, tuple(n // array.itemsize for n in array.strides)
    else:
        check_tensor(name, array)
        address, strides = array.data_ptr(), array.stride()
    return place(name, array, address, dtype, strides, dims)


def place(
    name: str, array: Any, address: int, dtype: int, strides: Sequence[int], dims: str | None
) -> _abi.Tensor:
    """The view of an array in any memory, from its address and its strides in elements."""
    dims = dims or _DEFAULT_DIMS.get(array.ndim)
    if dims is None or len(dims) != array.ndim:
        advice = f"which is not {dims!r}" if dims else "so give dims, such as 'bshd' or 'bhsd'"
        raise InvalidError(f"{name} has shape {tuple(array.shape)}, {advice}")
    b, s, h, d = dimension_indices(dims)
    sizes, strides = (*array.shape, 1), (*strides, 0)
    if sizes[d] > 1 and strides[d] != 1 and 0 not in sizes:
        raise InvalidError(f"{name} has channels {strides[d]} apart; they must be contiguous")
    shape = sizes[b], sizes[s], sizes[h], sizes[d]
    tensor = _abi.Tensor(address, dtype, 0, *shape, strides[b], strides[s], strides[h])
    tensor.array = array
    return tensor


def heads_view(name: str, array: Any, dims: str | None, access: Access = "read") -> _abi.Tensor:
    """As `view`, for queries and keys, whose three dimensions could be "bsd", "shd" or "hsd"."""
    tensor = view(name, array, dims, access)
    if dims is None and array.ndim == 3:
        shape = tuple(array.shape)
        raise InvalidError(f"{name} has shape {shape}, so give dims, such as 'bsd' or 'shd'")
    return tensor


def byte_range(tensor: _abi.Tensor) -> tuple[int, int]:
    """The addresses of a view's first byte, and of the one after its last."""
    sizes = tensor.batch, tensor.seq, tensor.heads, tensor.dim
    if 0 in sizes:
        return 0, 0
    strides = tensor.batch_stride, tensor.seq_stride, tensor.head_stride, 1
    low = high = tensor.data
    itemsize = tensor.array.itemsize
    for size, stride in zip(sizes, strides, strict=True):
        reach = (size - 1) * stride * itemsize
        low, high = (low + reach, high) if reach < 0 else (low, high + reach)
    return low, high + itemsize


def new_like(array: Any, shape: Sequence[int]) -> Any:
    """An uninitialised dense array of the same library and dtype."""
    return array.new_empty(shape) if is_tensor(array) else np.empty(shape, array.dtype)


def mark_written(*arrays: object) -> None:
    """Tells autograd of a write, so that it will not differentiate through stale values."""
    for array in filter(is_tensor, arrays):
        sys.modules["torch"].autograd.graph.increment_version(array)
