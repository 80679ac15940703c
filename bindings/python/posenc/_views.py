"""Describes arrays to the library, where they lie."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy import ndarray
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from . import _abi
from ._foreign import adopt
from ._native import View, make_view
from .errors import InvalidError, RangeError

if TYPE_CHECKING:
    import torch


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


Array: TypeAlias = "NDArray[Any] | torch.Tensor | SupportsDLPack | memoryview"
ArrayT = TypeVar("ArrayT", bound=Array)
Numbers: TypeAlias = "Array | Sequence[float]"
Integers: TypeAlias = "Array | Sequence[int] | Sequence[Sequence[int]]"

DTYPES = {
    "float32": _abi.POSENC_F32,
    "float16": _abi.POSENC_F16,
    "bfloat16": _abi.POSENC_BF16,
    "int32": _abi.POSENC_I32,
    "int64": _abi.POSENC_I64,
    "float64": _abi.POSENC_F64,
    "float8_e4m3fn": _abi.POSENC_F8_E4M3,
    "float8_e5m2": _abi.POSENC_F8_E5M2,
    "int8": _abi.POSENC_I8,
}


@cache
def dtype_name(dtype: object) -> str:
    """NumPy's name. A byte-swapped dtype prints as ">f4", and so matches none of `DTYPES`."""
    return str(dtype).removeprefix("torch.")


# What has been seen so far: each dtype's code, and how to view each class of tensor.
_CODES: dict[object, int] = {}
_VIEWERS: dict[type, Callable[..., View]] = {}


def dtype_code(name: str, dtype: object) -> int:
    if dtype_name(dtype) not in DTYPES:
        raise InvalidError(
            f"{name} has dtype {dtype}; values are float32, float16 or bfloat16, "
            "ids are int32, int64, float32 or float64, "
            "and parts also take float8_e4m3fn, float8_e5m2, int8 and Blocks"
        )
    return _CODES.setdefault(dtype, DTYPES[dtype_name(dtype)])


def is_tensor(array: object) -> bool:
    """Asks without importing torch, which is optional and slow to load."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


@cache
def tensors() -> Any:
    from . import _tensors

    return _tensors


def owner_of(array: NDArray[Any]) -> NDArray[Any]:
    """The array whose memory this one shows, which may be itself."""
    owner, base = array, array.base
    while base is not None:
        owner = base if isinstance(base, ndarray) else owner
        base = getattr(base, "base", None)
    return owner


def _check_bounds(name: str, array: NDArray[Any]) -> None:
    """NumPy's `as_strided` makes views that reach past their buffer."""
    if (owner := owner_of(array)) is not array and array.size:
        (low, high), (start, end) = byte_bounds(array), byte_bounds(owner)
        if low < start or high > end:
            raise RangeError(f"{name} reaches outside the {end - start} bytes of its buffer")


def view(name: str, array: Any, dims: str | None, writes: bool = False, dtype: int = 0) -> View:
    """The view of an array whose dimensions `dims` spells. `dtype` replaces the array's own.

    None stands for "sd". Dims that start with a dot, such as ".bsd", may lose their first letters.
    """
    viewer = _VIEWERS.get(type(array))
    if viewer is None:
        if not isinstance(array, ndarray):
            if not is_tensor(array):
                return view(name, adopt(name, array), dims, writes, dtype)
            viewer = _VIEWERS[type(array)] = tensors().view_tensor
        elif array.base is not None and getattr(array.base, "base", None) is not None:
            _check_bounds(name, array)
    dtype = dtype or _CODES.get(array.dtype) or dtype_code(name, array.dtype)
    return (viewer or make_view)(name, array, dims, dtype, writes)


def output(name: str, out: Any, like: View, dims: Any, shape: Any = None) -> tuple[Any, View]:
    """`out` and its view. None asks for a new dense array, with the library and dtype of `like`."""
    if out is not None:
        return out, view(name, out, dims, True)
    x = like.array
    if isinstance(x, ndarray):
        out = np.empty(shape or x.shape, x.dtype)
        return out, make_view(name, out, dims, like.dtype, True)
    target = tensors().new_output(x, dims, like.dtype, shape)
    return target.array, target
