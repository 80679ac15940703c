"""Shows NumPy the memory of other owners, such as an array of JAX or a table of the library's."""

from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ._native import read_layouts
from .errors import InvalidError, UnsupportedError

_DLPACK_KINDS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}"}
_DLPACK_KINDS |= {10: "float{}_e4m3fn", 12: "float{}_e5m2"}
_DLPACK_HOSTS = 1, 3  # the CPU's memory, and its pinned memory
_MOST_DIMS = 5


def array_at(
    data: tuple[int, int], dtype: Any, shape: Any, strides: Any = None, owner: object = None
) -> NDArray[Any]:
    """An array that keeps `owner` alive. `data` is its address, and whether it is read-only.

    `strides` count bytes, and None means dense.
    """
    if 0 in shape:
        return np.empty(shape, dtype)
    untyped = f"|V{np.dtype(dtype).itemsize}"
    interface = {"version": 3, "data": data, "typestr": untyped, "shape": shape, "strides": strides}
    raw = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
    return cast(NDArray[Any], raw.view(dtype))


def export(array: Any) -> object:
    """The array's DLPack capsule."""
    try:
        return array.__dlpack__(max_version=(1, 0))
    except TypeError:  # an exporter from before DLPack 1
        return array.__dlpack__()


def adopt(name: str, array: Any) -> NDArray[Any]:
    """Shares an array by DLPack or the buffer protocol. `np.from_dlpack` would refuse bfloat16."""
    if not hasattr(array, "__dlpack__"):
        try:
            return np.asarray(memoryview(array))
        except TypeError:
            raise TypeError(f"{name} is a {type(array).__name__}, not an array") from None
    capsule = export(array)
    layout = memoryview(read_layouts([(array, lambda _: capsule)])).cast("q")
    address, read_only, device, dtype, _, ndim, *rest = layout
    kind, bits, lanes = dtype & 0xFF, dtype >> 8 & 0xFF, dtype >> 16
    if ndim > _MOST_DIMS:
        raise InvalidError(f"{name} has {ndim} dimensions; it must have at most {_MOST_DIMS}")
    if device not in _DLPACK_HOSTS:
        raise UnsupportedError(f"{name} is on DLPack's device {device}; it must be on the CPU")
    if kind not in _DLPACK_KINDS or lanes != 1 or bits < 8:
        raise UnsupportedError(f"{name} has an unknown dtype, DLPack's {kind, bits, lanes}")
    if kind > 2:
        import ml_dtypes  # noqa: F401, which teaches NumPy these types
    shape, strides = tuple(rest[:ndim]), tuple(rest[_MOST_DIMS:][:ndim])
    return array_at((address, read_only), _DLPACK_KINDS[kind].format(bits), shape, strides, capsule)
