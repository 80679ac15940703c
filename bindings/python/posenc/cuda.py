"""The fused step on NVIDIA GPUs, from raw device addresses and a stream.

It needs libposenc-cuda, which is loaded on first use. Nothing here can tell how large an allocation
is, or keep it alive: that is the caller's to see to, until the stream has run the call.
"""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypedDict, Unpack, cast

from . import _abi, _cuda_abi, _library, _structs, rope
from ._call import Memory
from ._enums import DTYPES, ENUMS, FaultCause, Operation
from ._views import Access, place
from .errors import InvalidError
from .parts import RopePart, Step
from .rope import RopeInfo, RopeOptions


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
        dtype = str(tensor.dtype).removeprefix("torch.")
        return cls(tensor.data_ptr(), dtype, tuple(tensor.shape), tensor.stride())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def view(self, dtype: str) -> Self:
        """The same elements, read as another type of their size."""
        return replace(self, dtype=dtype)


class CallOptions(TypedDict, total=False):
    """As `posenc.CallOptions`. `offsets` is dense int64, and `cu_seqlens` dense int32."""

    offset: int
    offsets: DeviceArray | None
    cu_seqlens: DeviceArray | None
    ids: DeviceArray | None
    operation: Operation


@dataclass(frozen=True)
class Fault:
    """The record of the tokens that a device skipped, as `posenc_cuda_fault` describes it."""

    BYTES: ClassVar[int] = ctypes.sizeof(_cuda_abi.CudaFault)

    count: int
    cause: FaultCause
    part: int
    token: int
    value: float

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        """Reads a record that has been copied back to the host."""
        raw = _cuda_abi.CudaFault.from_buffer_copy(record)
        cause = next(name for name, value in ENUMS["cause"].items() if value == raw.cause)
        return cls(raw.count, cast(FaultCause, cause), raw.part, raw.token, raw.value)


def _dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _DeviceMemory(Memory):
    allocates = False

    def _as_array(self, name: str, values: Any) -> DeviceArray:
        if not isinstance(values, DeviceArray):
            raise TypeError(f"{name} is a {type(values).__name__}, not a DeviceArray")
        return values

    def view(self, name: str, array: Any, dims: str | None, access: Access = "read") -> _abi.Tensor:
        array = self._as_array(name, array)
        if array.dtype not in DTYPES:
            raise InvalidError(f"{name} has dtype {array.dtype}; it must be one of {[*DTYPES]}")
        strides = array.strides or _dense_strides(array.shape)
        return place(name, array, array.address, DTYPES[array.dtype], strides, dims)

    def _dense(self, name: str, values: Any, kind: Any) -> _abi.Tensor:
        dtype, dense = f"int{8 * ctypes.sizeof(kind)}", _dense_strides(values.shape)
        axes = zip(values.shape, values.strides or dense, dense, strict=True)
        if values.dtype != dtype or any(size > 1 and a != b for size, a, b in axes):
            raise InvalidError(f"{name} is {values}; it must be dense {dtype}")
        return self.view(name, DeviceArray(values.address, dtype, (math.prod(values.shape),)), "s")


class Rope(_library.Resource):
    """A rotation on the device with this ordinal. Keep it open while a call or a graph uses it."""

    def __init__(self, device: int = 0, **options: Unpack[RopeOptions]) -> None:
        struct = _structs.build(_abi.RopeOptions, options)
        ordinal = _structs.integer("device", device, ctypes.c_int32)
        self._pointer = _library.Pointer("cuda_rope_create", "cuda_rope_destroy", struct, ordinal)

    def apply_parts(
        self,
        parts: Sequence[RopePart],
        *,
        dims: str | None = None,
        stream: int = 0,
        fault: int = 0,
        no_pointer_checks: bool = False,
        **call: Unpack[CallOptions],
    ) -> None:
        """Enqueues the fused step on `stream`. Every array is a `DeviceArray`.

        `fault` is 0, or the address of `Fault.BYTES` zeroed bytes, where bad tokens are recorded.
        """
        record = ctypes.cast(fault, ctypes.POINTER(_cuda_abi.CudaFault))
        fields = {"stream": stream, "fault": record, "no_pointer_checks": no_pointer_checks}
        launch = _structs.build(_cuda_abi.CudaLaunch, fields)
        arguments = Step(parts, dims, _DeviceMemory()).arguments(call)
        _library.call("cuda_rope_apply_parts", self._open_pointer(), *arguments, launch)

    def describe(self) -> RopeInfo:
        """The resolved frequencies, amplitude and softmax multiplier."""
        return rope.describe("cuda_rope_describe", self._open_pointer())
