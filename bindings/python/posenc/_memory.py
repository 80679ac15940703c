"""Where a call's arrays are: with the host for one call, on loan for many, or on a device."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from ._foreign import adopt, array_at, export
from ._native import View, make_view, read_layouts
from ._views import DTYPES, dtype_code, dtype_name, is_tensor, owner_of, tensors, view
from .errors import InvalidError, RangeError

_NO_ROWS = view("slots", np.empty(0, np.int64), ".sd")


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
        lent = self.integers(name, rows, "int64", (x.batch, x.seq), (x.batch * x.seq,))
        # An empty tensor has no address, which C would take for a part without slots.
        return lent if x.batch and x.seq else _NO_ROWS


HOST = Memory()


class Loan(Memory):
    """The arrays that a C object goes on using. It keeps them alive, and notices if one changes."""

    def __init__(self) -> None:
        self._kept: list[object] = []
        self._names: list[str] = []
        self._sources: list[tuple[Any, Any]] = []
        self._layouts = b""
        self._tensors: list[tuple[str, Any, Any, int]] = []
        self._written: list[Any] = []

    def _watch(self, name: str, array: Any, exporter: Any) -> None:
        self._names.append(name)
        self._sources.append((array, exporter))
        self._layouts += read_layouts(self._sources[-1:])

    def as_array(self, name: str, values: Any) -> Any:
        array = super().as_array(name, values)
        if array is not values and hasattr(values, "__dlpack__"):
            self._watch(name, values, export)  # The adopted array would show no later change.
        return array

    def view(self, name: str, x: Any, dims: Any, writes: bool = False, dtype: int = 0) -> View:
        if is_tensor(x):  # Gradients and writes are matters for each call.
            lent, storage = view(name, x.detach(), dims, False, dtype), x.untyped_storage()
            self._watch(name, x, tensors().exporter())
            self._tensors.append((name, x, storage, storage.nbytes()))
            self._written += [x] * writes
        else:
            lent = view(name, x, dims, writes, dtype)
            self.as_array(name, x)  # which watches another library's array
            self._watch(name, lent.array, writes)
            # NumPy resizes no array that has a weak reference, even with `refcheck=False`.
            # The dtype is known by its address, which no other dtype may take.
            self._kept += weakref.ref(owner_of(lent.array)), lent.array.dtype
        self._kept.append(lent)
        return lent

    def _convert(self, name: str, values: Any, dtype: str) -> Any:
        if not isinstance(values, list | tuple | range):
            raise InvalidError(f"{name} must be dense {dtype}, since a plan reads it where it lies")
        return super()._convert(name, values, dtype)

    def renew(self) -> None:
        """Refuses a further call if an array is no longer what C was told it is."""
        changed = None
        if (layouts := read_layouts(self._sources)) != self._layouts:
            differs = np.frombuffer(layouts, "u1") != np.frombuffer(self._layouts, "u1")
            changed = self._names[differs.reshape(len(self._names), -1).any(1).argmax()]
        elif self._tensors:
            changed = tensors().renew(self._tensors, self._written)
        if changed:
            raise InvalidError(
                f"{changed} was resized or moved, or got another shape, strides, dtype or write "
                "flag, after its plan or handle was created; create that again"
            )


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
        strides = tuple(self.strides) if self.strides else None
        return array_at((self.address, False), "i1", tuple(self.shape), strides)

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
            return make_view(name, x._as_bytes(), dims, dtype, writes)
        return cast(View, tensors().view_tensor(name, x, dims, dtype, writes, on_cpu=False))

    def _convert(self, name: str, values: Any, dtype: str) -> Any:
        raise InvalidError(f"{name} must be dense {dtype}, since a device reads it where it lies")
