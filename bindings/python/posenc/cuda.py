"""The fused step on NVIDIA GPUs, from raw device addresses and a stream.

It needs libposenc-cuda, which is loaded on first use. Nothing here can tell how large an allocation
is, or keep it alive: that is the caller's to see to, until the stream has run the call.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import ClassVar, Self, TypedDict, Unpack

from ._abi import Cause, Operation, RopeOptions
from ._library import Functions, Resource, own
from ._memory import DeviceArray as DeviceArray
from ._memory import DeviceMemory
from ._structs import enum_name, to_c
from .parts import RopePart, describe_step
from .rope import RopeInfo

_C = Functions("posenc_cuda_rope_")
_FAULT = struct.Struct("=Qiiqd")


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

    BYTES: ClassVar[int] = _FAULT.size

    count: int
    cause: Cause
    part: int
    token: int
    value: float

    @classmethod
    def from_bytes(cls, record: bytes) -> Self:
        """Reads a record that has been copied back to the host."""
        count, cause, *rest = _FAULT.unpack_from(record)
        return cls(count, enum_name("cause", cause), *rest)


class Rope(Resource):
    """A rotation on the device with this ordinal. Keep it open while a call or a graph uses it."""

    def __init__(self, device: int = 0, **options: Unpack[RopeOptions]) -> None:
        self._pointer = own(_C.create(to_c(RopeOptions, options), device, ...), _C.destroy)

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
        """Enqueues the fused step on `stream`. Every array is a `DeviceArray` or a torch tensor.

        `fault` is the address of `Fault.BYTES` zeroed bytes, where bad tokens are recorded. Without
        it, a bad token stops the kernel, and all later work on the device fails.
        """
        launch = {"stream": index(stream), "fault": index(fault)}
        launch["no_pointer_checks"] = no_pointer_checks
        structs, placement, _ = describe_step(DeviceMemory(), parts, dims, call)
        _C.apply_parts(self._open_pointer(), structs, len(structs), placement, launch)

    def describe(self) -> RopeInfo:
        """The resolved frequencies, amplitude and softmax multiplier."""
        return self._ask(RopeInfo, _C.describe)
