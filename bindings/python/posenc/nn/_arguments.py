"""An operator's arguments. A graph can hold no handle, so it holds the handle's options as JSON."""

import json
import operator
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._call import ids_dims
from .._handle import LIVE, Handle
from ..attention import Alibi, Temperature
from ..embeddings import Sinusoidal
from ..errors import InvalidError, RangeError
from ..relative import Relative
from ..rope import Rope
from ._modes import whole

_CLASSES = {
    kind.__name__.lower(): kind for kind in (Rope, Sinusoidal, Alibi, Temperature, Relative)
}
SCHEMA = (
    "str options, str operation, SymInt offset, Tensor? offsets, Tensor? cu_seqlens, Tensor? ids, "
    "SymInt key_offset, Tensor? key_ids, int threads"
)


class Call(NamedTuple):
    """The arguments of `SCHEMA`: a handle and its `CallOptions`. Ids have three dimensions."""

    options: str
    operation: str = "forward"
    offset: int = 0
    offsets: Tensor | None = None
    cu_seqlens: Tensor | None = None
    ids: Tensor | None = None
    key_offset: int = 0
    key_ids: Tensor | None = None
    threads: int = 0

    def keywords(self) -> dict[str, Any]:
        return dict(zip(_KEYWORDS, self[1:], strict=True))

    def copied(self) -> "Call":
        """For a backward pass, since the caller may advance its positions in place before that."""
        fields: Any = (field.clone() if isinstance(field, Tensor) else field for field in self)
        return Call(*fields)

    def has_arrays(self) -> bool:
        return not (self.offsets is None and self.cu_seqlens is None and self.ids is None)


_KEYWORDS = Call._fields[1:]


@lru_cache(maxsize=32)
def _create(kind: str, options: str) -> Any:
    return _CLASSES[kind](**json.loads(options))


def find_handle(kind: str, options: str) -> Any:
    """The user's own handle while it is open, or else a new one with the same options."""
    handle = LIVE.get((kind, options))
    return handle if handle and handle._pointer else _create(kind, options)


def key_of(handle: Handle) -> str:
    """The handle as an operator takes it."""
    handle._open_pointer()
    if handle._untrained and torch.is_grad_enabled():
        raise InvalidError(
            f"{handle._untrained[0]} requires grad, but the handle has a copy, which cannot train. "
            "detach() it or use no_grad(). Frequencies train in the forward() of "
            "RotaryPositionalEncoding(frequencies=parameter)"
        )
    return handle._key


def size(x: Tensor, dims: str, letter: str) -> int:
    return x.shape[dims.index(letter)] if letter in dims else 1


def rearrange(x: Tensor, dims: str, wanted: str) -> Tensor:
    """A view with other `dims`. Those that it loses have size 1, as do those that it gains."""
    for letter in "bshd":
        if letter in dims and letter not in wanted:
            x, dims = x.squeeze(dims.index(letter)), dims.replace(letter, "")
        elif letter in wanted and letter not in dims:
            x, dims = x.unsqueeze(0), letter + dims
    return x if dims == wanted else x.permute([dims.index(letter) for letter in wanted])


def check_tensor(name: str, x: object) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} is a {type(x).__name__}, not a torch tensor")


def checked_dims(name: str, x: Tensor, dims: str | None, letters: str = "bshd") -> str:
    check_tensor(name, x)
    dims = dims or ("sd" if x.ndim == 2 else None)
    if dims is None or len(dims) != x.ndim:
        advice = f"which is not {dims!r}" if dims else "so give dims, such as 'bshd' or 'bsd'"
        raise InvalidError(f"{name} has shape {tuple(x.shape)}, {advice}")
    if any(letter not in letters or dims.count(letter) > 1 for letter in dims):
        raise InvalidError(f"dims is {dims!r}; it must be distinct letters of {letters!r}")
    return dims


def check_values(name: str, x: Tensor) -> None:
    if not x.is_floating_point():
        raise InvalidError(f"{name} has dtype {x.dtype}; it must hold floating-point values")


def _as_tensor(values: Any, device: torch.device) -> Tensor:
    # NumPy keeps a list's floats in float64.
    tensor = values if isinstance(values, Tensor) else torch.from_numpy(np.array(values))
    result: Tensor = whole(tensor).to(device)
    return result


def as_integers(name: str, values: Any, device: torch.device) -> Tensor:
    tensor = _as_tensor(values, device)
    if tensor.is_floating_point():
        raise InvalidError(f"{name} has dtype {tensor.dtype}; it must hold integers")
    return tensor


def _integer(name: str, value: Any) -> Any:
    """Leaves a size that is being traced as it is, since reading it would fix its value."""
    if isinstance(value, torch.SymInt) or torch.compiler.is_compiling():
        return value
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}; it must be an integer")
    if abs(number := operator.index(value)) >= 2**63:
        raise RangeError(f"{name} is {number}; it must fit in 64 bits")
    return number


def as_ids(name: str, values: Any, x: Tensor, batch: int, seq: int) -> Tensor:
    ids = _as_tensor(values, x.device)
    if ids.requires_grad and torch.is_grad_enabled():
        raise InvalidError(f"{name} requires grad; positions have no gradient, so detach() them")
    return rearrange(ids, ids_dims(name, ids.shape, batch, seq), "bsh")


def _check_shape(name: str, values: Tensor, count: int) -> None:
    if values.shape != (count,):
        raise InvalidError(f"{name} has shape {tuple(values.shape)}; it must be ({count},)")


def make_call(options: str, x: Tensor, dims: str, keywords: Mapping[str, Any]) -> Call:
    """Checks the shapes of a user's `CallOptions`, and brings their arrays to the device of x."""
    for name in keywords:
        if name not in _KEYWORDS:
            raise TypeError(f"unexpected keyword argument {name!r}")
    fields = {name: value for name, value in keywords.items() if value is not None}
    count = batch = size(x, dims, "b")
    if "cu_seqlens" in fields:
        starts = fields["cu_seqlens"] = as_integers("cu_seqlens", fields["cu_seqlens"], x.device)
        count = starts.numel() - 1
        _check_shape("cu_seqlens", starts, count + 1)
        if batch != 1:
            raise InvalidError(f"cu_seqlens needs a batch of 1, not {batch}")
    if "offsets" in fields:
        fields["offsets"] = as_integers("offsets", fields["offsets"], x.device)
        _check_shape("offsets", fields["offsets"], count)
    if isinstance(fields.get("offset"), Tensor):  # which a graph must read afresh on each run
        offset = as_integers("offset", fields.pop("offset"), x.device).reshape(1)
        fields["offsets"] = offset.expand(count) + fields.get("offsets", 0)
    for name, letter in ("ids", "s"), ("key_ids", "d"):
        if name in fields:
            fields[name] = as_ids(name, fields[name], x, batch, size(x, dims, letter))
    for name in "offset", "key_offset", "threads":
        fields[name] = _integer(name, fields.get(name, 0))
    return Call(options, **fields)
