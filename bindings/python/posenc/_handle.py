"""What the encodings have in common, from creating a handle to borrowing weights."""

import ctypes
import json
import weakref
from collections.abc import Mapping
from typing import Any, ClassVar, TypedDict, Unpack, cast, overload

import numpy as np

from . import _abi, _call, _library, _structs
from ._call import CallOptions
from ._enums import Isa
from ._views import (
    Array,
    ArrayT,
    check_no_gradient,
    heads_view,
    is_tensor,
    mark_written,
    new_like,
    view,
)
from .errors import InvalidError


class HandleOptions(TypedDict, total=False):
    """The options of every encoding. As in C, zero asks for an option's default."""

    threads: int
    isa: Isa


# Lets PyTorch's operators, which can only be handed a `_key`, find a handle that exists already.
LIVE: weakref.WeakValueDictionary[tuple[str, str], "Handle"] = weakref.WeakValueDictionary()


class Handle(_library.Resource):
    """An immutable encoding, which threads may share. It is pickled and copied by its options."""

    _variant: ClassVar[str]
    _options_struct: ClassVar[type[ctypes.Structure]]
    _view_count: ClassVar[tuple[int, ...]] = ()  # an argument of RoPE's `apply_ex` alone

    def __init__(self, options: Mapping[str, Any]) -> None:
        struct = _structs.build(self._options_struct, options)
        create, destroy = f"{self._variant}_create", f"{self._variant}_destroy"
        self._pointer = _library.Pointer(create, destroy, struct)
        self._options = _structs.read(struct)
        self._key = json.dumps(self._options)
        LIVE[self._variant, self._key] = self
        # Options are copied, so posenc.nn must not let these seem to train.
        self._untrained = [
            name for name, value in options.items() if getattr(value, "requires_grad", False)
        ]

    def __getstate__(self) -> dict[str, Any]:
        return self._options | ({"_untrained": self._untrained} if self._untrained else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        constructor: Any = type(self).__init__
        constructor(self, **{name: state[name] for name in state if name != "_untrained"})
        self._untrained = state.get("_untrained", [])

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"{type(self).__name__}({options})"

    def _invoke(self, function: str, *arguments: object) -> None:
        _library.call(f"{self._variant}_{function}", self._open_pointer(), *arguments)

    def _apply(self, inputs: list[_abi.Tensor | None], out: _abi.Tensor, call: CallOptions) -> None:
        if call.keys() <= {"offset"}:
            offset = _structs.integer("offset", call.get("offset", 0), ctypes.c_int64)
            self._invoke("apply", *inputs, out, offset)
        else:
            self._invoke("apply_ex", *inputs, out, *self._view_count, _call.build(call, out, [out]))
        mark_written(out.array)


class Elementwise(Handle):
    """An encoding whose output has its input's shape."""

    _default_dims: ClassVar[str | None] = None
    _has_heads: ClassVar[bool] = False

    @overload
    def apply(
        self, x: ArrayT, out: None = None, *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> ArrayT: ...
    @overload
    def apply(
        self, x: Array, out: ArrayT, *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> ArrayT: ...
    def apply(
        self, x: Any, out: Any = None, *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> Any:
        """Encodes `x` into `out`, which may be `x` itself or None for a new array; returns it."""
        dims = dims or self._default_dims
        source = (heads_view if self._has_heads else view)("x", x, dims)
        out = new_like(x, x.shape) if out is None else out
        self._apply([source], view("out", out, dims, "write"), call)
        return out


class Additive(Elementwise):
    """An encoding that is added to its input."""

    def fill(self, out: ArrayT, *, dims: str | None = None, **call: Unpack[CallOptions]) -> ArrayT:
        """Writes the encoding alone into `out`, and returns it."""
        self._apply([None], view("out", out, dims or self._default_dims, "write"), call)
        return out


class Trainable(Additive):
    """An additive encoding that reads a two-dimensional table of weights on every call."""

    def __init__(self, weights: Any, options: Mapping[str, Any]) -> None:
        self._given = weights
        if weights is None:
            super().__init__(options)
            return
        table = self._view_weights()
        super().__init__({**options, "weights": ctypes.pointer(table)})
        self._open_pointer().borrowed = table

    def _view_weights(self) -> _abi.Tensor:
        # An alias, so that the memory outlives `parameter.data = ...` during a call.
        return view(
            "weights", self._given.detach() if is_tensor(self._given) else self._given, "sd"
        )

    def close(self) -> None:
        """Frees the handle, and lets go of its weights."""
        super().close()
        self._given = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self._options, "weights": self.weights}

    def _apply(self, inputs: list[_abi.Tensor | None], out: _abi.Tensor, call: CallOptions) -> None:
        if is_tensor(self._given):
            check_no_gradient("weights", self._given)
        super()._apply(inputs, out, call)

    def _invoke(self, function: str, *arguments: object) -> None:
        table = self._open_pointer().borrowed
        if table is not None and bytes(self._view_weights()) != bytes(table):
            raise InvalidError("weights were resized or moved after the handle borrowed them")
        super()._invoke(function, *arguments)

    @property
    def weights(self) -> Array:
        """The table itself. Write to it only while no call uses the handle."""
        pointer = self._open_pointer()
        if pointer.borrowed is not None:
            return cast(Array, pointer.borrowed.array)
        table = _abi.Tensor()
        self._invoke("weights", table)
        memory: Any = (ctypes.c_float * (table.seq * table.dim)).from_address(table.data)
        memory.owner = pointer
        return np.frombuffer(memory, np.float32).reshape(table.seq, table.dim)

    def accumulate_gradient(
        self,
        out_gradient: Array,
        weights_gradient: ArrayT,
        *,
        dims: str | None = None,
        **call: Unpack[CallOptions],
    ) -> ArrayT:
        """Adds the weights' gradient to a float32 array of their shape, and returns that."""
        source = view("out_gradient", out_gradient, dims or self._default_dims)
        target = view("weights_gradient", weights_gradient, "sd", "write")
        placement = _call.build(call, source, [target])
        self._invoke("accumulate_gradient", source, target, placement)
        mark_written(weights_gradient)
        return weights_gradient
