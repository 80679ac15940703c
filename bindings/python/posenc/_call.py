"""Builds a `posenc_call`, checking the lengths that C has to take on trust."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _abi, _structs
from ._enums import Operation
from ._views import Access, Array, byte_range, check_ndarray, check_tensor, is_tensor, view
from .errors import InvalidError, RangeError

Integers: TypeAlias = "Array | Sequence[int] | Sequence[Sequence[int]]"
Ids: TypeAlias = "Array | Sequence[Any]"


class CallOptions(TypedDict, total=False):
    """The keywords that say where a call's tokens are, and what to do with them.

    A position is `offset`, plus the sequence's entry of `offsets`, plus the token's id or else its
    index in its sequence. `ids` is [seq], [batch, seq], [batch, seq, axes] or, where it cannot be
    [batch, seq], [seq, axes]. `cu_seqlens` packs sequences into one batch entry. The keys of scores
    use `key_offset` and `key_ids` alone.
    With `workers`, the call runs only share number `worker`, for the caller's own threads.
    """

    offset: int
    offsets: "Integers | None"
    cu_seqlens: "Integers | None"
    ids: "Ids | None"
    key_offset: int
    key_ids: "Ids | None"
    operation: Operation
    threads: int
    worker: int
    workers: int


def ids_dims(name: str, shape: Sequence[int], batch: int, seq: int) -> str:
    """The `dims` of ids with this shape, whose axes count as heads."""
    if len(shape) in (2, 3) and shape[1] == seq and (shape[0] == 1 or shape[0] == batch):
        return "bsh"[: len(shape)]
    if len(shape) in (1, 2) and shape[0] == seq:
        return "sh"[: len(shape)]
    advice = "; permute(1, 2, 0) moves the axes last" if len(shape) == 3 and shape[2] == seq else ""
    raise InvalidError(
        f"{name} has shape {tuple(shape)}; it must be ({seq},) or ({batch}, {seq}), "
        f"or with several axes ({seq}, axes) or ({batch}, {seq}, axes){advice}"
    )


class Memory:
    """Lends C the arrays of one call. They are in host memory, and apart from these `outputs`."""

    allocates = True

    def __init__(self, outputs: Sequence[_abi.Tensor] = ()) -> None:
        self._outputs = outputs

    def view(self, name: str, array: Any, dims: str | None, access: Access = "read") -> _abi.Tensor:
        return view(name, array, dims, access)

    def _as_array(self, name: str, values: Any) -> Any:
        return values if is_tensor(values) else np.asarray(values)

    def _check_apart(self, name: str, positions: _abi.Tensor) -> None:
        for start, end in map(byte_range, self._outputs):
            low, high = byte_range(positions)
            if max(low, start) < min(high, end):
                raise InvalidError(f"{name} lies within an output; it must have memory of its own")

    def _dense(self, name: str, values: Any, kind: Any) -> _abi.Tensor:
        """The view of the values as `kind`. Copies only if the type or strides differ."""
        if is_tensor(values):
            check_tensor(name, values)
        given: NDArray[Any] = np.asarray(values)
        if given.size and given.dtype.kind not in "iu":
            raise InvalidError(f"{name} has dtype {given.dtype}; it must hold integers")
        check_ndarray(name, given, "read")
        dense = np.ascontiguousarray(given, kind).reshape(-1)
        if dense.dtype != given.dtype and not np.array_equal(dense, given.reshape(-1)):
            raise RangeError(f"{name} has an entry that does not fit in {dense.dtype}")
        return view(name, dense, "s")

    def integers(self, name: str, values: Any, kind: Any, *shapes: tuple[int, ...]) -> Any:
        """A C array of `kind` with one of these shapes."""
        given = self._as_array(name, values)
        if tuple(given.shape) not in shapes:
            allowed = " or ".join(map(str, shapes))
            raise InvalidError(f"{name} has shape {tuple(given.shape)}; it must be {allowed}")
        entries = self._dense(name, given, kind)
        self._check_apart(name, entries)
        array = (kind * entries.seq).from_address(entries.data or 0)
        array.owner = entries
        return array

    def slots(self, name: str, rows: Any, x: _abi.Tensor) -> Any:
        """A C array with a row for each token of `x`."""
        return self.integers(name, rows, ctypes.c_int64, (x.batch, x.seq), (x.batch * x.seq,))

    def _ids(self, name: str, ids: Any, batch: int, seq: int) -> Any:
        array = self._as_array(name, ids)
        positions = self.view(name, array, ids_dims(name, array.shape, batch, seq))
        self._check_apart(name, positions)
        return ctypes.pointer(positions)

    def call(self, options: Mapping[str, Any], tokens: _abi.Tensor) -> _abi.Call:
        """The call that places the tokens of a view. In scores, its channels are the keys."""
        if unknown := options.keys() - CallOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        fields = {name: value for name, value in options.items() if value is not None}
        count = tokens.batch
        if (starts := fields.get("cu_seqlens")) is not None:
            count = fields["sequence_count"] = max(len(starts) - 1, 0)
            fields["cu_seqlens"] = self.integers("cu_seqlens", starts, ctypes.c_int32, (count + 1,))
        if (offsets := fields.get("offsets")) is not None:
            fields["sequence_count"] = count
            fields["offsets"] = self.integers("offsets", offsets, ctypes.c_int64, (count,))
        for name, seq in ("ids", tokens.seq), ("key_ids", tokens.dim):
            if name in fields:
                fields[name] = self._ids(name, fields[name], tokens.batch, seq)
        return _structs.build(_abi.Call, fields)


def build(
    options: Mapping[str, Any], tokens: _abi.Tensor, outputs: Sequence[_abi.Tensor]
) -> _abi.Call:
    """The call that places the tokens of a view in host memory."""
    return Memory(outputs).call(options, tokens)


def slot_pointers(
    slots: Sequence["Integers | None"],
    inputs: Sequence[_abi.Tensor],
    outputs: Sequence[_abi.Tensor],
) -> Any:
    """The value of `posenc_call.slots`: for each input, NULL or a row for each token."""
    pointers = (ctypes.POINTER(ctypes.c_int64) * len(slots))()
    for index, (rows, x) in enumerate(zip(slots, inputs, strict=True)):
        if rows is not None:
            pointers[index] = Memory(outputs).slots(f"slots[{index}]", rows, x)
    return pointers
