"""The parts of a fused step, such as Q, K and V. posenc/parts.h gives their arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _abi
from ._call import place_tokens
from ._memory import DeviceArray, Memory
from ._native import View
from ._structs import enum_value
from ._views import Array, Integers, dtype_name, output
from .errors import InvalidError

Operand: TypeAlias = "Array | DeviceArray"
BlockType = Literal["q8_0", "q4_0"]

BLOCK_VALUES = 32
BLOCK_BYTES = {"q8_0": 34, "q4_0": 18}
_BLOCK_DTYPES = {"q8_0": _abi.POSENC_Q8_0, "q4_0": _abi.POSENC_Q4_0}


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

    kind: _abi.NormKind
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
    array, with channels of 1 or none, and `fixed_scales` broadcast to [heads, dim].

    The runs of a cache follow from its strides: "bhds" is transposed. In a packed one, such as
    "bhdsx", "d" counts the runs and "x" the channels of each.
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
    fixed_scales: "Operand | None" = None
    least_scale: float = 0
    power_of_two_scales: bool = False
    dims: str | None = None
    out_dims: str | None = None


def view_values(memory: Memory, name: str, array: Any, dims: str, writes: bool) -> View:
    """As `memory.view`, for blocks and runs too."""
    if not isinstance(array, Blocks):
        values = memory.view(name, array, dims, writes)
        values.takes_runs = True
        return values
    if dtype_name(dtype := memory.as_array(name, array.data).dtype) != "uint8":
        raise InvalidError(f"{name} has dtype {dtype}; blocks must be in uint8")
    blocks = memory.view(name, array.data, dims, writes, _BLOCK_DTYPES[array.dtype])
    size = BLOCK_BYTES[array.dtype]
    for field in "dim", "batch_stride", "seq_stride", "head_stride":
        length = getattr(blocks, field)
        if length % size:
            raise InvalidError(f"{name} has a {field} of {length} bytes; a block has {size}")
        setattr(blocks, field, length // size * BLOCK_VALUES)
    return blocks


def _view_scales(memory: Memory, name: str, scales: Any, dims: str, writes: bool) -> View:
    dims = dims.replace("x", "")
    has_channels = len(memory.as_array(name, scales).shape) == len(dims)
    return memory.view(name, scales, dims if has_channels else dims.replace("d", ""), writes)


def norm_fields(memory: Memory, name: str, norm: Norm) -> dict[str, Any]:
    fields = {**vars(norm), "kind": enum_value("norm_kind", norm.kind, f"{name}.kind")}
    for field in "weight", "bias":
        if fields[field] is not None:
            fields[field] = memory.view(f"{name}.{field}", fields[field], ".hd")
    return fields


def _part_fields(memory: Memory, name: str, part: RopePart, dims: str) -> tuple[Any, Any]:
    """The part's fields in C, and its output."""
    fields = vars(part).copy()
    x, out, dims = fields.pop("x"), part.out, fields.pop("dims") or dims
    out_dims = fields.pop("out_dims") or dims
    in_place = out is x and out_dims == dims
    source = fields["in"] = view_values(memory, f"{name}.x", x, dims, in_place)
    if out is None:
        if part.slots is not None or not memory.allocates:
            raise InvalidError(f"{name}.out is None; slots and devices need an array to fill")
        out, _ = output(f"{name}.out", None, source, dims)
        out = Blocks(out, x.dtype) if isinstance(x, Blocks) else out
    target = source if in_place else view_values(memory, f"{name}.out", out, out_dims, True)
    fields["out"] = target
    if source.run or target.run:
        fields |= {"in_run": source.run, "in_run_stride": source.run_stride}
        fields |= {"out_run": target.run, "out_run_stride": target.run_stride}
    if part.norm is not None:
        fields["norm"] = norm_fields(memory, f"{name}.norm", part.norm)
    if part.in_scales is not None:
        fields["in_scales"] = _view_scales(memory, f"{name}.in_scales", part.in_scales, dims, False)
    if (scales := part.out_scales) is not None:
        fields["out_scales"] = _view_scales(memory, f"{name}.out_scales", scales, out_dims, True)
    if part.fixed_scales is not None:
        fields["fixed_scales"] = memory.view(f"{name}.fixed_scales", part.fixed_scales, ".hd")
    return fields, out


def describe_step(
    memory: Memory, parts: Sequence[RopePart], dims: str | None, call: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], Mapping[str, Any], list[Any]]:
    """The fields of the parts and of the call, and the parts' outputs."""
    if not parts:
        raise InvalidError("parts is empty; it must have at least one")
    structs: list[dict[str, Any]] = []
    outputs = []
    for index, part in enumerate(parts):
        name = f"parts[{index}]"
        if not (part.dims or dims):
            raise InvalidError(f"{name} has no dims, so give them, such as 'bshd' or 'shd'")
        fields, out = _part_fields(memory, name, part, dims or "")
        if index and part.slots is parts[index - 1].slots:  # as with K and V
            fields["slots"] = structs[-1]["slots"]
        elif part.slots is not None:
            fields["slots"] = memory.slots(f"{name}.slots", part.slots, fields["in"])
        structs.append(fields)
        outputs.append(out)
    return structs, place_tokens(call, structs[0]["in"], memory), outputs
