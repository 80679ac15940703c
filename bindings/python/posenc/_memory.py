"""Where a call's arrays are: with the host for one call, on loan for many, or on a device."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from ._foreign import adopt, array_at
from ._native import View, view_buffer
from ._views import DTYPES, dtype_code, dtype_name, is_tensor, owner_of, tensors, view
from .errors import InvalidError, RangeError


class Memory:
    """Lends C the host's arrays for one call."""

    allocates = True
    view: Callable[..., View] = staticmethod(view)

    def as_array(self, name: str, values: Any) -> Any:
        """The values as something with a shape and a dtype."""
        if isinstance(values, np.ndarray) or is_tensor(values):
            return values
        return adopt(name, values) if hasattr(values, "__dlpack__") else np.asarray(values)

    def _convert(self, name: str, values: Any, dtype: str) -> Any:
        """Dense integers of this dtype, from values that are not."""
        array = self.as_array(name, values)
        if array.itemsize:  # It must be safe to read, as any other array.
            view(name, array[..., None], ".bsd", dtype=DTYPES[dtype])
        given = np.asarray(array)
        if given.size and given.dtype.kind not in "iu":
            raise InvalidError(f"{name} has dtype {given.dtype}; it must hold integers")
        if not np.array_equal(dense := np.ascontiguousarray(given, dtype), given):
            raise RangeError(f"{name} has an entry that does not fit in {dtype}")
        return dense

    def integers(self, name: str, values: Any, dtype: str, *shapes: tuple[int, ...]) -> View:
        """A C array with one of these shapes, whose length C has to take on trust."""
        array = self.as_array(name, values)
        if array.shape not in shapes:
            allowed = " or ".join(map(str, shapes))
            raise InvalidError(f"{name} has shape {tuple(array.shape)}; it must be {allowed}")
        dense = array.flags.c_contiguous if isinstance(array, np.ndarray) else array.is_contiguous()
        if not dense or dtype_name(array.dtype) != dtype:
            array = self._convert(name, values, dtype)
        return self.view(name, array, ".sd")

    def slots(self, name: str, rows: Any, x: View) -> View:
        """A C array with a row for each token of `x`."""
        return self.integers(name, rows, "int64", (x.batch, x.seq), (x.batch * x.seq,))


HOST = Memory()


class Loan(Memory):
    """The arrays that a C object goes on using, which it keeps alive."""

    def __init__(self) -> None:
        self._views: list[View] = []
        # NumPy resizes no array that has a weak reference, even with `refcheck=False`.
        self._pins: list[object] = []
        self._watch: Any = None

    def view(self, name: str, x: Any, dims: Any, writes: bool = False, dtype: int = 0) -> View:
        if not is_tensor(x):
            self._views.append(view(name, x, dims, writes, dtype))
            self._pins.append(weakref.ref(owner_of(self._views[-1].array)))
        else:  # Gradients and writes are matters for each call.
            self._views.append(view(name, x.detach(), dims, False, dtype))
            self._watch = self._watch or tensors().Watch()
            self._watch.add(name, x, writes)
        return self._views[-1]

    def _convert(self, name: str, values: Any, dtype: str) -> Any:
        if not isinstance(values, list | tuple | range):
            raise InvalidError(f"{name} must be dense {dtype}, since a plan reads it where it lies")
        return super()._convert(name, values, dtype)

    def renew(self) -> None:
        """Refuses a further call that the tensors no longer allow."""
        if self._watch:
            self._watch.renew()


@dataclass(frozen=True)
class DeviceArray:
    """An array in device memory. `dtype` is NumPy's name, and `strides` count elements."""

    address: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None  # None: dense

    @classmethod
    def of(cls, tensor: Any) -> Self:
        """Where a torch tensor lies."""
        dtype = dtype_name(tensor.dtype)
        return cls(tensor.data_ptr(), dtype, tuple(tensor.shape), tensor.stride())

    def _as_bytes(self) -> Any:
        """Its layout, with each element as one byte. This array must never be read."""
        return array_at((self.address, False), "i1", tuple(self.shape), self.strides or ())

    def is_contiguous(self) -> bool:
        return bool(self._as_bytes().flags.c_contiguous)


class DeviceMemory(Memory):
    """Passes on addresses, which only the library can check."""

    allocates = False

    def as_array(self, name: str, values: Any) -> Any:
        if not isinstance(values, DeviceArray) and not is_tensor(values):
            raise TypeError(f"{name} is a {type(values).__name__}, not a DeviceArray or a tensor")
        return values

    def view(self, name: str, x: Any, dims: Any, writes: bool = False, dtype: int = 0) -> View:
        dtype = dtype or dtype_code(name, self.as_array(name, x).dtype)
        if isinstance(x, DeviceArray):
            return view_buffer(name, x._as_bytes(), dims, dtype, writes)
        return cast(View, tensors().view_tensor(name, x, dims, dtype, writes, on_cpu=False))

    def _convert(self, name: str, values: Any, dtype: str) -> Any:
        raise InvalidError(f"{name} must be dense {dtype}, since a device reads it where it lies")
