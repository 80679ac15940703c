"""The parts of a fused step, such as Q, K and V. posenc/parts.h gives their arithmetic."""

import ctypes
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _abi, _structs
from ._call import Integers, Memory
from ._enums import DTYPES, BlockType, NormKind
from ._views import Access, Array, is_tensor, mark_written, new_like
from .errors import InvalidError

if TYPE_CHECKING:
    from .cuda import DeviceArray

Operand: TypeAlias = "Array | DeviceArray"

BLOCK_VALUES = 32
BLOCK_BYTES = {"q8_0": 34, "q4_0": 18}


@dataclass(frozen=True, eq=False)
class Blocks:
    """ggml's blocks in a uint8 array. Each 32 channels are 34 bytes in "q8_0", and 18 in "q4_0"."""

    data: Operand
    dtype: BlockType

    def __post_init__(self) -> None:
        if self.dtype not in BLOCK_BYTES:
            raise InvalidError(f"dtype is {self.dtype!r}; it must be one of q8_0, q4_0")

    @classmethod
    def zeros(cls, shape: Sequence[int], dtype: BlockType) -> "Blocks":
        """A new NumPy array that holds zeros of this `shape`, which ends in the channels."""
        blocks, rest = divmod(shape[-1], BLOCK_VALUES)
        if rest:
            raise InvalidError(f"shape is {tuple(shape)}; its channels must be a multiple of 32")
        return cls(np.zeros((*shape[:-1], blocks * BLOCK_BYTES.get(dtype, 0)), np.uint8), dtype)


@dataclass(frozen=True, eq=False)
class Norm:
    """The fields of `posenc_norm`. `weight` and `bias` are [dim] or [heads, dim]."""

    kind: NormKind
    epsilon: float = 0
    weight: "Operand | None" = None
    bias: "Operand | None" = None
    _: KW_ONLY
    weight_offset: float = 0
    across_heads: bool = False
    after_rotation: bool = False


@dataclass(frozen=True, eq=False)
class RopePart:
    """The fields of `posenc_rope_part`. `out` may be `x` itself, or None for a new array.

    `dims` is that of `x`, and defaults to the call's. `out_dims` defaults to `dims`; in a `paged`
    output, "b" counts the pages and "s" the rows of each. Scales have the dimensions of their
    array, with channels of 1 or none.
    """

    x: "Operand | Blocks"
    out: "Operand | Blocks | None" = None
    _: KW_ONLY
    slots: "Integers | DeviceArray | None" = None
    paged: bool = False
    norm: Norm | None = None
    no_rotation: bool = False
    hadamard: int = 0
    scale: float = 0
    out_scales: "Operand | None" = None
    in_scales: "Operand | None" = None
    dims: str | None = None
    out_dims: str | None = None


def _values(memory: Memory, name: str, array: Any, dims: str, access: Access) -> _abi.Tensor:
    if not isinstance(array, Blocks):
        return memory.view(name, array, dims, access)
    data: Any = array.data
    if str(data.dtype).removeprefix("torch.") != "uint8":
        raise InvalidError(f"{name} has dtype {data.dtype}; blocks must be in uint8")
    signed = data.view(sys.modules["torch"].int8 if is_tensor(data) else "int8")
    tensor = memory.view(name, signed, dims, access)
    tensor.dtype, size = DTYPES[array.dtype], BLOCK_BYTES[array.dtype]
    counts = {"batch_stride": tensor.batch, "seq_stride": tensor.seq, "head_stride": tensor.heads}
    for field in "dim", *counts:
        length = getattr(tensor, field)
        if length % size and counts.get(field, 2) > 1:
            raise InvalidError(f"{name} has a {field} of {length} bytes; a block has {size}")
        setattr(tensor, field, length // size * BLOCK_VALUES)
    return tensor


def _scales(memory: Memory, name: str, array: Any, dims: str, access: Access) -> Any:
    if array is None:
        return None
    dims = dims if np.ndim(array) == len(dims) else dims.replace("d", "")
    return ctypes.pointer(memory.view(name, array, dims, access))


def _norm(memory: Memory, name: str, norm: Norm) -> Any:
    fields = {**vars(norm), "kind": _structs.enum_value("norm.kind", norm.kind)}
    for field in "weight", "bias":
        if (array := fields[field]) is not None:
            dims = "d" if np.ndim(array) == 1 else "hd"
            fields[field] = ctypes.pointer(memory.view(f"{name}.{field}", array, dims))
    return ctypes.pointer(_structs.build(_abi.Norm, fields))


class Step:
    """A list of parts as the C array, which keeps alive all that it points to."""

    def __init__(self, parts: Sequence[RopePart], dims: str | None, memory: Memory) -> None:
        self.outputs: list[Any] = []
        self._memory = memory
        self._written: list[Any] = []
        self._views: list[_abi.Tensor] = []
        structs = [self._part(f"parts[{i}]", part, dims) for i, part in enumerate(parts)]
        self._array = (_abi.RopePart * len(structs))(*structs)

    def arguments(self, call: Mapping[str, Any]) -> tuple[object, ...]:
        """The parts, their count and the call."""
        tokens = self._views[0] if self._views else _abi.Tensor()
        return self._array, len(self._array), self._memory.call(call, tokens)

    def mark_written(self) -> None:
        mark_written(*(x.data if isinstance(x, Blocks) else x for x in self._written))

    def _part(self, name: str, part: RopePart, dims: str | None) -> _abi.RopePart:
        memory, dims, out = self._memory, part.dims or dims, part.out
        if dims is None:
            raise InvalidError(f"{name} has no dims, so give them, such as 'bshd' or 'shd'")
        source = _values(memory, f"{name}.x", part.x, dims, "read")
        if out is None:
            if part.slots is not None or not memory.allocates:
                raise InvalidError(f"{name}.out is None; slots and devices need an array to fill")
            out = _new_like(part.x)
        out_dims = part.out_dims or dims
        target = _values(memory, f"{name}.out", out, out_dims, "write")
        self.outputs.append(out)
        self._written += out, part.out_scales
        self._views += source, target
        plain = "paged", "no_rotation", "hadamard", "scale"
        fields = {field: getattr(part, field) for field in plain} | {
            "in": source,
            "out": target,
            "norm": part.norm and _norm(memory, f"{name}.norm", part.norm),
            "in_scales": _scales(memory, f"{name}.in_scales", part.in_scales, dims, "read"),
            "out_scales": _scales(memory, f"{name}.out_scales", part.out_scales, out_dims, "write"),
        }
        if part.slots is not None:
            fields["slots"] = memory.slots(f"{name}.slots", part.slots, source)
        return _structs.build(_abi.RopePart, fields)


def _new_like(x: Any) -> Any:
    return Blocks(_new_like(x.data), x.dtype) if isinstance(x, Blocks) else new_like(x, x.shape)
