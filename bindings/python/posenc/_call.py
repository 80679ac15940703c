"""Builds a `posenc_call`, checking the lengths that C has to take on trust."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _abi, _structs
from ._enums import Operation
from ._views import Array, byte_range, check_ndarray, check_tensor, is_tensor, view
from .errors import InvalidError, RangeError

Integers: TypeAlias = "Array | Sequence[int] | Sequence[Sequence[int]]"
Ids: TypeAlias = "Array | Sequence[Any]"


class CallOptions(TypedDict, total=False):
    """The keywords that say where a call's tokens are, and what to do with them.

    A position is `offset`, plus the sequence's entry of `offsets`, plus the token's id or else its
    index in its sequence. `ids` is [seq], [batch, seq] or [batch, seq, axes]. `cu_seqlens` packs
    sequences into one batch row. The keys of scores use `key_offset` and `key_ids` alone.
    """

    offset: int
    offsets: "Integers | None"
    cu_seqlens: "Integers | None"
    ids: "Ids | None"
    key_offset: int
    key_ids: "Ids | None"
    operation: Operation
    threads: int


def _check_apart(name: str, positions: _abi.Tensor, outputs: Sequence[_abi.Tensor]) -> None:
    """The library checks positions before it writes, so no output may overwrite them."""
    low, high = byte_range(positions)
    if any(max(low, start) < min(high, end) for start, end in map(byte_range, outputs)):
        raise InvalidError(f"{name} lies within an output; it must have memory of its own")


def _dense(
    name: str, values: Any, kind: Any, shapes: list[tuple[int, ...]], outputs: Sequence[_abi.Tensor]
) -> Any:
    """A C array of `kind` with one of these shapes. Copies only if the type or strides differ."""
    if is_tensor(values):
        check_tensor(name, values)
    given: NDArray[Any] = np.asarray(values)
    if given.shape not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise InvalidError(f"{name} has shape {given.shape}; it must be {allowed}")
    if given.size and given.dtype.kind not in "iu":
        raise InvalidError(f"{name} has dtype {given.dtype}; it must hold integers")
    check_ndarray(name, given, "read")
    dense = np.ascontiguousarray(given, kind).reshape(-1)
    if dense.dtype != given.dtype and not np.array_equal(dense, given.reshape(-1)):
        raise RangeError(f"{name} has an entry that does not fit in {dense.dtype}")
    entries = view(name, dense, "s")
    _check_apart(name, entries, outputs)
    array = (kind * dense.size).from_address(entries.data)
    array.owner = dense
    return array


def _ids(name: str, ids: Any, outputs: Sequence[_abi.Tensor]) -> Any:
    array = ids if is_tensor(ids) else np.asarray(ids)
    if not 1 <= array.ndim <= 3:
        allowed = "[seq], [batch, seq] or [batch, seq, axes]"
        raise InvalidError(f"{name} has shape {tuple(array.shape)}; it must be {allowed}")
    positions = view(name, array, ("s", "bs", "bsh")[array.ndim - 1])
    _check_apart(name, positions, outputs)
    return ctypes.pointer(positions)


def build(options: Mapping[str, Any], batch: int, outputs: Sequence[_abi.Tensor]) -> _abi.Call:
    """The call for tokens in `batch` rows."""
    if unknown := options.keys() - CallOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fields = {name: value for name, value in options.items() if value is not None}
    count = batch
    if (starts := fields.get("cu_seqlens")) is not None:
        count = fields["sequence_count"] = max(len(starts) - 1, 0)
        fields["cu_seqlens"] = _dense("cu_seqlens", starts, ctypes.c_int32, [(count + 1,)], outputs)
    if (offsets := fields.get("offsets")) is not None:
        fields["sequence_count"] = count
        fields["offsets"] = _dense("offsets", offsets, ctypes.c_int64, [(count,)], outputs)
    for name in fields.keys() & {"ids", "key_ids"}:
        fields[name] = _ids(name, fields[name], outputs)
    return _structs.build(_abi.Call, fields)


def slot_pointers(
    slots: Sequence["Integers | None"],
    inputs: Sequence[_abi.Tensor],
    outputs: Sequence[_abi.Tensor],
) -> Any:
    """The value of `posenc_call.slots`: for each input, NULL or a row for each token."""
    pointers = (ctypes.POINTER(ctypes.c_int64) * len(slots))()
    for index, (rows, x) in enumerate(zip(slots, inputs, strict=True)):
        if rows is not None:
            shapes = [(x.batch, x.seq), (x.batch * x.seq,)]
            pointers[index] = _dense(f"slots[{index}]", rows, ctypes.c_int64, shapes, outputs)
    return pointers
